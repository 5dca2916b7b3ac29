import pytest


@pytest.fixture(params=["model.jsonl", "model.csv"])
def path(request, tmp_path):
    return tmp_path / request.param
