"""Pooling the draws of a measure, which seldom agree to the centimetre."""

import math
from collections.abc import Sequence
from functools import lru_cache

from tame3d.units import read_measure, unit_named

_TOLERANCE = 0.1  # draws within this share of a measure count for it


@lru_cache(maxsize=4096)
def is_measure(text: str | None) -> bool:
    """Whether a program's result is a number with a unit, as `1.8 m` or `2 square ft`."""
    number, *words = (text or "").split() or [""]
    return bool(words and unit_named(words[-1]) and read_measure(number))


def pooled(draws: list[str | None], result: str | None, options: Sequence[str]) -> list[str | None]:
    """Replace each draw's measure by the answer that it speaks for. Other texts are kept.

    That is the nearest of the `options` if they are numbers. Otherwise it is `result`, which has no
    noise, or else the first earlier draw, provided that it is near enough.
    """
    measures = [text for text in dict.fromkeys([result, *draws]) if text and is_measure(text)]
    answers: dict[str | None, str] = {}
    for text in measures:
        near = (a for a in answers.values() if _is_near(text, a))
        answers[text] = _nearest_option(text, options) or next(near, text)
    return [answers.get(text, text) for text in draws] if answers else draws


def _is_near(text: str, answer: str) -> bool:
    return math.isclose(float(text.split()[0]), float(answer.split()[0]), rel_tol=_TOLERANCE)


def _nearest_option(text: str, options: Sequence[str]) -> str | None:
    measure = read_measure(text)
    if measure is None or measure.unit is None:
        return None
    values = {o: offered.to(measure.unit) for o in options if (offered := read_measure(o))}
    return min(values, key=lambda option: abs(values[option] - measure.value), default=None)
