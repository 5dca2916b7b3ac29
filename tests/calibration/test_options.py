"""Leaving one out, giving up, withholding and several true answers, through `calibrate`."""

import math
from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError

from tame3d.analysis.metrics import measure
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.errors import InputError
from tests.calibration.made_up import (
    alike,
    calibrated,
    decisions,
    graded,
    key_of,
    question,
    round_of,
)

SURE, WRONG = [0.9, 0.07, 0.03], [0.07, 0.9, 0.03]


@pytest.fixture(scope="module")
def splits(study):
    """Graded scores by split. A third of the questions have a second true answer."""
    trajectories, key = study
    key = key.model_copy(update={"further_answers": {q: ["b"] for q in list(key.answers)[::3]}})
    return {split: graded(each, key) for split, each in trajectories.items()}


def under(splits, name="question_risk", rooms=None, **options):
    rooms = splits["calibration"] if rooms is None else rooms
    rule = Rule(name=name, alpha=0.2)
    return calibrate(splits["development"], rooms, rule, Fusion(), seed=0, **options)


def measured(calibration, scores, name=None):
    return measure(*calibration.apply(scores, calibration.fused(scores), name))


@pytest.mark.parametrize(("give_up", "withhold"), list(product([False, True], repeat=2)))
def test_the_mean_error_over_left_out_rooms_never_exceeds_alpha(give_up, withhold, splits):
    # Each room is equally likely to be the new one, so this is the guarantee itself.
    for count in (15, 24, 41, 60):
        rooms = splits["calibration"].subset(splits["calibration"].room < count)
        options = {"give_up": give_up, "withhold": withhold, "leave_one_out": True}
        calibration = under(splits, rooms=rooms, **options)
        for name in ("conformal_sets", "scene_risk", "question_risk"):
            metrics = measured(calibration, rooms, name)
            assert metrics[calibration.terms(name).bounded_metric] <= 0.2 + 1e-12
            assert metrics["answer_rate"] > 0 or count < 60


@pytest.mark.parametrize("name", RULE_NAMES[:3])
def test_a_left_out_room_is_decided_as_by_a_calibration_that_never_saw_it(name, splits):
    rooms, options = splits["calibration"], {"give_up": True, "withhold": True}
    together = under(splits, name, leave_one_out=True, **options)
    assert together.thresholds == under(splits, name, **options).thresholds
    for room in (0, 17, 59):
        others = under(splits, name, rooms.subset(rooms.room != room), **options)
        left_out = rooms.subset(rooms.room == room)
        assert list(decide(together, left_out)) == list(decide(others, left_out))
    assert (together.thresholds_for(splits["test"]) == together.limits()).all()


def test_giving_up_saves_looks_and_keeps_most_answers(splits):
    always, giving_up = (
        measured(under(splits, "scene_risk", give_up=give_up), splits["test"])
        for give_up in (False, True)
    )
    assert giving_up["acquisitions"] < 0.8 * always["acquisitions"]
    # Floors from a mere 200 development questions forgo far more than the 0.3% they aim at.
    assert giving_up["answer_rate"] > always["answer_rate"] - 0.05


@pytest.mark.parametrize("name", RULE_NAMES)
def test_giving_up_during_an_episode_equals_giving_up_afterwards(name, study, splits):
    calibration, test = under(splits, name, give_up=True), study[0]["test"]
    during = {}
    for taken in (1, 2, 3):
        so_far = [each.model_copy(update={"rounds": each.rounds[:taken]}) for each in test]
        decided = decide(calibration, graded(so_far, rounds=3))
        for q in np.flatnonzero(decided.stops.accepted | decided.gave_up | (taken == 3)):
            during.setdefault(q, decided[q])
    assert [during[q] for q in range(len(test))] == decisions(calibration, test)
    if name != "selective_risk":  # at ε = 0.3 it has next to nothing here to give up on
        assert any("unlikely to help" in decision.reason for decision in during.values())


@pytest.mark.parametrize("name", RULE_NAMES)
def test_a_question_that_is_not_understood_is_withheld_with_its_reason(name):
    unread = question("new", round_of(SURE, withheld="the word 'not' was not read"))
    calibration = calibrated(alike(12, [0.8, 0.1, 0.1]), name=name)
    calibration = calibration.model_copy(update={"thresholds": [0.5]})
    assert decisions(calibration, [unread])[0].answer == "a"
    [decision] = decisions(calibration.withholding(), [unread])
    assert (decision.answer, decision.reason) == (None, "the word 'not' was not read")


@pytest.mark.parametrize("name", RULE_NAMES)
def test_the_thresholds_kept_for_withholding_are_those_of_a_run_that_withholds(name, splits):
    assert under(splits, name).withholding().thresholds == (
        under(splits, name, withhold=True).thresholds
    )


def test_a_withheld_mistake_does_not_raise_the_threshold():
    asked = [*alike(9, SURE), question("unread", round_of(WRONG, withheld="why"), scene="alike 0")]
    calibration = calibrated(asked, name="scene_risk")
    assert (calibration.thresholds, calibration.withholding().thresholds) == ([0.9], [0.0])


def test_any_true_answer_is_correct_and_the_likeliest_sets_the_threshold():
    asked = alike(9, [0.2, 0.7, 0.1])
    key = key_of(asked).model_copy(
        update={"further_answers": {each.question_id: ["z", "b"] for each in asked}}
    )
    by_rule = calibrated(asked, key).thresholds_by_rule
    assert (by_rule["conformal_sets"], by_rule["scene_risk"]) == ([pytest.approx(0.3)], [0.0])


def test_a_rule_of_ones_own_must_state_its_own_guarantee():
    class Silent(Rule):
        name: str = "silent"

        def thresholds(self, calibration, gate_sequence=()):
            return [0.5]

    with pytest.raises(ValidationError, match="must define terms"):
        Silent()


@pytest.mark.parametrize("gate", [-0.1, math.nan])
def test_a_gate_that_would_accept_a_failed_round_is_refused(gate, splits):
    class Broken(Rule):
        name: str = "broken"

        def terms(self, rounds):
            return self.named("scene_risk").terms(rounds)

        def thresholds(self, calibration, gate_sequence=()):
            return [gate]

    with pytest.raises(InputError, match="rule broken must give"):
        calibrate(splits["development"], splits["calibration"], Broken(), Fusion(), seed=0)
