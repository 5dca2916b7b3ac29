"""Read users' tables: CSV as spreadsheets save it, JSON Lines, or a JSON array."""

import csv
import difflib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Self,
    TextIO,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from pydantic import ConfigDict, ValidationError
from pydantic_core import from_json

from tame3d.errors import InputError, invalid, warn
from tame3d.readers.limits import (
    MAX_JSON_BYTES,
    MAX_TABLE_BYTES,
    MAX_TABLE_ROWS,
    require_readable_size,
)
from tame3d.records.record import JsonObject, Record
from tame3d.text import clean_text

Placed: TypeAlias = tuple[str, Any]  # where in its file a record stands, and the record

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HEADER_WITHIN_ROWS = 30
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(e[-+]?\d+)?", re.IGNORECASE)


class Row(Record):
    """A record of a user's file. Its fields are the columns; other columns are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    key: ClassVar[str | None] = "id"  # the field that no two records may share
    # Optional fields, each with other words under which people keep it.
    lookalikes: ClassVar[dict[str, tuple[str, ...]]] = {}
    max_rows: ClassVar[int] = MAX_TABLE_ROWS
    max_bytes: ClassVar[int] = MAX_TABLE_BYTES

    @classmethod
    def parse(cls, where: str, record: object) -> Self:
        """Check one record. `where` names its file and place in a message."""
        values = by_column(where, record)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            named = f" ({cls.key} {values[cls.key]!s:.40})" if cls.key in values else ""
            raise invalid(where + named, error) from error


R = TypeVar("R", bound=Row)


def read_rows(path: Path, kind: type[R]) -> list[R]:
    return parse_rows(path, stream_records(path, kind), kind)


def read_records(path: Path, kind: type[Row]) -> list[Placed]:
    return list(stream_records(path, kind))


def stream_records(path: Path, kind: type[Row]) -> Iterator[Placed]:
    """Yield each record with its place, such as `line 7`, holding one at a time.

    The records are not validated. A file past the limits of `kind` is refused before parsing.
    """
    with _open_text(path, kind.max_bytes) as file:
        if path.suffix.lower() not in _JSON_SUFFIXES:
            _require_few_lines(path, file, kind.max_rows)
            records = _normalise_decimals(path, _csv_records(path, file, kind), kind)
        elif _first_character(file) == "[":
            records = iter(numbered(load_json(path, min(kind.max_bytes, MAX_JSON_BYTES))))
        else:
            _require_few_lines(path, file, kind.max_rows)
            records = _json_lines(path, file)
        count = 0
        for count, placed in enumerate(records, start=1):
            if count > kind.max_rows:
                raise _too_long(path, kind.max_rows)
            yield placed
    if not count:
        raise InputError(f"{path} holds no records")


def by_column(where: str, record: object) -> JsonObject:
    """Return a record's values that are not blank, under names such as `heading_deg`."""
    if not isinstance(record, dict):
        raise InputError(f"{where}: expected a JSON object, got {record!r:.60}")
    values: JsonObject = {}
    for name, value in record.items():
        blank = value is None or (type(value) is str and not value.strip())
        if not blank and values.setdefault(column_name(name), value) is not value:
            raise InputError(f"{where}: {column_name(name)} is given twice")
    return values


def parse_rows(path: Path, records: Iterable[Placed], kind: type[R]) -> list[R]:
    rows, first_place = [], dict[str, str]()
    for place, record in records:
        rows.append(row := kind.parse(f"{path}, {place}", record))
        if kind.key and first_place.setdefault(key := getattr(row, kind.key), place) != place:
            raise InputError(f"{path}, {place}: {kind.key} {key} repeats {first_place[key]}")
    return rows


def warn_of_ignored_columns(path: Path, records: Sequence[Placed], kind: type[Row]) -> None:
    """Warn of ignored columns that look like an absent optional one, or continue a given one."""
    given = {column for place, record in records for column in by_column(place, record)}
    for column, (field, others) in itertools.product(
        sorted(given - kind.model_fields.keys()), kind.lookalikes.items()
    ):
        if field in given and re.fullmatch(rf"{field}(s|_?\d+)", column):
            warn(f"{path.name}: {column} is ignored; only {field} is read.")
        elif given.isdisjoint({field, f"{field}s"} & kind.model_fields.keys()) and any(
            difflib.get_close_matches(word, (field, *others), cutoff=0.8)
            for word in column.split("_")
        ):
            warn(f"{path.name}: {column} is ignored; if it holds {field}, name it so.")


def numbered(records: Iterable[object], noun: str = "record") -> list[Placed]:
    return [(f"{noun} {number}", record) for number, record in enumerate(records, start=1)]


def read_text(path: Path) -> str:
    with _open_text(path, MAX_TABLE_BYTES) as file:
        return file.read()


def load_json(path: Path, max_bytes: int = MAX_TABLE_BYTES) -> Any:
    """Parse a file that is one JSON document, unless it is larger than `max_bytes`."""
    with _open_text(path, max_bytes) as file:
        return _parse_json(path, file.read())


def _parse_json(where: Path | str, text: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{where} is cut off or is not valid JSON: {error}") from error


@contextmanager
def _open_text(path: Path, max_bytes: int) -> Iterator[TextIO]:
    try:
        require_readable_size(path, max_bytes)
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _first_character(file: TextIO) -> str:
    start = file.read(4096).lstrip()[:1]
    file.seek(0)
    return start


def _require_few_lines(path: Path, file: TextIO, max_rows: int) -> None:
    """Refuse a long file by counting its lines, which is far quicker than parsing them."""
    filled = (line for line in file if line.strip(" ,;|\t\n"))
    if any(itertools.islice(filled, max_rows + _HEADER_WITHIN_ROWS, None)):
        raise _too_long(path, max_rows)
    file.seek(0)


def _too_long(where: Path | str, max_rows: int) -> InputError:
    return InputError(f"{where} has too many records; the limit is {max_rows:,}")


def _json_lines(path: Path, file: TextIO) -> Iterator[Placed]:
    name = str(path)
    for number, line in enumerate(file, start=1):
        if not line.isspace():
            where = f"{name}, line {number} (each line must hold one whole record)"
            yield f"line {number}", _parse_json(where, line)


def _csv_records(path: Path, file: TextIO, kind: type[Row]) -> Iterator[Placed]:
    top = list(itertools.islice(file, _HEADER_WITHIN_ROWS))
    delimiter, header_line, columns = _find_header(path, top, kind)
    body = itertools.chain(top[header_line:], file)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    header = [cell.strip() for cell in _split_line(top[header_line - 1], delimiter)]
    named = max(index for index, column in enumerate(columns) if column) + 1
    place = f"line {header_line + 1}"
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells) and cells != header:  # files joined end to end repeat it
                # Even an empty cell too many: a stray delimiter has shifted those before it.
                if not named <= len(cells) <= len(columns):
                    raise InputError(
                        f"{path}, {place} has {len(cells)} cells under {len(columns)} columns; "
                        f"give every column a cell, and quote any cell that holds {delimiter!r}"
                    )
                record = dict(zip(columns, cells, strict=False))
                record.pop("", None)
                yield place, record
            place = f"line {header_line + reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{path}, {place}: a quotation mark is unmatched ({error})") from error


def _find_header(path: Path, lines: list[str], kind: type[Row]) -> tuple[str, int, list[str]]:
    """Find the delimiter, line number and columns of the row that names the most fields."""
    fields = kind.model_fields
    readings = [
        (delimiter, number, [column_name(cell) for cell in line[:10_000].split(delimiter)])
        for number, line in enumerate(lines, start=1)
        for delimiter in ",;\t|"
    ]
    delimiter, number, columns = max(
        readings, key=lambda reading: len(fields.keys() & reading[2]), default=(",", 0, [])
    )
    required = [name for name, field in fields.items() if field.is_required()]
    if not fields.keys() & columns:
        raise InputError(f"{path} has no header row of UTF-8 text with {', '.join(required)}")
    if missing := [name for name in required if name not in columns]:
        raise InputError(
            f"{path}, line {number}: the header lacks {', '.join(missing)}; "
            f"it has {', '.join(filter(None, columns)):.200}"
        )
    if repeated := [name for name in fields if columns.count(name) > 1]:
        raise InputError(f"{path}, line {number}: the header has {repeated[0]} twice")
    # Read again as CSV, since the name of an ignored column may hold the delimiter.
    return (
        delimiter,
        number,
        [column_name(cell) for cell in _split_line(lines[number - 1], delimiter)],
    )


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))


def _normalise_decimals(path: Path, records: Iterable[Placed], kind: type[Row]) -> Iterator[Placed]:
    """Write decimal commas as points. In a file that has both, 1,234 could mean either."""
    numeric = [name for name, field in kind.model_fields.items() if _is_float(field.annotation)]
    first_use: dict[str, str] = {}
    for place, record in records:
        for name in numeric:
            cell = record[name] = clean_text(record.get(name, ""))
            if decimal := _DECIMAL.fullmatch(cell):
                if decimal[1] not in first_use:
                    first_use[decimal[1]] = f"{place} has {name} {cell}"
                record[name] = cell.replace(",", ".")
        if len(first_use) > 1:
            raise InputError(
                f"{path}: {' but '.join(first_use.values())}; "
                "use one decimal mark throughout, and no thousands separator"
            )
        yield place, record


def _is_float(annotation: object) -> bool:
    """Return whether a field holds one number, optional or constrained as it may be."""
    wraps = get_origin(annotation) in (Annotated, Union, UnionType)
    return annotation is float or (wraps and any(map(_is_float, get_args(annotation))))


@functools.lru_cache(maxsize=1024)
def column_name(name: str) -> str:
    """Return `Heading (deg)` and `headingDeg` as `heading_deg`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean_text(name)).casefold()
    return "_".join(re.findall(r"[^\W_]+", words))
