import pytest

from tests.backends.offline.fitting import fit, usual_answer


@pytest.fixture(scope="package")
def fitted(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("policy"), usual_answer)
