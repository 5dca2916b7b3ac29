"""The one reader of users' tables: CSV as spreadsheets save it, JSON Lines, or a JSON array."""

import csv
import difflib
import functools
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

from pydantic import ConfigDict, ValidationError

from tame3d.datasets.limits import require_readable_size
from tame3d.errors import InputError, invalid
from tame3d.records.record import JsonObject, Record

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

    @classmethod
    def parse(cls, where: str, record: object) -> Self:
        if not isinstance(record, dict):
            raise InputError(f"{where}: expected a JSON object, got {record!r:.60}")
        values: JsonObject = {}
        for name, value in record.items():
            if not _is_blank(value) and values.setdefault(_column(name), value) is not value:
                raise InputError(f"{where}: {_column(name)} is given twice")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            named = f" ({cls.key} {values[cls.key]!s:.40})" if cls.key in values else ""
            raise invalid(where + named, error) from error


R = TypeVar("R", bound=Row)


def read_rows(path: Path, kind: type[R]) -> list[R]:
    return parse_rows(path, read_records(path, kind), kind)


def read_records(path: Path, kind: type[Row]) -> list[Placed]:
    text = read_text(path)
    if path.suffix.lower() in _JSON_SUFFIXES:
        records = list(_json_records(path, text))
    else:
        records = _with_decimal_points(path, list(_csv_records(path, text, kind)), kind)
    if not records:
        raise InputError(f"{path} holds no records")
    return records


def parse_rows(path: Path, records: Iterable[Placed], kind: type[R]) -> list[R]:
    rows, first_place = [], dict[str, str]()
    for place, record in records:
        rows.append(row := kind.parse(f"{path}, {place}", record))
        if kind.key and first_place.setdefault(key := getattr(row, kind.key), place) != place:
            raise InputError(f"{path}, {place}: {kind.key} {key} repeats {first_place[key]}")
    return rows


def notes_on_columns(path: Path, records: Sequence[Placed], kind: type[Row]) -> list[str]:
    """Of parsed records. An optional column under another name would be lost without a word."""
    names = {name for _, row in records for name, value in row.items() if not _is_blank(value)}
    given = set(map(_column, names))
    return [
        f"{path.name}: {column} is ignored; if it holds {field}, name it so."
        for field, others in kind.lookalikes.items()
        if field not in given
        for column in sorted(given - kind.model_fields.keys())
        if any(
            difflib.get_close_matches(word, (field, *others), cutoff=0.8)
            for word in column.split("_")
        )
    ]


def numbered(records: Iterable[object], noun: str = "record") -> list[Placed]:
    return [(f"{noun} {number}", record) for number, record in enumerate(records, start=1)]


def read_text(path: Path) -> str:
    require_readable_size(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def parse_json(where: Path | str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is cut off or is not valid JSON: {error}") from error


def _json_records(path: Path, text: str) -> Iterator[Placed]:
    if text.lstrip().startswith("["):
        yield from numbered(parse_json(path, text))
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"{path}, line {number} (each line must hold one whole record)"
            yield f"line {number}", parse_json(where, line)


def _csv_records(path: Path, text: str, kind: type[Row]) -> Iterator[Placed]:
    delimiter, header_line, columns = _header(path, text, kind)
    body = itertools.islice(io.StringIO(text), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    named = max(index for index, column in enumerate(columns) if column) + 1
    place = f"line {header_line + 1}"
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and list(map(_column, cells)) != columns:
                # Even an empty cell too many: a stray delimiter has shifted those before it.
                if not named <= len(cells) <= len(columns):
                    raise InputError(
                        f"{path}, {place} has {len(cells)} cells under {len(columns)} columns; "
                        f"give every column a cell, and quote any cell that holds {delimiter!r}"
                    )
                pairs = zip(columns, cells, strict=False)
                yield place, {name: cell.strip() for name, cell in pairs if name}
            place = f"line {header_line + reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{path}, {place}: a quotation mark is unmatched ({error})") from error


def _header(path: Path, text: str, kind: type[Row]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and columns of the row that names the most fields."""
    fields = kind.model_fields
    lines = itertools.islice(io.StringIO(text), _HEADER_WITHIN_ROWS)
    readings = [
        (delimiter, number, [_column(cell) for cell in line.split(delimiter)])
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
    line = text.split("\n", number)[number - 1]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return delimiter, number, [_column(cell) for cell in cells]


def _with_decimal_points(path: Path, records: list[Placed], kind: type[Row]) -> list[Placed]:
    """A file may mark decimals by point or by comma. With both, 1,234 could mean either."""
    numeric = [
        name
        for name, field in kind.model_fields.items()
        if field.annotation in (float, float | None)
    ]
    first_use: dict[str, str] = {}
    for (place, record), name in itertools.product(records, numeric):
        cell = record[name] = record.get(name, "").replace("−", "-")
        if decimal := _DECIMAL.fullmatch(cell):
            first_use.setdefault(decimal[1], f"{place} has {name} {cell}")
            record[name] = cell.replace(",", ".")
    if len(first_use) > 1:
        raise InputError(
            f"{path}: {' but '.join(first_use.values())}; "
            "use one decimal mark throughout, and no thousands separator"
        )
    return records


@functools.lru_cache(maxsize=1024)
def _column(name: str) -> str:
    """`Heading (deg)` and `headingDeg` as `heading_deg`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
