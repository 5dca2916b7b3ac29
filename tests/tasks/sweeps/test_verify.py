import json
import shutil

import numpy as np
import pytest

from tame3d.errors import MismatchError
from tame3d.pipeline.storing.verification import find_problems
from tame3d.records.manifest import seal_of
from tame3d.tasks.summarize import summarize_folder
from tame3d.tasks.verify import verify_folder
from tests.helpers import ROOT, contents, read

COMMITTED_STUDY = ROOT / "outputs" / "synthetic_study"


def refusal(*folders):
    with pytest.raises(MismatchError) as caught:
        verify_folder(*folders)
    return str(caught.value)


def reseal(path, change):
    content = read(path)
    change(content)
    path.write_text(json.dumps(content | {"seal": seal_of(content)}), "utf-8")


@pytest.fixture(autouse=True)
def recompute_only_changed_runs(monkeypatch, request):
    """Each takes a second, and the slow tests recompute them all."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(
            "tame3d.tasks.verify.find_problems",
            lambda run: find_problems(run) if run.changed_files() else [],
        )


@pytest.fixture(scope="module")
def detached(serial_sweep, tmp_path_factory):
    summarize_folder(serial_sweep, folder := tmp_path_factory.mktemp("detached"))
    return folder


@pytest.mark.slow
def test_a_moved_sweep_verifies_and_nothing_is_written(sweep, capsys):
    before = contents(sweep)
    verify_folder(sweep)
    assert "Verified 4 run(s)" in capsys.readouterr().out
    assert contents(sweep) == before


@pytest.mark.parametrize(
    "name", ["summary.json", "summary.csv", "summary.md", "summary.tex", "2/metrics.json"]
)
def test_one_changed_number_fails_and_names_the_file(sweep, name):
    path = sweep / name
    text = path.read_text("utf-8")
    place = text.rindex(".0") + 1
    path.write_text(f"{text[:place]}7{text[place + 1 :]}", "utf-8")
    assert str(path) in refusal(sweep)


def test_a_mean_is_recomputed_and_not_only_checksummed(sweep):
    reseal(
        sweep / "summary.json",
        lambda content: content["groups"][1]["metrics"]["test.answer_rate"].update(mean=0.987),
    )
    assert "summary.json: groups.1.metrics.test.answer_rate.mean" in refusal(sweep)


def test_a_missing_job_is_named_by_its_overrides(sweep):
    shutil.rmtree(sweep / "3")
    assert "fusion=global seed=2" in refusal(sweep)


def test_a_job_that_holds_another_run_fails(sweep):
    shutil.rmtree(sweep / "3")
    shutil.copytree(sweep / "2", sweep / "3")
    assert "holds another run" in refusal(sweep)


def test_a_run_that_the_summary_lacks_fails(sweep):
    shutil.copytree(sweep / "2", sweep / "later")
    assert "out of date" in refusal(sweep)


def test_a_sweep_that_lost_every_run_does_not_pass_as_a_summary_alone(sweep):
    for job in "0123":
        shutil.rmtree(sweep / job)
    (sweep / "sweep.json").unlink()
    assert "is gone" in refusal(sweep)


def test_a_summary_alone_says_what_was_not_checked(detached, capsys):
    verify_folder(detached)
    assert "NOT recomputed" in capsys.readouterr().out


def test_a_summary_alone_is_checked_against_runs_elsewhere(detached, sweep, capsys):
    verify_folder(detached, sweep)
    assert "NOT" not in capsys.readouterr().out
    (sweep / "sweep.json").unlink()
    (sweep / "0").rename(sweep / "spare")
    (sweep / "1").rename(sweep / "0")
    (sweep / "spare").rename(sweep / "1")
    assert "of run 0 differs" in refusal(detached, sweep)


def test_the_committed_study_is_whole(capsys):
    verify_folder(COMMITTED_STUDY)
    assert "Verified" in capsys.readouterr().out


@pytest.mark.slow
def test_the_committed_study_is_what_this_code_gives(cli, tmp_path):
    made_with = read(COMMITTED_STUDY / "summary.json")["runs"][0]["versions"]["numpy"]
    if made_with != np.__version__:
        pytest.skip(f"NumPy's random draws may differ from those of {made_with}")
    cli("reproduce-synthetic", "--output", tmp_path)
    cli("task=verify", f"task.path='{COMMITTED_STUDY}'", f"task.runs={tmp_path}")
