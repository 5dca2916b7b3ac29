"""Each round's fused scores against the threshold, exactly as the stopping rule compared them."""

import math
from dataclasses import dataclass

import numpy as np

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import decide
from tame3d.calibration.grading import GradedScores


@dataclass(frozen=True)
class Weighing:
    fused: list[float]
    passing: list[bool]  # in the prediction set or, under a gate, accepted


def weigh(calibration: Calibration, graded: GradedScores) -> list[list[Weighing]]:
    """For each question, one for each round that it reached."""
    decisions = decide(calibration, graded)
    fused, passing = decisions.fused, decisions.stops.sets
    if passing is None:
        is_best = np.arange(fused.probabilities.shape[-1]) == fused.best[..., None]
        passing = is_best & (fused.confidence > decisions.thresholds)[..., None]
    rows = zip(
        fused.other.tolist(), fused.probabilities.round(4).tolist(), passing.tolist(), strict=True
    )
    return [
        [Weighing(scores[r][: other + 1], passes[r][: other + 1]) for r, other in enumerate(others)]
        for others, scores, passes in rows
    ]


def criteria(calibration: Calibration) -> list[tuple[float | None, str]]:
    """For each round, the fused score that its threshold asks for, and the rule in words."""
    thresholds = calibration.limits()
    if calibration.rule == "conformal_sets":
        needs = [1 - threshold for threshold in thresholds]
        words = "Labels fused to {:.3g} or more form the set; a lone candidate there is accepted."
    else:
        needs = thresholds * calibration.rounds
        words = "The best candidate is accepted if it is fused to more than {:.3g}."
    infinite = (None, "The threshold is infinite, so nothing is accepted.")
    return [infinite if math.isinf(need) else (need, words.format(need)) for need in needs]
