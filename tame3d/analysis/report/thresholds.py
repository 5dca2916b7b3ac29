"""Every rule's thresholds on one scale: the fused probability that a label needs."""

import math


def needed_probability(rule: str, threshold: float | None) -> float | None:
    """What a stored threshold asks of a label; None if it is infinite and certifies nothing."""
    if threshold is None or math.isinf(threshold):
        return None
    return 1 - threshold if rule == "conformal_sets" else threshold


def probability_text(probability: float) -> str:
    """Three decimals, or two digits where those would show a small threshold as zero."""
    return f"{probability:.2g}" if 0 < probability < 0.001 else f"{probability:.3f}"
