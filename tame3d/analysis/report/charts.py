"""Charts of rates, laid out for an inline SVG."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tame3d.analysis.chart_style import GREY, OWN_RULE_MARK, RELIABILITY_MARKS, RULE_MARKS
from tame3d.records.record import JsonObject

Point = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 346, 16, 206
_TICKS = 5

# Matplotlib's markers as SVG paths. They fit inside one another, so that equal figures all show.
_MARKER_PATHS = {
    "o": "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "s": "M-5.5-5.5h11v11h-11z",
    "D": "M0-12L12 0L0 12L-12 0z",
    "^": "M0-15L13 8.5H-13z",
    "P": "M-14 0H14M0-14V14",
}


@dataclass(frozen=True)
class Series:
    """A line, or one rule's mark."""

    name: str
    color: str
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
        """List the rates at which each axis is labelled."""
        return [(n / _TICKS, n / _TICKS * self.y_top) for n in range(_TICKS + 1)]


def risk_chart(rules: Mapping[str, JsonObject], curve: Iterable[JsonObject]) -> Chart | None:
    """Chart the error among answers against the answer rate, if anything is answered."""
    series = [Series("every threshold, uncertified", GREY, _risks(curve))] if curve else []
    for name, measured in rules.items():
        mark = RULE_MARKS.get(name, OWN_RULE_MARK)
        series.append(Series(name, mark.color, _risks([measured]), _MARKER_PATHS[mark.marker]))
    errors = [error for each in series for _, error in each.points]
    return Chart(series, max(math.ceil(max(errors) * 20), 1) / 20) if errors else None


def reliability_chart(stages: Mapping[str, JsonObject]) -> Chart:
    """Chart accuracy against confidence, for the raw and the calibrated scores."""
    series = [
        Series(
            f"{label} (ECE {stages[stage]['ece']:.1%})",
            mark.color,
            [(each["confidence"], each["accuracy"]) for each in stages[stage]["bins"]],
        )
        for stage, (label, mark) in RELIABILITY_MARKS.items()
    ]
    return Chart(series, y_top=1)


def _risks(measured: Iterable[JsonObject]) -> list[Point]:
    answering = (each for each in measured if each["answer_rate"])
    return [(each["answer_rate"], 1 - each["selective_accuracy"]) for each in answering]
