"""Scores may change only with a version, or an old calibration would meet new scores."""

import json

from tests.pipeline.golden import PATH, behaviour, changed_parts, versions


def test_the_policy_behaves_as_its_versions_say():
    golden = json.loads(PATH.read_text("utf-8"))
    assert golden["versions"] == versions(), "renew with: python -m tests.pipeline.golden"
    changed = changed_parts(golden["behaviour"], behaviour())
    assert not changed, "raise the version of the part that you edited; see docs/extending.md"
