import json
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tame3d.analysis.evaluation import evaluate
from tame3d.analysis.metrics import auroc
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.errors import MismatchError
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.splits import Splits
from tame3d.records.trajectory import EXPERTS, Round
from tests.calibration.made_up import alike, calibrated, decisions, graded, key_of, question

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")

CORRECT, WRONG = [0.9, 0.07, 0.03], [0.07, 0.9, 0.03]
TIED, FLAT = [0.45, 0.45, 0.1], [0.3, 0.36, 0.34]


class Result(NamedTuple):
    metrics: dict
    decisions: list


def evaluated_on(calibration, trajectories, key):
    """The metrics and the test split's decisions, from trajectories by split."""
    scenes = {
        split: sorted({each.scene_id for each in trajectories.get(split, ())})
        for split in ("development", "calibration", "test")
    }
    scores = graded([t for split in trajectories.values() for t in split], key, calibration.rounds)
    rule = Rule(name=calibration.rule, alpha=calibration.alpha)
    metrics = evaluate(
        calibration, scores, Splits(scenes=scenes, redrawable=True), key, rule, seed=0
    )
    return Result(metrics, decisions(calibration, trajectories["test"]))


def evaluated(calibration, test, key=None):
    return evaluated_on(calibration, {"test": test}, key or key_of(test))


@pytest.fixture(scope="module")
def two_rounds():
    """Its sets hold the labels with a probability of at least 0.4."""
    return calibrated(alike(19, *[[0.4, 0.3, 0.3]] * 2))


@pytest.fixture(scope="module")
def calibration(study):
    trajectories, key = study
    return calibrated(
        trajectories["calibration"], key, trajectories["development"], name="question_risk"
    )


@pytest.fixture(scope="module")
def whole(study, calibration):
    return evaluated_on(calibration, *study)


def test_every_metric_on_a_worked_example(two_rounds):
    test = [
        question("at once", CORRECT, WRONG, scene="scene0001_00"),
        question("later", TIED, CORRECT, scene="scene0001_00"),
        question("mistaken", WRONG, CORRECT, scene="scene0001_01"),
        question("empty", TIED, FLAT, scene="scene0001_01"),
        question("alone", CORRECT, CORRECT),
        question("unlisted", TIED, TIED),
    ]
    result = evaluated(two_rounds, test, key_of(test, unlisted="z")).metrics["test"]
    assert result == pytest.approx(
        {
            "forced_accuracy": 3 / 6,
            "answer_rate": 4 / 6,
            "selective_accuracy": 3 / 4,
            "joint_error": 1 / 6,
            "scene_error": 1 / 3,
            "scene_joint_error": (1 / 4) / 3,
            "scene_selective_error": (1 / 3) / 2,
            "coverage": 3 / 6,
            "set_size": (1 + 1 + 1 + 0 + 1 + 2) / 6,
            "empty_rate": 1 / 6,
            "all_round_coverage": 2 / 6,
            "acquisitions": 3 / 6,
            "candidate_recall": 5 / 6,
            "auroc": 2.5 / 3,
            "questions": 6,
            "scenes": 3,
            "answered_at_once": 3,
            "answered_after_acquiring": 1,
            "abstained": 2,
        }
    )


def test_auroc_agrees_with_scikit_learn_on_tied_scores():
    rng = np.random.default_rng(0)
    confidence = rng.random(500).round(1)
    correct = rng.random(500) < confidence
    assert auroc(confidence, correct) == pytest.approx(roc_auc_score(correct, confidence))
    assert auroc(confidence, np.ones(500)) is None


def test_too_few_scenes_abstain_say_how_many_are_needed_and_give_strict_json():
    calibration = calibrated(alike(28, CORRECT, CORRECT, CORRECT))
    metrics = evaluated(calibration, [question("new", CORRECT, CORRECT, CORRECT)]).metrics
    assert json.loads(json.dumps(metrics, allow_nan=False)) == metrics
    assert metrics["rules"]["conformal_sets"]["thresholds"] == [None] * 3
    assert (metrics["test"]["answer_rate"], metrics["test"]["selective_accuracy"]) == (0, None)
    assert "29 are needed" in metrics["notices"][0]


def test_a_rule_that_answers_nearly_nothing_names_one_that_would_answer(study):
    trajectories, key = study
    calibration = calibrated(trajectories["calibration"], key, alpha=0.05)
    notice = evaluated(calibration, trajectories["test"], key).metrics["notices"][0]
    assert "conformal_sets answers nearly nothing" in notice
    assert "rule=question_risk" in notice


@pytest.mark.parametrize("split", ["development", "calibration"])
def test_a_stored_calibration_refuses_another_scan_of_a_room_that_it_used(split):
    used = {"development": [question("d", CORRECT)], "calibration": [question("c", CORRECT)]}
    used[split] = [question("old", CORRECT, scene="scene0011_00")]
    with pytest.raises(MismatchError, match=f"room scene0011 is in both {split} and test"):
        evaluated(calibrated(**used), [question("new", CORRECT, scene="scene0011_01")])


def test_changing_test_answers_changes_no_calibration_decision_or_alarm(study, calibration, whole):
    trajectories, key = study
    changed = key_of([], **key.answers | {t.question_id: "b" for t in trajectories["test"]})
    again = calibrated(
        trajectories["calibration"], changed, trajectories["development"], name="question_risk"
    )
    result = evaluated(again, trajectories["test"], changed)
    assert (again, result.decisions) == (calibration, whole.decisions)
    assert result.metrics["shift_alarm"] == whole.metrics["shift_alarm"]
    assert result.metrics["test"] != whole.metrics["test"]


def test_metrics_agree_with_the_decisions(study, whole):
    answers, decided = study[1].answers, whole.decisions
    given = [d.answer == answers[d.question_id] for d in decided if d.answer is not None]
    result = whole.metrics["test"]
    assert result["answer_rate"] == len(given) / len(decided)
    assert result["selective_accuracy"] == np.mean(given)
    assert result["coverage"] is None
    assert sum(kind["questions"] for kind in whole.metrics["by_kind"].values()) == len(decided)


def test_metrics_are_strict_json_and_repeat_exactly(study, calibration, whole):
    again = evaluated_on(calibration, *study).metrics
    assert json.loads(json.dumps(again, allow_nan=False)) == whole.metrics


@pytest.mark.parametrize("name", RULE_NAMES)
def test_a_rule_beside_the_chosen_one_scores_as_if_it_were_chosen(name, study, whole):
    trajectories, key = study
    chosen = calibrated(trajectories["calibration"], key, trajectories["development"], name=name)
    result = evaluated(chosen, trajectories["test"], key).metrics
    assert result["rules"] == whole.metrics["rules"]
    assert result["test"]["answer_rate"] == result["rules"][name]["answer_rate"]


def test_repeated_splits_keep_the_bounds_on_average(whole):
    result = whole.metrics["repeated_splits"]["rules"]
    assert 0.05 < result["question_risk"]["scene_joint_error"] <= 0.11
    assert 0.05 < result["scene_risk"]["scene_error"] <= 0.11
    assert result["question_risk"]["sd"]["answer_rate"] > 0


def test_intervals_resample_scenes_and_not_questions(two_rounds):
    def interval(copies):
        test = [
            question(f"q{room}.{n}", CORRECT if room % 2 else WRONG, TIED, scene=f"room {room}")
            for room in range(20)
            for n in range(copies)
        ]
        rules = evaluated(two_rounds, test).metrics["rules"]
        return rules["conformal_sets"]["intervals"]["joint_error"]

    assert interval(1) == interval(30) == pytest.approx([0.3, 0.7], abs=0.051)


def test_questions_without_answers_get_decisions_and_no_metrics(two_rounds):
    test = [question("known", CORRECT, CORRECT), question("unknown", WRONG, WRONG)]
    some, none = (evaluated(two_rounds, test, key_of(known)) for known in (test[:1], []))
    assert [decision.answer for decision in none.decisions] == ["a", "b"]
    assert none.metrics["test"] is None
    assert (some.metrics["test"]["questions"], some.metrics["test"]["joint_error"]) == (1, 0)


def test_truncated_episodes_are_scored_under_their_own_rule_alone(study, calibration, whole):
    trajectories, key = study
    cut = [
        each.model_copy(update={"rounds": each.rounds[: d.round + 1], "truncated": d.round < 2})
        for each, d in zip(trajectories["test"], whole.decisions, strict=True)
    ]
    result = evaluated_on(calibration, trajectories | {"test": cut}, key)
    assert (result.decisions, result.metrics["test"]) == (whole.decisions, whole.metrics["test"])
    assert list(result.metrics["rules"]) == ["question_risk"]
    needing_all_rounds = {"shift_alarm", "risk_curve", "by_round", "reliability", "repeated_splits"}
    assert needing_all_rounds <= whole.metrics.keys() - result.metrics.keys()


def test_a_shift_is_announced_without_any_answer(calibration):
    shifted = [question(f"new {n}", FLAT, FLAT, FLAT) for n in range(40)]
    metrics = evaluated(calibration, shifted, key_of([])).metrics
    assert metrics["shift_alarm"]["fired"]
    assert any("guarantee no longer applies" in notice for notice in metrics["notices"])


def test_the_benchmark_scores_the_last_forced_answer_of_its_splits(two_rounds):
    def asked(name, last, blind):
        scores = dict.fromkeys(EXPERTS, [0.2, 0.8] if last else [1.0])
        final = Round(candidates=[last, OTHER] if last else [OTHER], scores=scores)
        return question(name, CORRECT, final, baselines={"blind": blind})

    trajectories = {
        "calibration": [asked("exact", "2", "Two"), asked("refined", "brown chair", "")],
        "test": [asked("also exact", "left", "right"), asked("silent", None, None)],
    }
    key = AnswerKey(
        matching="sqa3d",
        answers={"exact": "two", "refined": "brown", "also exact": "left", "silent": "yes"},
        kinds={"exact": "how", "refined": "what", "also exact": "which", "silent": "is"},
        benchmark_splits=("calibration", "test"),
    )
    result = evaluated_on(two_rounds, trajectories, key)
    benchmark = result.metrics["benchmark"]
    assert (benchmark["em"], benchmark["em_refined"], benchmark["blind_em"]) == (0.5, 0.75, 0.25)
    assert benchmark["by_type"]["what"] == {"questions": 1, "em": 0, "em_refined": 1}
    assert benchmark["by_type"]["can"]["em"] is None
    assert result.metrics["baselines"]["blind"]["difference"] == 0.25
