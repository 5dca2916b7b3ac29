"""When to stop looking: a floor on the confidence in each round, fitted on development."""

from collections.abc import Sequence

import numpy as np

from tame3d.calibration.fusion import Fused
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import stop

_COST = 0.003  # the share of development questions whose answers the floors may forgo


def fit_floors(development: Fused, rule: Rule, gate_sequence: Sequence[float]) -> list[float]:
    """Fit, for each round but the last, the confidence below which an episode gives up.

    The rule is tried on development itself. Each floor is as high as it can be while it gives up
    on few of the questions that a later round answered there. Calibration takes the floors as
    part of the frozen policy, so a poor one costs answers or looks, and never the guarantee.
    """
    looks = development.reached.shape[1] - 1
    thresholds = rule.thresholds(development, gate_sequence)
    if not np.isfinite(thresholds).all():
        return [0.0] * looks
    stops = stop(rule.name, thresholds, development)
    spare = int(_COST * len(development.room))
    ceiling = 1.0 if stops.sets is not None else thresholds[0]
    rescued, floors = stops.accepted.copy(), []
    for r in range(looks):
        rescued &= stops.round > r
        lowest = np.sort(development.confidence[rescued, r])
        # The first look is the one that most questions would take, so it gets most of the cost.
        share = spare if r == looks - 1 else spare * 2 // 3
        floors.append(float(lowest[share]) if share < len(lowest) else ceiling)
        lost = rescued & (development.confidence[:, r] < floors[-1])
        rescued, spare = rescued & ~lost, spare - int(lost.sum())
    return floors
