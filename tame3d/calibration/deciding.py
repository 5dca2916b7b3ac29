"""Each question's decision, with its reason in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.stopping import Stops
from tame3d.records.decision import Decision
from tame3d.records.matching import OTHER
from tame3d.records.scores import Bools, Floats, Scores, Texts


@dataclass(frozen=True, eq=False)
class Decisions:
    """A `Decision` for each question, put into words only when it is read."""

    scores: Scores
    fused: Fused  # in the rounds that the rule takes
    stops: Stops
    thresholds: Floats  # a row for each question
    gave_up: Bools  # (Q,), abstained with looks to spare
    why_uncertified: str = ""  # if the calibration does not apply to these questions
    kinds: Texts | None = None  # (Q,), where each kind of question has its own thresholds

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Decision]:
        return (self[q] for q in range(len(self)))

    def __getitem__(self, q: int) -> Decision:
        r, accepted = int(self.stops.round[q]), bool(self.stops.accepted[q])
        labels, best = self.scores.labels[q, r], self.fused.best[q, r]
        forced = labels[best] if best >= 0 else None
        members = None if self.stops.sets is None else labels[self.stops.sets[q, r]].tolist()
        outcome = "Answered in" if accepted else "Abstained after"
        return Decision(
            question_id=self.scores.question_ids[q],
            scene_id=self.scores.scene_ids[q],
            answer=forced if accepted else None,
            forced_answer=forced,
            round=r,
            prediction_set=members,
            confidence=float(self.fused.confidence[q, r]),
            reason=self._withheld(q, r)
            or self.why_uncertified
            or f"{outcome} round {r}: {self._cause(q, r, members)}.",
        )

    def _withheld(self, q: int, r: int) -> str | None:
        applies = self.fused.withheld[q, r] or self.fused.best[q, r] < 0
        return self.scores.withheld[q, r] if applies else None

    def _cause(self, q: int, r: int, members: list[str] | None) -> str:
        confidence, accepted = self.fused.confidence[q, r], self.stops.accepted[q]
        threshold = self.thresholds[q, 0 if members is None else r]
        if math.isinf(threshold):
            scope = "" if self.kinds is None else f" for the kind {self.kinds[q]!r}"
            return f"the calibration certifies nothing{scope}, so the threshold is infinite"
        if confidence == 0:
            return "there is no candidate, or the experts failed"
        if self.gave_up[q]:
            return f"confidence {confidence:.3f} is so low that another look is unlikely to help"
        if members is None:
            relation = "is above" if accepted else "is not above"
            differing = (n for n in range(3, 13) if f"{confidence:.{n}f}" != f"{threshold:.{n}f}")
            digits = next(differing, 3)
            return (
                f"confidence {confidence:.{digits}f} {relation} the threshold "
                f"{threshold:.{digits}f}"
            )
        if accepted:
            return "the prediction set is exactly one candidate"
        if OTHER in members:
            return "an answer that is not listed cannot be ruled out"
        return f"the prediction set holds {len(members) or 'no'} candidates"


def decide(calibration: Calibration, graded: GradedScores) -> Decisions:
    """Answer or abstain on each question, from the rounds that it has so far.

    Args:
        calibration: What `calibrate` returned.
        graded: New questions' scores, from `grade`. Their true answers play no part.

    Returns:
        A sequence with a `Decision` for each question, whose `answer` is None on abstaining.

    Example:
        >>> answers = [decision.answer for decision in decide(calibration, test)]
    """
    taken, stops = calibration.apply(graded, calibration.fused(graded))
    floors = calibration.give_up_floors.get(calibration.rule) or [0.0] * (calibration.rounds - 1)
    too_low = stops.at_stop(taken.confidence) < np.array([*floors, 0.0])[stops.round]
    thresholds = calibration.thresholds_for(graded)
    why = calibration.why_uncertified if calibration.uncertified else ""
    gave_up, kinds = too_low & ~stops.accepted, graded.kinds if calibration.by_kind else None
    return Decisions(graded.scores, taken, stops, thresholds, gave_up, why, kinds)
