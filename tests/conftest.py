import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder with `sqa_task/` and `object_tables/`."""
    if not os.environ.get("TAME3D_DATA"):
        pytest.skip("set TAME3D_DATA to run the tests on real data")
    return Path(os.environ["TAME3D_DATA"]).resolve()
