"""Experts that were asked apart: one list of labels, and a fusion of any number of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tame3d.calibration.alignment import fit_alignment
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.fusion import Alignment, Fusion, fuse
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import Rule
from tame3d.errors import MismatchError
from tame3d.readers.predictions.reading import read_expert
from tame3d.readers.predictions.settings import PredictionFile
from tame3d.records.combining import combine
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.score_storage import read_scores, write_scores
from tests.calibration.made_up import graded, question, round_of


def expert(name, *rows):
    frame = pd.DataFrame([{"question_id": f"q{n}"} | row for n, row in enumerate(rows)])
    scores = read_expert(PredictionFile(path=frame, model=name), key_to([])).scores
    return replace(scores, scene_ids=scores.question_ids)


def key_to(truths, kinds=()):
    answers, kinds = ({f"q{n}": x for n, x in enumerate(each)} for each in (truths, kinds))
    return AnswerKey(matching="plain", answers=answers, kinds=kinds)


def test_an_answer_that_only_one_expert_gives_becomes_a_candidate():
    ours = expert("ours", {"scores": {"two": 0.5, "three": 0.3}})
    both = combine(ours, [expert("theirs", {"scores": {"3": 0.6, "Four.": 0.1}})], "plain")
    assert both.labels[0, 0].tolist() == ["two", "three", "Four", OTHER]
    expected = [[0.5, 0.3, 0.1, 0.1], [0.15, 0.6, 0.1, 0.15]]
    assert both.probabilities[0, 0] == pytest.approx(np.array(expected))


def test_questions_are_joined_by_id_and_an_expert_of_one_round_repeats_it():
    ours = graded([question(name, [0.6, 0.4], [0.5, 0.3, 0.2]) for name in ("q1", "q0")]).scores
    theirs = expert("theirs", *({"answer": label, "confidence": 0.8} for label in "ab"))
    both = combine(ours, [theirs], "plain")
    assert both.other.tolist() == [[2, 2], [1, 2]]
    assert both.probabilities[:, :, 2].argmax(axis=-1).tolist() == [[1, 1], [0, 0]]


def test_a_failed_expert_favours_no_label():
    ours = graded([question("q0", round_of([0.5, 0.5], failed=["global"]))]).scores
    both = combine(ours, [expert("theirs", {"answer": "z"})], "plain")
    assert both.probabilities[0, 0, 1] == pytest.approx([1 / 3] * 3)


DISTRIBUTIONS = st.dictionaries(st.sampled_from("abcdef"), st.floats(0.01, 0.16), min_size=1)


@given(st.lists(DISTRIBUTIONS, min_size=3, max_size=3))
def test_an_expert_keeps_its_own_answer_among_others_however_they_are_joined(distributions):
    parts = [expert(f"e{e}", {"scores": each}) for e, each in enumerate(distributions)]
    at_once = combine(parts[0], parts[1:], "plain")
    in_steps = combine(parts[0], [combine(parts[1], parts[2:], "plain")], "plain")
    for scores in (at_once, in_steps):
        assert scores.probabilities.sum(axis=-1) == pytest.approx(1)
        for name, own in zip(scores.experts, distributions, strict=True):
            alone = Alignment(fusion=name, temperatures=dict.fromkeys(scores.experts, 1.0))
            fused = fuse(grade(scores), alone)
            assert own[scores.labels[0, 0, fused.best[0, 0]]] == pytest.approx(max(own.values()))
            assert fused.confidence[0, 0] == pytest.approx(max(own.values()))


def test_scores_are_the_same_after_storing(tmp_path):
    ours = graded([question("q0", [0.6, 0.4], baselines={"blind": None})], rounds=2).scores
    scores = combine(ours, [expert("théirs", {"answer": "左"})], "plain")
    write_scores(tmp_path / "scores", scores, "hash")
    loaded = read_scores(tmp_path / "scores")
    assert (loaded.experts, loaded.forms) == (scores.experts, scores.forms)
    assert loaded.baselines["blind"].tolist() == [None]
    for name, array in scores.arrays().items():
        assert np.array_equal(getattr(loaded, name), array)


@pytest.fixture(scope="module")
def three_experts():
    """One is fair everywhere. Of two with bare answers, one knows counts and the other colours."""
    rng, labels = np.random.default_rng(0), {"count": ["1", "2", "3"], "colour": ["red", "blue"]}
    kinds = rng.choice(list(labels), 1200).tolist()
    truths = [str(rng.choice(labels[kind])) for kind in kinds]

    def guesses(**skill):
        return [
            {"answer": truth if rng.random() < skill[kind] else str(rng.choice(labels[kind]))}
            for kind, truth in zip(kinds, truths, strict=True)
        ]

    fair = expert("fair", *(row | {"confidence": 0.7} for row in guesses(count=0.5, colour=0.5)))
    counter = expert("counter", *guesses(count=0.9, colour=0))
    painter = expert("painter", *guesses(count=0, colour=0.9))
    scores = grade(combine(fair, [counter, painter], "plain"), key_to(truths, kinds))
    return scores.subset(scores.room < 600), scores.subset(scores.room >= 600)


def test_the_fusion_of_three_experts_trusts_each_where_it_knows(three_experts):
    development, test = three_experts
    alignment = fit_alignment(development, Fusion(name="log_pool"))
    alone = [fuse(test, alignment.alone(name)).right.mean() for name in test.scores.experts]
    assert max(alone) < 0.77
    assert fuse(test, alignment).right.mean() > 0.9


def test_a_bare_answer_gets_the_confidence_of_its_kind(three_experts):
    development, test = three_experts
    confidence = fuse(test, fit_alignment(development, Fusion(name="counter"))).confidence
    assert confidence[test.kinds == "count"].mean() == pytest.approx(0.93, abs=0.04)
    assert confidence[test.kinds == "colour"].mean() == pytest.approx(0.5, abs=0.06)


def test_a_calibration_refuses_scores_that_it_would_read_in_another_way(three_experts):
    calibration, new = calibrate(*three_experts, Rule(), Fusion(), seed=0), three_experts[1]

    def named(*experts):
        return replace(new, scores=new.scores.renamed(experts))

    assert (
        calibration.matched(named("fair", "counter", "new/painter")).scores.experts
        == new.scores.experts
    )
    with pytest.raises(MismatchError, match="in that order"):
        calibration.matched(named("fair", "painter", "counter"))
    with pytest.raises(MismatchError, match=r"by its kind \(colour, count\)"):
        calibration.matched(grade(new.scores))


def test_a_weaker_expert_does_not_overrule_a_better_one_but_informs_its_confidence():
    rng, labels = np.random.default_rng(0), list("abcd")
    truths = rng.choice(labels, 800).tolist()
    strong, weak = (
        expert(
            name, *({"answer": t if rng.random() < p else str(rng.choice(labels))} for t in truths)
        )
        for name, p in (("strong", 0.6), ("weak", 0.45))
    )
    scores = grade(combine(weak, [strong], "plain"), key_to(truths))
    alignment = fit_alignment(scores.subset(scores.room < 300), Fusion(name="log_pool"))
    fused, agree = fuse(scores, alignment), scores.scores.other == 1
    assert alignment.pair_model.leader == "strong"
    assert np.array_equal(fused.best, fuse(scores, alignment.alone("strong")).best)
    assert fused.confidence[agree].mean() > fused.confidence[~agree].mean() + 0.2


def test_weights_that_version_0_2_stored_give_the_same_probabilities():
    parts = [expert("a", {"answer": "left"}), expert("b", {"answer": "2", "confidence": 0.8})]
    stored = {
        "fusion": "log_pool",
        "temperatures": {"a": 1, "b": 1},
        "weights": {"a": [0.7], "b": [0.4]},
        "weight_offsets": {"a: direction": {"a": 0.2, "b": -0.1}},
        "unlisted_weights": {"a": [0.3, -0.2], "b": [-0.5, 0.1]},
        "confidences": {"a": {"intercept": 0.5, "answer: left": 0.25}},
    }
    fused = fuse(grade(combine(parts[0], parts[1:], "plain")), Alignment(**stored))
    assert fused.probabilities[0, 0].tolist() == [0.393670862938, 0.446087529356, 0.160241607706]
