"""Applying thresholds: answer, look again, or abstain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused
from tame3d.calibration.rules import RuleName
from tame3d.calibration.table import Bools, Ints
from tame3d.records.decision import Decision
from tame3d.records.matching import OTHER
from tame3d.records.trajectory import Trajectory

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Stops:
    round: Ints  # (Q,), the first accepting round, or else the last one played
    accepted: Bools  # (Q,)
    sets: Bools | None  # (Q, R, K), Γ_r; None under a gate

    def at_stop(self, by_round: NDArray[Scalar]) -> NDArray[Scalar]:
        return by_round[np.arange(len(self.round)), self.round]


def stop(rule: RuleName, thresholds: Sequence[float], fused: Fused) -> Stops:
    sets = None
    if rule == "conformal_sets":
        listed = np.arange(fused.probabilities.shape[-1]) <= fused.other[..., None]
        sets = listed & (1 - fused.probabilities <= np.array(thresholds)[:, None])
        holds_best = np.take_along_axis(sets, fused.best[..., None], axis=-1)[..., 0]
        accepts = (sets.sum(axis=-1) == 1) & holds_best & (fused.confidence > 0)
    else:
        accepts = fused.confidence > thresholds[0]
    accepted = accepts.any(axis=1)
    rounds = np.where(accepted, accepts.argmax(axis=1), fused.played.sum(axis=1) - 1)
    return Stops(rounds, accepted, sets)


def decide(calibration: Calibration, trajectories: Sequence[Trajectory]) -> list[Decision]:
    """Decide on the rounds that each trajectory has so far. Answers play no part."""
    thresholds, fused = calibration.thresholds_of(calibration.rule), calibration.fused(trajectories)
    stops = stop(calibration.rule, thresholds, fused)
    decisions = []
    for q, (found, r) in enumerate(zip(trajectories, stops.round.tolist(), strict=True)):
        labels, best = found.rounds[r].candidates, fused.best[q, r]
        forced, confidence = labels[best] if best >= 0 else None, float(fused.confidence[q, r])
        members = None
        if stops.sets is not None:
            members = [labels[k] for k in np.flatnonzero(stops.sets[q, r])]
        threshold = thresholds[0 if members is None else r]
        decisions.append(
            Decision(
                question_id=found.question_id,
                scene_id=found.scene_id,
                answer=forced if stops.accepted[q] else None,
                forced_answer=forced,
                round=r,
                prediction_set=members,
                confidence=confidence,
                reason=_reason(bool(stops.accepted[q]), r, confidence, threshold, members),
            )
        )
    return decisions


def _reason(
    accepted: bool, round_: int, confidence: float, threshold: float, members: list[str] | None
) -> str:
    if math.isinf(threshold):
        cause = "the calibration certifies nothing, so the threshold is infinite"
    elif confidence == 0:
        cause = "there is no candidate, or the experts failed"
    elif members is None:
        relation = "is above" if accepted else "is not above"
        cause = f"confidence {confidence:.3f} {relation} the threshold {threshold:.3f}"
    elif accepted:
        cause = "the prediction set is exactly one candidate"
    elif OTHER in members:
        cause = "an answer that is not listed cannot be ruled out"
    else:
        cause = f"the prediction set holds {len(members) or 'no'} candidates"
    return f"{'Answered in' if accepted else 'Abstained after'} round {round_}: {cause}."
