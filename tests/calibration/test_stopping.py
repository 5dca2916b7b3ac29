import subprocess
import sys

import pytest

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.examples import constructed_examples
from tame3d.calibration.fusion import POOLS
from tame3d.calibration.rules import RULE_NAMES
from tame3d.errors import InputError
from tame3d.records.matching import OTHER
from tame3d.records.storage import read_record, write_json
from tame3d.records.trajectory import EXPERTS
from tests.calibration.made_up import alike, calibrated, decisions, key_of, question, round_of

SURE, TORN = [0.9, 0.07, 0.03], [0.45, 0.45, 0.1]


def decided(rule, thresholds, *rounds):
    calibration = calibrated(alike(1, *rounds), name=rule)
    calibration = calibration.model_copy(update={"thresholds": thresholds})
    return decisions(calibration, [question("new", *rounds)])[0]


@pytest.mark.parametrize(
    ("scores", "members", "answer"),
    [
        (SURE, ["a"], "a"),
        (TORN, ["a", "b"], None),
        ([0.5, 0.05, 0.45], ["a", OTHER], None),
        ([0.05, 0.05, 0.9], [OTHER], None),
        ([0.35, 0.35, 0.3], [], None),
    ],
)
def test_only_a_set_of_one_ordinary_candidate_is_an_answer(scores, members, answer):
    decision = decided("conformal_sets", [0.6], scores)
    assert (decision.prediction_set, decision.answer) == (members, answer)
    assert decision.forced_answer == "a"


@pytest.mark.parametrize(
    ("rule", "thresholds"), [("conformal_sets", [0.3] * 3), ("scene_risk", [0.7])]
)
def test_the_first_accepting_round_decides(rule, thresholds):
    decision = decided(rule, thresholds, TORN, [0.1, 0.8, 0.1], SURE)
    assert (decision.round, decision.answer, decision.confidence) == (1, "b", 0.8)


def test_each_round_has_its_own_threshold():
    assert decided("conformal_sets", [0.95, 0.05, 0.5], SURE, SURE, SURE).round == 2


def test_a_confidence_equal_to_the_gate_is_not_accepted():
    assert decided("scene_risk", [0.9], SURE).answer is None
    assert decided("scene_risk", [0.899], SURE).answer == "a"


@pytest.mark.parametrize("rule", RULE_NAMES)
@pytest.mark.parametrize("threshold", [0.0, 0.5, 1.0])
def test_failed_experts_or_no_candidate_never_give_an_answer(rule, threshold):
    assert decided(rule, [threshold], round_of([0.5, 0.5], failed=EXPERTS)).answer is None
    unlisted = decided(rule, [threshold], [1.0])
    assert (unlisted.answer, unlisted.forced_answer, unlisted.confidence) == (None, None, 0)


def test_one_failed_expert_leaves_the_other_to_answer():
    half = round_of([0.5, 0.5], [0.9, 0.1], failed=["egocentric"])
    assert decided("scene_risk", [0.6], half).answer == "a"


@pytest.mark.parametrize("fusion", [*POOLS, *EXPERTS])
def test_ties_stay_in_the_set_after_saving_and_loading(fusion, study, tmp_path):
    trajectories, key = study
    tied = alike(29, *[round_of([0.7, 0.2, 0.1], [13 / 17, 3 / 17, 1 / 17])] * 3)
    calibration = calibrated(tied, key_of(tied, **key.answers), trajectories["development"], fusion)
    write_json(tmp_path / "calibration.json", calibration.model_dump(mode="json"))
    loaded = read_record(tmp_path / "calibration.json", Calibration)
    assert loaded == calibration
    assert decisions(loaded, [question("new", tied[0].rounds[0])])[0].prediction_set == ["a"]


@pytest.mark.parametrize("rule", RULE_NAMES)
@pytest.mark.parametrize("fusion", ["aligned", "log_pool"])
def test_without_answers_to_learn_from_everything_abstains(rule, fusion):
    unanswered = alike(40, SURE)
    calibration = calibrated(unanswered, key_of([]), fusion=fusion, name=rule)
    assert (set(calibration.temperatures.values()), calibration.thresholds) == ({1}, [None])
    [decision] = decisions(calibration, [question("new", SURE)])
    assert (decision.answer, decision.forced_answer) == (None, "a")
    assert "infinite" in decision.reason


@pytest.mark.parametrize("rule", RULE_NAMES)
def test_deciding_after_each_round_equals_deciding_afterwards(rule, study):
    trajectories, key = study
    calibration = calibrated(
        trajectories["calibration"], key, trajectories["development"], name=rule, alpha=0.3
    )
    afterwards = decisions(calibration, trajectories["test"])
    assert {decision.round for decision in afterwards} == {0, 1, 2}
    for each, expected in zip(trajectories["test"], afterwards, strict=True):
        for taken in (1, 2, 3):
            so_far = each.model_copy(update={"rounds": each.rounds[:taken]})
            [decision] = decisions(calibration, [so_far])
            if decision.answer is not None:
                break
        assert decision == expected


def test_more_rounds_than_were_calibrated_are_refused():
    with pytest.raises(InputError, match="up to 1 round"):
        decisions(calibrated(alike(9, SURE)), [question("new", SURE, SURE)])


def test_the_constructed_examples_show_the_three_outcomes():
    each = constructed_examples()
    outcomes = [(e["decision"]["round"], e["decision"]["answer"]) for e in each["examples"]]
    assert each["constructed"]
    assert outcomes == [(0, "left"), (1, "left"), (2, None)]


def test_deciding_imports_nothing_slow():
    code = "import sys, tame3d.calibration.deciding; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"scipy", "sklearn", "pandas", "matplotlib"} & set(modules)
