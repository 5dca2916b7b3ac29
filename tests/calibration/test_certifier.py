import json
import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from crepes import ConformalClassifier

import tame3d
from tame3d import Certifier
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.pipeline.config import Config
from tests.helpers import ROOT, read

EXAMPLES = ROOT / "examples"


def answers(count, seed):
    """Confidences with many ties, and whether each answer was correct."""
    rng = np.random.default_rng(seed)
    confidence = rng.random(count).round(2)
    return confidence, rng.random(count) < confidence


@pytest.mark.parametrize("name", RULE_NAMES)
def test_it_gives_the_threshold_and_the_decisions_of_a_run(name):
    level = {"epsilon" if name == "selective_risk" else "alpha": 0.3}
    data, rule = ScoredQuestions(path=EXAMPLES / "answers.jsonl"), Rule(name=name, **level)
    outcome = tame3d.run(Config(data=data, rule=rule, fusion=Fusion(name="unscaled"), seed=0))

    def arrays(split):
        scenes = outcome.dataset.splits.scenes[split]
        rows = [row for row in read(EXAMPLES, "answers.jsonl") if row["scene_id"] in scenes]
        rows.sort(key=lambda row: row["scene_id"])
        columns = [(r["confidence"], r["answer"] == r["truth"], r["scene_id"]) for r in rows]
        return tuple(zip(*columns, strict=True))

    gate = Certifier(name, **level).fit(*arrays("calibration"), development=arrays("development"))
    assert [gate.threshold] == outcome.calibration.thresholds
    accepted = gate.accepts(arrays("test")[0])
    assert accepted.any()
    assert accepted.tolist() == [each.answer is not None for each in outcome.decisions["test"]]


@pytest.mark.parametrize("count", [30, 101, 1000])
@pytest.mark.parametrize("alpha", [0.05, 0.1, 0.25])
def test_with_one_question_to_a_scene_it_agrees_with_crepes(count, alpha):
    (confidence, correct), (new, _) = answers(count, 0), answers(500, 1)

    def plausible(scores, new_scores):
        p_values = ConformalClassifier().fit(scores).predict_p(new_scores, smoothing=False)
        return p_values > alpha

    # A gate accepts what would be an outlier among the confidences of mistakes.
    theirs = ~plausible(confidence * ~correct, new[:, None])[:, 0]
    for name in ("scene_risk", "question_risk"):
        assert np.array_equal(Certifier(name, alpha).fit(confidence, correct).accepts(new), theirs)

    misses = np.where(correct, 1 - confidence, confidence).round(2)
    answer, other = plausible(misses, np.stack([1 - new, new], axis=1).round(2)).T
    gate = Certifier("conformal_sets", alpha).fit(confidence, correct)
    assert np.array_equal(gate.accepts(new), answer & ~other)


@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
def test_it_is_saved_as_strict_json_and_loaded(count, tmp_path):
    gate = Certifier("scene_risk", alpha=0.2).fit(*answers(count, 0))
    gate.save(tmp_path / "gate.json")
    json.loads((tmp_path / "gate.json").read_bytes(), parse_constant=pytest.fail)
    loaded = Certifier.load(str(tmp_path / "gate.json"))
    assert (loaded.threshold, loaded.guarantee) == (gate.threshold, gate.guarantee)
    assert repr(loaded) == repr(gate)
    assert loaded.accepts([[0.0, 1.0]]).tolist() == [[False, count == 300]]


def test_too_few_scenes_accept_nothing_however_many_answers_they_hold():
    confidence, correct = answers(800, 0)
    scans = [f"scene{n % 8:04d}_0{n % 3}" for n in range(800)]
    with pytest.warns(Tame3DWarning, match="8 scenes certify nothing.*9 are needed"):
        gate = Certifier().fit(confidence, correct, scans)
    assert gate.threshold == math.inf
    assert not gate.accepts(1.0)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (([0.5, math.nan], [1, 0]), r"confidence\[1\] is nan"),
        (([0.5, None], [1, 0]), r"confidence\[1\] is nan"),
        (([0.5, 80], [1, 0]), r"confidence\[1\] is 80.*percentages"),
        (([-1.2, 0.5], [1, 0]), r"confidence\[0\] is -1.2.*logits"),
        ((["high", "low"], [1, 0]), "must hold numbers"),
        (([[0.5, 0.5]], [1]), "one value for each answer"),
        (([[0.5, math.nan, 0.5]], [[1, 0, 1]]), r"confidence\[0, 1\] is nan"),
        (([0.5, 0.6], [1]), "one value for each answer"),
        (([0.5, 0.6], [1, 7]), r"correct\[1\] is 7"),
        (([0.5, 0.6], ["False", "True"]), r"correct\[0\] is 'False'"),
        (([0.5, 0.6], [True, None]), r"correct\[1\] is None"),
        (([0.5, 0.6], [1, 0], ["a", math.nan]), r"scene_ids\[1\] is missing"),
    ],
)
def test_bad_arrays_are_refused_with_the_place(arrays, message):
    with pytest.raises(InputError, match=message):
        Certifier().fit(*arrays)


def test_misuse_is_refused():
    with pytest.raises(InputError, match="not fitted"):
        Certifier().accepts([0.5])
    with pytest.raises(InputError, match="alpha"):
        Certifier(alpha=10)
    with pytest.raises(InputError, match="question_risk"):
        Certifier("best")
    with pytest.raises(InputError, match="percentages"):
        Certifier().fit(*answers(50, 0)).accepts([80])
    with pytest.raises(MismatchError, match="room a is in both"):
        Certifier().fit([0.5], [1], ["a"], development=([0.5], [1], ["a"]))


def test_development_answers_need_no_scene_ids():
    gate = Certifier("selective_risk").fit(*answers(400, 0), development=(*answers(400, 1), None))
    assert 0.3 < gate.threshold < 0.7


def test_a_column_that_was_sorted_apart_is_refused():
    confidence, correct = map(pd.Series, answers(200, 0))
    with pytest.raises(InputError, match="different orders"):
        Certifier().fit(confidence.sort_values(), correct)
    renumbered = Certifier().fit(confidence[100:].reset_index(drop=True), correct[100:])
    assert renumbered.threshold == Certifier().fit([*confidence[100:]], [*correct[100:]]).threshold


@pytest.mark.parametrize("alpha", [0.05, 0.1])
def test_a_level_that_the_rule_does_not_use_is_pointed_out(alpha):
    with pytest.warns(Tame3DWarning, match=r"not use alpha; its level is epsilon, here 0\.3"):
        Certifier("selective_risk", alpha=alpha)
    with pytest.warns(Tame3DWarning, match="question_risk does not use epsilon"):
        Certifier(alpha=alpha, epsilon=0.3)


@pytest.mark.parametrize("name", RULE_NAMES)
@pytest.mark.parametrize("levels", [[0.6, 0.9, 0.99], [1 / 3, 2 / 3, 1]])
def test_single_and_double_precision_give_the_same_decisions(name, levels):
    confidence = np.repeat(levels, 300)
    correct = np.random.default_rng(0).random(900) < np.repeat([0.5, 0.3, 0.99], 300)
    for fitted_as, asked_as in product([np.float32, np.float64], repeat=2):
        gate = Certifier(name).fit(confidence.astype(fitted_as).tolist(), correct)
        assert gate.accepts(np.array(levels, asked_as)).tolist() == [False, False, True]


def test_half_precision_is_read_as_the_decimal_that_it_stands_for():
    gate = Certifier().fit(np.full(100, 0.9, np.float16), np.arange(100) % 3 > 0)
    assert gate.threshold == 0.9


@pytest.mark.parametrize(("low", "high"), [(0.3, 0.89), (0.8, 0.8), (0.001, 0.01)])
@pytest.mark.parametrize("scenes", [2000, 11])
def test_selective_risk_certifies_correct_answers_of_low_confidence(low, high, scenes):
    confidence = np.random.default_rng(0).uniform(low, high, 2000)
    gate = Certifier("selective_risk").fit(confidence, [True] * 2000, np.arange(2000) % scenes)
    assert gate.accepts(confidence).all()


def test_scenes_larger_than_the_calibrations_are_refused_if_any_error_is_bounded():
    arrays, new = (*answers(400, 0), np.arange(400) // 2), answers(60, 1)[0]
    gate = Certifier("scene_risk").fit(*arrays)
    assert gate.accepts(new, np.arange(60) // 2).any()
    with pytest.raises(MismatchError, match=r"have 2 question.* have 30\..*question_risk"):
        gate.accepts(new, np.arange(60) // 30)
    assert Certifier("question_risk").fit(*arrays).accepts(new, np.arange(60) // 30).any()


@pytest.mark.parametrize(("name", "accepted"), [("question_risk", 192), ("conformal_sets", 150)])
def test_a_certifier_saved_by_version_0_2_decides_as_it_did(name, accepted):
    gate = Certifier.load(Path(__file__).with_name("stored_certifiers") / f"{name}.json")
    assert gate.accepts(np.random.default_rng(0).random(400)).sum() == accepted


def test_only_the_first_accepted_round_counts_and_a_short_log_repeats_its_last():
    logs, verdicts = [[0.6, 0.9], [0.7], [0.5, 0.95]] * 20, [[0, 1], [0], [1, 1]] * 20
    gate = Certifier().fit(logs, verdicts)
    padded = Certifier().fit([(log * 2)[:2] for log in logs], [(v * 2)[:2] for v in verdicts])
    assert gate.threshold == padded.threshold == 0.7
    accepted = gate.accepts([[0.8, 0.9], [0.6, 0.9], [0.7], [0.8]])
    assert accepted.tolist() == [[True, False], [False, True], [False, False], [True, False]]
    assert gate.accepts([[0.8]]).tolist() == [[True]]
    for other_shape in ([[0.1, 0.2, 0.9]], [0.8, 0.9]):
        with pytest.raises(MismatchError, match="fitted on 2 round"):
            gate.accepts(other_shape)


def test_a_rare_or_new_kind_is_abstained_on_also_after_saving(tmp_path):
    kinds = ["rare"] * 5 + ["usual"] * 95
    with pytest.warns(Tame3DWarning, match="5 scenes certify nothing for the kind 'rare'.*9 are"):
        gate = Certifier(per_kind=True).fit(*answers(100, 0), kinds=kinds)
    gate.save(tmp_path / "gate.json")
    loaded = Certifier.load(tmp_path / "gate.json")
    with pytest.warns(Tame3DWarning, match="not fitted on the kind 'new'"):
        accepted = loaded.accepts([1, 1, 1], kinds=["usual", "rare", "new"])
    assert accepted.tolist() == [True, False, False]
    with pytest.raises(InputError, match="kinds="):
        loaded.accepts([1])
