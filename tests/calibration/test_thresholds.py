"""Each rule's threshold, against worked cases, its definition and another library."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from crepes import ConformalClassifier, ConformalRegressor
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import (
    conformal_quantile,
    question_risk,
    selective_risk,
    worst_confidence,
)
from tame3d.errors import MismatchError
from tame3d.records.questions import AnswerKey
from tests.calibration.made_up import alike, calibrated, fused_under, key_of, question, rooms

SURE, SURE_AND_WRONG = [0.96, 0.03, 0.01], [0.03, 0.96, 0.01]


def fused_of(trajectories, key=None):
    key = key or key_of(trajectories)
    return fused_under(calibrated(trajectories, key), trajectories, key)


@cache
def much_tied():
    trajectories, answers = rooms("room", 100, seed=0, largest=6, votes=4)
    return fused_of(trajectories, AnswerKey(matching="plain", answers=answers))


def fused_rooms(count, seed):
    chosen = np.random.default_rng(seed).permutation(100) < count
    return much_tied().subset(chosen[much_tied().room])


@pytest.mark.parametrize(("scenes", "alpha", "rank"), [(19, 0.1, 18), (9, 0.7, 3), (9, 0.1, 9)])
def test_the_rank_is_exact(scenes, alpha, rank):
    asked = [question(f"q{n}", [1 - n / 32, n / 32]) for n in range(scenes, 0, -1)]
    assert calibrated(asked, alpha=alpha).thresholds == [rank / 32]


@pytest.mark.parametrize("scenes", [20, 37, 101, 600])
@pytest.mark.parametrize("alpha", ["0.05", "0.1", "0.25"])
def test_the_quantile_agrees_with_crepes(scenes, alpha):
    scores = np.random.default_rng(scenes).random(scenes).round(2)
    theirs = ConformalRegressor().fit(scores).predict_int(np.zeros(1), confidence=1 - float(alpha))
    assert conformal_quantile(scores[:, None], Fraction(alpha), False) == theirs[0, 1]


def test_prediction_sets_agree_with_crepes(study):
    trajectories, key = study
    calibration = calibrated(trajectories["calibration"], key, alpha=0.6)
    seen, new = (fused_under(calibration, trajectories[s], key) for s in ("calibration", "test"))
    ours = stop("conformal_sets", calibration.thresholds, new).sets
    for r in range(3):
        misses = 1 - seen.probabilities[np.arange(len(seen.room)), r, seen.mapped[:, r]]
        worst = np.array([misses[seen.room == room].max() for room in range(seen.room_count)])
        p_values = (
            ConformalClassifier().fit(worst).predict_p(1 - new.probabilities[:, r], smoothing=False)
        )
        assert np.array_equal(ours[:, r], p_values > 0.2)


@pytest.mark.parametrize(
    ("name", "rounds", "needed"),
    [
        ("conformal_sets", 1, 9),
        ("conformal_sets", 3, 29),
        ("conformal_sets", 5, 49),
        ("scene_risk", 3, 9),
        ("question_risk", 3, 9),
        ("selective_risk", 3, 10),
    ],
)
def test_scenes_needed_is_the_fewest_that_certify(name, rounds, needed):
    assert Rule(name=name).terms(rounds).scenes_needed == needed
    assert None not in calibrated(alike(needed, *[SURE] * rounds), name=name).thresholds
    assert set(calibrated(alike(needed - 1, *[SURE] * rounds), name=name).thresholds) == {None}


@pytest.mark.parametrize("name", RULE_NAMES)
def test_scans_of_one_room_count_as_one_scene(name):
    scans = [question(f"q{n}", SURE, scene=f"scene{n // 2:04d}_0{n % 2}") for n in range(16)]
    assert calibrated(scans, name=name).thresholds == [None]


def test_a_scene_counts_by_its_worst_question():
    asked = [*alike(9, SURE), question("hard", [0.25, 0.5, 0.25], scene="alike 0")]
    assert calibrated(asked).thresholds == [0.75]
    assert calibrated(asked, name="scene_risk").thresholds == [0.5]


@pytest.mark.parametrize("other_scan", ["scene0011_00", "scene0011_01"])
def test_a_room_in_development_and_calibration_is_refused(other_scan):
    development = [question("first", SURE, scene="scene0011_00")]
    with pytest.raises(MismatchError, match="room scene0011 "):
        calibrated([question("second", SURE, scene=other_scan)], development=development)


def test_only_a_wrong_answer_that_a_gate_could_reach_counts():
    asked = [
        question("overtaken", [0.2, 0.7, 0.1], [0.9, 0.05, 0.05]),
        question("hidden", [0.8, 0.1, 0.1], [0.2, 0.7, 0.1]),
        question("tied", [0.7, 0.2, 0.1], [0.2, 0.7, 0.1]),
        question("late", [0.6, 0.3, 0.1], [0.1, 0.8, 0.1]),
    ]
    assert worst_confidence(fused_of(asked)).tolist() == [0.7, 0, 0, 0.8]


def test_a_wrong_acceptance_implies_that_w_is_above_the_gate():
    fused = fused_rooms(60, seed=0)
    for gate in np.unique(fused.confidence):
        stops = stop("scene_risk", [gate], fused)
        wrong = stops.accepted & ~stops.at_stop(fused.right)
        assert (worst_confidence(fused)[wrong] > gate).all()


@given(st.integers(1, 30), st.integers(0, 10**6), st.sampled_from(["0.1", "0.2", "0.5"]))
def test_question_risk_is_the_smallest_gate_within_the_level(scenes, seed, alpha):
    fused = fused_rooms(scenes, seed)
    worst = worst_confidence(fused)
    by_room = [worst[fused.room == room] for room in range(scenes)]

    def bound(gate):
        shares = [Fraction(int((w > gate).sum()), len(w)) for w in by_room]
        return (sum(shares) + 1) / (scenes + 1)

    within = [gate for gate in {0.0, *worst} if bound(gate) <= Fraction(alpha)]
    assert question_risk(fused, Fraction(alpha)) == min(within, default=math.inf)


def test_question_risk_may_spend_its_level_to_the_last_question():
    # Ten shares of a tenth add up to exactly the allowance of one scene.
    scores = [SURE_AND_WRONG, *[SURE] * 9]
    asked = [
        question(f"q{room}.{n}", scores[n] if room < 10 else SURE, scene=f"room {room}")
        for room in range(19)
        for n in range(10)
    ]
    assert calibrated(asked, name="question_risk").thresholds == [0.0]
    assert calibrated(asked, name="question_risk", alpha=0.099).thresholds == [0.96]


@given(st.integers(10, 60), st.integers(0, 10**6), st.sampled_from([0.2, 0.3, 0.5]))
def test_selective_risk_keeps_the_last_rejection_before_the_first_failure(scenes, seed, epsilon):
    fused, sequence, expected = fused_rooms(scenes, seed), [0.7, 0.6, 0.5, 0.4, 0.0], math.inf
    for gate in sequence:
        stops = stop("selective_risk", [gate], fused)
        wrong, answering = ~stops.at_stop(fused.right), set(fused.room[stops.accepted])
        excess = np.array([wrong[stops.accepted & (fused.room == i)].mean() for i in answering])
        wealth = [np.prod(1 - b * (excess - epsilon) / (1 - epsilon)) for b in (0.3, 0.5, 0.7, 0.9)]
        if np.mean(wealth) < 10:
            break
        expected = gate
    assert selective_risk(fused, epsilon, 0.1, sequence) == expected


def test_selective_risk_ends_at_a_failure_though_a_later_gate_would_pass():
    fused = fused_of(alike(30, SURE))
    assert selective_risk(fused, 0.3, 0.1, [0.5]) == 0.5
    assert selective_risk(fused, 0.3, 0.1, [0.99, 0.5]) == math.inf


@pytest.mark.parametrize("name", RULE_NAMES)
@given(st.integers(1, 24), st.integers(0, 10**6), st.sampled_from([0.1, 0.25, 0.5]))
def test_leaving_each_room_out_at_once_equals_leaving_it_out_in_turn(name, scenes, seed, level):
    fused, sequence = fused_rooms(scenes, seed), [0.7, 0.6, 0.5, 0.4, 0.0]
    rule = Rule(name=name, alpha=level, epsilon=level, delta=0.3)
    in_turn = [rule.thresholds(fused.subset(fused.room != n), sequence) for n in range(scenes)]
    assert rule.left_out_thresholds(fused, sequence).tolist() == in_turn


def test_a_level_that_floating_point_has_blurred_needs_no_further_scene():
    assert 1 - 0.9 < 0.1
    assert Rule(alpha=1 - 0.9) == Rule(alpha=0.1)
    assert None not in calibrated(alike(9, SURE), alpha=1 - 0.9).thresholds


@pytest.mark.parametrize(
    "bad", [{"alpha": 0}, {"alpha": 10}, {"epsilon": 1}, {"delta": math.nan}, {"name": "best"}]
)
def test_levels_out_of_range_are_refused(bad):
    with pytest.raises(ValidationError, match=next(iter(bad))):
        Rule(**bad)
