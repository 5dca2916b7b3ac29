"""Each rule's thresholds, from n calibration scenes. An infinite one certifies nothing."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tame3d.calibration.fusion import Fused
from tame3d.calibration.table import Floats, pick

BETS = np.array([0.3, 0.5, 0.7, 0.9])

_POWER_DRAWS = 400
_NEARLY_BEST = 0.9


def conformal_quantile(scene_scores: Floats, alpha: Fraction) -> float:
    """The ⌈(n + 1)(1 − α)⌉-th smallest. A new scene's score exceeds it with probability ≤ α."""
    rank = math.ceil((len(scene_scores) + 1) * (1 - alpha))
    return float(np.sort(scene_scores)[rank - 1]) if rank <= len(scene_scores) else math.inf


def conformal_sets(fused: Fused, alpha: Fraction) -> list[float]:
    """q_r for each round. P(any wrong accepted answer in a new scene) ≤ α, by a union bound."""
    scores = _room_maxima(fused, 1 - pick(fused.probabilities, fused.mapped))
    return [conformal_quantile(column, alpha / scores.shape[1]) for column in scores.T]


def worst_confidence(fused: Fused) -> Floats:
    """w for each question: the gate accepts a wrong answer only if w > λ."""
    earlier = np.maximum.accumulate(fused.confidence, axis=1)[:, :-1]
    is_record = fused.confidence > np.pad(earlier, ((0, 0), (1, 0)))
    return np.asarray(np.where(is_record & ~fused.right, fused.confidence, 0.0).max(axis=1))


def scene_risk(fused: Fused, alpha: Fraction) -> float:
    """P(any wrong accepted answer in a new scene) ≤ α."""
    return conformal_quantile(_room_maxima(fused, worst_confidence(fused)), alpha)


def question_risk(fused: Fused, alpha: Fraction) -> float:
    """The smallest λ with (Σ_i L_i(λ) + 1) / (n + 1) ≤ α.

    The expected share of a new scene's questions that are answered wrongly is then ≤ α.
    """
    allowance = alpha * (fused.room_count + 1) - 1
    if allowance < 0:
        return math.inf
    # Shares are counted in whole units of 1 / lcm(m_i), so that the comparison is exact.
    sizes = np.bincount(fused.room).tolist()
    unit = math.lcm(*sizes)
    units_left, worst = math.floor(allowance * unit), worst_confidence(fused)
    for question in np.argsort(-worst).tolist():
        units_left -= unit // sizes[fused.room[question]]
        if units_left < 0:
            return float(worst[question])
    return 0.0


def selective_risk(fused: Fused, epsilon: float, delta: float, sequence: Sequence[float]) -> float:
    """The last λ of a fixed sequence that Learn-then-Test certifies before its first failure.

    With probability 1 − δ, the expected share of wrong answers among those accepted, in a scene
    that gets any, is then ≤ ε.
    """
    wealth = _log_payoffs(fused, epsilon, np.asarray(sequence)).sum(axis=1)
    passed = int(np.cumprod(_rejects(wealth, delta)).sum())
    return sequence[passed - 1] if passed else math.inf


def gate_sequence(
    development: Fused, scenes: int, epsilon: float, delta: float, rng: np.random.Generator
) -> list[float]:
    """Values of λ, strict to lenient, for a test on `scenes` calibration scenes.

    A strict λ answers in few scenes and so gathers little evidence, and a first failure ends the
    walk. The start is the one with the best expected answer rate over resampled development scenes.
    """
    if not development.room_count:
        return [float(gate) for gate in np.linspace(0.9, 0, 46)]
    peaks = development.confidence.max(axis=1)
    gates = np.unique([0.0, *np.quantile(peaks, np.linspace(0, 0.99, 100), method="lower")])[::-1]
    rooms = development.room_count
    draws = rng.multinomial(scenes, np.full(rooms, 1 / rooms), size=_POWER_DRAWS)
    certified = _rejects(draws @ _log_payoffs(development, epsilon, gates), delta)
    reached, expected = np.zeros(_POWER_DRAWS), np.zeros(len(gates))
    for start in reversed(range(len(gates))):
        reached = certified[:, start] * np.maximum(reached, (peaks > gates[start]).mean())
        expected[start] = reached.mean()
    # Of starts that are about as good, the extremes lean most on the development scenes' luck.
    good = np.flatnonzero(expected >= _NEARLY_BEST * expected.max())
    return [float(gate) for gate in gates[good[len(good) // 2] :]]


def _log_payoffs(fused: Fused, epsilon: float, gates: Floats) -> Floats:
    """log(1 − b·D_i(λ) / (1 − ε)), shape (bet, scene, λ)."""
    accepted = np.zeros((len(fused.room), len(gates)), bool)
    wrong = accepted.copy()
    for confidence, right in zip(fused.confidence.T, fused.right.T, strict=True):
        stops_here = ~accepted & (confidence[:, None] > gates)
        accepted, wrong = accepted | stops_here, wrong | (stops_here & ~right[:, None])
    cells = fused.room[:, None] * len(gates) + np.arange(len(gates))
    shape = (fused.room_count, len(gates))
    answers, errors = (
        np.bincount(cells[flags], minlength=math.prod(shape)).reshape(shape)
        for flags in (accepted, wrong)
    )
    excess = np.where(answers > 0, errors / answers.clip(min=1) - epsilon, 0.0)
    return np.asarray(np.log1p(-BETS[:, None, None] * excess / (1 - epsilon)))


def _rejects(log_wealth: Floats, delta: float) -> Floats:
    """Whether the mean wealth over the bets, which are the first axis, reaches 1/δ."""
    log_mean = np.logaddexp.reduce(log_wealth, axis=0) - math.log(len(BETS))
    return np.asarray(log_mean >= -math.log(delta), dtype=float)


def _room_maxima(fused: Fused, scores: Floats) -> Floats:
    maxima = np.zeros((fused.room_count, *scores.shape[1:]))
    np.maximum.at(maxima, fused.room, scores)
    return maxima
