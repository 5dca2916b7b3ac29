"""A valid file is read as written, and any other gives a result or a `Tame3DError`."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tame3d.datasets.files import UserFiles
from tame3d.errors import Tame3DError
from tame3d.readers.scenes.files import read_scene
from tame3d.records.matching import canonical, matches, tidy_answer
from tame3d.text import clean_label, clean_text
from tests.readers.scenes.test_roomplan import FLAT

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")

SCENES = Path(__file__).parents[2] / "examples" / "scenes"
COMMON = {"id": 1, "label": "chair", "score": 0.5, "yaw_deg": 0, "room": "den", "is_open": "no"}
JSON_BOX = COMMON | {"center": [0, 0, 0.4], "size": [1, 1, 0.8], "color": [9, 9, 9]}
CSV_BOX = COMMON | dict.fromkeys(["x", "y", "z", "size_x", "size_y", "size_z"], 0.5)
QUESTION = {"question_id": 1, "scene_id": "kitchen", "question": "Which?", "x": 1, "y": 1}
QUESTION |= {"heading_deg": 90, "answer": "a", "answers": "b", "options": "a|b", "tolerance": 0}
CLOUD = "\n".join(
    [
        *("ply", "format ascii 1.0", "element vertex 3"),
        *(f"property float {name}" for name in (*"xyz", "red", "green", "blue", "instance_id")),
        *("element face 1", "property list uchar int vertex_indices", "end_header"),
        *("0 0 0 9 9 9 1", "1 0 0 9 9 9 1", "0 1 1 9 9 9 1", "3 0 1 2"),
    ]
)

MARKS = st.text("[]{}()'\"|;,.:%-+*_\\ \n\r\t\0\u200b\u2019aB1e", max_size=10)
TEXTS = MARKS | st.text(max_size=10)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(MARKS, inner, max_size=2),
    max_leaves=4,
)


def altered(record):
    return st.dictionaries(st.sampled_from(list(record)), VALUES, max_size=2).map(record.__or__)


def as_csv(record):
    csv.writer(text := io.StringIO()).writerows([record, record.values()])
    return text.getvalue()


@st.composite
def damaged(draw, texts):
    """A file's bytes, in half of the cases with a stretch replaced."""
    data = draw(texts).encode()
    start = draw(st.integers(0, len(data)))
    patch = draw(st.none() | MARKS.map(str.encode) | st.binary(max_size=3))
    return data if patch is None else data[:start] + patch + data[start + 3 :]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")
    (folder / "cloud.csv").write_text("id,label\n1,chair", encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("den.json", altered(JSON_BOX).map(lambda box: json.dumps({"objects": [box]}))),
        ("cloud.ply", st.just(CLOUD)),
        ("den.csv", altered(CSV_BOX).map(as_csv)),
        ("den.json", altered(FLAT).map(json.dumps)),
        ("den.json", altered(FLAT["walls"][0]).map(lambda w: json.dumps(FLAT | {"walls": [w]}))),
    ],
)
@given(data=st.data())
def test_any_scene_file_gives_a_scene_or_a_message(folder, name, texts, data):
    (folder / name).write_bytes(data.draw(damaged(texts)))
    with suppress(Tame3DError):
        assert all(item.label and min(item.size) >= 0 for item in read_scene(folder / name).objects)


@pytest.mark.parametrize(("name", "write"), [("q.csv", as_csv), ("q.jsonl", json.dumps)])
@given(data=st.data())
def test_any_question_file_gives_questions_or_a_message(folder, name, write, data):
    (folder / name).write_bytes(data.draw(damaged(altered(QUESTION).map(write))))
    with suppress(Tame3DError):
        dataset = UserFiles(scenes=SCENES, questions=folder / name, test_only=True).load(0)
        for question in dataset.questions:
            truths = dataset.answer_key.truths(question.question_id)
            assert all(truths)
            assert not question.options or set(truths) <= set(question.options)


WORDS = st.sampled_from(["crate", "café table", "椅子", "t-shirt", "3d printer"])
LENGTHS = st.integers(40, 120).map(lambda cm: cm / 100)


@pytest.mark.parametrize("name", ["den.json", "den.csv"])
@given(label=WORDS, x=st.floats(-5, 5), size=st.tuples(LENGTHS, LENGTHS, LENGTHS))
def test_a_valid_box_is_read_as_written(folder, name, label, x, size):
    center = (x, 0, size[2] / 2)
    flat = dict(zip(("x", "y", "z", "size_x", "size_y", "size_z"), center + size, strict=True))
    nested = {"objects": [COMMON | {"label": label, "center": center, "size": size}]}
    text = as_csv(COMMON | flat | {"label": label}) if name == "den.csv" else json.dumps(nested)
    (folder / name).write_bytes(text.encode())
    [box] = read_scene(folder / name).objects
    assert (box.label, box.center, box.size) == (label, center, size)


@pytest.mark.parametrize(("name", "text"), [("cloud.ply", CLOUD), ("den.json", json.dumps(FLAT))])
def test_the_undamaged_cloud_and_scan_are_read(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    assert read_scene(folder / name).objects


@pytest.mark.parametrize(("name", "write"), [("q.csv", as_csv), ("q.jsonl", json.dumps)])
@given(answer=WORDS, marks=st.text("[]{}'\";,|\\", max_size=5), heading=st.integers(10, 359))
def test_a_valid_question_is_read_as_written(folder, name, write, answer, marks, heading):
    text = f"What {marks}is here?"
    row = QUESTION | {"question": text, "heading_deg": heading, "options": f"{answer}|b"}
    (folder / name).write_bytes(write(row | {"answer": answer}).encode())
    dataset = UserFiles(scenes=SCENES, questions=folder / name, test_only=True).load(0)
    [question] = dataset.questions
    assert (question.text, question.pose.heading_deg) == (text, heading)
    assert dataset.answer_key.truths("1") == [answer, "b"]


@given(TEXTS)
def test_cleaning_twice_changes_nothing_and_an_answer_matches_itself(text):
    for clean in (clean_text, clean_label, tidy_answer):
        assert clean(clean(text)) == clean(text)
    assert matches(text, text, "plain") == bool(canonical(text, "plain"))
