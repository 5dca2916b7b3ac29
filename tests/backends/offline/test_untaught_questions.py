"""Whatever the experts were fitted on, a sound program decides the questions that it never met."""

from dataclasses import replace

import pytest

from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.language.meanings import meaning
from tame3d.pipeline import fitting
from tame3d.pipeline.config import Config
from tame3d.pipeline.loading import load_dataset
from tame3d.readers.scenes.object_tables import read_object_table
from tests.backends.offline.fitting import ONE_ROUND, chance, fit, rounds
from tests.programs.worlds import STUDY

FLAT = tuple(
    replace(
        item,
        section="bedroom" if item.center[0] < -2 else "study",
        is_open=True if item.label == "door" else None,
    )
    for item in STUDY
)
# What a text model could learn by heart, against the programs.
PREJUDICES = {
    "Is the door behind me?": "yes",
    "Is the door on my left?": "yes",
    "Is there a piano in the room?": "no",
    "Can I reach the couch?": "no",
    "Is the door open or closed?": "closed",
    "How many legs does the bookshelf have?": "one",
}


def fitted_on(data):
    config = Config(data=data, workers=1)
    return fitting.fit(config, load_dataset(config))[1]


@pytest.fixture(scope="module", params=["prejudices", "generated rooms"])
def policy_dir(request, tmp_path_factory):
    if request.param == "prejudices":
        folder = tmp_path_factory.mktemp("policy")
        yield fit(folder, lambda asked: PREJUDICES[asked.text], rooms=6, texts=tuple(PREJUDICES))
    else:
        checkpoint = fitted_on(GeneratedRooms(calibration=1, test=1))
        yield checkpoint.policy_dir


def best(last):
    scores = last.scores["global"][:-1]
    return last.candidates[scores.index(max(scores))]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Is the door behind me?", "yes"),
        ("Is the door not behind me?", "no"),
        ("Is the door on my left?", "no"),
        ("Is the door not on my left?", "yes"),
        ("Is there no piano in the room?", "yes"),
        ("If I walk 2 meters to my right, can I reach the couch?", "yes"),
        ("How many chairs are in the bedroom?", "1"),
        ("What is the closest object to the couch?", "pillow"),
        ("Are there more chairs than cushions?", "yes"),
        ("Is the door open or closed?", "open"),
        ("wher is the couch", "right"),
        ("how mnay chairs are on my left", "2"),
        ("what colr is the couch", "blue"),
    ],
)
def test_the_programs_answer_stands(policy_dir, text, answer):
    [last] = rounds(text, FLAT, ONE_ROUND, policy_dir)
    assert (meaning(best(last)), last.withheld) == (meaning(answer), None)


def test_a_height_is_a_sure_measure_once_the_object_is_seen(policy_dir):
    last = rounds("How tall is the bookshelf?", FLAT, policy_dir=policy_dir)[-1]
    assert last.candidates == ["1.8 m", "<OTHER>"]
    assert min(chance(last, expert, "1.8 m") for expert in last.scores) > 0.95


def test_no_height_is_made_up_for_an_object_that_is_not_there(policy_dir):
    [last] = rounds("How tall is the piano?", FLAT, ONE_ROUND, policy_dir)
    assert last.candidates == ["<OTHER>"]
    assert "piano" in last.withheld


def test_nearly_equal_draws_of_a_measure_are_pooled():
    sample = (
        WeightedPose(0, 0, 90, 0.4),
        WeightedPose(0, 0.1, 90, 0.4),
        WeightedPose(0, 2, 0, 0.2),
    )
    [last] = rounds("How far is the door?", FLAT, ONE_ROUND, pose_sample=sample)
    assert len(last.candidates) == 3
    assert chance(last, "global", last.evidence["global"].result) == pytest.approx(0.8, abs=0.03)


def test_an_unread_word_is_reported_and_lowers_the_confidence(policy_dir):
    [plain] = rounds("Is the door behind me?", FLAT, ONE_ROUND, policy_dir)
    [odd] = rounds("Is the squeaky door behind me?", FLAT, ONE_ROUND, policy_dir)
    assert (plain.unread, odd.unread) == ((), ("squeaky",))
    assert chance(odd, "global", "yes") < chance(plain, "global", "yes") - 0.05


def test_why_is_withheld(policy_dir):
    assert rounds("Why is the couch green?", FLAT, ONE_ROUND, policy_dir)[0].withheld


def test_a_fit_on_sqa3d_leaves_the_programs_answers_standing_in_another_flat(real_data):
    tables = real_data / "object_tables" / "oracle"
    checkpoint = fitted_on(Sqa3d(root=real_data / "sqa_task", scenes=tables, max_scenes=12))
    objects = read_object_table(real_data / "own_rooms" / "flat.json").scene.objects
    expected = {
        "Is the sofa behind me?": "yes",
        "Is the sofa not behind me?": "no",
        "Is there no piano in the room?": "yes",
        "If I walk 2 meters to my right, can I reach the bookshelf?": "yes",
        "What is the closest object to the fridge?": "chair",
        "Are there more chairs than cushions?": "yes",
        "How tall is the fridge?": "1.8 m",
        "wher is the bookshelf": "right",
        "how mnay chairs are on my left": "3",
        "what colr is the sofa": "blue",
        "What color is the bed?": "green",
    }
    given = {
        text: rounds(text, objects, ONE_ROUND, checkpoint.policy_dir, pose=Pose(2.5, 2, 90))[0]
        for text in expected
    }
    assert {text: meaning(best(last)) for text, last in given.items()} == expected
