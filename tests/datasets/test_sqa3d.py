import json
import re
from collections import Counter

import pytest

from tame3d.datasets.sqa3d.prepare import prepare_tables
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.geometry.frames import angle_between_deg, turn_to_face_deg
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.regimes.instances import DegradedInstances, OracleInstances, PredictedInstances
from tame3d.regimes.poses import NoisyPose, PredictedPose
from tests.readers.scans import alignment, write_json, write_sqa3d

SCENES = [f"scene{number:04d}_00" for number in range(12)]
SPLITS = {"train": SCENES[:3], "val": SCENES[3:6], "test": SCENES[6:]}


@pytest.fixture
def load(tmp_path):
    def load(splits=SPLITS, rotation=(0, 1), without=(), center_source="mesh", **settings):
        box = {"id": 0, "label": "chair", "center": [0, 1, 0.5], "size": [1, 1, 1]}
        frame = {"mesh_center": [0, 0, 0], "axis_alignment": alignment(0, (0, 0, 0)).tolist()}
        frame["mesh_center_source"] = center_source
        for name in {name for names in splits.values() for name in names} - set(without):
            write_json(tmp_path / "tables" / f"{name}.json", {"objects": [box], **frame})
        root = write_sqa3d(tmp_path / "sqa", splits, rotation=rotation)
        return Sqa3d(root=root, **{"scenes": tmp_path / "tables"} | settings).load(0)

    return load


def test_the_unrotated_agent_faces_minus_x(load):
    seen = load().questions[0].pose.world_to_observer([[-1, 0, 0], [0, 1, 0]])
    assert turn_to_face_deg(seen) == pytest.approx([0, -90])


def test_the_split_seed_only_deals_the_test_scenes(load):
    first, second = load(split_seed=0), load(split_seed=1)
    assert first.questions == second.questions
    assert first.splits != second.splits == first.splits.redrawn(1)
    assert first.splits.scenes["development"] == SPLITS["val"]
    assert "18 test questions" in first.caveats[0]


def test_samples_and_the_official_protocol_come_with_caveats(load):
    dataset = load(protocol="official", train_scenes=1, max_scenes=2, max_questions=2)
    assert [len(scenes) for scenes in dataset.splits.scenes.values()] == [1, 2, 2]
    assert dataset.answer_key.benchmark_splits == ("test",)
    assert "4 of 18 test questions" in dataset.caveats[1]
    assert "void" in dataset.caveats[2]


def test_two_scans_of_a_room_cannot_serve_two_splits(load):
    with pytest.raises(MismatchError, match="scene0006"):
        load(SPLITS | {"val": ["scene0006_01"]})


@pytest.mark.parametrize("rotation", [(0, 0), (float("nan"), 1)])
def test_a_bad_quaternion_is_named(load, rotation):
    with pytest.raises(InputError, match=r"annotations_val.*question_id 2206.*rotation"):
        load(rotation=rotation)


def test_questions_from_one_pose_share_its_noise(load):
    true = load()
    noisy = NoisyPose().apply(true, 3)
    assert len({q.pose for q in noisy.questions} - {true.questions[0].pose}) == len(true.scene_ids)
    assert noisy.questions == NoisyPose().apply(load(split_seed=5), 3).questions


def test_predicted_poses_are_scored_and_none_may_be_missing(load, tmp_path):
    dataset, path = load(), tmp_path / "poses.jsonl"
    forms = [
        {"x": 0.7, "y": 0, "heading_deg": -160},
        {"position": {"x": 0.1, "y": 0}, "rotation": {"_z": 0, "_w": 1}},
        {"x": 0, "y": 2, "heading_deg": 0},
    ]
    lines = [
        json.dumps({"question_id": int(question.question_id)} | forms[index % 3])
        for index, question in enumerate(dataset.questions)
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    accuracy = PredictedPose(path=path).apply(dataset, 0).measurements["pose"]
    assert list(accuracy.values())[:5] == pytest.approx([18, 1 / 3, 2 / 3, 1 / 3, 2 / 3])
    path.write_text("\n".join(lines[1:]), encoding="utf-8")
    with pytest.raises(InputError, match=dataset.questions[0].question_id):
        PredictedPose(path=path).apply(dataset, 0)


def test_detections_are_thresholded_and_deduplicated(tmp_path):
    boxes = [("chair", 0.1, 0.8), ("chair", 0, 0.9), ("table", 0, 0.6), ("bag", 0.5, 0.7)]
    objects = tuple(
        SceneObject(str(index), label, (x, 0, 0.5), (1, 1, 1), score=score)
        for index, (label, x, score) in enumerate([*boxes, ("bed", 5, 0.1)])
    )
    regime = PredictedInstances(
        path=tmp_path, min_score=0.3, duplicate_iou=0.25, duplicate_iou_any_label=0.7
    )
    scene = regime.filtered(Scene("room", objects))
    assert [item.id for item in scene.objects] == ["1", "3"]
    assert [item.id for item in scene.rejected] == ["0", "2", "4"]


def test_annotations_do_not_pass_for_detections(load, tmp_path):
    dataset = load()
    with pytest.raises(InputError, match="has no score"):
        PredictedInstances(path=tmp_path / "tables").apply(dataset, 0).scenes.load(SCENES[3])


def situation(scene_id, x=0.0, **more):
    pose = {"position": {"x": x, "y": 0}, "rotation": {"_z": 0, "_w": 1}}
    return {"scene_id": scene_id, "situation": "I stand.", **pose, **more}


def write_detections(folder, scene_ids):
    box = {"id": 0, "label": "stool", "center": [0.2, 1, 0.5], "size": [1, 1, 1], "score": 0.6}
    for name in scene_ids:
        write_json(folder / f"{name}.json", {"objects": [box]})
    return PredictedInstances(path=folder)


def test_training_questions_teach_with_or_without_a_table(load):
    dataset = load(train=True, without=SCENES[:1], protocol="leave_one_out")
    assert {q.scene_id for q in dataset.training} == set(SCENES[1:3])
    assert [(q.scene_id, q.pose) for q in dataset.training_texts] == [(SCENES[0], None)] * 3
    assert len(dataset.answer_key.answers) == 36
    assert "9 of its 26,623" in dataset.caveats[1]
    plain = load()
    assert (dataset.questions, dataset.splits) == (plain.questions, plain.splits)
    assert plain.training == plain.training_texts == ()


def test_only_training_scenes_may_lack_a_table(load):
    with pytest.raises(InputError, match=SCENES[3]):
        load(without=[SCENES[0], SCENES[3]])
    dataset = load(protocol="official", without=SCENES[:1])
    assert dataset.splits.scenes["development"] == SCENES[1:3]
    assert "3 training questions name a scene that is not given" in dataset.caveats[-1]


def test_without_scenes_there_are_answers_and_splits_but_no_poses(load):
    dataset = load(scenes=None, train=True)
    with pytest.raises(InputError, match=r"data\.scenes"):
        DegradedInstances().apply(dataset, 0)
    assert {q.pose for q in dataset.questions} == {None}
    assert (len(dataset.training_texts), dataset.splits) == (9, load().splits)
    assert NoisyPose().apply(dataset, 0) == OracleInstances().apply(dataset, 0) == dataset


def test_situations_teach_only_from_rooms_that_are_not_held_out(load, tmp_path):
    path = tmp_path / "localization" / "v1_balanced_localization_train_scannetv2.json"
    write_json(path, {"annotations": [situation(SCENES[0], alternative_situation=["I wait."])]})
    described = load(situations=path.parent).training_situations
    assert [(q.scene_id, q.situation) for q in described] == [
        (SCENES[0], "I stand."),
        (SCENES[0], "I wait."),
        *((name, "I stand.") for name in SPLITS["val"]),
    ]
    write_json(path, {"annotations": [situation(SCENES[-1])]})
    with pytest.raises(MismatchError, match="scene0011"):
        load(situations=path.parent)


@pytest.mark.parametrize(("source", "word"), [("boxes", "estimated"), ("situations", "flatters")])
def test_a_mesh_centre_that_is_not_the_meshs_gets_a_caveat(load, source, word):
    assert word in load(center_source=source).caveats[-1]
    assert not any("centre" in caveat for caveat in load().caveats)


def test_the_localisation_layout_gives_up_to_three_guesses(load, tmp_path):
    dataset = write_detections(tmp_path / "detected", SCENES[3:]).apply(load(), 0)
    guesses = [situation(name, x) for name in SCENES[3:] for x in (1, 2, 0.5, 0)]
    path = write_json(tmp_path / "poses.json", {"annotations": guesses})
    moved = PredictedPose(path=path).apply(dataset, 0)
    assert {q.pose.x for q in moved.questions} == {1}
    metrics = moved.measurements["pose"]
    assert (metrics["acc@0.5m"], metrics["acc@1m"]) == (0, 1)
    assert (metrics["best_of_three_acc@0.5m"], metrics["best_of_three_acc@1m"]) == (0, 1)


def test_headings_in_radians_get_a_warning(load, tmp_path):
    dataset, path = load(), tmp_path / "poses.csv"
    rows = (f"{q.question_id},0,0,{i / 9}" for i, q in enumerate(dataset.questions))
    path.write_text("\n".join(["question_id,x,y,heading_deg", *rows]), encoding="utf-8")
    with pytest.warns(Tame3DWarning, match="radians"):
        PredictedPose(path=path).apply(dataset, 0)


def test_training_rooms_get_the_errors_that_the_detector_makes_in_development(load, tmp_path):
    regime = write_detections(tmp_path / "detected", SCENES[3:])
    dataset = regime.apply(load(train=True), 0)
    assert dataset.scenes.load(SCENES[0]).objects == dataset.scenes.load(SCENES[3]).objects
    assert dataset.scenes.load(SCENES[0]).objects[0].label == "stool"
    assert "3 training scenes have no detections" in dataset.caveats[-1]
    (tmp_path / "detected" / f"{SCENES[-1]}.json").unlink()
    with pytest.raises(InputError, match=SCENES[-1]):
        regime.apply(load(train=True), 0)


def test_validation_situations_agree_with_the_converted_poses(real_data, tmp_path):
    prepare_tables(real_data / "transcrib3d", tmp_path)
    dataset = Sqa3d(root=real_data / "sqa_task", scenes=tmp_path / "oracle").load(0)
    statements = {
        0: "facing (?:the|a|an) {0}|{0} (?:is )?in front of me",
        90: "{0} (?:is )?(?:on|to) my left",
        -90: "{0} (?:is )?(?:on|to) my right",
        180: "{0} (?:is )?behind me",
    }
    agreed = []
    for scene_id in dataset.splits.scenes["development"]:
        objects = dataset.scenes.load(scene_id).objects
        counts = Counter(item.label for item in objects)
        for question in (q for q in dataset.questions if q.scene_id == scene_id):
            text = question.situation.lower()
            for item in (o for o in objects if counts[o.label] == 1 and o.label in text):
                turn_deg = turn_to_face_deg(question.pose.world_to_observer(item.center))
                for stated_deg, pattern in statements.items():
                    stated = re.findall(rf"\b(?:{pattern.format(re.escape(item.label))})\b", text)
                    agreed += [bool(angle_between_deg(turn_deg, stated_deg) <= 45)] * len(stated)
    print(f"{sum(agreed)} of {len(agreed)} statements agree")
    assert len(agreed) > 1400
    assert sum(agreed) / len(agreed) >= 0.87
