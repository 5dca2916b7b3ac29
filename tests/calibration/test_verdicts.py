"""A judge's verdicts in place of true answers."""

import pytest

from tame3d.analysis.metrics import measure
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tests.calibration.made_up import judged

ANSWERS, VERDICTS = [["yes"], ["a long story"]] * 50, [[0.9], [0.3]] * 50


def calibrated(name="question_risk", answers=ANSWERS, verdicts=VERDICTS):
    splits = (judged(answers, verdicts, split) for split in ("development", "calibration"))
    return calibrate(*splits, Rule(name=name), Fusion(name="log_pool"), seed=0)


def test_a_score_counts_as_that_share_of_a_correct_answer():
    calibration, test = calibrated(), judged(ANSWERS, VERDICTS)
    fused = calibration.fused(test)
    metrics = measure(*calibration.apply(test, fused))
    assert fused.confidence[:2, 0] == pytest.approx([0.9, 0.3], abs=0.03)
    assert metrics["forced_accuracy"] == pytest.approx(0.6)
    assert metrics["answer_rate"] == metrics["scene_error"] == 0.5
    assert metrics["scene_joint_error"] == pytest.approx(0.05)
    assert metrics["scene_selective_error"] == pytest.approx(0.1)
    assert "counts as 1 − s" in calibration.terms().guarantee


@pytest.mark.parametrize("name", ["scene_risk", "conformal_sets"])
def test_rules_that_bound_any_error_take_a_score_below_one_for_an_error(name):
    calibration = calibrated(name)
    assert not decide(calibration, judged(ANSWERS, VERDICTS)).stops.accepted.any()
    assert "below 1 counts as wrong" in calibration.terms().guarantee


def test_a_verdict_never_reaches_the_confidence():
    calibration = calibrated()
    others = ([[1.0]] * 100, [[0.0]] * 100, VERDICTS[::-1])
    expected = list(decide(calibration, judged(ANSWERS, VERDICTS)))
    assert all(list(decide(calibration, judged(ANSWERS, each))) == expected for each in others)


def test_each_round_gets_the_confidence_and_verdict_of_its_own_answer():
    answers, verdicts = [["a long story", "yes"], ["yes", "yes"]] * 50, [[0, 1], [1, 1]] * 50
    decisions = decide(calibrated(answers=answers, verdicts=verdicts), judged(answers, verdicts))
    assert [(each.answer, each.round) for each in decisions][:2] == [("yes", 1), ("yes", 0)]
    assert decisions.fused.confidence[1, 0] == decisions.fused.confidence[1, 1]
