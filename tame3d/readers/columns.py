"""Large tables, read and validated a column at a time.

This module imports pandas, which `task=ask` should not wait for. Import it where it is used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError

from tame3d.errors import InputError, invalid
from tame3d.readers.tables import Row, column_name, stream_records, warn_of_ignored_columns
from tame3d.records.scores import Bools, Ints, is_text

Cells: TypeAlias = NDArray[np.object_]  # None where blank

_CHUNK_ROWS = 20_000
_CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Table:
    """The columns of a file that are to be read, with each row's place for error messages."""

    name: str
    places: Cells
    cells: dict[str, Cells]

    def __len__(self) -> int:
        return len(self.places)

    def parse(self, column: str, kind: Any) -> Cells:
        """Validate a column as the pydantic type `kind`, each distinct value once."""
        values = np.full(len(self), None)
        cells = self.cells.get(column, values)
        rows = np.flatnonzero(is_text(cells))
        codes, distinct = np.arange(len(rows)), cells[rows]
        if pd.api.types.infer_dtype(distinct, skipna=False) in ("string", "integer", "boolean"):
            codes, distinct = pd.factorize(distinct)
        given = [None if type(cell) is str and not cell.strip() else cell for cell in distinct]
        try:
            parsed = TypeAdapter(list[kind | None], config=_CONFIG).validate_python(given)
        except ValidationError as error:
            row = rows[np.argmax(codes == error.errors()[0]["loc"][0])]
            try:
                TypeAdapter(kind, config=_CONFIG).validate_python(cells[row])
            except ValidationError as first:
                raise invalid(self.locate(row), first, column) from None
            raise
        values[rows] = np.fromiter(parsed, object, len(parsed))[codes]
        return values

    def require(self, valid: Bools, complaint: Callable[[int], str]) -> None:
        """Raise an `InputError` with the complaint about the first row that is not valid."""
        if not valid.all():
            row = int(valid.argmin())
            raise InputError(f"{self.locate(row)}: {complaint(row)}")

    def take(self, rows: Ints, **cells: Cells) -> "Table":
        """Return some rows, which may repeat, with their ids and the given columns."""
        ids = self.cells["question_id"][rows]
        return replace(self, places=self.places[rows], cells={"question_id": ids} | cells)

    def locate(self, row: int) -> str:
        """Return the file, place and id of a row."""
        question_id = self.cells["question_id"][row]
        named = "" if question_id is None else f" (question_id {question_id!s:.40})"
        return f"{self.name}, {self.places[row]}{named}"


def read_table(path: Path, kind: type[Row]) -> Table:
    """Read the columns that are fields of `kind`, a chunk of rows at a time."""
    records, names = stream_records(path, kind), set[str]()
    places, cells = list[str](), {field: list[object]() for field in kind.model_fields}
    while chunk := list(islice(records, _CHUNK_ROWS)):
        for place, record in chunk:
            if not isinstance(record, dict):
                raise InputError(f"{path}, {place}: expected a JSON object, got {record!r:.60}")
        places += (place for place, _ in chunk)
        keys = {column_name(key): key for key in set().union(*(record for _, record in chunk))}
        names |= keys.keys()
        for field, column in cells.items():
            key = keys.get(field)
            column += [record.get(key) for _, record in chunk]
    warn_of_ignored_columns(path, [("", dict.fromkeys(names, True))], kind)
    return Table(str(path), as_cells(places), {f: as_cells(each) for f, each in cells.items()})


def as_cells(values: list[Any]) -> Cells:
    """Return a list as a one-dimensional array, even if its items are lists."""
    return np.fromiter(values, object, len(values))
