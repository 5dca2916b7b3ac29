"""Each rule's thresholds, from n calibration scenes. An infinite one certifies nothing.

Each rule gives one row of thresholds or, with `leave_one_out`, a row for each scene: those that
the other n − 1 would give.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate

import numpy as np

from tame3d.calibration.fusion import Fused
from tame3d.records.scores import Bools, Floats, Ints, pick

BETS = np.array([0.3, 0.5, 0.7, 0.9])

_LOSS_UNITS = 10**9  # in one wrong answer
_POWER_DRAWS = 400
_NEARLY_BEST = 0.9
_MOST_POWER_SCENES = 5000
_CELLS_AT_ONCE = 2_000_000  # questions times gates; bounds the memory


def conformal_quantile(scene_scores: Floats, alpha: Fraction, leave_one_out: bool) -> Floats:
    """Return the ⌈(n + 1)(1 − α)⌉-th smallest in each column of scores (n, columns).

    A new scene's score exceeds it with probability ≤ α.
    """
    rank = math.ceil((len(scene_scores) - leave_one_out + 1) * (1 - alpha))
    infinite = np.full((2, scene_scores.shape[1]), math.inf)
    ordered = np.concatenate([np.sort(scene_scores, axis=0), infinite])
    if not leave_one_out:
        return np.array([ordered[rank - 1]])
    at_rank: Floats = ordered[rank - 1]
    return np.where(scene_scores <= at_rank, ordered[rank], at_rank)


def conformal_sets(fused: Fused, alpha: Fraction, leave_one_out: bool = False) -> Floats:
    """Compute q_r for each round, so that P(any wrong answer in a new scene) ≤ α."""
    may_answer = fused.reached & ~fused.withheld
    # A question without a true answer counts as if no candidate were correct.
    mapped = np.where(fused.mapped < 0, fused.other, fused.mapped)
    scores = _room_maxima(fused, (1 - pick(fused.probabilities, mapped)) * may_answer)
    return conformal_quantile(scores, alpha / scores.shape[1], leave_one_out)


def worst_confidence(fused: Fused) -> Floats:
    """Compute w for each question: the gate accepts a wrong answer only if w > λ."""
    is_mistake = _can_accept(fused) & ~fused.right
    return np.asarray(np.where(is_mistake, fused.confidence, 0.0).max(axis=1))


def _can_accept(fused: Fused) -> Bools:
    """Mark the rounds that some gate would accept: those more confident than all before."""
    is_record = fused.confidence > 0
    is_record[:, 1:] = fused.confidence[:, 1:] > np.maximum.accumulate(fused.confidence, 1)[:, :-1]
    return is_record


def _loss_steps(fused: Fused) -> Ints:
    """Compute what each round adds to its question's worst loss as λ falls below its confidence.

    The result is (Q, R), in units of 1 / `_LOSS_UNITS`. Losses are rounded up.
    """
    losses = np.ceil(((1 - fused.credit) * _LOSS_UNITS).round(3)) * _can_accept(fused)
    worst_from_here_on = np.maximum.accumulate(losses[:, ::-1].astype(np.int64), axis=1)
    return np.diff(worst_from_here_on, axis=1, prepend=0)[:, ::-1]


def scene_risk(fused: Fused, alpha: Fraction, leave_one_out: bool = False) -> Floats:
    """Compute the λ at which P(any wrong accepted answer in a new scene) ≤ α."""
    scores = _room_maxima(fused, worst_confidence(fused)[:, None])
    return conformal_quantile(scores, alpha, leave_one_out)


def question_risk(fused: Fused, alpha: Fraction, leave_one_out: bool = False) -> Floats:
    """Find the smallest λ with (Σ_i L_i(λ) + 1) / (n + 1) ≤ α.

    The expected share of a new scene's questions that are answered wrongly is then ≤ α.
    """
    rooms = fused.room_count
    allowance = alpha * (rooms - leave_one_out + 1) - 1
    if allowance < 0:
        return np.full((rooms if leave_one_out else 1, 1), math.inf)
    steps = _loss_steps(fused)
    question, r = np.nonzero(steps)
    order = np.argsort(-fused.confidence[question, r])
    question, r = question[order], r[order]
    gates, room_at = np.append(fused.confidence[question, r], 0.0), fused.room[question].tolist()
    # Shares are counted in whole units of 1 / lcm(m_i), so that the comparison is exact.
    sizes = np.bincount(fused.room).tolist()
    multiple = math.lcm(*set(sizes))
    weights, unit = [multiple // size for size in sizes], multiple * _LOSS_UNITS
    at_each = zip(room_at, steps[question, r].tolist(), strict=True)
    costs = [weights[room] * step for room, step in at_each]
    spent, budget = list(accumulate(costs)), math.floor(allowance * unit)
    first_over = bisect_right(spent, budget)
    if not leave_one_out:
        return gates[[[first_over]]]
    places: dict[int, list[int]] = {}
    for place, room in enumerate(room_at):
        places.setdefault(room, []).append(place)
    spent_by = {room: [0, *accumulate(costs[p] for p in own)] for room, own in places.items()}
    # Leaving a room out gives back one whole share at most.
    search = (range(len(spent)), budget, first_over, bisect_right(spent, budget + unit))

    def spent_without(room: int, place: int) -> int:
        return int(spent[place] - spent_by[room][bisect_right(places[room], place)])

    chosen = np.full(rooms, first_over)
    chosen[list(places)] = [bisect_right(*search, key=partial(spent_without, r)) for r in places]
    return gates[chosen, None]


def selective_risk(
    fused: Fused,
    epsilon: float,
    delta: float,
    sequence: Sequence[float],
    leave_one_out: bool = False,
) -> Floats:
    """Find the last λ of a fixed sequence that Learn-then-Test certifies before its first failure.

    With probability 1 − δ, the expected share of wrong answers among those accepted, in a scene
    that gets any, is then ≤ ε.
    """
    passed = np.zeros(fused.room_count if leave_one_out else 1, np.int64)
    step = max(_CELLS_AT_ONCE // max(len(fused.room), 1), 1)
    for start in range(0, len(sequence), step):
        if not (walking := passed == start).any():
            break
        payoffs = _log_payoffs(fused, epsilon, np.asarray(sequence[start : start + step]))
        wealth = payoffs.sum(axis=1, keepdims=True) - (payoffs if leave_one_out else 0.0)
        passed += walking * np.cumprod(_rejects(wealth, delta), axis=1).sum(axis=1)
    return np.array([math.inf, *sequence])[passed, None]


def gate_sequence(
    development: Fused, scenes: int, epsilon: float, delta: float, rng: np.random.Generator
) -> list[float]:
    """Choose the values of λ, strict to lenient, for a test on `scenes` calibration scenes.

    A strict λ answers in few scenes and so gathers little evidence, and a first failure ends the
    walk. The start is the one with the best expected answer rate over resampled development scenes.
    """
    if not development.room_count:
        return [float(gate) for gate in np.linspace(0.9, 0, 46)]
    development = development.subset(development.room < _MOST_POWER_SCENES)
    peaks = development.confidence.max(axis=1)
    gates = np.unique([0.0, *np.quantile(peaks, np.linspace(0, 0.99, 100), method="lower")])[::-1]
    rooms = development.room_count
    draws = rng.multinomial(scenes, np.full(rooms, 1 / rooms), size=_POWER_DRAWS)
    certified = _rejects(draws @ _log_payoffs(development, epsilon, gates), delta)
    reached, expected = np.zeros(_POWER_DRAWS), np.zeros(len(gates))
    for start in reversed(range(len(gates))):
        reached = certified[:, start] * np.maximum(reached, (peaks > gates[start]).mean())
        expected[start] = reached.mean()
    # Of starts that are about as good, the extremes lean most on the development scenes' noise.
    good = np.flatnonzero(expected >= _NEARLY_BEST * expected.max())
    return [float(gate) for gate in gates[good[len(good) // 2] :]]


def _log_payoffs(fused: Fused, epsilon: float, gates: Floats) -> Floats:
    """Compute log(1 − b·D_i(λ) / (1 − ε)) as (bet, scene, λ), for decreasing gates."""
    # A round answers under a run of gates: from the first below its confidence, to the first
    # below an earlier round's. So each adds one to a difference table, and takes it away again.
    peaks = np.maximum.accumulate(fused.confidence, axis=1)
    first = np.searchsorted(-gates, -peaks, side="right")
    end = np.concatenate([np.full((len(first), 1), len(gates)), first[:, :-1]], axis=1)
    shape = (fused.room_count, len(gates) + 1)
    rows, used = fused.room[:, None] * shape[1], first < end

    def by_gate(counts: Floats) -> Floats:
        starts, ends = (
            np.bincount((rows + edge)[used], counts[used], math.prod(shape))
            for edge in (first, end)
        )
        return np.asarray((starts - ends).reshape(shape).cumsum(axis=1)[:, :-1])

    answers, errors = by_gate(np.ones(used.shape)), by_gate(1 - fused.credit)
    excess = np.where(answers > 0, errors / answers.clip(min=1) - epsilon, 0.0)
    return np.asarray(np.log1p(-BETS[:, None, None] * excess / (1 - epsilon)))


def _rejects(log_wealth: Floats, delta: float) -> Bools:
    """Test whether the mean wealth over the bets, which are the first axis, reaches 1/δ."""
    log_mean = np.logaddexp.reduce(log_wealth, axis=0) - math.log(len(BETS))
    return np.asarray(log_mean >= -math.log(delta))


def _room_maxima(fused: Fused, scores: Floats) -> Floats:
    maxima = np.zeros((scores.shape[1], fused.room_count))
    for column, values in zip(maxima, scores.T, strict=True):
        np.maximum.at(column, fused.room, values)
    return maxima.T
