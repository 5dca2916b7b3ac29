"""Tables of plain text as Markdown, LaTeX and CSV. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's end, a bare bracket or star would be read as its argument.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "–": "--",
        "×": r"$\times$",
        "†": r"\dag{}",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "α": r"$\alpha$",
        "δ": r"$\delta$",
        "ε": r"$\varepsilon$",
        "λ": r"$\lambda$",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # set to the left; the rest hold numbers


def markdown_text(text: str) -> str:
    # An underscore within a word is no emphasis, and reads better bare.
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", _one_line(text))


def markdown_table(table: Table) -> str:
    rule = ["---" if i < table.text_columns else "---:" for i in range(len(table.header))]
    header, *rows = ([markdown_text(cell) for cell in row] for row in (table.header, *table.rows))
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    parts = [f"## {markdown_text(table.title)}", markdown_text(table.note), grid]
    return "\n\n".join(filter(None, parts))


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def latex_table(table: Table) -> str:
    header, *rows = (
        " & ".join(map(latex_text, row)) + r" \\" for row in (table.header, *table.rows)
    )
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(f'{table.title}. {table.note}')}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )


def latex_figure(path: str, caption: str) -> str:
    return "\n".join(
        [
            r"\begin{figure}",
            r"\centering",
            rf"\includegraphics[width=\linewidth]{{{path}}}",
            rf"\caption{{{latex_text(caption)}}}",
            r"\end{figure}",
        ]
    )


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Format rows as CSV, in which a null is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(_escape_formula, row) for row in (header, *rows)
    )
    return text.getvalue()


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(cell, str):
        return cell
    text = _one_line(cell)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _one_line(text: str) -> str:
    return " ".join(text.split())
