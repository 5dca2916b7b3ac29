"""Nothing is taken from a stored run unchecked, and no command makes a finished one worse."""

import errno
import json
import shutil

import pytest

import tame3d
from tame3d.analysis.report import page
from tame3d.backends.recording import Responses
from tame3d.errors import Tame3DWarning
from tame3d.pipeline.storing import reporting, store, store_run
from tame3d.pipeline.storing.lifecycle import amend
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import locked, write_json
from tests.helpers import SMALL, contents, read


@pytest.fixture
def run(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "run")


def damage(run, pattern):
    path = min(run.glob(pattern))
    path.write_bytes(path.read_bytes().replace(b"1", b"2", 1) + b" ")
    return path.name


@pytest.mark.parametrize(
    "pattern", ["replay/*", "policy/*", "trajectories/*", "scores/*.npz", "data/answers.json"]
)
def test_a_changed_file_is_not_sealed_again_or_reused(run, tame, pattern):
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


@pytest.mark.parametrize("had_report", [False, True])
def test_a_run_stays_complete_when_adding_its_report_fails(run, tame, monkeypatch, had_report):
    def full_disk(*_, **__):
        raise OSError("no space left")

    def stop_before_sealing(*arguments):
        page.write_report(*arguments)
        (run / "report.html").write_text("another release's page", "utf-8")
        patch.setattr(reporting, "amend", full_disk)

    if had_report:
        tame(*SMALL, "report=true", into=run)
        min(run.glob("views/*")).unlink()
    monkeypatch.setattr(store, "run", None)  # no episode may run again
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reporting, "write_report", stop_before_sealing)
        assert "no space" in tame(*SMALL, "report=true", into=run, fails=True)
    assert RunFolder.finished(run).changed_files() == []
    tame(*SMALL, "report=true", into=run)
    assert RunFolder(run).files().keys() == read(run, "manifest.json")["files"].keys()
    assert RunFolder(run).changed_files() == RunFolder(run).foreign_files() == []
    assert "<html" in (run / "report.html").read_text("utf-8")


def test_editing_a_sweeps_job_changes_neither_its_source_nor_another_job(run, tmp_path):
    config = tame3d.Config.reusing(run, report=False, workers=1)
    first, second = (store_run(config, tmp_path / job, sweep_dir=tmp_path) for job in "01")
    for path in first.files().values():
        with path.open("ab") as file:
            file.write(b" ")
    assert RunFolder(run).changed_files() == second.changed_files() == []


@pytest.mark.parametrize("name", ["data/mine.csv", "scores/mine.npz", "trajectories/a.jsonl"])
def test_a_resume_is_refused_over_a_users_file(run, tame, name):
    amend(RunFolder(run), status="interrupted")
    (run / name).write_text("mine", "utf-8")
    before = contents(run)
    assert str(run / name) in tame(*SMALL, into=run, fails=True)
    assert contents(run) == before


def test_a_resume_keeps_users_files_and_rewrites_its_own(run, small_run, tame):
    amend(RunFolder(run), status="running", files={})
    names = ("notes.txt", "data/scenes/mine.json", "policy/notes.txt")
    for name in (*names, "scores/own.npz", "trajectories/test.jsonl"):
        (run / name).write_text("mine", "utf-8")
    tame(*SMALL, into=run)
    assert {(run / name).read_text("utf-8") for name in names} == {"mine"}
    whole, resumed = (read(each, "manifest.json")["files"] for each in (small_run, run))
    assert whole.items() <= resumed.items()


@pytest.mark.parametrize("code", [errno.ENOLCK, 524])
def test_a_run_goes_on_where_the_file_system_has_no_locks(run, tame, monkeypatch, code):
    def flock(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.warns(Tame3DWarning, match=r"cannot lock \.lock"):
        assert read(tame(f"reuse='{run}'"), "manifest.json")["status"] == "complete"


def test_a_folder_in_use_is_refused(run, tame):
    with locked(run / ".lock"):
        assert "another process is running" in tame(*SMALL, into=run, fails=True)
