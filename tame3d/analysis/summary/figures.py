"""A summary's figures. Each is drawn by a function that returns its caption."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tame3d.analysis.chart_style import (
    BLACK,
    COLORS,
    GREY,
    RELIABILITY_MARKS,
    RULE_MARKS,
    MarkerStyle,
    marks_for,
)
from tame3d.analysis.notices import has_overall_bound
from tame3d.analysis.summary.canvas import WIDTH_IN, add_legend, in_words, new_figure, save
from tame3d.analysis.summary.comparison import Compared
from tame3d.analysis.summary.levels import LevelCurves
from tame3d.analysis.summary.looks import LookPoint, draw_looks
from tame3d.analysis.summary.statistics import GroupStatistics, Spread
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import HEADINGS, caveats, provenance
from tame3d.records.record import JsonObject

FIGURES = (
    "risk_coverage",
    "levels",
    "looks",
    "risk_and_answer_rate",
    "reliability",
    "acquisition_cost",
    "clean_and_shifted",
)

_ERRORS = {
    "scene_error": "scenes with an error",
    "scene_joint_error": "errors per question",
    "scene_selective_error": "errors per answer",
}
_LEVEL_LINE: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9, "zorder": 1}
_MEANS = "Points and lines are means over a setting's runs; bars and bands are ± SD."


@dataclass(frozen=True)
class _Series:
    """One setting's runs, and how they are drawn."""

    group: GroupStatistics
    runs: list[JsonObject]  # each run's metrics.json
    label: str
    mark: MarkerStyle

    @property
    def terms(self) -> JsonObject:
        """The rule's metrics, with its `bounded_metric` and `level`."""
        return dict(self.runs[0]["rules"][self.runs[0]["rule"]])

    def spread(self, key: str, scale: float = 100) -> tuple[float, float]:
        """Return the mean and SD, or NaN, which draws nothing, where undefined."""
        spread = self.group.metrics.get(key, Spread.of([]))
        mean, sd = (math.nan if x is None else scale * x for x in (spread.mean, spread.sd))
        return mean, sd

    def draw_point(self, axes: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
        style = asdict(self.mark)
        axes.errorbar(
            x[0], y[0], y[1], x[1], ls="", elinewidth=0.8, zorder=3, clip_on=False, **style
        )

    def legend_entry(self) -> tuple[Line2D, str]:
        return Line2D([], [], linestyle="", **asdict(self.mark)), self.label


def write_figures(
    summary: Summary,
    metrics: Mapping[str, JsonObject],
    curves: LevelCurves | None,
    looks: list[LookPoint],
    compared: Compared,
    folder: Path,
) -> dict[str, str]:
    """Draw, as PNG and PDF, each figure that there are numbers for; return the captions by name."""
    settings = {entry.run: entry.setting for entry in summary.runs}
    rules = [settings[group.runs[0]]["rule.name"] for group in summary.groups]
    labels = [in_words(group.label) for group in summary.groups] if len(rules) > 1 else rules
    everything = [
        _Series(group, [metrics[run] for run in group.runs], label, mark)
        for group, label, mark in zip(summary.groups, labels, marks_for(rules), strict=True)
    ]
    drawings: dict[str, Callable[[Figure], str]] = {}
    if compared.outcomes:
        drawings["risk_coverage"] = partial(_risk_coverage, compared=compared)
    if curves:
        drawings["levels"] = partial(_levels, curves=curves)
    if looks:
        drawings["looks"] = partial(draw_looks, points=looks)
    for name, draw, has_numbers in (
        ("risk_and_answer_rate", _risk, lambda run: run.get("rules")),
        ("reliability", _reliability, lambda run: run.get("reliability")),
        ("acquisition_cost", _acquisition_cost, lambda run: run.get("by_round")),
        ("clean_and_shifted", _clean_and_shifted, lambda run: run.get("test_shifted")),
    ):
        if series := [one for one in everything if all(map(has_numbers, one.runs))]:
            drawings[name] = partial(draw, series=series)
    if all(len(run.get("by_round", ())) < 2 for run in metrics.values()):
        drawings.pop("acquisition_cost", None)
    captions = {}
    for name, drawing in drawings.items():
        source = provenance(summary, name == "levels", with_spread=name != "risk_coverage")
        with new_figure() as figure:
            captions[name] = f"{drawing(figure)} {source} {caveats(summary)}".strip()
            save(figure, folder / name, captions[name], summary.config_hashes)
    return captions


def _levels(figure: Figure, curves: LevelCurves) -> str:
    figure.set_size_inches(WIDTH_IN, 2.6)
    error, answering = figure.subplots(1, 2, sharex=True)
    entries = []
    for rule, mark in RULE_MARKS.items():
        points = [point for point in curves.points if point.rule == rule]
        rows = [(point.level, point.bounded_error.mean, point.answer_rate.mean) for point in points]
        levels, errors, rates = 100 * np.array(rows, float).T
        low, high = 100 * np.transpose([point.error_bar or [np.nan] * 2 for point in points])
        error.vlines(levels, low, high, color=mark.color, alpha=0.4, linewidth=0.8)
        # Hollow, since rules can coincide.
        style = asdict(mark) | {"fillstyle": "none", "clip_on": False}
        [line] = error.plot(levels, errors, **style)
        answering.plot(levels, rates, **style)
        entries.append((line, f"{rule}: {_ERRORS[points[0].bounded_metric]}"))
    top = 1.04 * max(*error.dataLim.max)
    error.plot([0, top], [0, top], color=BLACK, **_LEVEL_LINE | {"zorder": 3})
    error.text(0.7 * top, 0.73 * top, "error = level", ha="right", va="bottom")
    error.set(xlabel="Level, α or ε (%)", ylabel="Bounded error (%)", xlim=(0, top), ylim=(0, top))
    answering.set(xlabel="Level, α or ε (%)", ylabel="Answer rate (%)", ylim=(0, 100))
    add_legend(figure, entries)
    return (
        "The error that each rule bounds (left) and its answer rate (right), with the rule "
        "calibrated at each level. The guarantees keep the expected error under the diagonal; "
        f"that of selective_risk holds with {100 * (1 - curves.delta):g}% confidence. Errors per "
        f"question and per answer are taken in each scene, and then averaged. {curves.basis}"
    )


def _risk_coverage(figure: Figure, compared: Compared) -> str:
    figure.set_size_inches(WIDTH_IN, 3)
    axes, entries, top = figure.subplots(), [], 0.01
    styles = zip(cycle(COLORS), cycle(("-", "--", "-.", ":")), cycle("osD^v"))
    for (run, outcomes), (color, line, marker) in zip(
        compared.outcomes.items(), styles, strict=False
    ):
        (coverage, risk), values = outcomes.risk_coverage(), outcomes.measure()
        axes.plot(100 * coverage, 100 * risk, color=color, linestyle=line)
        point = 100 * values["answer_rate"], 100 * (1 - values["selective_accuracy"])
        axes.plot(*point, color=color, marker=marker, markersize=7, markeredgecolor="white")
        # The first few answers swing between 0 and 100%, which must not set the scale.
        top = max(top, risk[coverage >= 0.05].max())
        label = f"{compared.names[run]} (AURC {100 * values['aurc']:.1f})"
        style: dict[str, Any] = {"color": color, "linestyle": line, "marker": marker}
        entries.append((Line2D([], [], **style), label))
    axes.set(xlabel="Coverage: questions answered (%)", ylabel="Risk: errors per answer (%)")
    axes.set(xlim=(0, 101), ylim=(0, 112 * top))
    add_legend(figure, entries)
    return (
        f"Risk against coverage on the {len(outcomes):,} test questions common to all. A line "
        "answers the most confident questions first, and is not certified. A point is where the "
        "run's calibrated rule answers; a rule that answers nothing has none."
    )


def _risk(figure: Figure, series: Sequence[_Series]) -> str:
    by_metric: dict[str, list[_Series]] = {}
    for one in series:
        by_metric.setdefault(one.terms["bounded_metric"], []).append(one)
    panels = _panels(figure, len(by_metric))
    for axes, (metric, shown) in zip(panels, by_metric.items(), strict=True):
        gated = [
            one
            for one in shown
            if all(run.get("risk_curve") and metric in run["risk_curve"][0] for run in one.runs)
        ]
        for one, color in _distinct_curves(gated, "risk_curve"):
            _draw_gate(axes, [run["risk_curve"] for run in one.runs], metric, color)
        bounded = [one for one in shown if all(map(has_overall_bound, one.runs))]
        for level in {one.terms["level"]: None for one in bounded}:
            first, *others = (one for one in bounded if one.terms["level"] == level)
            alone = not others and len(shown) > 1
            axes.axhline(100 * level, color=first.mark.color if alone else BLACK, **_LEVEL_LINE)
        for one in shown:
            one.draw_point(axes, one.spread("test.answer_rate"), one.spread(f"test.{metric}"))
        name = _ERRORS.get(metric, metric).capitalize()
        axes.set(xlabel="Answer rate (%)", ylabel=f"{name} (%)", xlim=(0, 102))
        axes.set_ylim(bottom=0)
    guides = [
        (Line2D([], [], color=BLACK, **_LEVEL_LINE), "level"),
        (Line2D([], [], color=GREY), "uncertified gate"),
    ]
    add_legend(figure, [*(one.legend_entry() for one in series), *guides])
    return (
        "The error that each rule bounds, against its answer rate on the test scenes. The dashed "
        "level bounds the expected error, so a single split may lie above it; a run that is "
        "uncertified or bounded by kind has no level. Solid lines: a "
        f"confidence gate at every threshold, none of them certified. {_MEANS}"
    )


def _draw_gate(axes: Axes, curves: Sequence[Sequence[JsonObject]], metric: str, color: str) -> None:
    """Draw the mean of the runs' risk curves, at the answer rates that all of them reach."""
    rates = np.linspace(0, 100, 201)
    reached = (100 * np.transpose([(p["answer_rate"], p[metric]) for p in c]) for c in curves)
    errors = np.array([np.interp(rates, x, y, left=np.nan, right=np.nan) for x, y in reached])
    mean = errors.mean(axis=0)
    axes.plot(rates, mean, color=color)
    if len(errors) > 1:
        sd = errors.std(axis=0, ddof=1)
        axes.fill_between(rates, mean - sd, mean + sd, color=color, alpha=0.12, linewidth=0)


def _reliability(figure: Figure, series: Sequence[_Series]) -> str:
    alike, errors = _group_alike(series, "reliability"), []
    for axes, (one, *others) in zip(_panels(figure, len(alike)), alike, strict=True):
        axes.plot([0, 100], [0, 100], color=BLACK, **_LEVEL_LINE)
        entries = []
        for when, (name, mark) in RELIABILITY_MARKS.items():
            bins = [each for run in one.runs for each in run["reliability"][when]["bins"]]
            entries.append((axes.plot(*_pool_bins(bins), **asdict(mark))[0], name))
        axes.set(xlabel="Confidence (%)", ylabel="Accuracy (%)", xlim=(0, 104), ylim=(0, 104))
        before, after = (one.spread(f"reliability.{when}.ece")[0] for when in RELIABILITY_MARKS)
        errors.append(f"{before:.1f} raw and {after:.1f} as calibrated")
        if len(alike) > 1:
            title = one.label + (f" and {len(others)} alike" if others else "")
            axes.set_title(textwrap.fill(title, 22))
            errors[-1] += f" ({one.label})"
    add_legend(figure, entries)
    return (
        "Accuracy against confidence, for the raw scores and for the setting's own fusion with any "
        "temperatures. Bins pool all rounds and runs. Mean expected calibration error, in points: "
        f"{'; '.join(errors)}."
    )


def _pool_bins(bins: Sequence[JsonObject]) -> tuple[np.ndarray, np.ndarray]:
    """Pool bins into tenths of confidence, and return confidence and accuracy in percent."""
    confidence, accuracy, count = np.array(
        [[each[key] for key in ("confidence", "accuracy", "count")] for each in bins]
    ).T
    # A bin's mean can fall a rounding error short of its lower edge.
    tenth = np.unique((10 * confidence + 1e-9).astype(int).clip(max=9), return_inverse=True)[1]
    x, y = (
        np.bincount(tenth, count * v) / np.bincount(tenth, count) for v in (confidence, accuracy)
    )
    return 100 * x, 100 * y


def _acquisition_cost(figure: Figure, series: Sequence[_Series]) -> str:
    figure.set_size_inches(WIDTH_IN, 2.4)
    accuracy, answering = figure.subplots(1, 2, sharex=True)
    for one, color in _distinct_curves(series, "by_round"):
        rounds = list(one.runs[0]["by_round"])
        means, sds = np.array([one.spread(f"by_round.{r}.fused") for r in rounds]).T
        spent = np.arange(len(rounds))
        accuracy.plot(spent, means, ".-", color=color, linewidth=0.8)
        accuracy.fill_between(spent, means - sds, means + sds, color=color, alpha=0.08, lw=0)
    for one in series:
        cost = one.spread("test.acquisitions", scale=1)
        one.draw_point(accuracy, cost, one.spread("test.forced_accuracy"))
        one.draw_point(answering, cost, one.spread("test.answer_rate"))
    accuracy.set(xlabel="Acquisitions per question", ylabel="Forced accuracy (%)")
    answering.set(xlabel="Acquisitions per question", ylabel="Answer rate (%)", ylim=(-3, 103))
    fixed = (Line2D([], [], color=GREY, marker=".", linewidth=0.8), "fixed number")
    add_legend(figure, [*(one.legend_entry() for one in series), fixed])
    return (
        "What acquisitions buy. Lines: every question takes that many. Points: the calibrated "
        f"rule stops. {_MEANS}"
    )


def _clean_and_shifted(figure: Figure, series: Sequence[_Series]) -> str:
    shown = ("forced_accuracy", "answer_rate", "selective_accuracy", "coverage", "scene_error")
    figure.set_size_inches(WIDTH_IN, 0.3 + 1.8 * len(series))
    panels = figure.subplots(len(series), squeeze=False)[:, 0]
    for axes, one in zip(panels, series, strict=True):
        names = [name for name in shown if not math.isnan(one.spread(f"test.{name}")[0])]
        places, entries = np.arange(len(names)), []
        splits = (("test", "clean", -0.2), ("test_shifted", "shifted", 0.2))
        for (split, label, offset), color in zip(splits, COLORS, strict=False):
            means, sds = np.array([one.spread(f"{split}.{name}") for name in names]).T
            bars = axes.bar(places + offset, means, 0.38, yerr=sds, color=color)
            axes.bar_label(bars, fmt="%.1f", fontsize=8, padding=1)
            entries.append((bars, label))
        axes.set_xticks(places, [HEADINGS[name].replace(" ", "\n") for name in names])
        axes.set(ylabel="%", ylim=(0, 110), title=one.label if len(series) > 1 else "")
    add_legend(figure, entries)
    return (
        "Clean and shifted test scenes, as mean ± SD. Temperatures and thresholds come from clean "
        "scenes, so no guarantee holds under the shift."
    )


def _group_alike(series: Sequence[_Series], key: str) -> list[list[_Series]]:
    """Group the settings that share one block of metrics, as different rules do."""
    parts: dict[str, list[_Series]] = {}
    for one in series:
        parts.setdefault(repr([run[key] for run in one.runs]), []).append(one)
    return list(parts.values())


def _distinct_curves(series: Sequence[_Series], key: str) -> list[tuple[_Series, str]]:
    """Colour each distinct curve: grey if all share it, or else as its first setting."""
    parts = _group_alike(series, key)
    return [(one, GREY if len(parts) == 1 else one.mark.color) for one, *_ in parts]


def _panels(figure: Figure, count: int) -> Iterator[Axes]:
    """Add `count` panels, in rows of up to three."""
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure.set_size_inches(WIDTH_IN, rows * (2.1 if count > 2 else 2.6))
    return (figure.add_subplot(rows, columns, place + 1) for place in range(count))
