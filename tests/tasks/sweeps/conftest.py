import shutil

import pytest

from tests.helpers import run_main
from tests.tasks.sweeps.sizes import FUSION_SWEEP


@pytest.fixture(scope="session")
def serial_sweep(tmp_path_factory):
    """Two fusions by two seeds on generated rooms. Not to be changed."""
    folder = tmp_path_factory.mktemp("serial") / "a sweep"
    assert not run_main(*FUSION_SWEEP, f"hydra.sweep.dir='{folder}'")
    return folder


@pytest.fixture
def sweep(serial_sweep, tmp_path):
    """A moved copy to tamper with."""
    return shutil.copytree(serial_sweep, tmp_path / "sweep")
