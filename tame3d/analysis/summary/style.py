"""How a summary's figures look and are saved. A rule has one colour and one shape in all."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tame3d.records.storage import replacing

WIDTH_IN = 5.5  # a one-column paper's text
GREY, BLACK = "#777777", "#000000"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.4,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "errorbar.capsize": 2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a label is a user's text
}
_LEGEND_CHARACTERS = 88  # that fit across a figure
_HANDLE_CHARACTERS = 7
_SYMBOLS = {"rule.alpha": "α", "rule.epsilon": "ε", "rule.delta": "δ"}


@dataclass(frozen=True)
class MarkerStyle:
    """A series' colour and shape, under the names that Matplotlib gives them."""

    color: str
    marker: str
    fillstyle: str = "full"


# Okabe and Ito's colours, and then Tol's, which colour-blind readers tell apart. Shapes and
# fills do it in grey print.
RULE_MARKS = {
    "conformal_sets": MarkerStyle("#0072B2", "o"),
    "scene_risk": MarkerStyle("#D55E00", "s"),
    "question_risk": MarkerStyle("#009E73", "D"),
    "selective_risk": MarkerStyle("#CC79A7", "^"),
}
_OWN_RULE = MarkerStyle(BLACK, "P")
COLORS = ("#332288", "#DDAA33", "#882255", "#66CCEE", "#999933", "#EE6677", BLACK)
_FILLS = ("full", "none", "left", "right", "bottom", "top")


def marks_for(rules: Sequence[str]) -> list[MarkerStyle]:
    """A mark for each setting, given its rule. Where a rule recurs, only its shape can stay."""
    marks = [RULE_MARKS.get(rule, _OWN_RULE) for rule in rules]
    if max(Counter(marks).values(), default=1) == 1:
        return marks
    return [
        MarkerStyle(
            COLORS[n % len(COLORS)], mark.marker, _FILLS[marks[:n].count(mark) % len(_FILLS)]
        )
        for n, mark in enumerate(marks)
    ]


def in_words(label: str) -> str:
    """`rule=scene_risk, rule.alpha=0.1, fusion=global` as `scene_risk, α = 0.1, fusion: global`."""
    words = []
    for key, equals, value in (part.partition("=") for part in label.split(", ")):
        if key in _SYMBOLS:
            words.append(f"{_SYMBOLS[key]} = {value}")
        else:
            words.append(value if key == "rule" else key + ": " * bool(equals) + value)
    return ", ".join(words)


def add_legend(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    """Set handles and their labels above the panels, in as many columns as fit, and make room."""
    handles: list[Artist] = [handle for handle, _ in entries]
    labels = [textwrap.fill(label, _LEGEND_CHARACTERS - _HANDLE_CHARACTERS) for _, label in entries]
    columns = max(1, _LEGEND_CHARACTERS // (_HANDLE_CHARACTERS + max(map(len, labels))))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(lines / columns))


@contextmanager
def new_figure() -> Iterator[Figure]:
    """An empty figure, to be drawn and saved within the block."""
    with matplotlib.style.context(["default", _STYLE]):
        FigureCanvasAgg(figure := Figure())
        yield figure


def save(figure: Figure, stem: Path, caption: str, config_hashes: Sequence[str]) -> None:
    """Write a PNG and a PDF. The caption and the hashes go into their metadata."""
    ConstrainedLayoutEngine().execute(figure)  # once, for both files
    hashes = " ".join(config_hashes)
    metadata: dict[str, dict[str, Any]] = {
        "png": {"Description": caption, "config_hash": hashes},
        "pdf": {"Subject": caption, "Keywords": f"config_hash: {hashes}", "CreationDate": None},
    }
    for kind, facts in metadata.items():
        with replacing(stem.with_suffix(f".{kind}")) as partial:
            figure.savefig(partial, format=kind, dpi=200, metadata=facts)
