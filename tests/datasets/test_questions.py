import csv
import io
import json
import shutil
import unicodedata
from pathlib import Path

import pytest

from tame3d.datasets.files import UserFiles
from tame3d.errors import InputError, Tame3DWarning

EXAMPLES = Path(__file__).parents[2] / "examples"
ASKED = {"question_id": "1", "scene_id": "kitchen", "question": "Which?"}

pytestmark = pytest.mark.filterwarnings("error::tame3d.errors.Tame3DWarning")


@pytest.fixture(params=["csv", "jsonl"])
def load(request, tmp_path):
    """Load one question with these fields. CSV gets a list as pandas writes it."""

    def one_question(scenes=EXAMPLES / "scenes", **fields):
        row, text = ASKED | fields, io.StringIO()
        if request.param == "csv":
            csv.writer(text).writerows([row, row.values()])
        else:
            json.dump(row, text)
        (path := tmp_path / f"questions.{request.param}").write_bytes(text.getvalue().encode())
        return UserFiles(scenes=scenes, questions=path, test_only=True).load(0)

    return one_question


@pytest.mark.parametrize(
    "fields",
    [
        {"answer": ["sofa", "arm chair"]},
        {"answer": "sofa | arm chair"},
        {"answers": "sofa; arm chair"},
        {"answers": "sofa, arm chair."},
        {"answer": "sofa", "Answer 2": "arm chair", "answer_3": ""},
    ],
)
def test_either_of_two_true_answers_counts(load, fields):
    key = load(**fields).answer_key
    assert key.truths("1") == ["sofa", "arm chair"]
    assert [key.is_correct("1", answer) for answer in ("Sofa", "arm chair", "bed")] == [1, 1, 0]


@pytest.mark.parametrize("answer", ["sofa; chair", "sofa, chair", "sofa/chair", "sofa or chair"])
def test_what_may_be_one_answer_or_two_is_pointed_out(load, answer):
    with pytest.warns(Tame3DWarning, match=r"read as one answer.*by \|"):
        assert load(answer=answer).answer_key.truths("1") == [answer]


@pytest.mark.parametrize("answer", ["Right.", "B", "(b)", "B. right"])
@pytest.mark.parametrize(
    "fields",
    [
        {"options": ["left", "right"]},
        {"options": "left|right"},
        {"options": "left,right"},
        {"options": ["A. left", "B. right"]},
        {"options": {"A": "left", "B": "right"}},
        {"Option B": "right", "Option A": "left"},
    ],
)
def test_options_and_their_answer_are_read_as_benchmarks_write_them(load, fields, answer):
    dataset = load(answer=answer, **fields)
    assert (dataset.questions[0].options, dataset.questions[0].pose) == (("left", "right"), None)
    assert dataset.answer_key.truths("1") == ["right"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": ["left", "right"], "answer": "up"}, "none of the options"),
        ({"options": ["left", "right"], "answer": 1}, "none of the options"),
        ({"options": ["2 m", "2 ft"], "answer": 2}, "several options"),
        ({"options": "left right"}, "one item"),
        ({"options": ["2", "Two"]}, "same answer twice"),
        ({"answer": "1.8", "tolerance": 20}, "percent"),
        ({"answer": "tall", "tolerance": -1}, "between 0 and 1"),
        ({"x": 1, "y": 1}, "lacks heading_deg"),
    ],
)
def test_an_unclear_question_is_refused_with_its_line(load, fields, message):
    with pytest.raises(InputError, match=rf"line \d.*{message}"):
        load(**fields)


@pytest.mark.parametrize("load", ["csv"], indirect=True)
def test_a_spreadsheet_writes_a_list_as_text(load):
    for cell in ('["a", "b"]', "['a' 'b']", "[a, b]"):
        assert load(answer=cell).answer_key.truths("1") == ["a", "b"]
    with pytest.raises(InputError, match=r"line 2.*write it as"):
        load(answer='["left", "right"')


@pytest.mark.parametrize("load", ["jsonl"], indirect=True)
@pytest.mark.parametrize("answer", ["[1,2]", "P(A|B)"])
def test_a_json_string_is_one_answer(load, answer):
    assert load(answer=answer).answer_key.truths("1") == [answer]


def test_an_unreadable_measure_is_pointed_out(load):
    with pytest.warns(Tame3DWarning, match="tolerance does not apply"):
        load(answer="2 cubits", tolerance=0.1)


@pytest.mark.parametrize(("answer", "tolerance"), [("180 cm", 0.2), ("1,8 m", "20%"), (1.8, 0.2)])
def test_a_measure_is_correct_within_its_tolerance(load, answer, tolerance):
    key = load(answer=answer, tolerance=tolerance).answer_key
    assert [key.is_correct("1", answer) for answer in ("1.5 m", "1.4 m")] == [True, False]


def test_a_numbered_label_is_read_alike_in_the_scene_and_the_answer(load, tmp_path):
    (scenes := tmp_path / "scenes").mkdir()
    table = "id,label,x,y,z,size_x,size_y,size_z\n1,Chair.007,0,0,0.4,0.5,0.5,0.8"
    (scenes / "kitchen.csv").write_text(table, encoding="utf-8")
    dataset = load(scenes, answer="Chair.007")
    assert dataset.scenes.load("kitchen").objects[0].label == "chair"
    assert dataset.answer_key.truths("1") == ["chair"]
    assert load(scenes, answer="1 chair").answer_key.truths("1") == ["1 chair"]
    options = ("chair 1", "chair 2")
    assert load(scenes, answer="chair 2", options=list(options)).questions[0].options == options


def test_a_scene_is_found_by_a_long_name_in_either_unicode_form(load, tmp_path):
    name = "й" * 10 + "я" * 50
    (scenes := tmp_path / "scenes").mkdir()
    table = json.loads(next(EXAMPLES.glob("scenes/*.json")).read_bytes()) | {"scene_id": name}
    saved = scenes / f"{unicodedata.normalize('NFD', name)}.json"
    saved.write_text(json.dumps(table), encoding="utf-8")
    assert load(scenes, scene_id=name).scenes.load(name).objects


@pytest.mark.parametrize(("protocol", "idle"), [("split", 9), ("leave_one_out", 4)])
def test_questions_that_get_no_decision_are_counted(tmp_path, protocol, idle):
    path = Path(shutil.copy(EXAMPLES / "questions.csv", tmp_path))
    with path.open("a", encoding="utf-8") as file:
        for scene in EXAMPLES.glob("scenes/*"):
            file.write(f"extra {scene.stem},{scene.stem},Why?,,,,,\n")
    with pytest.warns(Tame3DWarning, match=rf"{idle} question\(s\) with no answer.*no decision"):
        UserFiles(scenes=EXAMPLES / "scenes", questions=path, protocol=protocol).load(0)


def test_vsi_bench_loads_as_it_is(real_data):
    if not (folder := real_data / "vsibench").exists():
        pytest.skip("no VSI-Bench beside the data")
    data = UserFiles(scenes=folder / "scenes", questions=folder / "questions.jsonl").load(0)
    assert (len(data.questions), len(data.scene_ids)) == (1497, 150)
    assert all(question.pose is None for question in data.questions)
    chosen = [question for question in data.questions if question.options]
    assert chosen
    assert all(data.answer_key.answers[q.question_id] in q.options for q in chosen)
    assert set(data.answer_key.tolerances.values()) == {0.2}
