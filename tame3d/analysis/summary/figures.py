"""A summary's figures. Points and lines are means over a group's runs; bars and bands are ± SD."""

import itertools
import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tame3d.analysis.summary.statistics import GroupStatistics, Spread
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import HEADINGS, provenance
from tame3d.records.record import JsonObject
from tame3d.records.storage import replacing

_WIDTH_IN = 5.5  # a one-column paper's text
_GREY = "#777777"
# Okabe and Ito's colours, which colour-blind readers tell apart. The markers do it in grey print.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "errorbar.capsize": 2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a label is a user's text
}


@dataclass(frozen=True)
class _Series:
    group: GroupStatistics
    runs: list[JsonObject]  # each run's metrics.json
    color: str
    marker: str

    def spread(self, key: str, scale: float = 100) -> tuple[float, float]:
        """Mean and SD, as NaN where undefined, which draws nothing."""
        found = self.group.metrics.get(key, Spread.of([]))
        mean, sd = (math.nan if x is None else scale * x for x in (found.mean, found.sd))
        return mean, sd

    def mark(self, axes: Axes, x: tuple[float, float], y: tuple[float, float]) -> Any:
        return axes.errorbar(
            x[0], y[0], y[1], x[1], fmt=self.marker, color=self.color, elinewidth=0.8, zorder=3
        )


def write_figures(summary: Summary, metrics: Mapping[str, JsonObject], folder: Path) -> list[str]:
    """Draw, as PNG and PDF, each figure that there are numbers for, and return their names."""
    looks = zip(itertools.cycle(_COLORS), itertools.cycle(_MARKERS))
    everything = [
        _Series(group, [metrics[run] for run in group.runs], *look)
        for group, look in zip(summary.groups, looks, strict=False)
    ]
    stamp, drawn = f"config_hash: {' '.join(summary.config_hashes)}", []
    with matplotlib.style.context(["default", _STYLE]):
        for name, (needs, draw) in FIGURES.items():
            if series := [one for one in everything if all(run.get(needs) for run in one.runs)]:
                figure = Figure()
                FigureCanvasAgg(figure)
                explanation = draw(figure, series)
                _add_footer(figure, f"{explanation} {provenance(summary)}")
                ConstrainedLayoutEngine().execute(figure)  # once, for both files
                with replacing(folder / f"{name}.png") as partial:
                    hashes = {"config_hash": " ".join(summary.config_hashes)}
                    figure.savefig(partial, format="png", dpi=200, metadata=hashes)
                with replacing(folder / f"{name}.pdf") as partial:
                    facts = {"Keywords": stamp, "CreationDate": None}
                    figure.savefig(partial, format="pdf", metadata=facts)
                drawn.append(name)
    return drawn


def _risk(figure: Figure, series: Sequence[_Series]) -> str:
    figure.set_size_inches(_WIDTH_IN, 2.7)
    axes, rates = figure.subplots(), np.linspace(0, 100, 201)
    for one, color in _curves(series, "risk_curve"):
        risks = np.array([_risk_at(rates, run["risk_curve"]) for run in one.runs])
        mean = risks.mean(axis=0)
        axes.plot(rates, mean, color=color)
        if len(risks) > 1:
            sd = risks.std(axis=0, ddof=1)
            axes.fill_between(rates, mean - sd, mean + sd, color=color, alpha=0.12, linewidth=0)
    marks = []
    for one in series:
        accuracy, sd = one.spread("test.selective_accuracy")
        marks.append(one.mark(axes, one.spread("test.answer_rate"), (100 - accuracy, sd)))
    axes.set(xlabel="Answer rate (%)", ylabel="Wrong among answered (%)", xlim=(0, 102))
    axes.set_ylim(bottom=0)
    _add_legend(figure, marks, series)
    return (
        "Lines: a confidence gate at every threshold, none of them certified. "
        "Points: the calibrated rule; its error is over the runs in which it answers."
    )


def _risk_at(rates: np.ndarray, curve: Sequence[JsonObject]) -> np.ndarray:
    """Undefined outside the answer rates that the run reaches."""
    reached = [100 * point["answer_rate"] for point in curve]
    risks = [100 * (1 - point["selective_accuracy"]) for point in curve]
    return np.asarray(np.interp(rates, reached, risks, left=np.nan, right=np.nan))


def _reliability(figure: Figure, series: Sequence[_Series]) -> str:
    alike = _alike(series, "reliability")
    for axes, (one, *others) in zip(_panels(figure, len(alike)), alike, strict=True):
        axes.plot([0, 100], [0, 100], color=_GREY, linewidth=0.6, linestyle=":")
        for when, color, marker in (("before", _COLORS[1], "s"), ("after", _COLORS[0], "o")):
            error = one.spread(f"reliability.{when}.ece")[0]
            bins = [found for run in one.runs for found in run["reliability"][when]["bins"]]
            axes.plot(*_pooled(bins), color=color, marker=marker, label=f"{when}, ECE {error:.1f}")
        label = one.group.label + (f" and {len(others)} alike" if others else "")
        axes.set(xlabel="Confidence (%)", ylabel="Accuracy (%)", xlim=(0, 104), ylim=(0, 104))
        axes.set_title(textwrap.fill(label, 30))
        axes.legend(loc="lower right", fontsize=6, handlelength=1, borderaxespad=0.1)
    return (
        "Before: raw scores. After: the setting's own fusion, with any temperatures. "
        "Bins pool all rounds and runs; ECE is the runs' mean, in points."
    )


def _pooled(bins: Sequence[JsonObject]) -> tuple[np.ndarray, np.ndarray]:
    """Confidence and accuracy in percent, in each tenth of confidence that holds a question."""
    confidence, accuracy, count = np.array(
        [[found[key] for key in ("confidence", "accuracy", "count")] for found in bins]
    ).T
    # A bin's mean can fall a rounding error short of its lower edge.
    tenth = np.unique((10 * confidence + 1e-9).astype(int).clip(max=9), return_inverse=True)[1]
    x, y = (
        np.bincount(tenth, count * v) / np.bincount(tenth, count) for v in (confidence, accuracy)
    )
    return 100 * x, 100 * y


def _acquisition_cost(figure: Figure, series: Sequence[_Series]) -> str:
    figure.set_size_inches(_WIDTH_IN, 2.4)
    accuracy, answering = figure.subplots(1, 2, sharex=True)
    for one, color in _curves(series, "by_round"):
        rounds = list(one.runs[0]["by_round"])
        means, sds = np.array([one.spread(f"by_round.{r}.fused") for r in rounds]).T
        spent = np.arange(len(rounds))
        accuracy.plot(spent, means, ".-", color=color, linewidth=0.8)
        accuracy.fill_between(spent, means - sds, means + sds, color=color, alpha=0.08, lw=0)
    marks = []
    for one in series:
        cost = one.spread("test.acquisitions", scale=1)
        marks.append(one.mark(accuracy, cost, one.spread("test.forced_accuracy")))
        one.mark(answering, cost, one.spread("test.answer_rate"))
    accuracy.set(xlabel="Acquisitions per question", ylabel="Forced accuracy (%)")
    answering.set(xlabel="Acquisitions per question", ylabel="Answer rate (%)", ylim=(-3, 103))
    _add_legend(figure, marks, series)
    return "Lines: every question takes that many acquisitions. Points: the calibrated rule stops."


def _clean_and_shifted(figure: Figure, series: Sequence[_Series]) -> str:
    shown = ("forced_accuracy", "answer_rate", "selective_accuracy", "coverage", "scene_error")
    figure.set_size_inches(_WIDTH_IN, 0.5 + 1.7 * len(series))
    panels = figure.subplots(len(series), squeeze=False)[:, 0]
    for axes, one in zip(panels, series, strict=True):
        names = [name for name in shown if not math.isnan(one.spread(f"test.{name}")[0])]
        places = np.arange(len(names))
        splits = (("test", "Clean", -0.2), ("test_shifted", "Shifted", 0.2))
        for (split, label, offset), color in zip(splits, _COLORS, strict=False):
            means, sds = np.array([one.spread(f"{split}.{name}") for name in names]).T
            bars = axes.bar(places + offset, means, 0.38, yerr=sds, color=color, label=label)
            axes.bar_label(bars, fmt="%.1f", fontsize=6.5, padding=1)
        axes.set_xticks(places, [HEADINGS[name] for name in names])
        axes.set(ylabel="%", ylim=(0, 108), title=one.group.label if len(series) > 1 else "")
    panels[0].legend(loc="upper right")
    return "Temperatures and thresholds come from clean scenes."


def _alike(series: Sequence[_Series], key: str) -> list[list[_Series]]:
    """Parted by that block of their metrics. Settings that differ only in their rule share it."""
    parts: dict[str, list[_Series]] = {}
    for one in series:
        parts.setdefault(repr([run[key] for run in one.runs]), []).append(one)
    return list(parts.values())


def _curves(series: Sequence[_Series], key: str) -> list[tuple[_Series, str]]:
    """Each distinct curve once: grey if all share it, else in its first setting's colour."""
    parts = _alike(series, key)
    return [(one, _GREY if len(parts) == 1 < len(series) else one.color) for one, *_ in parts]


def _panels(figure: Figure, count: int) -> Iterator[Axes]:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure.set_size_inches(_WIDTH_IN if count > 1 else 3.2, rows * (2.0 if count > 2 else 2.7))
    return (figure.add_subplot(rows, columns, place + 1) for place in range(count))


def _add_legend(figure: Figure, marks: Sequence[Any], series: Sequence[_Series]) -> None:
    if len(series) > 1:
        labels = [textwrap.fill(one.group.label, 85) for one in series]
        columns = max(1, min(3, 85 // (8 + max(map(len, labels)))))
        figure.legend(marks, labels, loc="outside upper center", ncols=columns)
        lines = sum(label.count("\n") + 1 for label in labels)
        figure.set_figheight(figure.get_figheight() + 0.18 * math.ceil(lines / columns))


def _add_footer(figure: Figure, text: str) -> None:
    """What kind of evidence this is stays on the picture, wherever that is pasted."""
    lines = textwrap.wrap(text, int(22 * figure.get_figwidth()))
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=5.5, color="#555555")
    figure.set_figheight(figure.get_figheight() + 0.1 * len(lines))


# By name: the key of metrics.json that a figure needs, and the function that draws and explains it.
FIGURES: dict[str, tuple[str, Callable[[Figure, Sequence[_Series]], str]]] = {
    "risk_and_answer_rate": ("risk_curve", _risk),
    "reliability": ("reliability", _reliability),
    "acquisition_cost": ("by_round", _acquisition_cost),
    "clean_and_shifted": ("test_shifted", _clean_and_shifted),
}
