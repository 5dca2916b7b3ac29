import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.offline.backend import sample_votes
from tame3d.backends.offline.noise import noisy_draws
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.errors import InputError, MismatchError
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.programs.world import World
from tame3d.records.questions import Question
from tests.programs.worlds import POSE, STUDY, scattered

ONE_ROUND = Policy(acquisition=Acquisition(budget=0))
SOURCE = OfflineSource(folds=2)
DOOR, CHAIRS = "Is the door open or closed?", "How many chairs are on my left?"


def question(text, scene_id="study", number=0):
    return Question(question_id=f"{scene_id}-{number}", scene_id=scene_id, text=text, pose=POSE)


def play(text, objects=STUDY, policy=None, policy_dir=None, responses=None, scene_id="study"):
    with SOURCE.open(policy_dir, responses or Responses()) as backend:
        scene = Scene(scene_id, tuple(objects))
        return list(Episode(scene, question(text, scene_id), backend, policy or Policy(), 17))


def chance(played, expert, answer):
    return played.scores[expert][played.candidates.index(answer)]


def fit(policy_dir, answer_of, rooms=10):
    """Each room is the study, asked the same two questions four times."""
    asked = {
        f"room{room}": [question(t, f"room{room}", n) for n, t in enumerate([DOOR, CHAIRS] * 4)]
        for room in range(rooms)
    }
    questions = [q for group in asked.values() for q in group]

    def map_scenes(job):
        return (job(Scene(scene_id, STUDY), group) for scene_id, group in asked.items())

    answers = {q.question_id: answer_of(q) for q in questions}
    SOURCE.fit(
        Development(questions, answers, "plain", ONE_ROUND, 17, 1, map_scenes), policy_dir, "abc"
    )
    return policy_dir


def usual_answer(asked):
    return "closed" if asked.text == DOOR else "2"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("policy"), usual_answer)


def test_the_egocentric_expert_is_unsure_until_it_has_looked():
    first, *_, last = play("What color is the couch?")
    assert chance(first, "global", "blue") > 0.8
    assert chance(first, "egocentric", "blue") <= 0.5 < 0.8 < chance(last, "egocentric", "blue")


def test_an_unplanned_question_is_recorded_and_still_gets_candidates():
    played = play(DOOR)[-1]
    assert played.unplanned
    assert (played.programs, played.failures) == ({}, {})
    assert played.candidates == ["open", "closed", "<OTHER>"]


@pytest.mark.parametrize("text", [CHAIRS, DOOR, "What is behind me?", "Where is the lamp?", "嗯"])
def test_an_empty_room_is_no_failure(text, fitted):
    assert not play(text, objects=(), policy_dir=fitted)[-1].failures


@settings(max_examples=15)
@given(scattered(), st.sampled_from(["Is there a chair behind me?", "Can I reach the lamp?"]))
def test_an_object_never_seen_cannot_affect_the_egocentric_expert(fitted, objects, text):
    [before] = play(text, objects, ONE_ROUND, fitted)
    seen = [item for item in objects if item.id in before.observation.visible]
    out_of_sight = [
        SceneObject(label, label, (0, -0.6, 0.2), (0.3,) * 3) for label in ("chair", "lamp")
    ]
    [after] = play(text, [*seen, *out_of_sight], ONE_ROUND, fitted)
    assert before.evidence["egocentric"] == after.evidence["egocentric"]
    assert before.scores["egocentric"] == after.scores["egocentric"]


def test_more_views_of_an_object_leave_less_noise():
    view = Sighting(0.0, {"0": 0.1})
    once = World(STUDY[:1], POSE, Camera(), complete=False, sightings=(view,))
    often = replace(once, sightings=(view,) * 4)
    assert noisy_draws(often).boxes.center.std() == pytest.approx(
        noisy_draws(once).boxes.center.std() / 2
    )


@given(st.lists(st.floats(0.001, 1), min_size=1, max_size=25), st.integers(1, 300))
def test_votes_are_exactly_as_many_as_asked_and_follow_the_chances(weights, samples):
    chances = np.array(weights) / sum(weights)
    counts = sample_votes(chances, samples, np.random.default_rng(0))
    assert sum(counts) == samples
    assert np.abs(counts - samples * chances).max() <= 1


def test_a_replay_gives_the_same_rounds_and_refuses_another_request(tmp_path):
    recorded = play(CHAIRS, responses=Responses(tmp_path / "first"))
    replaying = partial(Responses, tmp_path / "again", earlier=[tmp_path / "first"], replaying=True)
    assert play(CHAIRS, responses=replaying()) == recorded
    with pytest.raises(MismatchError, match="cannot replay"):
        play(CHAIRS, objects=STUDY[1:], responses=replaying())


def test_fitting_teaches_what_no_box_shows(fitted):
    [played] = play(DOOR, policy=ONE_ROUND, policy_dir=fitted)
    assert chance(played, "global", "closed") > 0.8
    assert "language prior" in played.explanations["global"]


def test_a_development_room_is_scored_by_a_fit_that_never_saw_its_answers(fitted, tmp_path):
    altered = fit(tmp_path, lambda q: "ajar" if q.scene_id == "room0" else usual_answer(q))
    own, new = (partial(play, DOOR, policy=ONE_ROUND, scene_id=name) for name in ("room0", "new"))
    assert own(policy_dir=altered) == own(policy_dir=fitted)
    assert new(policy_dir=altered) != new(policy_dir=fitted)


def test_a_fit_is_plain_json_with_the_config_hash_and_repeats_exactly(fitted, tmp_path):
    fit(tmp_path, usual_answer)
    for path in fitted.iterdir():
        assert json.loads(path.read_text(encoding="utf-8"))["config_hash"] == "abc"
        assert path.read_bytes() == (tmp_path / path.name).read_bytes()


def test_too_few_questions_leave_the_experts_unfitted(tmp_path):
    assert play(CHAIRS, policy_dir=fit(tmp_path, usual_answer, rooms=1)) == play(CHAIRS)


def test_an_edited_policy_is_refused(tmp_path):
    path = fit(tmp_path, usual_answer, rooms=1) / "offline_all_rooms.json"
    path.write_text('{"prior": {}}', encoding="utf-8")
    with pytest.raises(InputError, match="has changed"):
        play(CHAIRS, policy_dir=tmp_path)


def turns(text, policy, budget=2):
    played = play(text, policy=Policy(acquisition=Acquisition(policy=policy, budget=budget)))
    return [each.observation.turn_deg for each in played]


@pytest.mark.parametrize(
    ("text", "turn_deg"),
    [("Where is the door?", 180), ("Is there a piano on my right?", 270), (CHAIRS, 90)],
)
def test_targeted_acquisition_looks_where_the_question_needs_it(text, turn_deg):
    assert turns(text, "targeted")[1] == turn_deg
    assert turns(text, "sweep") == [0, 120, 240]


def test_targeted_acquisition_never_repeats_a_view():
    assert len(set(turns(CHAIRS, "targeted", budget=8))) == 9
