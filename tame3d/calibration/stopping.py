"""Applying thresholds: answer, look again, or abstain."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tame3d.calibration.fusion import Fused
from tame3d.records.scores import Bools, Ints, pick

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Stops:
    """Where and how each of Q questions ended."""

    round: Ints  # (Q,), the first accepting round, or else the last one reached
    accepted: Bools  # (Q,)
    sets: Bools | None  # (Q, R, K), Γ_r; None under a gate
    borderline: bool = False  # see `Calibration.is_borderline`

    def at_stop(self, by_round: NDArray[Scalar]) -> NDArray[Scalar]:
        """Select each question's values in its stopping round, from an array that starts (Q, R)."""
        return by_round[np.arange(len(self.round)), self.round]

    def subset(self, questions: Ints) -> "Stops":
        sets = None if self.sets is None else self.sets[questions]
        return Stops(self.round[questions], self.accepted[questions], sets, self.borderline)


def stop(rule: str, thresholds: ArrayLike, fused: Fused) -> Stops:
    """Apply a rule's thresholds: one row for all questions, or a row for each."""
    sets, limits = None, np.asarray(thresholds)
    if rule == "conformal_sets":
        listed = np.arange(fused.probabilities.shape[-1]) <= fused.other[..., None]
        plausible = 1 - fused.probabilities <= limits[..., None]
        sets = listed & (plausible | fused.withheld[..., None])
        accepts = (sets.sum(axis=-1) == 1) & pick(sets, fused.best) & (fused.confidence > 0)
    else:
        accepts = fused.confidence > limits
    accepted = accepts.any(axis=1)
    rounds = np.where(accepted, accepts.argmax(axis=1), fused.reached.sum(axis=1) - 1)
    return Stops(rounds, accepted, sets)
