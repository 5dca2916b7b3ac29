"""Nothing is taken from a stored run unchecked, and no command makes a finished one worse."""

import json
import shutil

import pytest

import tame3d
from tame3d.analysis.report import page
from tame3d.backends.recording import Responses
from tame3d.pipeline.storing import store
from tame3d.records.storage import write_json
from tests.helpers import SMALL, contents, read


@pytest.fixture
def run(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "run")


def damage(run, pattern):
    path = min(run.glob(pattern))
    path.write_bytes(path.read_bytes().replace(b"1", b"2", 1) + b" ")
    return path.name


@pytest.mark.parametrize("pattern", ["replay/*", "policy/*", "scores/*.npz", "data/answers.json"])
def test_a_changed_file_is_not_sealed_anew_or_reused(run, tame, pattern):
    name = damage(run, pattern)
    before = contents(run)
    assert name in tame(*SMALL, into=run, fails=True)
    assert name in tame(f"reuse='{run}'", fails=True)
    assert contents(run) == before


def test_a_changed_manifest_is_refused_everywhere(run, tame):
    manifest = read(run, "manifest.json")
    manifest["config"]["pose"]["name"] = "noisy"
    write_json(run / "manifest.json", manifest)
    assert "seal" in tame(f"reuse='{run}'", fails=True)
    assert "seal" in tame(*SMALL, into=run, fails=True)
    assert "finished" in tame("task=summarize", f"task.path='{run}'", fails=True)
    with pytest.raises(tame3d.Tame3DError, match="seal"):
        tame3d.Room("examples/scenes/kitchen.json", calibration=run)


@pytest.mark.parametrize("change", [{"response": {"counts": [0, 9]}}, {"checksum": None}])
def test_an_unfinished_runs_changed_response_is_not_resumed(tmp_path, change):
    Responses(tmp_path).fetch("room", "key", lambda: {"counts": [9, 0]})
    line = json.loads((tmp_path / "room.jsonl").read_text("utf-8")) | change
    edited = {key: value for key, value in line.items() if value is not None}
    (tmp_path / "room.jsonl").write_text(json.dumps(edited) + "\n", "utf-8")
    with pytest.raises(tame3d.Tame3DError, match="line 1 is changed"):
        Responses(tmp_path).fetch("room", "key", dict)


def test_a_report_is_added_without_episodes_and_its_failure_harms_nothing(run, tame, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(store, "run", None)
    monkeypatch.setattr(store, "write_report", full_disk)
    assert "no space" in tame(*SMALL, "report=true", into=run, fails=True)
    assert read(run, "manifest.json")["status"] == "complete"
    monkeypatch.setattr(store, "write_report", page.write_report)
    tame(*SMALL, "report=true", into=run)
    assert "report.html" in read(run, "manifest.json")["files"]
    tame("task=verify", f"task.path='{run}'")
