from dataclasses import astuple

import pytest

from tame3d import Room, Tame3DError


@pytest.mark.parametrize(
    ("situation", "pose"),
    [
        ("I am on the sofa, facing the TV", (3, 0.5, 90)),
        ("Sitting on the couch.", (3, 0.5, 90)),
        ("I'm cooking at the oven.", (0.95, 2, 180)),
        ("I stand in front of the desk", (4.95, 2, 0)),
        ("I am on the red chair, facing away from the blue chair", (4.5, 3, 0)),
        ("I am between the sofa and the TV, looking at the desk", (3, 2.2, 356)),
        ("I am in the middle of the room, and the TV is at 9 o'clock", (3, 2, 0)),
    ],
)
def test_named_objects_settle_the_pose(lounge, situation, pose):
    assert astuple(Room(lounge).locate(situation)) == pytest.approx(pose)


@pytest.mark.parametrize(
    ("situation", "cause"),
    [
        ("I am facing the TV", "does not say where you are"),
        ("I am on the chair, facing the TV", 'which "chair"'),
        ("I am on the red chair", "which way you face"),
        ("I am at the piano", '"piano"'),
        ("I am on the sofa, facing the TV, and the oven is on my right", "No place"),
    ],
)
def test_a_situation_that_leaves_the_pose_open_gets_the_cause(lounge, situation, cause):
    room = Room(lounge)
    with pytest.raises(Tame3DError, match=cause):
        room.locate(situation)
    reply = room.ask("What is on my left?", situation=situation)
    assert (reply.forced_answer, reply.pose) == (None, None)
    assert cause in reply.reason


def test_a_pose_from_a_situation_is_never_certified(lounge, small_run, tame):
    run = tame(f"reuse='{small_run}'", "rule=question_risk", "rule.alpha=0.5")
    room, question = Room(lounge, run, assume_exchangeable=True), "Which way is the TV?"
    assert room.ask(question, 3, 0.5, 90).answer == "front"
    reply = room.ask(question, situation="I am on the sofa, facing the TV")
    assert (reply.answer, reply.forced_answer, reply.guarantee) == (None, "front", None)
    assert "without a localiser" in str(reply)
