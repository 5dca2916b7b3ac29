"""Someone else's backend, in their own package and config folder."""

import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import decisions, read, trajectories

SMALL = (
    *("data.development=2", "data.calibration=4", "data.test=2", "data.questions_per_room=1"),
    *("acquisition=one", "rule.alpha=0.4", "backend.trust=20"),
)


@pytest.fixture(scope="module")
def with_package(tame, tmp_path_factory):
    """Run a command with the package at hand, logging its server's requests to `log`."""
    home = tmp_path_factory.mktemp("their_project")
    (home / "their_package").mkdir()
    (home / "their_package" / "__init__.py").touch()
    shutil.copy(Path(__file__).with_name("outside_backend.py"), home / "their_package/backend.py")
    (home / "conf" / "backend").mkdir(parents=True)
    for name in ("local", "remote"):
        target = f"their_package.backend.{name.title()}Source"
        option = f"_target_: {target}\nname: {name}\nsamples: 32\ntrust: 5.0\n"
        (home / "conf" / "backend" / f"{name}.yaml").write_text(option, encoding="utf-8")

    def run(*overrides, log, limit=10_000, **options):
        log.touch()
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(home)
            patch.setenv("PYTHONPATH", str(home), prepend=os.pathsep)
            patch.setenv("REQUEST_LOG", str(log))
            patch.setenv("REQUEST_LIMIT", str(limit))
            return tame(*overrides, flags=("--config-dir", home / "conf"), **options)

    return run


@pytest.fixture(
    scope="module", params=[pytest.param("backend=local", marks=pytest.mark.slow), "backend=remote"]
)
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def whole(with_package, backend, tmp_path_factory):
    """An uninterrupted run, and the requests that it made."""
    log = tmp_path_factory.mktemp("server") / "requests"
    return with_package(backend, *SMALL, log=log), requests_in(log)


def requests_in(log):
    return sorted(log.read_text(encoding="utf-8").splitlines())


def test_it_runs_with_its_own_settings_and_is_reused(whole, tame):
    run, requests = whole
    manifest = read(run, "manifest.json")
    assert (manifest["status"], manifest["config"]["backend"]["trust"]) == ("complete", 20)
    assert len(requests) > 15
    assert len(decisions(run)) == 2
    assert "commonest" in read(run, "metrics.json")["baselines"]
    assert decisions(tame(f"reuse='{run}'")) == decisions(run)


def test_it_resumes_and_asks_nothing_twice(with_package, backend, whole, tmp_path):
    log, folder = tmp_path / "requests", tmp_path / "run"
    message = with_package(backend, *SMALL, log=log, limit=10, into=folder, fails=True)
    assert "the quota is spent" in message
    assert read(folder, "manifest.json")["status"] != "complete"
    with_package(backend, *SMALL, log=log, into=folder)
    run, requests = whole
    assert requests_in(log) == requests
    assert trajectories(folder) == trajectories(run)
    assert decisions(folder) == decisions(run)


def test_it_replays_without_its_server(with_package, whole, tmp_path):
    run, _ = whole
    log = tmp_path / "requests"
    replayed = with_package("backend=replay", f"backend.source='{run}'", log=log, limit=0)
    assert trajectories(replayed) == trajectories(run)
    assert decisions(replayed) == decisions(run)
