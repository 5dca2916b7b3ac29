import pytest

from tests.tasks.runs import SMALL


@pytest.fixture(scope="session")
def small_run(tame):
    return tame(*SMALL)
