"""The shift alarm: a test martingale on conformal p-values. It needs no answers."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from tame3d.calibration.fusion import Fused
from tame3d.records.scores import Floats

ALARM_LEVEL = 20.0

_MOST_ROOMS = 5000  # fed to the alarm; each costs time in proportion to those before it
_BETS = np.array([-1, -0.5, -0.25, 0.25, 0.5, 1])


def room_scores(fused: Fused) -> Floats:
    """Return each room's mean confidence over its questions and rounds."""
    # Rounded so that rooms which tie are not told apart by the order of a sum.
    return fused.room_means(fused.confidence.mean(axis=1)).round(12)


def log_martingale(reference: Sequence[float], test: Floats, rng: np.random.Generator) -> Floats:
    """Return the log of the martingale M after each test room, taken in random order.

    If the rooms are exchangeable, M ever reaches 20 with probability at most 5% (Ville).
    """
    arriving, seen, p_values = rng.permutation(test)[:_MOST_ROOMS].tolist(), sorted(reference), []
    for score, uniform in zip(arriving, rng.random(len(arriving)).tolist(), strict=True):
        smaller = bisect_left(seen, score)
        seen.insert(smaller, score)
        equal = bisect_right(seen, score, smaller) - smaller
        p_values.append((smaller + uniform * equal) / len(seen))
    log_wealth = np.log1p(_BETS[:, None] * (0.5 - np.array(p_values))).cumsum(axis=1)
    return np.asarray(np.logaddexp.reduce(log_wealth, axis=0) - np.log(len(_BETS)))


def rooms_until_alarm(log_wealth: Floats) -> int | None:
    crossings = np.flatnonzero(log_wealth >= np.log(ALARM_LEVEL))
    return int(crossings[0]) + 1 if len(crossings) else None
