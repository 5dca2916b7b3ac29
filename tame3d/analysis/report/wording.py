"""Answers and numbers in the report's sentences."""

import math
from collections.abc import Iterable

import numpy as np

from tame3d.language.meanings import meaning
from tame3d.records.questions import AnswerKey

_MOST_DECIMALS = 12  # to which fused probabilities are rounded


def quoted(*texts: str | None) -> str:
    return " or ".join(f"“{text}”" for text in texts)


def means_truth(key: AnswerKey, question_id: str, answer: str | None) -> bool:
    """Tell whether an answer is correct, or says the truth in other words."""
    if not answer:
        return False
    meanings = map(meaning, key.truths(question_id))
    return key.is_correct(question_id, answer) or meaning(answer) in meanings


def needed_probability(rule: str, threshold: float | None) -> float | None:
    """Convert a stored threshold to the fused probability that a label needs; None if infinite."""
    if threshold is None or math.isinf(threshold):
        return None
    return 1 - threshold if rule == "conformal_sets" else threshold


def decimals_to_separate(values: Iterable[float], limit: float | None) -> int:
    """Count the decimals, at least three, that tell `limit` from each value and from 0 and 1."""
    if limit is None:
        return 3
    others = [x for x in (0, 1, *values) if round(x - limit, _MOST_DECIMALS)]
    separating = (
        n for n in range(3, _MOST_DECIMALS) if all(f"{x:.{n}f}" != f"{limit:.{n}f}" for x in others)
    )
    return next(separating, _MOST_DECIMALS)


def probability_text(probability: float) -> str:
    """Format a threshold with three decimals, or as many as tell it from 0 and 1."""
    if 0 < probability < 0.01:
        return np.format_float_positional(probability, precision=2, fractional=False)
    return f"{probability:.{decimals_to_separate((), probability)}f}"
