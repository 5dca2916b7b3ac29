import json

import pytest

from tame3d import Room, Tame3DError
from tame3d.backends.offline.source import OfflineSource
from tame3d.pipeline.config import Agents
from tests.helpers import KITCHEN, read


@pytest.fixture
def den(tmp_path):
    boxes = {"table": [2, 0, 0.4], "lamp": [0, 2, 0.4], "chair": [-2, 0, 0.4]}
    objects = [
        {"id": index, "label": label, "center": center, "size": [0.6, 0.6, 0.8]}
        for index, (label, center) in enumerate(boxes.items())
    ]
    path = tmp_path / "den.json"
    path.write_text(json.dumps({"scene_id": "den", "objects": objects}), encoding="utf-8")
    return path


def test_without_a_calibration_the_answer_is_forced_and_uncertified(den):
    reply = Room(den).ask("What is on my left?", x=0, y=0, heading_deg=0)
    assert (reply.answer, reply.forced_answer, reply.certified) == (None, "lamp", False)
    assert "uncertified" in str(reply)


def test_it_acquires_only_while_undecided(den, small_run, tame):
    lenient = tame(f"reuse='{small_run}'", "rule=question_risk", "rule.alpha=0.5")
    reply = Room(den, lenient, assume_exchangeable=True).ask("What is in front of me?", 0, 0, 0)
    assert (reply.answer, len(reply.trajectory.rounds)) == ("table", 1)
    assert list(reply.pictures) == ["egocentric_0", "global_0"]
    assert "only scenes and questions like" in reply.guarantee

    strict = tame(f"reuse='{small_run}'", "rule.alpha=0.01")
    reply = Room(den, strict, assume_exchangeable=True).ask("What is in front of me?", 0, 0, 0)
    assert (reply.answer, reply.forced_answer, len(reply.trajectory.rounds)) == (None, "table", 2)


def test_a_calibration_from_another_regime_is_refused(den, small_run):
    with pytest.raises(Tame3DError, match=r"pose\.name"):
        Room(den, small_run, pose="predicted")


def test_a_misspelt_regime_is_refused(den):
    with pytest.raises(Tame3DError, match="pose=predict is not one of"):
        Room(den, pose="predict")


def test_naming_the_backend_keeps_the_calibrations_other_settings(den, small_run):
    named = Room(den, small_run, agents=Agents(backend=OfflineSource(folds=2)))
    question = "What is on my left?"
    # A heading of −90° is one of 270°, to the last bit of the reply.
    same = Room(den, small_run).ask(question, 0, 0, 270)
    assert named.ask(question, 0, 0, -90).trajectory == same.trajectory


@pytest.mark.parametrize(
    ("question", "x", "cause"),
    [
        (" ", 0, "question"),
        ("a" * 5000, 0, "2000"),
        ("Hi?", float("nan"), "x"),
        ("Hi?", 900, "met"),
    ],
    ids=["blank", "long", "nan", "far"],
)
def test_bad_questions_are_refused(den, question, x, cause):
    with pytest.raises(Tame3DError, match=cause):
        Room(den).ask(question, x, 0, 0)


def test_the_command_keeps_punctuation_and_chinese_and_draws_a_plan(tame, small_run):
    folder = tame(
        "task=ask",
        f"task.scene='{KITCHEN}'",
        r"task.question='What\'s on my left, 左边?'",
        *("task.x=0", "task.y=0", "task.heading_deg=90", "task.floor_plan=true"),
        f"calibration='{small_run}'",
    )
    assert read(folder, "answer.json")["question"] == "What's on my left, 左边?"
    assert (folder / "floor_plan.png").exists()
    assert (folder / "views" / "egocentric_0.png").exists()


@pytest.fixture(scope="module")
def lenient(small_run, tame):
    return tame(f"reuse='{small_run}'", "rule=question_risk", "rule.alpha=0.5")


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(
    ("question", "cause"),
    [("Why is the lamp green?", "why"), ("What colour is the elephant?", "elephant")],
)
def test_a_question_that_was_not_understood_gets_the_reason(
    den, lenient, calibrated, question, cause
):
    reply = Room(den, lenient if calibrated else None).ask(question, 0, 0, 0)
    assert not reply.certified
    assert cause in reply.reason.lower()
    assert str(reply).splitlines()[0] == f"No answer. {reply.reason}"
    assert reply.forced_answer is None


def test_a_pose_is_needed_only_where_the_answer_depends_on_it(den, lenient):
    assert Room(den).ask("How tall is the table?").forced_answer == "0.8 m"
    reply = Room(den, lenient).ask("What is on my left?")
    assert (reply.answer, reply.forced_answer) == (None, None)
    assert "no pose" in reply.reason
    with pytest.raises(Tame3DError, match="all of x, y and heading_deg"):
        Room(den).ask("What is on my left?", x=0, y=0)


def test_with_options_the_answer_is_one_of_them(den):
    reply = Room(den).ask("Which is nearest to the table?", options=["Chair", "Lamp"])
    assert reply.forced_answer == "Lamp"
    assert reply.trajectory.rounds[0].candidates[:-1] == ["Chair", "Lamp"]


def test_a_calibration_with_a_localiser_places_the_observer_from_text(den, tame):
    rooms = ("data.development=6", "data.calibration=3", "data.test=1", "data.questions_per_room=4")
    run = tame(*rooms, "pose=text", "pose.folds=2", "acquisition=none", "rule.alpha=0.5")
    room = Room(den, run, assume_exchangeable=True)
    reply = room.ask("What is on my left?", situation="I am facing the table.")
    assert reply.forced_answer
    assert reply.guarantee
    assert "no pose" in room.ask("What is on my left?", situation="I am happy.").reason
    assert room.ask("What is on my left?", 0, 0, 0).guarantee is None
