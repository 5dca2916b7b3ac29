import signal
import sys
import warnings

import pytest

from tame3d.cli import main
from tests.released.commands import CommandFailedError

QUICK = ("workers=1", "report=false")


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """Run the `tame3d` command in this process, and return the run's folder."""

    def run(*overrides, flags=(), into=None, quick=True):
        folder = into or tmp_path_factory.mktemp("released") / "run"
        overrides += (f"hydra.run.dir='{folder}'", *(QUICK if quick else ()))
        handler = signal.getsignal(signal.SIGTERM)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["tame3d", *map(str, (*flags, *overrides))])
            patch.setattr(warnings, "formatwarning", warnings.formatwarning)
            patch.setenv("HYDRA_FULL_ERROR", "1")
            try:
                main()
            except SystemExit as stop:
                if stop.code:
                    raise CommandFailedError(stop.code) from None
            finally:
                signal.signal(signal.SIGTERM, handler)
        return folder

    return run


@pytest.fixture(scope="session")
def fitted_run(command):
    """Generated rooms, with enough development questions to fit the experts."""
    rooms = ("data.development=20", "data.calibration=6", "data.test=15")
    policy = ("backend.folds=2", "acquisition=one")
    return command("seed=17", *rooms, *policy, "rule=question_risk", "rule.alpha=0.2")
