import numpy as np
import pytest
from pydantic import ValidationError

from tame3d.calibration.alignment import fit_alignment
from tame3d.calibration.fusion import POOLS, Alignment, Fusion, fuse
from tame3d.records.matching import OTHER
from tame3d.records.trajectory import EXPERTS, Round
from tests.calibration.made_up import (
    LABELS,
    calibrated,
    fused_under,
    graded,
    key_of,
    question,
    round_of,
)


def normalised(values):
    return (np.divide(values, np.sum(values))).tolist()


def drawn_from(rounds_and_truth, count=3000):
    """Graded questions, each from a function that gives its rounds and its true odds."""
    rng, asked, answers = np.random.default_rng(0), [], {}
    for n in range(count):
        rounds, odds = rounds_and_truth(rng)
        asked.append(question(f"q{n}", *rounds))
        answers[f"q{n}"] = LABELS[rng.choice(len(odds), p=normalised(odds))]
    return graded(asked, key_of(asked, **answers))


@pytest.mark.parametrize(
    ("fusion", "weights", "expected"),
    [
        ("aligned", None, [(2 / 3 + 0.9) / 2, (1 / 3 + 0.1) / 2]),
        ("unscaled", None, [0.775, 0.225]),
        ("egocentric", None, [2 / 3, 1 / 3]),
        ("global", None, [0.9, 0.1]),
        ("log_pool", {"egocentric": [0.5], "global": [1.0]}, [6 / 7, 1 / 7]),
    ],
)
def test_each_fusion_follows_its_formula(fusion, weights, expected):
    scores = graded([question("q", round_of([0.8, 0.2], [0.75, 0.25]))])
    temperatures = {"egocentric": 2.0, "global": 0.5}
    fused = fuse(scores, Alignment(fusion=fusion, temperatures=temperatures, weights=weights))
    assert fused.probabilities[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("zero_first", [True, False])
def test_log_pool_reads_either_experts_zero_as_zero(zero_first):
    scores = [[0.0, 0.9, 0.1], [0.6, 0.3, 0.1]][:: 1 if zero_first else -1]
    alignment = Alignment(
        fusion="log_pool",
        temperatures=dict.fromkeys(EXPERTS, 1.0),
        weights={expert: [1.0] for expert in EXPERTS},
    )
    fused = fuse(graded([question("q", round_of(*scores))]), alignment)
    assert fused.probabilities[0, 0] == pytest.approx([0, 27 / 28, 1 / 28], abs=1e-9)


@pytest.mark.parametrize("scores", [[2.0, -1.0, 0.0], [3.0, 1.0, 0.0], [0.5, 0.2, 0.1]])
def test_a_trajectory_refuses_scores_that_are_not_probabilities(scores):
    with pytest.raises(ValidationError, match="must be probabilities"):
        round_of(scores)


def test_an_expert_alone_does_not_break_ties_by_the_order_of_the_candidates():
    def answers(labels, ties):
        tied = Round(candidates=[*labels, OTHER], scores={e: [0.4, 0.4, 0.2] for e in EXPERTS})
        scores = graded([question(f"q{n}", tied) for n in range(200)])
        alone = Alignment(fusion="egocentric", temperatures=dict.fromkeys(EXPERTS, 1), ties=ties)
        return [labels[best] for best in fuse(scores, alone).best[:, 0]]

    assert answers("ab", "lot") == answers("ba", "lot")
    assert 70 < answers("ab", "lot").count("a") < 130
    assert set(answers("ba", "first")) == {"b"}


def test_temperatures_undo_each_experts_distortion():
    def too_sure_and_too_shy(rng):
        odds = rng.dirichlet(np.ones(rng.integers(2, 6)))
        return [round_of(normalised(odds**3), normalised(odds**0.5))], odds

    temperatures = fit_alignment(drawn_from(too_sure_and_too_shy), Fusion()).temperatures
    assert temperatures == pytest.approx({"egocentric": 3, "global": 0.5}, rel=0.1)


def test_log_pool_trusts_whichever_expert_is_informed_in_each_round():
    def taking_turns(rng):
        odds, noise = rng.dirichlet(np.ones(3), size=2).tolist()
        return [round_of(odds, noise), round_of(noise, odds)], odds

    weights = fit_alignment(drawn_from(taking_turns), Fusion(name="log_pool")).weights
    assert weights["egocentric"] == pytest.approx([1, 0], abs=0.1)
    assert weights["global"] == pytest.approx([0, 1], abs=0.1)


@pytest.mark.parametrize("answer", ["a", "b"])
@pytest.mark.parametrize("fusion", ["aligned", "log_pool"])
def test_experts_that_are_always_correct_or_always_wrong_still_give_a_distribution(answer, fusion):
    asked = [question("q", [0.998, 0.001, 0.001])]
    scores = graded(asked, key_of(asked, q=answer))
    assert fuse(
        scores, fit_alignment(scores, Fusion(name=fusion))
    ).probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("fusion", [*POOLS, *EXPERTS])
def test_a_score_is_the_same_bits_alone_in_a_batch_and_mid_episode(fusion, study):
    trajectories, key = study
    calibration = calibrated(trajectories["calibration"], key, trajectories["development"], fusion)
    rng = np.random.default_rng(0)
    varied = [
        question(f"q{width}", *rng.dirichlet(np.ones(width), size=3).tolist())
        for width in range(1, 27)
    ]
    together = fused_under(calibration, varied).probabilities
    for q, asked in enumerate(varied):
        for taken in (1, 2, 3):
            so_far = asked.model_copy(update={"rounds": asked.rounds[:taken]})
            alone = fused_under(calibration, [so_far]).probabilities[0, :taken]
            assert alone.tobytes() == together[q, :taken, : q + 1].tobytes()


def test_temperatures_weights_and_the_gate_sequence_come_from_development_alone(study):
    trajectories, key = study
    changed = key.answers | {asked.question_id: "b" for asked in trajectories["calibration"]}
    first, second = (
        calibrated(trajectories["calibration"], answers, trajectories["development"], "log_pool")
        for answers in (key, key_of([], **changed))
    )
    learnt = {"temperatures", "weights", "gate_sequence"}
    assert first.model_dump(include=learnt) == second.model_dump(include=learnt)
    assert first.thresholds != second.thresholds
