"""Line charts of rates, laid out for an inline SVG."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tame3d.records.record import JsonObject

Point = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 346, 10, 210
_COLOURS = ("#8a94a6", "#1f62c4", "#d9730d", "#17734a", "#7a3fb5")
_TICKS = 5


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    points: list[tuple[float, float, str]]  # x and y in the picture, and the values in words


@dataclass(frozen=True)
class Chart:
    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    plot: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def charts_of(metrics: JsonObject) -> dict[str, Chart | None]:
    def risks(measured: Iterable[JsonObject]) -> list[Point]:
        answering = (found for found in measured if found["answer_rate"])
        return [(found["answer_rate"], 1 - found["selective_accuracy"]) for found in answering]

    curve = {"any gate": risks(metrics.get("risk_curve", ()))}
    rules = {name: risks([found]) for name, found in metrics["rules"].items()}
    reliability = {
        f"{stage} alignment (ECE {found['ece']:.1%})": [
            (filled["confidence"], filled["accuracy"]) for filled in found["bins"]
        ]
        for stage, found in metrics.get("reliability", {}).items()
    }
    return {"risk": _chart(curve | rules), "reliability": _chart(reliability, y_top=1)}


def _chart(series: Mapping[str, Iterable[Point]], y_top: float | None = None) -> Chart | None:
    """Both axes start at 0, and x ends at 1. None when there is nothing to draw."""
    drawn = {name: found for name, points in series.items() if (found := list(points))}
    if not drawn:
        return None
    highest = max(y for points in drawn.values() for _, y in points)
    top = y_top or max(math.ceil(highest * 20), 1) / 20

    def placed(x: float, y: float) -> Point:
        return round(_LEFT + x * (_RIGHT - _LEFT), 1), round(
            _BOTTOM - y / top * (_BOTTOM - _TOP), 1
        )

    steps = [index / _TICKS for index in range(_TICKS + 1)]
    return Chart(
        series=[
            Series(name, colour, [(*placed(x, y), f"{x:.1%}, {y:.1%}") for x, y in points])
            for (name, points), colour in zip(drawn.items(), _COLOURS, strict=False)
        ],
        x_ticks=[(placed(step, 0)[0], f"{step:.0%}") for step in steps],
        y_ticks=[(placed(0, step * top)[1], f"{step * top:.0%}") for step in steps],
    )
