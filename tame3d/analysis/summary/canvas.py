"""Set up, label and save a summary's Matplotlib figures."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tame3d.records.storage import replacing

WIDTH_IN = 5.5  # a one-column paper's text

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


def in_words(label: str) -> str:
    """Shorten a label for a legend: `rule=scene_risk, rule.alpha=0.1` is `scene_risk, α = 0.1`."""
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
    """Yield an empty figure, to be drawn and saved within the block."""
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
