"""Situations that a rule's proof does not cover are refused, or get no figure."""

import numpy as np
import pytest

from tame3d.analysis.evaluation import evaluate
from tame3d.calibration.rules import Rule
from tame3d.calibration.scene_sizes import describe_excess
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.records.splits import Splits
from tests.calibration.made_up import alike, calibrated, graded, key_of, question

CORRECT, WRONG = [0.95, 0.03, 0.02], [0.03, 0.95, 0.02]
ANY_ERROR_RULES = ["conformal_sets", "scene_risk"]


def rooms_of(size, count, name="room"):
    return [
        question(f"{name} {n}", CORRECT, scene=f"{name} {n // size}") for n in range(size * count)
    ]


def metrics_of(calibration, asked, rule=None, **options):
    scenes = {"development": [], "calibration": [], "test": sorted({q.scene_id for q in asked})}
    key = key_of(asked)
    splits = Splits(scenes=scenes, **options)
    return evaluate(calibration, graded(asked, key), splits, key, rule, seed=0)


@pytest.mark.parametrize("name", ANY_ERROR_RULES)
def test_rooms_with_few_true_answers_are_refused_in_favour_of_question_risk(name):
    asked = rooms_of(30, 20)
    with pytest.raises(InputError, match=r"560 of 600 have none.*rule=question_risk"):
        calibrated(asked, key_of(asked[::15]), name=name)
    assert calibrated(asked, key_of(asked[::15]), name="question_risk").thresholds == [0.0]


@pytest.mark.parametrize("name", ANY_ERROR_RULES)
def test_a_question_without_a_true_answer_counts_as_a_mistake(name):
    asked = rooms_of(2, 10)
    assert calibrated(asked, name=name).thresholds[0] < 0.1
    assert calibrated(asked, key_of(asked[1:]), name=name).thresholds[0] >= 0.95


def test_repeated_splits_count_a_question_without_a_true_answer_as_the_run_does():
    used, new = rooms_of(2, 10), rooms_of(2, 5, "new")
    key = key_of((used + new)[::2])
    scenes = {
        split: sorted({q.scene_id for q in asked})
        for split, asked in (("development", []), ("calibration", used), ("test", new))
    }
    calibration, rule = calibrated(used, key, name="question_risk"), Rule(name="question_risk")
    metrics = evaluate(
        calibration, graded(used + new, key), Splits(scenes=scenes), key, rule, seed=0
    )
    for name, answer_rate in (("question_risk", 1), ("scene_risk", 0), ("conformal_sets", 0)):
        assert metrics["rules"][name]["answer_rate"] == answer_rate
        assert metrics["repeated_splits"]["rules"][name]["answer_rate"] == answer_rate


@pytest.mark.parametrize("name", ANY_ERROR_RULES)
def test_test_rooms_far_larger_than_the_calibrations_are_refused(name):
    calibration = calibrated(rooms_of(2, 20), name=name)
    assert metrics_of(calibration, rooms_of(2, 3, "new"))["test"]["answer_rate"] == 1
    with pytest.raises(MismatchError, match=r"have 2 question.* have 30\..*question_risk"):
        metrics_of(calibration, rooms_of(30, 3, "new"))


@pytest.mark.parametrize("new_rooms", [1, 33])
def test_rooms_whose_sizes_vary_by_chance_are_seldom_refused(new_rooms):
    draws = np.random.default_rng(0).gamma(2, 25, (500, 34 + new_rooms)).astype(int).tolist()
    assert np.mean([bool(describe_excess("", each[:34], each[34:])) for each in draws]) < 0.02


def test_leaving_one_out_gives_no_selective_error_if_only_the_worst_room_is_answered():
    asked = [*alike(12, CORRECT), question("worst", WRONG)]
    calibration = calibrated(asked, name="selective_risk", options={"leave_one_out": True})
    with pytest.warns(Tame3DWarning, match="leaving one out"):
        metrics = metrics_of(calibration, asked, leave_one_out=True)
    assert metrics["test"]["answer_rate"] == 1 / 13
    assert metrics["test"]["scene_selective_error"] is None
    assert metrics["rules"]["selective_risk"]["intervals"]["scene_selective_error"] is None
    assert metrics["rules"]["question_risk"]["scene_joint_error"] == 1 / 13


def test_new_rooms_have_a_selective_error_under_a_calibration_that_left_rooms_out():
    for count in range(10, 30):
        asked = [*alike(count, CORRECT), question("worst", WRONG)]
        calibration = calibrated(asked, name="selective_risk", options={"leave_one_out": True})
        if calibration.thresholds != [None]:
            break
    assert calibration.is_borderline()
    metrics = metrics_of(calibration, rooms_of(1, 3, "new"))
    assert metrics["test"]["scene_selective_error"] == 0
    assert not any("leaving one out" in notice for notice in metrics["notices"])


def test_alpha_at_its_default_value_is_pointed_out_under_selective_risk():
    calibration = calibrated(alike(12, CORRECT), name="selective_risk")
    for stated, count in (({"alpha": 0.1}, 1), ({"epsilon": 0.3}, 0)):
        rule = Rule(name="selective_risk", **stated)
        notices = metrics_of(calibration, rooms_of(1, 2, "new"), rule)["notices"]
        assert sum("does not use alpha" in notice for notice in notices) == count


def test_answering_nothing_is_not_blamed_on_mistakes_if_there_is_no_candidate():
    calibration = calibrated(alike(12, CORRECT), name="question_risk")
    [notice] = metrics_of(calibration, [question("new", [1.0])])["notices"]
    assert "No threshold would help" in notice
