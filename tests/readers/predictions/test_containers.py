import gzip
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tame3d.errors import InputError
from tests.helpers import ROOT
from tests.readers.predictions.files import load, write_rows

ROWS = [
    {"question_id": 220602000000 + n, "scene_id": f"room{n}", "truth": truth, "scores": scores}
    for n, (truth, scores) in enumerate(
        [
            (["None"], {"None": 0.5, "two": 0.25}),
            (["sofa", "couch"], {"couch": 0.75}),
            (["007"], {"左": 0.5}),
            (["yes"], {"no": 1.0}),
        ]
    )
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FRAME = pd.DataFrame(ROWS)
BY_ID = {row["question_id"]: {k: v for k, v in row.items() if k != "question_id"} for row in ROWS}
METRICS = {"accuracy": 0.5, "by_kind": {"count": {"correct": 1}}, "history": [{"loss": 1}] * 9}


def text(content):
    return lambda path: path.write_text(content, encoding="utf-8")


def contents(dataset):
    scores = dataset.scores
    arrays = scores.question_ids, scores.scene_ids, scores.labels, scores.probabilities
    return [array.tolist() for array in arrays], dataset.answer_key.model_dump()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    dataset = load(write_rows(tmp_path_factory.mktemp("plain") / "model.jsonl", ROWS))
    assert dataset.answer_key.truths("220602000001") == ["sofa", "couch"]
    assert dataset.scores.labels[0, 0].tolist() == ["None", "two", "<OTHER>"]
    return contents(dataset)


CONTAINERS = {
    "array.json": text(json.dumps(ROWS)),
    "nested.json": text(json.dumps(METRICS | {"results": ROWS}, indent=1)),
    "deeper.json": text(json.dumps({"samples": {"task": ROWS}})),
    "keyed.json": text(json.dumps(BY_ID)),
    "nested_and_keyed.json": text(json.dumps(METRICS | {"results": BY_ID})),
    "by_column.json": FRAME.to_json,
    "lines.json": text(LINES),
    "lines.txt": text(LINES),
    "array.jsonl": text(json.dumps(ROWS, indent=1)),
    "lines.jsonl.gz": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "table.csv.gz": FRAME.to_csv,
    "table.parquet": FRAME.to_parquet,
    "table.xlsx": lambda path: FRAME.to_excel(path, startrow=2),
    "images.tsv": lambda path: FRAME.assign(image="/9j/" * 50_000).to_csv(path, sep="\t"),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_dataset(tmp_path, expected, name):
    CONTAINERS[name](tmp_path / name)
    dataset = load(tmp_path / name)
    assert contents(dataset) == expected
    assert dataset.scores.experts == (name.split(".")[0],)


def test_a_data_frame_is_read_and_left_as_it_was(expected):
    frame = FRAME.set_index("question_id").assign(tolerance=np.nan)
    before = frame.copy()
    dataset = load(frame, model="mine")
    assert (contents(dataset), dataset.scores.experts) == (expected, ("mine",))
    assert frame.equals(before)
    assert dataset.checksums != load(frame.assign(truth="no")).checksums


def test_chunks_are_read_as_one_file(tmp_path, expected):
    for chunk in (0, 1):
        write_rows(tmp_path / f"llava_chunk{chunk}.jsonl", ROWS[chunk::2])
    dataset = load(tmp_path / "llava_*.jsonl")
    assert (contents(dataset), dataset.scores.experts) == (expected, ("llava",))
    write_rows(tmp_path / "llava_merged.jsonl", ROWS)
    with pytest.raises(InputError, match=r"llava_merged.jsonl, line 1.*is repeated"):
        load(tmp_path / "llava_*.jsonl")


def test_one_of_several_lists_of_rows_must_be_chosen(tmp_path, expected):
    text(json.dumps({"val": ROWS[:3], "test": ROWS}))(path := tmp_path / "model.json")
    with pytest.raises(InputError, match=r"under val and test.*data.rows=val"):
        load(path)
    assert contents(load(path, rows="test")) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", (LINES[:40] + LINES).encode(), "line 1 is corrupt"),
        ("a.jsonl", LINES[:-20].encode(), "line 4 is corrupt or cut off"),
        ("a.jsonl", (LINES + "7\n").encode(), "line 5: expected a JSON object"),
        ("a.json", json.dumps(ROWS)[:-20].encode(), "cut off or is not valid JSON"),
        ("a.json", b"[]", "holds no records"),
        ("a.jsonl", b"", "holds no records"),
        ("a.jsonl", LINES.encode("utf-16"), "not UTF-8"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-20], "ended before"),
        ("a.jsonl.gz", LINES.encode(), "Not a gzipped file"),
        ("a.parquet", b"PAR1", "not a Parquet file"),
        ("a.xlsx", b"PK", "Excel workbook"),
        ("a.pkl", b"\x80\x04N.", "pkl files are not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_gets_its_true_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


def test_a_large_document_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("tame3d.readers.predictions.containers.MAX_DOCUMENT_BYTES", 1_000)
    (path := tmp_path / "a.json.gz").write_bytes(gzip.compress(b"[" + b"{}," * 1_000))
    with pytest.raises(InputError, match=r"the limit is 1,000 bytes; save it as JSON Lines"):
        load(path)


def test_the_command_line_starts_without_pandas():
    code = "import sys, tame3d.cli, tame3d.tasks.ask; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_document_on_one_very_long_line_is_not_taken_for_lines(tmp_path, expected, monkeypatch):
    monkeypatch.setattr("tame3d.readers.predictions.containers._MAX_LINE_PEEKED", 50)
    text(json.dumps({"results": ROWS}))(tmp_path / "model.json")
    assert contents(load(tmp_path / "model.json")) == expected
