"""With detected boxes and a pose from text, a test room's annotations never reach an episode."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest

from tame3d import Config
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import roll_out

ROOMS = GeneratedRooms(development=8, calibration=1, test=1, questions_per_room=12)
FRAME = {"mesh_center": [0, 0, 0], "axis_alignment": np.eye(4).tolist()}
FLOOR = {"id": "floor", "label": "floor", "center": [0, 0, -0.01], "size": [12, 12, 0.02]}

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")


def write_benchmark(folder, scramble):
    """Write generated rooms as SQA3D's files. `scramble` names what to change in the test rooms."""
    source, rng = ROOMS.load(0), np.random.default_rng(0)
    files = {split: ([], []) for split in ("val", "test")}
    for number, scene_id in enumerate(source.scene_ids):
        name, split = f"scene{number:04d}_00", "val" if number < ROOMS.development else "test"
        changed = scramble if split == "test" else ()
        keys = ("id", "label", "center", "size", "color")
        boxes = [
            {k: asdict(item)[k] for k in keys} for item in source.scenes.load(scene_id).objects
        ]
        tables = {"oracle": boxes, "predicted": [box | {"score": 0.9} for box in boxes]}
        for kind in tables.keys() & changed:
            labels = rng.permutation([box["label"] for box in boxes]).tolist()
            tables[kind] = [
                box | {"label": label, "center": [*rng.uniform(-3, 3, 2), box["center"][2]]}
                for box, label in zip(tables[kind][2:], labels, strict=False)
            ]
        write(folder / f"oracle/{name}.json", {"objects": [*tables["oracle"], FLOOR], **FRAME})
        write(folder / f"predicted/{name}.json", {"objects": tables["predicted"]})
        for index, question in enumerate(q for q in source.questions if q.scene_id == scene_id):
            ids = {"question_id": 1000 * number + index, "scene_id": name}
            x, y, heading_deg = question.pose.x, question.pose.y, question.pose.heading_deg
            answer, alternatives = source.answer_key.answers[question.question_id], []
            if "truths" in changed:
                x, y, heading_deg = *rng.uniform(-1, 1, 2), rng.uniform(0, 360)
                answer, alternatives = "piano", ["I am facing the sofa, with a door on my left."]
            half_turn = math.radians(heading_deg - 180) / 2
            texts = {"question": question.text, "situation": question.situation}
            files[split][0].append(ids | texts | {"alternative_situation": alternatives})
            files[split][1].append(
                ids
                | {"answers": [{"answer": answer}], "position": {"x": x, "y": y, "z": 0}}
                | {
                    "rotation": {
                        "_x": 0,
                        "_y": 0,
                        "_z": math.sin(half_turn),
                        "_w": math.cos(half_turn),
                    }
                }
            )
    for split, (questions, annotations) in files.items():
        name = f"balanced/v1_balanced_{{}}_{split}_scannetv2.json"
        write(folder / name.format("questions"), {"questions": questions})
        write(folder / name.format("sqa_annotations"), {"annotations": annotations})


def held_out_trajectories(folder, scramble=(), checkpoint=None):
    write_benchmark(folder, scramble)
    config = Config(
        data={
            "name": "sqa3d",
            "root": folder,
            "scenes": folder / "oracle",
            "protocol": "leave_one_out",
        },
        instances={"name": "predicted", "path": folder / "predicted"},
        pose={"name": "text", "folds": 2, "epochs": 1},
        backend={"folds": 2, "checkpoint": checkpoint},
        acquisition="one",
        workers=1,
    )
    dataset, fitted = fit(config, load_dataset(config))
    traces = roll_out(config, dataset, fitted).traces
    return [traces[question.question_id] for question in dataset.questions_in("test")], fitted


def test_scrambling_the_test_rooms_annotations_changes_no_trajectory(tmp_path):
    true, fitted = held_out_trajectories(tmp_path / "true")
    assert len(true) == 24
    assert b"With the language prior" in b"".join(true)  # the experts are fitted
    assert held_out_trajectories(tmp_path / "scrambled", ("oracle", "truths"))[0] == true
    fitted.save(saved := tmp_path / "checkpoint")
    # The same scrambling is noticed where episodes do look.
    assert held_out_trajectories(tmp_path / "detections", ("predicted",), saved)[0] != true
