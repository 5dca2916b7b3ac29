"""What each part of the policy does on fixed inputs. Run this module to renew golden.json."""

import json
import sys
import warnings
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from tame3d import Config, Room
from tame3d.backends.http.source import HttpSource
from tame3d.backends.hybrid.source import HybridSource
from tame3d.backends.offline.grammar import read as parse
from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import POOLS
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.views import visible_shares
from tame3d.language.meanings import meaning
from tame3d.pipeline.calibrating import calibrate_rooms, grade_experts
from tame3d.pipeline.fingerprints import code_versions
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import roll_out
from tame3d.readers.scenes.files import read_scene
from tame3d.records.hashes import digest
from tame3d.records.matching import canonical, matches
from tame3d.regimes.instances import DegradedInstances
from tame3d.regimes.poses import NoisyPose
from tame3d.simulation.study import Simulation
from tests.helpers import EXAMPLES, KITCHEN, ROOT, read

PATH = Path(__file__).with_name("golden.json")
ANSWERS = (
    *("Left.", "3", "three", "The chairs", "front-left", "1.5", "TV", "true", "yes", "none"),
    *("180 cm", "1.8 m", "1,000", "1e3", "B. left", "B", "backwards", "behind me"),
)
QUESTIONS = (
    *("What is on the table?", "How big is the fridge?", "Where is the cup?", "Is the bed made?"),
    *("How wide is the gap between the table and the fridge?", "Is the path to the sink clear?"),
)
# A network's training amplifies the last bits of another machine's arithmetic.
TOLERANCES = {"backend": 0.03, "localiser": 0.03}
# Runs without episodes record only these versions, so raising another would not cover them.
STANDALONE_PARTS = ("predictions", "matching", "fusion", "simulation")


def versions():
    backends = {"http": HttpSource.version, "hybrid": HybridSource.version}
    return code_versions(OfflineSource()) | backends | {"simulation": Simulation.version}


def play(**settings):
    """Return a run's dataset and the rounds of its test episodes."""
    config = Config(acquisition="one", workers=1, **settings)
    dataset, checkpoint = fit(config, load_dataset(config))
    rollouts = roll_out(config, dataset, checkpoint)
    tested = dataset.questions_in("test")
    return dataset, [step for q in tested for step in rollouts.trajectory(q.question_id).rounds]


def episode_behaviour():
    rooms = {"development": 12, "calibration": 1, "test": 2, "questions_per_room": 8, "hard": True}
    dataset, rounds = play(data=rooms, backend={"folds": 2})
    few = {"development": 4, "calibration": 1, "test": 1, "questions_per_room": 4}
    unfitted = {"data": few, "backend": {"learn": False}}
    located, _ = play(**unfitted, pose={"name": "text", "folds": 2, "epochs": 1})
    rounds += play(**unfitted, map="explored")[1] + play(**unfitted, conventions="sqa3d")[1]
    kitchen, office = read_scene(KITCHEN), read_scene(EXAMPLES / "scenes" / "office.csv")
    room = Room(KITCHEN)
    return {
        "readers": [astuple(item) for item in (*kitchen.objects[:6], *office.objects[:6])],
        "geometry": [visible_shares(kitchen, Pose(2, 1.7, h), Camera()) for h in (0, 120, 240)],
        "regimes": [
            [q.pose and astuple(q.pose) for q in NoisyPose().apply(dataset, 0).questions[:3]],
            [astuple(item) for item in DegradedInstances().degrade(kitchen, 0).objects[-4:]],
        ],
        "localiser": [
            sum(pose.weight * pose.x for pose in q.pose_sample) / 10 for q in located.questions[-3:]
        ],
        "language": [
            [digest(repr(yaml.safe_load(path.read_bytes())))[:12] for path in word_tables()],
            [meaning(answer) for answer in ANSWERS],
            [parse(question).rule for question in QUESTIONS],
        ],
        "agents": [(step.observation.turn_deg, step.withheld is None) for step in rounds],
        "programs": [
            [[each.result for each in step.evidence.values()] for step in rounds],
            [room.ask(question, 2, 1.7, 210).forced_answer for question in QUESTIONS],
        ],
        "backend": [
            {e: dict(zip(step.candidates, p, strict=True)) for e, p in step.scores.items()}
            for step in rounds
        ],
    }


def word_tables():
    folders = (ROOT / "tame3d" / name for name in ("language", "programs", "backends/offline"))
    return [path for folder in folders for path in sorted(folder.rglob("*.yaml"))]


def fusion_behaviour():
    """Fuse a model's confidences with another's bare answers, and calibrate every rule."""
    rows = pd.DataFrame(read(EXAMPLES / "answers.jsonl"))
    bare = rows.assign(
        answer=rows.truth.where(rows.index % 3 > 0, rows.answer.shift(fill_value="no"))
    )
    data = {"name": "scores", "path": EXAMPLES / "answers.jsonl"}
    settings = {
        "data": data,
        "outside": [bare[["question_id", "answer"]]],
        "rule": {"alpha": 0.1, "epsilon": 0.2},
    }
    dataset = load_dataset(Config(**settings))
    graded, _ = grade_experts(dataset, dataset.scores)
    results = {}
    for name in POOLS:
        calibration, _ = calibrate_rooms(Config(fusion=name, **settings), dataset, graded)
        decisions = list(decide(calibration, graded.in_scenes(dataset.splits.scenes["test"][:1])))
        results[name] = [
            calibration.thresholds_by_rule,
            [(d.forced_answer, d.confidence) for d in decisions],
        ]
    return results


def prediction_behaviour():
    forms = (
        {"answer": "<think>right?</think> The correct answer is (B).", "logprob": -0.5},
        {"logprobs": {"left": -100.0, "right": -101.0}},
        {"samples": ["left", "Left.", "right"]},
    )
    results = []
    for form in forms:
        rows = pd.DataFrame(
            [form | {"question_id": n, "scene_id": n, "truth": "B"} for n in range(3)]
        )
        scores = load_dataset(Config(data={"name": "scores", "path": rows})).scores
        results.append([scores.labels[0].tolist(), scores.probabilities[0].tolist()])
    return results


def behaviour():
    simulated = Simulation(development=1, calibration=1, test=1, test_shifted=1).load(0)
    parts = episode_behaviour() | {
        "predictions": prediction_behaviour(),
        "matching": [
            [canonical(answer, matching), [b for b in ANSWERS if matches(answer, b, matching, 0.1)]]
            for answer in ANSWERS
            for matching in ("plain", "sqa3d")
        ],
        "fusion": fusion_behaviour(),
        "simulation": simulated.scores.probabilities[:, -1].tolist(),
    }
    return json.loads(json.dumps(parts), parse_float=lambda text: round(float(text), 4))


def agree(old, new, tolerance):
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(agree(old[k], new[k], tolerance) for k in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(
            agree(*pair, tolerance) for pair in zip(old, new, strict=True)
        )
    numbers = isinstance(old, float) and isinstance(new, float)
    return bool(np.isclose(old, new, rtol=0, atol=tolerance)) if numbers else old == new


def changed_parts(golden, current):
    return [p for p in current if not agree(golden.get(p), current[p], TOLERANCES.get(p, 0.003))]


def parts_to_raise(golden, current):
    """List the parts that changed, and that no raised version covers."""
    raised = {
        part for part, version in versions().items() if golden["versions"].get(part) != version
    }
    # A change to one part of an episode shows in the parts that follow it.
    return [
        part
        for part in changed_parts(golden["behaviour"], current)
        if (
            part not in raised
            if part in STANDALONE_PARTS
            else not raised - {"http", "hybrid", "simulation"}
        )
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    current = behaviour()
    if PATH.exists() and (parts := parts_to_raise(read(PATH), current)):
        sys.exit(f"{', '.join(parts)} changed; raise the version of the part that you edited")
    body = ",\n".join(
        f"{json.dumps(part)}: {json.dumps(values)}" for part, values in current.items()
    )
    PATH.write_text(
        f'{{"versions": {json.dumps(versions())},\n"behaviour": {{\n{body}\n}}}}\n', "utf-8"
    )
