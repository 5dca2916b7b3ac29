"""Pools the draws of a measure, which need not agree to the centimetre."""

import math

from tame3d.backends.offline.grammar.parsing import Parse

_MEASURING = ("measure", "measure_room", "clearance", "travel")
_TOLERANCE = 0.1  # draws within this share of a measure count for it


def asks_for_measure(parse: Parse) -> bool:
    """Return whether the question's program gives a number with its unit."""
    return parse.program is not None and parse.program.nodes[-1].op in _MEASURING


def pool_measures(draws: list[str | None], result: str | None) -> list[str | None]:
    """Replace each draw's measure, such as `1.83 m`, by the answer that it supports.

    That is `result`, which has no noise, or else the first earlier draw, if it is near enough.
    """
    answers: dict[str | None, str] = {}
    for text in filter(None, dict.fromkeys([result, *draws])):
        answers[text] = next((a for a in answers.values() if _is_near(text, a)), text)
    return [answers.get(text) for text in draws]


def _is_near(text: str, answer: str) -> bool:
    return math.isclose(float(text.split()[0]), float(answer.split()[0]), rel_tol=_TOLERANCE)
