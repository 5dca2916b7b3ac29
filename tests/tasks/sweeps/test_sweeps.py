import shlex
import subprocess

import pytest

from tests.helpers import contents, read, run_main
from tests.tasks.sweeps.sizes import FUSION_SWEEP, SMALL_STUDY


def test_a_sweep_ends_with_its_summary(serial_sweep):
    summary = read(serial_sweep / "summary.json")
    assert summary["complete"]
    assert [(group["label"], group["seeds"]) for group in summary["groups"]] == [
        ("fusion=aligned", [1, 2]),
        ("fusion=global", [1, 2]),
    ]
    rates = [read(serial_sweep / job / "metrics.json")["test"]["forced_accuracy"] for job in "01"]
    found = summary["groups"][0]["metrics"]["test.forced_accuracy"]
    assert found["mean"] == pytest.approx(sum(rates) / 2)
    assert found["sd"] == pytest.approx(abs(rates[0] - rates[1]) / 2**0.5)


def test_jobs_that_differ_to_the_right_of_the_trajectories_share_them(serial_sweep):
    manifests = [read(serial_sweep / job / "manifest.json") for job in "0123"]
    assert [manifest["origin"] for manifest in manifests[:2]] == [None, None]
    for builder, taker in ((0, 2), (1, 3)):
        assert manifests[taker]["origin"]["config_hash"] == manifests[builder]["config_hash"]
    checksums = [manifest["files"]["trajectories/test.jsonl"] for manifest in manifests]
    assert checksums[0] == checksums[2] != checksums[1] == checksums[3]


@pytest.mark.parametrize(
    "change", ["rule.alpha=0.2", pytest.param("seed=1", marks=pytest.mark.slow)]
)
def test_another_sweep_is_refused_and_nothing_is_overwritten(sweep, change):
    before = contents(sweep)
    message = run_main(*FUSION_SWEEP, change, f"hydra.sweep.dir={sweep}")
    assert "holds another sweep" in message
    assert contents(sweep) == before


@pytest.mark.slow
def test_a_sweep_into_a_runs_folder_is_refused(sweep):
    before = contents(sweep)
    message = run_main(*FUSION_SWEEP, f"hydra.sweep.dir={sweep / '0'}")
    assert "holds other results" in message
    assert contents(sweep) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("rule.alpha=10", "rule.alpha"),
        ("rule.alhpa=0.2", "alhpa"),
        ("hydra.sweep.subdir=same", "its own folder"),
    ],
)
def test_a_mistake_in_every_job_is_one_message_before_any_work(tmp_path, mistake, said):
    message = run_main("-m", "seed=1,2", mistake, f"hydra.sweep.dir={tmp_path / 'out'}")
    assert said in message
    assert len(message.splitlines()) == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_failed_job_is_named_and_the_corrected_sweep_resumes(tmp_path):
    common = ["-m", *SMALL_STUDY, f"hydra.sweep.dir={tmp_path}"]
    message = run_main(*common, "rule.alpha=10,0.1")
    assert "job 0: bad setting: rule.alpha" in message
    summary = read(tmp_path / "summary.json")
    assert not summary["complete"]
    assert [(job["run"], job["status"]) for job in summary["left_out"]] == [("0", "failed")]
    assert [group["runs"] for group in summary["groups"]] == [["1"]]
    for name in ("summary.md", "summary.tex"):
        assert "rule.alpha=10" in (tmp_path / name).read_text("utf-8")
    written = (tmp_path / "1" / "metrics.json").stat().st_mtime_ns
    assert not run_main(*common, "rule.alpha=0.2,0.1")
    assert read(tmp_path / "summary.json")["complete"]
    assert (tmp_path / "1" / "metrics.json").stat().st_mtime_ns == written


@pytest.mark.slow
def test_the_printed_command_resumes_a_stopped_sweep(cli, tmp_path):
    # A file in the way of the second job's results, until it is cleared.
    (obstacle := tmp_path / "1" / "metrics.json").parent.mkdir()
    obstacle.write_text("mine", "utf-8")
    done = cli("-m", *SMALL_STUDY, "seed=1,2", f"hydra.sweep.dir={tmp_path}", fails=True)
    obstacle.unlink()
    command = shlex.split(done.stderr.splitlines()[-1])
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path / "0")
    assert read(tmp_path / "summary.json")["groups"][0]["seeds"] == [1, 2]


@pytest.mark.slow
def test_a_sweep_of_reuses_is_planned_and_summarised(serial_sweep, tmp_path):
    source = f"reuse='{serial_sweep / '0'}'"
    assert not run_main("experiment=ablate_rule", source, "seed=1", f"hydra.sweep.dir={tmp_path}")
    summary = read(tmp_path / "summary.json")
    assert summary["complete"]
    assert len(summary["groups"]) == 4


@pytest.mark.slow
def test_a_runs_folder_named_for_a_sweep_is_not_silently_ignored(tmp_path):
    message = run_main("experiment=five_seeds", f"hydra.run.dir={tmp_path}")
    assert "hydra.sweep.dir" in message
