from pathlib import Path

import pytest

from tame3d.datasets.files import UserFiles
from tame3d.errors import InputError, Tame3DWarning
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.readers.limits import MAX_OBJECTS
from tame3d.readers.scenes.files import read_scene
from tame3d.regimes.instances import PredictedInstances
from tame3d.regimes.poses import OraclePose, PredictedPose
from tests.readers.scans import write_json

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTIONS = (EXAMPLES / "questions.csv").read_text(encoding="utf-8")
TABLE = "id,label,x,y,z,size_x,size_y,size_z\n007,chair,-1.5,2,0.4,0.5,0.5,0.8\n"
CHAIR = {"id": 0, "label": "chair", "center": [0, 0, 0.4], "size": [0.5, 0.5, 0.8]}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def load(questions, scenes=EXAMPLES / "scenes", **settings):
    return UserFiles(scenes=scenes, questions=questions, **settings).load(0)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace("007,chair", "007.0,\uff43hair."),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", ").replace("size_", "Size ").replace("id", "ID"),
        TABLE.replace("-1.5", '"-1,5"').replace("0.4,0.5,0.5,0.8", '"0,4","0,5","0,5","0,8"'),
        "\ufeffMy room, by label\r\n\r\n" + TABLE.replace("\n", ",\r\n,,,\r\n"),
    ],
)
def test_a_spreadsheet_as_saved_gives_the_clean_result(saved, text):
    expected = SceneObject("007", "chair", (-1.5, 2, 0.4), (0.5, 0.5, 0.8))
    assert read_scene(saved(text)).objects == (expected,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("0.8", "-0.8"), r"table.csv, line 2 \(id 007\): size_z"),
        (TABLE.replace("-1.5", "NaN"), "line 2.*x: .*finite"),
        (TABLE + TABLE, "line 4: id 007 repeats line 2"),
        (TABLE[:-10], "line 2 has 6 cells"),
        (TABLE.replace("-1.5", "-1,5"), "line 2 has 9 cells"),
        (TABLE.replace("z\n", "z,score\n").replace("0.8", "0,8,"), "line 2 has 10 cells"),
        (TABLE.replace("chair", "#N/A"), "label: '#N/A' looks like a missing value"),
        (TABLE.replace("-1.5", '"1,234"'), "one decimal mark"),
        (TABLE.replace("chair", '"chair'), "quotation mark"),
        (TABLE.replace("label", "name"), "lacks label"),
        (TABLE.replace("0.5,0.5", "5000,500"), "millimetres"),
        (TABLE.replace("chair", "floor").replace("0.5,0.5,0.8", "4,0.1,5"), "y seems to be up"),
        ("", "no header"),
    ],
)
def test_a_faulty_table_gets_a_message_that_names_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_scene(saved(text))


def test_pasted_text_is_read_as_it_looks(saved):
    pasted = TABLE.replace("chair", "cafe\u0301\u00a0 chair")
    assert read_scene(saved(pasted)).objects[0].label == "café chair"
    asked = load(saved(QUESTIONS.replace(" the ", "\u00a0the "))).questions
    assert asked == load(EXAMPLES / "questions.csv").questions


def test_another_encoding_is_named(saved):
    with pytest.raises(InputError, match="UTF-8"):
        read_scene(saved(TABLE.replace("chair", "canapé"), encoding="cp1252"))


def test_a_floor_elsewhere_is_moved_to_zero(tmp_path):
    path = write_json(tmp_path / "room.json", {"objects": [CHAIR | {"center": [0, 0, -1.1]}]})
    assert read_scene(path).objects[0].center == pytest.approx((0, 0, 0.4))


def test_input_past_a_limit_is_refused(tmp_path, saved):
    objects = [CHAIR | {"id": n, "center": [n / 100, 0, 0.4]} for n in range(MAX_OBJECTS)]
    assert len(read_scene(write_json(tmp_path / "a.json", {"objects": objects})).objects) >= 5000
    with pytest.raises(InputError, match="limit"):
        read_scene(write_json(tmp_path / "a.json", {"objects": [*objects, CHAIR]}))
    with pytest.raises(InputError, match=r"question: .*2000"):
        load(saved(f"{QUESTIONS}long,kitchen,{'why ' * 600},0,0,0,,\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", TABLE + "damaged\n" * 6000), ("a.json", "[" + "{}," * 7_000_000)],
    ids=["csv", "json"],
)
def test_a_long_table_is_refused_before_it_is_parsed(saved, name, text):
    with pytest.raises(InputError, match=r"the limit is (5,000|20,000,000)"):
        read_scene(saved(text, name))


@pytest.mark.parametrize("column", ["room", "Section"])
def test_an_object_may_name_its_room_and_say_whether_it_is_open(saved, column):
    table = TABLE.replace("z\n", f"z,{column},isOpen\n").replace("8\n", "8,GuestRoom_2,TRUE\n")
    objects = read_scene(saved(f"{table}8,door,0,0,1,1,0,2,N/A,closed\n")).objects
    assert [(o.section, o.is_open) for o in objects] == [("guest room 2", True), (None, False)]


def test_the_example_is_split_by_room():
    first, second = (load(EXAMPLES / "questions.csv", split_seed=seed) for seed in (0, 1))
    assert [len(scenes) for scenes in first.splits.scenes.values()] == [4, 5, 3]
    assert first.splits != second.splits == first.splits.redrawn(1)


def test_rooms_without_answers_are_tested(saved):
    lines = QUESTIONS.splitlines()
    path = saved("\n".join(x.rpartition(",")[0] + "," if ",kitchen," in x else x for x in lines))
    for seed in range(4):
        assert "kitchen" in load(path).splits.redrawn(seed).scenes["test"]


def test_a_copied_room_cannot_serve_two_splits(tmp_path, saved):
    for name in "abc":
        write_json(tmp_path / "scenes" / f"{name}.json", {"scene_id": name, "objects": [CHAIR]})
    path = saved("question_id,scene_id,question,answer\n1,a,Why?,no\n2,b,Why?,no\n3,c,Why?,no")
    with pytest.raises(InputError, match="copies of one room"):
        load(path, tmp_path / "scenes")


def test_a_question_needs_no_pose_and_a_localiser_may_give_one(saved):
    path = saved('{"question_id": 1, "scene_id": "kitchen", "question": "Why?"}', "q.jsonl")
    with pytest.raises(InputError, match="calibration=RUN_DIR"):
        load(path)
    dataset = load(path, test_only=True)
    assert OraclePose().apply(dataset, 0).questions[0].pose is None
    placed = PredictedPose(path=saved("question_id,x,y,heading_deg\n1,1,2,-90")).apply(dataset, 0)
    assert (placed.questions[0].pose, placed.measurements) == (Pose(1, 2, 270), {})


def answered(saved, answer, column="answer"):
    text = f"question_id;scene_id;question;{column}\n7.0;kitchen;Why?;{answer}"
    return load(saved(text), test_only=True).answer_key.answers


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("TRUE", "yes"), ("no.", "no"), ("2,00", "2"), ("1,000", "1,000"), ("none\u200b", "none")],
)
def test_an_answer_is_read_as_it_was_meant(saved, typed, meant):
    assert answered(saved, typed) == {"7": meant}


@pytest.mark.parametrize("gap", ["NA", "nan", "#N/A", "#DIV/0!", "-", "?"])
def test_a_mark_for_a_missing_answer_is_not_scored_as_one(saved, gap):
    with pytest.raises(InputError, match=r"line 2.*answer.*leave the cell empty"):
        answered(saved, gap)


def test_an_optional_column_under_another_name_is_pointed_out(saved, tmp_path):
    with pytest.warns(Tame3DWarning, match="correct_answer is ignored; if it holds answer"):
        answered(saved, "yes", "Correct answer")
    with pytest.raises(InputError, match="rename yaw to yaw_deg"):
        read_scene(saved(TABLE.replace("z\n", "z,Yaw\n").replace("8\n", "8,90\n")))
    with pytest.raises(InputError, match="rename confidence to score"):
        read_scene(write_json(tmp_path / "a.json", {"objects": [CHAIR | {"confidence": 0.5}]}))
    with pytest.warns(Tame3DWarning, match="colour is ignored"):
        read_scene(write_json(tmp_path / "a.json", {"objects": [CHAIR | {"colour": [9, 9, 9]}]}))


def test_a_room_in_feet_is_refused(saved):
    with pytest.raises(InputError, match="If it is in feet"):
        read_scene(saved(TABLE.replace("0.4,0.5,0.5,0.8", "3.4,3,0.2,6.8")))


def test_predicted_poses_in_other_units_are_refused_but_one_miss_is_not(saved):
    asked = "question_id,scene_id,question\n1,kitchen,Why?\n2,kitchen,Why?\n3,kitchen,Why?"
    dataset = load(saved(asked), test_only=True)
    poses = "question_id,x,y,heading_deg\n1,900,0,0\n2,{0},0,0\n3,{0},0,0"
    with pytest.raises(InputError, match=r"3 of 3 poses .* in metres"):
        PredictedPose(path=saved(poses.format(150))).apply(dataset, 0)
    with pytest.warns(Tame3DWarning, match="1 of 3 poses"):
        placed = PredictedPose(path=saved(poses.format(1.5))).apply(dataset, 0)
    assert [question.pose.x for question in placed.questions] == [900, 1.5, 1.5]


@pytest.mark.parametrize("floor_z", [0, -1.5])
def test_detections_keep_their_height_above_the_scenes_floor(tmp_path, saved, floor_z):
    chair = CHAIR | {"center": [0, 0, floor_z + 0.4]}
    write_json(tmp_path / "scenes/den.json", {"objects": [chair]})
    lamp = CHAIR | {"label": "lamp", "center": [0, 0, floor_z + 2], "score": 0.9}
    write_json(tmp_path / "found/den.json", {"objects": [lamp]})
    asked = saved("question_id,scene_id,question\n1,den,Why?")
    dataset = load(asked, tmp_path / "scenes", test_only=True)
    regime = PredictedInstances(path=tmp_path / "found")
    assert regime.apply(dataset, 0).scenes.load("den").objects[0].center[2] == pytest.approx(2)

    empty = write_json(tmp_path / "found/den.json", {"objects": []})
    with pytest.warns(Tame3DWarning, match="No object of den"):
        assert regime.apply(dataset, 0).scenes.load("den").objects == ()
    with pytest.raises(InputError, match="lists no objects"):
        read_scene(empty)
