"""Runs the default detector, which is downloaded from the Hugging Face hub."""

import shutil

import pytest

from tests.helpers import read

pytestmark = [pytest.mark.vision, pytest.mark.slow]
pytest.importorskip("transformers")


def test_the_default_detector_finds_chairs_in_a_few_real_frames(tame, real_data, tmp_path):
    source, frames = real_data / "frames" / "redkitchen", tmp_path / "frames"
    frames.mkdir()
    for path in (*source.glob("frame-0000[0-6]0.*"), *source.glob("[cg]*.txt")):
        shutil.copy(path, frames)
    output = tmp_path / "room.json"
    tame("task=detect", f"task.frames={frames}", f"task.output={output}")
    table = read(output)
    assert len(table["classes"]) == 80
    chairs = [row for row in table["objects"] if row["label"] == "chair"]
    assert 2 <= len(chairs) <= 4
    assert all(0.2 < chair["center"][2] < 0.9 for chair in chairs)
    detections = read(tmp_path / "room.detections.jsonl")
    assert len({row["frame"] for row in detections}) == 4
