from typing import get_args

import numpy as np
import pytest

from tame3d.calibration.fusion import Alignment, FusionName, fit_alignment, fuse
from tame3d.calibration.table import tabulate
from tests.calibration.made_up import LABELS, calibrated, key_of, question, round_of


def normalised(values):
    return (np.divide(values, np.sum(values))).tolist()


def drawn_from(rounds_and_truth, count=3000):
    """A table of questions, each from a function that gives its rounds and its true odds."""
    rng, found, answers = np.random.default_rng(0), [], {}
    for n in range(count):
        rounds, odds = rounds_and_truth(rng)
        found.append(question(f"q{n}", *rounds))
        answers[f"q{n}"] = LABELS[rng.choice(len(odds), p=normalised(odds))]
    return tabulate(found, len(rounds), key_of(found, **answers))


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
    table = tabulate([question("q", round_of([0.8, 0.2], [0.75, 0.25]))], 1)
    temperatures = {"egocentric": 2.0, "global": 0.5}
    fused = fuse(table, Alignment(fusion=fusion, temperatures=temperatures, weights=weights))
    assert fused.probabilities[0, 0] == pytest.approx(expected)


def test_temperatures_undo_each_experts_distortion():
    def too_sure_and_too_shy(rng):
        odds = rng.dirichlet(np.ones(rng.integers(2, 6)))
        return [round_of(normalised(odds**3), normalised(odds**0.5))], odds

    temperatures = fit_alignment(drawn_from(too_sure_and_too_shy), "aligned").temperatures
    assert temperatures == pytest.approx({"egocentric": 3, "global": 0.5}, rel=0.1)


def test_log_pool_trusts_whichever_expert_is_informed_in_each_round():
    def taking_turns(rng):
        odds, noise = rng.dirichlet(np.ones(3), size=2).tolist()
        return [round_of(odds, noise), round_of(noise, odds)], odds

    weights = fit_alignment(drawn_from(taking_turns), "log_pool").weights
    assert weights["egocentric"] == pytest.approx([1, 0], abs=0.1)
    assert weights["global"] == pytest.approx([0, 1], abs=0.1)


@pytest.mark.parametrize("answer", ["a", "b"])
@pytest.mark.parametrize("fusion", ["aligned", "log_pool"])
def test_experts_that_are_always_right_or_always_wrong_still_give_a_distribution(answer, fusion):
    found = [question("q", [0.998, 0.001, 0.001])]
    table = tabulate(found, 1, key_of(found, q=answer))
    assert fuse(table, fit_alignment(table, fusion)).probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("fusion", get_args(FusionName))
def test_a_score_is_the_same_bits_alone_in_a_batch_and_mid_episode(fusion, study):
    trajectories, key = study
    calibration = calibrated(trajectories["calibration"], key, trajectories["development"], fusion)
    rng = np.random.default_rng(0)
    varied = [
        question(f"q{width}", *rng.dirichlet(np.ones(width), size=3).tolist())
        for width in range(1, 27)
    ]
    together = calibration.fused(varied).probabilities
    for q, found in enumerate(varied):
        for played in (1, 2, 3):
            so_far = found.model_copy(update={"rounds": found.rounds[:played]})
            alone = calibration.fused([so_far]).probabilities[0, :played]
            assert alone.tobytes() == together[q, :played, : q + 1].tobytes()


def test_temperatures_weights_and_the_gate_sequence_come_from_development_alone(study):
    trajectories, key = study
    changed = key.answers | {found.question_id: "b" for found in trajectories["calibration"]}
    first, second = (
        calibrated(trajectories["calibration"], answers, trajectories["development"], "log_pool")
        for answers in (key, key_of([], **changed))
    )
    learnt = {"temperatures", "weights", "gate_sequence"}
    assert first.model_dump(include=learnt) == second.model_dump(include=learnt)
    assert first.thresholds != second.thresholds
