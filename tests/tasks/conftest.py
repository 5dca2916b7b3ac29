import pytest

from tests.helpers import SMALL


@pytest.fixture(scope="session")
def small_run(tame):
    return tame(*SMALL)
