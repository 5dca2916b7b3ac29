"""The tables that compare runs question by question."""

import math
from collections.abc import Iterator
from itertools import groupby

from tame3d.analysis.summary.comparison import Compared, Comparison
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.statistics import Spread
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import HEADINGS, caveats, cell, provenance

MODELS_TITLE = "Models"
_HEADINGS = HEADINGS | {"aurc": "AURC", "augrc": "AUGRC"}
_SHOWN = ("forced_accuracy", "answer_rate", "aurc", "augrc", "selective_accuracy", "joint_error")
_AREAS = (
    "AURC and AUGRC are the areas under the risk–coverage curve, with errors per answer and per "
    "question as the risk; lower is better."
)


def comparison_tables(summary: Summary, compared: Compared) -> Iterator[Table]:
    """Yield each model's figures on the common questions, and then the paired differences."""
    context = f"{provenance(summary, with_spread=False)} {caveats(summary)}".strip()
    headings = [_HEADINGS[metric] for metric in _SHOWN]
    if compared.outcomes:
        rows = []
        for run, outcomes in compared.outcomes.items():
            values = outcomes.measure()
            rows.append([compared.names[run], *(_number(values[metric]) for metric in _SHOWN)])
        note = f"On the {len(outcomes):,} test questions common to all, in percent. {_AREAS}"
        yield Table(MODELS_TITLE, ["Model", *headings], rows, f"{note} {context}")
    rows = []
    for pair, by_metric in _by_pair(summary):
        cells = (_difference(by_metric[metric]) for metric in _SHOWN)
        rows.append([pair.model, pair.reference_model, f"{pair.questions:,}", *cells])
    method = (
        "Each model minus its reference on the same test questions, in points, with a 95% interval "
        "from resampling rooms. Each run keeps its own rule and thresholds."
    )
    if rows:
        note = " ".join([method, *summary.comparison_notes])
        if not compared.outcomes:
            note += f" {_AREAS} {context}"
        header = ["Model", "Reference", "Questions", *headings]
        yield Table("Paired differences", header, rows, note, text_columns=2)


def comparison_lines(summary: Summary) -> Iterator[str]:
    """Yield the main paired differences as lines that fit a terminal."""
    for pair, by_metric in _by_pair(summary):
        yield (
            f"{pair.model} minus {pair.reference_model}, in points with 95% intervals, "
            f"on {pair.questions:,} questions in {pair.rooms:,} rooms:"
        )
        for metric in _SHOWN[:4]:
            yield f"  {_HEADINGS[metric]:<16} {_difference(by_metric[metric])}"


def _by_pair(summary: Summary) -> Iterator[tuple[Comparison, dict[str, Comparison]]]:
    """Yield, for each pair of runs, one of its comparisons and all of them by metric."""
    for _, of_pair in groupby(summary.comparisons, lambda each: (each.reference, each.run)):
        by_metric = {each.metric: each for each in of_pair}
        yield by_metric[_SHOWN[0]], by_metric


def _difference(comparison: Comparison) -> str:
    text = _number(comparison.difference, "+")
    # Rooms that all agree give an interval of no width, which would pass for certainty.
    if comparison.interval is None or len(set(comparison.interval)) == 1:
        return text
    low, high = (_number(bound, "+") for bound in comparison.interval)
    return f"{text} [{low}, {high}]"


def _number(rate: float | None, sign: str = "") -> str:
    return "–" if rate is None or math.isnan(rate) else cell(Spread.of([rate]), 1, sign=sign)
