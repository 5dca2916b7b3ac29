import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.offline.backend import sample_votes
from tame3d.backends.offline.experts.noise import noisy_draws
from tame3d.backends.recording import Responses
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.frames import WeightedPose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.programs.world import World
from tests.backends.offline.fitting import (
    CHAIRS,
    DESK,
    ONE_ROUND,
    SOURCE,
    chance,
    fit,
    question,
    rounds,
    usual_answer,
)
from tests.programs.worlds import POSE, STUDY, scattered


def test_the_egocentric_expert_is_unsure_until_it_has_looked():
    first, *_, last = rounds("What color is the couch?")
    assert chance(first, "global", "blue") > 0.8
    assert chance(first, "egocentric", "blue") <= 0.5 < 0.8 < chance(last, "egocentric", "blue")


def test_an_unplanned_question_is_recorded_and_still_gets_candidates():
    last = rounds(DESK)[-1]
    assert last.unplanned
    assert (last.programs, last.failures) == ({}, {})
    assert last.candidates == ["neat", "messy", "<OTHER>"]


@pytest.mark.parametrize("text", [CHAIRS, DESK, "What is behind me?", "Where is the lamp?", "嗯"])
def test_an_empty_room_is_no_failure(text, fitted):
    assert not rounds(text, objects=(), policy_dir=fitted)[-1].failures


@settings(max_examples=15)
@given(scattered(), st.sampled_from(["Is there a chair behind me?", "Can I reach the lamp?"]))
def test_an_object_never_seen_cannot_affect_the_egocentric_expert(fitted, objects, text):
    [before] = rounds(text, objects, ONE_ROUND, fitted)
    seen = [item for item in objects if item.id in before.observation.visible]
    out_of_sight = [
        SceneObject(label, label, (0, -0.6, 0.2), (0.3,) * 3) for label in ("chair", "lamp")
    ]
    [after] = rounds(text, [*seen, *out_of_sight], ONE_ROUND, fitted)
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
    recorded = rounds(CHAIRS, responses=Responses(tmp_path / "first"))
    replaying = partial(Responses, tmp_path / "again", earlier=[tmp_path / "first"], replaying=True)
    assert rounds(CHAIRS, responses=replaying()) == recorded
    with pytest.raises(MismatchError, match="cannot replay"):
        rounds(CHAIRS, objects=STUDY[1:], responses=replaying())


def test_fitting_learns_what_no_box_shows(fitted):
    [last] = rounds(DESK, policy=ONE_ROUND, policy_dir=fitted)
    assert chance(last, "global", "messy") > 0.8
    assert "language prior" in last.explanations["global"]


def test_a_development_room_is_scored_by_a_fit_that_never_saw_its_answers(fitted, tmp_path):
    altered = fit(tmp_path, lambda q: "dusty" if q.scene_id == "room0" else usual_answer(q))
    own, new = (partial(rounds, DESK, policy=ONE_ROUND, scene_id=name) for name in ("room0", "new"))
    assert own(policy_dir=altered) == own(policy_dir=fitted)
    assert new(policy_dir=altered) != new(policy_dir=fitted)


def test_a_fit_repeats_exactly(fitted, tmp_path):
    fit(tmp_path, usual_answer)
    for path in fitted.iterdir():
        assert path.read_bytes() == (tmp_path / path.name).read_bytes()


def test_too_few_questions_leave_the_experts_unfitted_and_say_so(tmp_path):
    with pytest.warns(Tame3DWarning, match="Too few questions"):
        fit(tmp_path, usual_answer, rooms=1)
    assert rounds(CHAIRS, policy_dir=tmp_path) == rounds(CHAIRS)


def test_folds_follow_the_datasets_rooms_and_leave_no_training_room_out(tmp_path):
    def house_of(scene_id):
        return f"house{int(scene_id[-1]) // 2}"

    fit(tmp_path, usual_answer, room_of=house_of, training_rooms=frozenset({"house0"}))
    without = json.loads((tmp_path / "offline.json").read_text(encoding="utf-8"))["fit_without"]
    assert sorted(without) == [f"room{room}" for room in range(2, 10)]
    assert without["room2"] == without["room3"] != without["room4"] == without["room5"]


def test_questions_without_a_table_train_the_experts_and_the_text_only_baseline(tmp_path):
    made_of = "What is the desk made of?"

    def answer_of(asked):
        return "oak" if asked.text == made_of else usual_answer(asked)

    fit(tmp_path, answer_of, untabled=[made_of] * 30)
    with SOURCE.open(tmp_path, Responses()) as backend:
        episode = Episode(Scene("study", STUDY), question(made_of), backend, ONE_ROUND, 17)
        [last] = episode
        assert backend.baselines(episode.last_requests) == {"text_only": "oak"}
    assert chance(last, "global", "oak") == max(last.scores["global"])


def test_only_the_inflection_that_people_use_is_a_candidate(tmp_path):
    behind = "What is behind me?"
    fit(tmp_path, lambda asked: "plants" if asked.text == behind else "plant", texts=(behind, DESK))
    [last] = rounds(behind, policy=ONE_ROUND, policy_dir=tmp_path)
    assert {"plant", "plants"}.intersection(last.candidates) == {"plants"}


def test_an_uncertain_pose_makes_the_answer_uncertain():
    sample = (WeightedPose(0, 0, 90, 0.75), WeightedPose(0, 0, 270, 0.25))
    [last] = rounds("Where is the couch?", policy=ONE_ROUND, pose_sample=sample)
    assert chance(last, "global", "right") == pytest.approx(0.75, abs=0.03)
    assert chance(last, "global", "left") == pytest.approx(0.25, abs=0.03)


def test_a_sampled_position_is_in_the_rooms_frame():
    beyond_the_couch = (WeightedPose(6, 0, 90, 1.0),)
    [last] = rounds("Where is the couch?", policy=ONE_ROUND, pose_sample=beyond_the_couch)
    assert chance(last, "global", "left") > 0.95


def test_the_situation_confirms_the_weak_detection_that_fits_it():
    ahead, behind = (
        SceneObject(str(y), "sink", (0, y, 0.5), (0.5,) * 3, score=0.35) for y in (1, -1)
    )

    def chance_of_a_sink(where, situation):
        text = f"Is there a sink {where} me?"
        [last] = rounds(text, (ahead, behind), ONE_ROUND, situation=situation)
        return chance(last, "global", "yes")

    assert chance_of_a_sink("in front of", "") < 0.65
    assert chance_of_a_sink("in front of", "I am facing the sink.") > 0.85
    assert chance_of_a_sink("behind", "I am facing the sink.") < 0.65


def test_under_sqa3d_conventions_a_question_confirms_the_rejected_detection_that_it_names():
    cart = SceneObject("cart", "cart", (-2, 0, 0.5), (0.5,) * 3, score=0.1)
    scene = Scene("study", tuple(STUDY), rejected=(cart,))

    def last_round(conventions):
        policy = replace(ONE_ROUND, conventions=conventions)
        with SOURCE.open(None, Responses()) as backend:
            return next(iter(Episode(scene, question("Where is the cart?"), backend, policy, 17)))

    last = last_round("sqa3d")
    assert chance(last, "global", "left") > 0.5 > chance(last, "egocentric", "left")
    assert max(last_round("everyday").scores["global"][:-1], default=0) < 0.5


def test_options_take_all_the_probability(fitted):
    options = ("A. the sink", "B. the couch")
    [last] = rounds("What is on my right?", STUDY, ONE_ROUND, fitted, options=options)
    assert last.candidates == [*options, "<OTHER>"]
    assert last.scores["global"][-1] < 0.001 < 0.5 < chance(last, "global", "B. the couch")


def test_an_edited_policy_is_refused(fitted, tmp_path):
    path = shutil.copytree(fitted, tmp_path, dirs_exist_ok=True) / "offline_all_rooms.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + b"edit")
    with pytest.raises(InputError, match="has changed"):
        rounds(CHAIRS, policy_dir=tmp_path)


def turns(text, policy, budget=2):
    every = rounds(text, policy=Policy(acquisition=Acquisition(policy=policy, budget=budget)))
    return [each.observation.turn_deg for each in every]


@pytest.mark.parametrize(
    ("text", "turn_deg"),
    [("Where is the door?", 180), ("Is there a piano on my right?", 270), (CHAIRS, 90)],
)
def test_targeted_acquisition_looks_where_the_question_needs_it(text, turn_deg):
    assert turns(text, "targeted")[1] == turn_deg
    assert turns(text, "sweep") == [0, 120, 240]


def test_targeted_acquisition_never_repeats_a_view():
    assert len(set(turns(CHAIRS, "targeted", budget=8))) == 9
