"""The colours and markers of every chart, in a report and in a summary."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class MarkerStyle:
    """A series' colour and shape, under the names that Matplotlib gives them."""

    color: str
    marker: str
    fillstyle: str = "full"


# Okabe and Ito's colours, and then Tol's, which colour-blind readers can tell apart. Shapes and
# fills do the same in grey print.
RULE_MARKS = {
    "conformal_sets": MarkerStyle("#0072B2", "o"),
    "scene_risk": MarkerStyle("#D55E00", "s"),
    "question_risk": MarkerStyle("#009E73", "D"),
    "selective_risk": MarkerStyle("#CC79A7", "^"),
}
OWN_RULE_MARK = MarkerStyle("#999933", "P")
GREY, BLACK = "#777777", "#000000"
COLORS = ("#332288", "#DDAA33", "#882255", "#66CCEE", "#999933", "#EE6677", BLACK)
# The label and the mark of each curve in a reliability diagram.
RELIABILITY_MARKS = {
    "before": ("raw scores", MarkerStyle("#DDAA33", "v")),
    "after": ("as calibrated", MarkerStyle("#4477AA", "X")),
}
_FILLS = ("full", "none", "left", "right", "bottom", "top")


def marks_for(rules: Sequence[str]) -> list[MarkerStyle]:
    """Choose a mark for each setting by its rule. A repeated rule keeps only its shape."""
    marks = [RULE_MARKS.get(rule, OWN_RULE_MARK) for rule in rules]
    if len(set(marks)) == len(marks):
        return marks
    return [
        MarkerStyle(
            COLORS[n % len(COLORS)], mark.marker, _FILLS[marks[:n].count(mark) % len(_FILLS)]
        )
        for n, mark in enumerate(marks)
    ]
