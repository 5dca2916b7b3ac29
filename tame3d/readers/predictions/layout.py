"""Arrange a table's rows by question and round."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from tame3d.readers.cells import Identifier
from tame3d.readers.limits import require_at_most
from tame3d.readers.predictions.containers import MAX_ROWS
from tame3d.readers.predictions.table import Cells, Table, as_cells
from tame3d.records.scores import Ints, Texts, is_text

MAX_ROUNDS = 100
# Ids, one to a line, that `Identifier` would leave as they are.
_PLAIN_IDS = re.compile(r"(?:[A-Za-z_/-]{0,100}+[0-9][\w/-]{0,99}+\n)*+", re.ASCII)


@dataclass(frozen=True)
class Layout:
    """Which row of a table holds each round of each question."""

    table: Table
    ids: Texts  # (Q,), in the order of their first rows
    question: Ints  # (rows,), an index into `ids`
    rows: Ints  # (Q, R); a shorter log repeats its last round

    @classmethod
    def of(cls, table: Table) -> "Layout":
        """Order each question's rows by their `round`. Without that column it has one row."""
        row_ids = _read_ids(table)
        table.require(is_text(row_ids), lambda _: "question_id is missing")
        question, ids = pd.factorize(row_ids)
        if "round" not in table:
            table.require(
                question == np.arange(len(table)),
                lambda row: (
                    f"question_id {row_ids[row]} is repeated; if the rows are the steps of an "
                    "agent, number them in a column round"
                ),
            )
            return cls(table, ids, question, question[:, None])

        advice = "; if it does not number an agent's steps, set columns.round to false"
        numbers = table.parse("round", Annotated[int, Field(ge=0, lt=2**63)], advice)
        table.require(is_text(numbers), lambda _: "round is missing")
        table.require(
            ~pd.MultiIndex.from_arrays([question, numbers]).duplicated(),
            lambda row: f"round {numbers[row]} of this question is repeated",
        )
        counts = np.bincount(question)
        rounds = int(counts.max())
        require_at_most(MAX_ROUNDS, rounds, "rounds of one question", table.name)
        padded = "rows once every log is as long as the longest"
        require_at_most(2 * MAX_ROWS, rounds * len(ids), padded, table.name)
        order = np.lexsort((numbers.astype(np.int64), question))
        steps = np.minimum(np.arange(rounds), counts[:, None] - 1)
        return cls(table, ids, question, order[(counts.cumsum() - counts)[:, None] + steps])

    def by_question(self, column: str, values: Cells) -> Cells:
        """Return each question's value, which all its rows must share or leave blank."""
        if self.rows.shape[1] == 1:
            return values[self.rows[:, 0]]
        first = is_text(values)[self.rows].argmax(axis=1)
        shared: Cells = values[self.rows[np.arange(len(self.ids)), first]]
        self.table.require(
            ~is_text(values) | (values == shared[self.question]),
            lambda _: f"its {column} differs from that of the question's other rounds",
        )
        return shared


def _read_ids(table: Table) -> Cells:
    """Parse the question ids. They are all distinct, so plain ones are checked in one pass."""
    cells = table.cells["question_id"]
    if pd.api.types.infer_dtype(cells, skipna=False) in ("string", "integer"):
        ids = list(map(str, cells.tolist()))
        lines = "\n".join(ids) + "\n"
        if lines.count("\n") == len(ids) and _PLAIN_IDS.fullmatch(lines):
            return as_cells(ids)
    return table.parse("question_id", Identifier)
