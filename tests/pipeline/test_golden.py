"""Scores may change only with a version, or an old calibration would meet new scores."""

import pytest

from tame3d.pipeline.fingerprints import VERSIONS
from tests.helpers import read
from tests.pipeline.golden import PATH, behaviour, changed_parts, versions


@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
def test_the_policy_behaves_as_its_versions_say():
    golden = read(PATH)
    assert golden["versions"] == versions(), "renew with: python -m tests.pipeline.golden"
    assert VERSIONS.keys() <= golden["behaviour"].keys()
    changed = changed_parts(golden["behaviour"], behaviour())
    assert not changed, "raise the version of the part that you edited; see docs/extending.md"
