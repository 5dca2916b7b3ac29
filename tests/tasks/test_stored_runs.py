"""A run of each released format, which must open for good. Never regenerate one."""

import pytest

import tame3d
from tests.helpers import ROOT, read, unstamped

STORED = sorted((ROOT / "tests" / "stored_runs").iterdir())


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_run_verifies_loads_and_is_decided_alike(stored, tame):
    tame("task=verify", f"task.path='{stored}'")
    assert len(tame3d.load(stored).predictions) == len(read(stored, "predictions.jsonl"))
    reused = tame(f"reuse='{stored}'")
    assert unstamped(reused, "predictions.jsonl") == unstamped(stored, "predictions.jsonl")
    fingerprints = {read(run, "manifest.json")["fingerprint"] for run in (stored, reused)}
    assert len(fingerprints) == 1
