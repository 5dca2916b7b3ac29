import json

import numpy as np
import pytest
from pydantic import ValidationError

from tame3d.calibration.grading import grade
from tame3d.records.hashes import digest
from tame3d.records.matching import OTHER
from tame3d.simulation.estimator import Noise, predictive_answers, smoothed_shares
from tame3d.simulation.study import Simulation
from tame3d.simulation.world import ANSWERS, KINDS, Scenes

SMALL = {"development": 10, "calibration": 15, "test": 25, "test_shifted": 20, "draws": 8}


def by_id(dataset):
    trajectories = map(json.loads, dataset.scores.trajectories())
    return {each["question_id"]: each["rounds"] for each in trajectories}


@pytest.mark.parametrize(
    ("yaw_deg", "kind", "expected"),
    [
        (0, "direction", "right"),
        (90, "direction", "behind"),
        (180, "direction", "left"),
        (-90, "direction", "front"),
        (0, "count", "2"),
        (180, "count", "0"),
        (-90, "count", "1"),
        (0, "nearest", "lamp"),
    ],
)
def test_answers_are_given_from_where_the_observer_stands(yaw_deg, kind, expected):
    scenes = Scenes(
        centroids=np.array([[3 + 1.5j, 0 + 3j, 1.2 + 1.5j, 0j]]),
        categories=np.array([[0, 0, 2, 1]]),
        observer=np.array([1 + 1j]),
        yaw_rad=np.radians([yaw_deg]),
        kind=np.array([KINDS.index(kind)]),
    )
    assert ANSWERS[kind][scenes.answers()[0]] == expected


def test_an_estimator_without_noise_always_draws_the_truth():
    rng = np.random.default_rng(0)
    scenes = Scenes.draw(50, rng)
    drawn = predictive_answers(scenes, Noise(1, 0, 0), 2, 5, rng)
    assert (drawn == scenes.answers()[:, None, None]).all()


def test_an_estimator_that_sees_nothing_knows_no_direction():
    rng = np.random.default_rng(0)
    scenes = Scenes.draw(1500, rng)
    right = scenes.answers() == predictive_answers(scenes, Noise(0, 0, 0), 1, 4, rng)[:, 0].T
    assert right[:, scenes.kind == KINDS.index("direction")].mean() < 0.35


def test_observations_help_and_the_shift_hurts():
    rng, noise = np.random.default_rng(0), Noise(0.7, 0.3, 0.1)
    scenes = Scenes.draw(500, rng)
    clean, shifted = (
        (predictive_answers(scenes, n, 3, 8, rng) == scenes.answers()[:, None, None]).mean((0, 2))
        for n in (noise, noise.shifted())
    )
    assert (np.diff(clean) > 0).all()
    assert (shifted < clean - 0.05).all()


def test_the_shift_is_the_papers():
    shifted = Noise(0.7, 1.0, 0.1).shifted()
    assert list(vars(shifted).values()) == pytest.approx([0.5, 1.7, 0.25])


def test_draws_of_an_unlisted_answer_go_to_other():
    drawn, listed = np.array([[[0, 0, 1, 2, 9]]]), np.array([[True, False, True]])
    expected = np.array([2.25, 0, 1.25, 2.25]) / 5.75
    assert smoothed_shares(drawn, listed, 0.25)[0, 0] == pytest.approx(expected)


def test_every_scene_has_one_question_with_candidates_fixed_across_rounds():
    simulated = Simulation(**SMALL).load(seed=1, budget=2)
    sizes = {split: len(scene_ids) for split, scene_ids in simulated.splits.scenes.items()}
    assert sizes == {name: size for name, size in SMALL.items() if name != "draws"}
    assert by_id(simulated).keys() == simulated.answer_key.answers.keys()
    assert len(set(simulated.scores.scene_ids)) == len(simulated.scores) == sum(sizes.values())
    for first, *later in by_id(simulated).values():
        assert [step["candidates"] for step in later] == [first["candidates"]] * 2
        assert first["candidates"][-1] == OTHER
        assert [sum(scores) for scores in first["scores"].values()] == pytest.approx([1, 1])


def test_the_seed_alone_decides_the_scenes():
    first, again, other = (Simulation(**SMALL).load(seed, 1) for seed in (1, 1, 2))
    assert (by_id(first), first.answer_key) == (by_id(again), again.answer_key)
    assert list(first.answer_key.answers.values()) != list(other.answer_key.answers.values())


def test_the_scenes_and_scores_are_those_of_the_first_release():
    simulated = Simulation(**SMALL).load(seed=17)
    drawn = {
        key: [simulated.answer_key.answers[key]]
        + [[r["candidates"], np.round([*r["scores"].values()], 9).tolist()] for r in rounds]
        for key, rounds in by_id(simulated).items()
    }
    assert digest(drawn)[:16] == "a278265fa588a678"


def test_a_larger_budget_or_study_leaves_the_rest_as_it_was():
    small = by_id(Simulation(**SMALL).load(1, budget=0))
    large = by_id(Simulation(**SMALL | {"test": 250}).load(1, budget=2))
    assert all(large[key][:1] == rounds for key, rounds in small.items())


def test_the_split_seed_deals_the_same_scenes_anew():
    first, second = (Simulation(**SMALL, split_seed=seed).load(1, 0) for seed in (1, 2))
    assert by_id(first) == by_id(second)
    assert first.splits.scenes["calibration"] != second.splits.scenes["calibration"]
    assert first.splits.scenes["development"] == second.splits.scenes["development"]


def test_a_retention_that_the_shift_would_make_negative_is_refused():
    with pytest.raises(ValidationError, match="egocentric_retention"):
        Simulation(egocentric_retention=0.1)


def test_the_default_noise_is_within_two_points_of_the_paper():
    simulation = Simulation(development=1, calibration=1, test=5999, test_shifted=1)
    simulated = simulation.load(seed=6, budget=0)
    graded = grade(simulated.scores, simulated.answer_key)
    scores, truth = graded.scores, graded.correct.argmax(axis=-1)
    ordinary = np.arange(scores.labels.shape[-1]) < scores.other[..., None]
    right = (scores.probabilities[:, 0] * ordinary).argmax(axis=-1) == truth
    assert right.mean(axis=0) == pytest.approx([0.688, 0.723], abs=0.02)
    assert (truth != scores.other).mean() == pytest.approx(0.956, abs=0.02)
