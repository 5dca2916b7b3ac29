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


def test_a_question_may_begin_with_its_situation():
    room = Room("examples/scenes/lounge.json")
    apart = room.ask("Which way is the door?", situation="I am on the sofa")
    together = room.ask("I'm on the sofa, which way is the door?")
    assert together.forced_answer == apart.forced_answer is not None


def test_without_a_pose_a_relation_is_judged_on_the_storey_of_its_objects():
    boxes = [
        ("floor", [0, 0, 0], [6, 6, 0.02], 0),
        ("sofa", [0, 0, 0.4], [2, 0.9, 0.8], 0),
        ("picture", [0, 0.4, 1.6], [0.8, 0.05, 0.6], 0),
        ("floor", [0, 0, 2.8], [6, 6, 0.02], 1),
        ("bed", [0, 0, 3.05], [2, 1.6, 0.5], 1),
    ]
    keys = ("id", "label", "center", "size", "storey")
    room = Room([dict(zip(keys, (n, *box), strict=True)) for n, box in enumerate(boxes)])
    assert room.ask("What is above the sofa?").forced_answer == "picture"
    assert room.ask("How high is the bed?").forced_answer == "0.5 m"
    assert room.ask("Is the bed next to the sofa?").cause.kind == "needs_pose"
