import shutil

import pytest

from tame3d import Room, Tame3DError
from tests.helpers import KITCHEN, SMALL, read, unstamped


@pytest.fixture(scope="module")
def checkpoint(tame):
    return tame("task=train", *SMALL)


def test_a_run_from_a_checkpoint_equals_one_that_fits(checkpoint, small_run, tame):
    run = tame(*SMALL, f"backend.checkpoint='{checkpoint}'")
    for name in ("predictions.jsonl", "trajectories/development.jsonl"):
        assert unstamped(run, name) == unstamped(small_run, name)
    manifests = [read(each, "manifest.json") for each in (run, small_run)]
    assert manifests[0]["fingerprint"] == manifests[1]["fingerprint"]


def test_its_training_rooms_may_never_calibrate_or_test(checkpoint, small_run, tame):
    for path in (checkpoint, small_run):
        message = tame(*SMALL, "data.development=2", f"backend.checkpoint='{path}'", fails=True)
        assert "training rooms" in message


def test_a_changed_checkpoint_is_refused(checkpoint, tmp_path):
    changed = shutil.copytree(checkpoint, tmp_path / "changed")
    name = next(iter(read(changed, "checkpoint.json")["files"]))
    (changed / name).write_bytes((changed / name).read_bytes() + b" ")
    with pytest.raises(Tame3DError, match="was changed"):
        Room(KITCHEN, checkpoint=changed)


def test_it_serves_a_room_without_certifying(checkpoint):
    reply = Room(KITCHEN, checkpoint=checkpoint).ask("Is there a sink in the room?")
    assert (reply.answer, reply.forced_answer, reply.guarantee) == (None, "yes", None)


def test_training_overwrites_nothing_and_needs_something_to_learn(checkpoint, tame):
    assert "not empty" in tame("task=train", *SMALL, into=checkpoint, fails=True)
    assert "nothing" in tame("task=train", *SMALL, "backend.learn=false", fails=True)
