import re

import pytest
import yaml

from tame3d.errors import RunStoppedError, Tame3DWarning
from tame3d.pipeline.storing.lifecycle import amend
from tame3d.records.run_folder import RunFolder
from tame3d.tasks.sweep import summarising
from tests.helpers import ROOT, read, run_main
from tests.tasks.sweeps.sizes import FUSION_SWEEP, SMALL_STUDY

pytestmark = pytest.mark.slow

LAUNCHERS = {
    "joblib": ("hydra_joblib_launcher", ["hydra.launcher.n_jobs=2"]),
    "submitit_local": ("hydra_submitit_launcher", []),
    "ray": (
        "hydra_ray_launcher",
        [
            "hydra.launcher.ray.init.address=local",
            "+hydra.launcher.ray.init.include_dashboard=false",
            "+hydra.launcher.ray.init.num_cpus=2",
        ],
    ),
}


@pytest.fixture(params=LAUNCHERS)
def launch(request, cli, tmp_path_factory):
    plugin, settings = LAUNCHERS[request.param]
    pytest.importorskip(f"hydra_plugins.{plugin}")
    env = _loopback_only(tmp_path_factory.mktemp("home")) if request.param == "ray" else {}
    return lambda *arguments, **options: cli(
        *arguments, f"hydra/launcher={request.param}", *settings, env=env, **options
    )


def _loopback_only(home):
    # Without this file Ray asks the cloud providers' metadata services where it runs, even with
    # usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", "utf-8")
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, binds Ray to 127.0.0.1
    }


def test_a_launcher_gives_the_serial_sweeps_results(launch, cli, serial_sweep, tmp_path):
    launch(*FUSION_SWEEP, "hydra.sweep.dir=out", cwd=tmp_path)
    out = tmp_path / "out"
    for name in ["summary.json", *(f"{job}/predictions.jsonl" for job in "0123")]:
        assert (out / name).read_bytes() == (serial_sweep / name).read_bytes(), name
    origins = [read(out / job / "manifest.json")["origin"] for job in "0123"]
    assert origins.count(None) == 2  # each seed's episodes were played once
    cli("task=verify", f"task.path={out}")


def test_a_job_that_fails_in_a_worker_is_named(launch, tmp_path):
    done = launch(
        "-m", *SMALL_STUDY, "critic=none,checked", f"hydra.sweep.dir={tmp_path}", fails=True
    )
    assert "job 0: bad setting: this run has no episodes" in done.stderr
    assert read(tmp_path / "summary.json")["left_out"][0]["status"] == "failed"


def test_the_manuals_slurm_settings_requeue_a_job_that_times_out(capsys):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    manual = (ROOT / "docs/sweeps.md").read_text("utf-8")
    overrides = re.search(r"hydra/launcher=submitit_slurm[^`]*", manual)[0].split()
    assert run_main(*overrides, "--cfg", "hydra", "--package", "hydra.launcher") is None
    assert yaml.safe_load(capsys.readouterr().out)["max_num_timeout"] > 0


def test_a_cancelled_job_leaves_an_incomplete_summary_and_a_failure(sweep, monkeypatch):
    errors = pytest.importorskip("submitit.core.utils")
    amend(RunFolder(sweep / "3"), status="running")  # as a killed job leaves it
    monkeypatch.setattr("tame3d.tasks.sweep._started", [sweep])
    with (
        pytest.warns(Tame3DWarning, match="leaves out 3"),
        pytest.raises(RunStoppedError, match=r"job 3: running\s+the launcher reports: cancelled"),
        summarising(),
    ):
        raise errors.UncompletedJobError("cancelled")
    summary = read(sweep / "summary.json")
    assert not summary["complete"]
    assert summary["groups"][1]["runs"] == ["2"]
    assert "Incomplete" in (sweep / "summary.tex").read_text("utf-8")
