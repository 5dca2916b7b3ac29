"""Charts of rates, laid out for an inline SVG."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tame3d.records.record import JsonObject

Point = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 346, 16, 206
_TICKS = 5

# Outlines that fit inside one another, so that rules with the same figures all show.
_RULE_SHAPES = {
    "conformal_sets": "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "scene_risk": "M-5.5-5.5h11v11h-11z",
    "question_risk": "M0-12L12 0L0 12L-12 0z",
    "selective_risk": "M0-15L13 8.5H-13z",
}
_OWN_RULE_SHAPE = "M-10-10L10 10M-10 10L10-10"


@dataclass(frozen=True)
class Series:
    """A line, or one rule's mark."""

    name: str
    style: str  # a CSS class, which gives the colour
    points: list[Point]  # rates; none for a rule that answers nothing
    shape: str | None = None  # of a mark, as an SVG path


@dataclass(frozen=True)
class Chart:
    """Axes from 0 to 1 across and from 0 to `y_top` upwards."""

    series: list[Series]
    y_top: float
    plot: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)

    def x(self, rate: float) -> float:
        return round(_LEFT + rate * (_RIGHT - _LEFT), 1)

    def y(self, rate: float) -> float:
        return round(_BOTTOM - rate / self.y_top * (_BOTTOM - _TOP), 1)

    def ticks(self) -> list[Point]:
        """The rates at which each axis is labelled."""
        return [(n / _TICKS, n / _TICKS * self.y_top) for n in range(_TICKS + 1)]


def risk_chart(rules: Mapping[str, JsonObject], curve: Iterable[JsonObject]) -> Chart | None:
    """The error among answers against the answer rate; None if nothing is ever answered."""
    series = [Series("every threshold, uncertified", "reference", _risks(curve))] if curve else []
    for name, measured in rules.items():
        style = name if name in _RULE_SHAPES else "own_rule"
        shape = _RULE_SHAPES.get(name, _OWN_RULE_SHAPE)
        series.append(Series(name, style, _risks([measured]), shape))
    errors = [error for each in series for _, error in each.points]
    return Chart(series, max(math.ceil(max(errors) * 20), 1) / 20) if errors else None


def reliability_chart(stages: Mapping[str, JsonObject]) -> Chart:
    """Accuracy against confidence, before and after alignment."""
    series = [
        Series(
            f"{stage} alignment (ECE {measured['ece']:.1%})",
            "reference" if stage == "before" else "aligned",
            [(each["confidence"], each["accuracy"]) for each in measured["bins"]],
        )
        for stage, measured in stages.items()
    ]
    return Chart(series, y_top=1)


def _risks(measured: Iterable[JsonObject]) -> list[Point]:
    answering = (each for each in measured if each["answer_rate"])
    return [(each["answer_rate"], 1 - each["selective_accuracy"]) for each in answering]
