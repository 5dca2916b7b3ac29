"""Select our columns from a file's records, and validate them a column at a time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError

from tame3d.errors import InputError, invalid
from tame3d.readers.cells import parse_literal
from tame3d.readers.csv_files import Placed, column_name
from tame3d.readers.predictions.containers import MAX_ROWS, has_text_cells, read_records
from tame3d.readers.predictions.settings import Names, describe_source, find_files
from tame3d.readers.tables import too_many_records
from tame3d.records.record import JsonObject
from tame3d.records.scores import Bools, Ints, is_text

Cells: TypeAlias = NDArray[np.object_]  # None where blank

ROW_NUMBER = "row_number"  # a column that every file has: 0 for its first row, and so on
_NUMERIC = ("confidence", "logprob", "correct", "tolerance")
_CHUNK_ROWS = 2_000
_CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Table:
    """The columns of a file that are to be read, under our names."""

    name: str
    places: Cells  # of each row, such as `line 7`
    cells: dict[str, Cells]  # a column that no row fills is left out
    sources: dict[str, str]  # the file's own name for each of those
    available: list[str]  # all the file's columns, to list in messages
    has_text_cells: bool

    def __len__(self) -> int:
        return len(self.places)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def parse(self, column: str, kind: Any, advice: str = "") -> Cells:
        """Validate a column as the pydantic type `kind`, each distinct value once."""
        values = np.full(len(self), None)
        if column not in self:
            return values
        cells = self.cells[column]
        rows = np.flatnonzero(is_text(cells))
        codes, distinct = np.arange(len(rows)), cells[rows]
        if pd.api.types.infer_dtype(distinct, skipna=False) in ("string", "integer", "boolean"):
            codes, distinct = pd.factorize(distinct)
        given = [None if type(cell) is str and not cell.strip() else cell for cell in distinct]
        try:
            parsed = TypeAdapter(list[kind | None], config=_CONFIG).validate_python(given)
        except ValidationError as error:
            row = rows[np.argmax(codes == error.errors()[0]["loc"][0])]
            try:  # again, for a message about the first bad cell alone
                TypeAdapter(kind, config=_CONFIG).validate_python(cells[row])
            except ValidationError as first:
                fault = invalid(self.locate(row), first, self.sources[column])
                raise InputError(f"{fault}{advice}") from None
            raise
        values[rows] = as_cells(parsed)[codes]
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

    def with_column(self, column: str, cells: Cells, source: str) -> "Table":
        sources = self.sources | {column: source}
        return replace(self, cells=self.cells | {column: cells}, sources=sources)

    def without(self, *columns: str) -> "Table":
        return replace(self, cells={c: each for c, each in self.cells.items() if c not in columns})

    def locate(self, row: int) -> str:
        """Return the file, place and id of a row."""
        question_id = self.cells["question_id"][row]
        named = "" if question_id in (None, "") else f" (question_id {question_id!s:.40})"
        return f"{self.name}, {self.places[row]}{named}"


def read_table(source: Path | pd.DataFrame, names: Names, rows: str | None = None) -> Table:
    """Read the named columns of a file, of the files that a glob matches, or of a DataFrame."""
    name = describe_source(source)
    files: list[Any] = find_files(source) if isinstance(source, Path) else [source]
    places, available = list[str](), dict[str, None]()
    cells, sources = {column: list[object]() for column in names}, dict[str, str]()
    placed = _read_files(files, names, rows)
    while chunk := list(islice(placed, _CHUNK_ROWS)):
        numbers = range(len(places), len(places) + len(chunk))
        places += map(itemgetter(0), chunk)
        if len(places) > MAX_ROWS:
            raise too_many_records(name, MAX_ROWS)
        records = list(map(itemgetter(1), chunk))
        if set(map(type, records)) != {dict}:
            place, bad = next(each for each in chunk if type(each[1]) is not dict)
            raise InputError(f"{name}, {place}: expected a JSON object, got {bad!r:.60}")
        keys = dict.fromkeys([*records[0], *sorted(set().union(*records))])
        available |= keys | _nested_keys(records[0])
        for column, paths in names.items():
            values: list[Any] = [None] * len(records)
            for path, found in _select(records, keys, paths, numbers):
                if column in sources:
                    found = [
                        b if a in (None, "") else a for a, b in zip(values, found, strict=True)
                    ]
                values = found
                if column not in sources and any(cell not in (None, "") for cell in found):
                    sources[column] = path
            if column in sources:
                cells[column] += [None] * (numbers.start - len(cells[column])) + values
    if not places:
        raise InputError(f"{name} holds no records")
    filled = {column: as_cells(cells.pop(column)) for column in sources}
    return Table(name, as_cells(places), filled, sources, [*available], has_text_cells(files[0]))


def as_cells(values: list[Any]) -> Cells:
    """Return a list as a one-dimensional array, even if its items are lists."""
    return np.fromiter(values, object, len(values))


def _read_files(files: list[Any], names: Names, rows: str | None) -> Iterator[Placed]:
    paths = [path for each in names.values() for path in each]
    known = {column_name(name) for path in paths for name in (path, path.split(".")[0])}
    numeric = {column_name(path) for column in _NUMERIC for path in names.get(column, ())}
    for file in files:
        records = read_records(file, known, numeric, rows)
        yield from ((f"{file.name}, {at}", each) for at, each in records) if files[1:] else records


def _select(
    records: list[JsonObject], keys: dict[str, None], paths: tuple[str, ...], numbers: range
) -> Iterator[tuple[str, list[Any]]]:
    """Yield each path with its value in every record, once for each key that it can start with."""
    for path in paths:
        if path == ROW_NUMBER and path not in keys:
            yield path, list(numbers)
        parts = path.split(".")
        for cut in range(len(parts), 0, -1):  # a key may itself hold dots
            head, rest = ".".join(parts[:cut]), ".".join(parts[cut:])
            alike = [key for key in keys if column_name(key) == column_name(head)]
            for key in sorted(alike, key=head.__ne__):
                values = [record.get(key) for record in records]
                yield path, [_follow(value, rest) for value in values] if rest else values


def _follow(value: object, path: str) -> object:
    """Return what a dotted path leads to inside a mapping or a list, or None."""
    with suppress(ValueError):
        value = parse_literal(value)
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    key = next((key for key in value if path.startswith(f"{key}.")), None)
    return None if key is None else _follow(value[key], path.removeprefix(f"{key}."))


def _nested_keys(record: JsonObject) -> dict[str, None]:
    nested = {key: value for key, value in record.items() if isinstance(value, dict)}
    skipped = ("scores", "logprobs")  # their keys are answers
    return {f"{key}.{inner}": None for key in nested if key not in skipped for inner in nested[key]}
