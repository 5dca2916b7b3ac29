import signal
import sys
import warnings

import pytest

from tame3d.cli import main
from tests.tasks.runs import SMALL


@pytest.fixture(scope="session")
def tame(tmp_path_factory):
    """The command line, in this process. Returns the run's folder, or with `fails` the message."""

    def run(*arguments, into=None, fails=False):
        folder = into or tmp_path_factory.mktemp("run") / "out"
        argv = ["run.py", "workers=1", "report=false", *map(str, arguments)]
        handler, outcome = signal.getsignal(signal.SIGTERM), folder
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [*argv, f"hydra.run.dir='{folder}'"])
            patch.setattr(warnings, "formatwarning", warnings.formatwarning)
            patch.setenv("HYDRA_FULL_ERROR", "1")
            try:
                main()
            except SystemExit as stop:
                outcome = stop.code
            finally:
                signal.signal(signal.SIGTERM, handler)
        assert isinstance(outcome, str) == fails, outcome
        return outcome

    return run


@pytest.fixture(scope="session")
def small_run(tame):
    return tame(*SMALL)
