import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.helpers import ROOT, SMALL, run_main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    """The folder with `sqa_task/` and `object_tables/`."""
    if not os.environ.get("TAME3D_DATA"):
        pytest.skip("set TAME3D_DATA to run the tests on real data")
    return Path(os.environ["TAME3D_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    """Run `python run.py` with arguments. `fails=True` expects one message and no traceback."""
    scratch = tmp_path_factory.mktemp("cwd")

    def run(*arguments, fails=False, cwd=scratch, env=None):
        done = subprocess.run(
            [sys.executable, ROOT / "run.py", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"PYTHONUTF8": "1", "COLUMNS": "200"} | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tame(tmp_path_factory):
    """The command line, in this process. Returns the run's folder, or with `fails` the message."""

    def run(*arguments, into=None, fails=False, flags=()):
        folder = into or tmp_path_factory.mktemp("run") / "out"
        quick = ("workers=1", "report=false")
        message = run_main(*flags, *quick, *arguments, f"hydra.run.dir='{folder}'")
        assert (message is not None) == fails, message
        return message or folder

    return run


@pytest.fixture(scope="session")
def small_run(tame):
    """A finished run on generated rooms with fitted experts. Do not change it."""
    return tame(*SMALL)


@pytest.fixture
def interruptible():
    """A suite started in the background ignores SIGINT, and its children would inherit that."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)
