"""Read users' tables: CSV as spreadsheets save it, JSON Lines, or a JSON array."""

import difflib
import gzip
import itertools
import re
import zlib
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
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from pydantic import ConfigDict, ValidationError
from pydantic_core import from_json

from tame3d.errors import InputError, invalid, warn
from tame3d.readers.csv_files import HEADER_WITHIN_ROWS, column_name, csv_records
from tame3d.readers.csv_files import Placed as Placed
from tame3d.readers.limits import MAX_TABLE_BYTES, MAX_TABLE_ROWS, require_file
from tame3d.records.record import JsonObject, Record

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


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
    with open_text(path, kind.max_bytes) as file:
        if path.suffix.lower() not in JSON_SUFFIXES:
            require_few_lines(path, file, kind.max_rows)
            fields = kind.model_fields
            numeric = [name for name, field in fields.items() if _is_float(field.annotation)]
            required = [name for name, field in fields.items() if field.is_required()]
            records = csv_records(path, file, fields, numeric, required)
        elif _first_character(file) == "[":
            records = iter(numbered(load_json(path, kind.max_bytes)))
        else:
            require_few_lines(path, file, kind.max_rows)
            records = json_lines(path, file)
        count = 0
        for count, placed in enumerate(records, start=1):
            if count > kind.max_rows:
                raise too_many_records(path, kind.max_rows)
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
    with open_text(path, MAX_TABLE_BYTES) as file:
        return file.read()


def load_json(path: Path, max_bytes: int = MAX_TABLE_BYTES, advice: str = "") -> Any:
    """Parse a file that is one JSON document. One over `max_bytes` is refused with `advice`."""
    with open_text(path, max_bytes, advice) as file:
        text = file.read()
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{path} is cut off or is not valid JSON: {error}") from error


@contextmanager
def open_text(path: Path, max_bytes: int, advice: str = "") -> Iterator[TextIO]:
    """Open UTF-8 text, gzipped if its name says so. Over `max_bytes`, refuse with `advice`."""
    require_file(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            raw.seek(max_bytes)
            if raw.read(1):
                raise InputError(f"{path} is too large; the limit is {max_bytes:,} bytes{advice}")
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _first_character(file: TextIO) -> str:
    start = file.read(4096).lstrip()[:1]
    file.seek(0)
    return start


def require_few_lines(path: Path, file: TextIO, max_rows: int) -> None:
    """Refuse a long file by counting its lines, which is far quicker than parsing them."""
    lines = sum(block.count("\n") for block in iter(lambda: file.read(1 << 20), ""))
    file.seek(0)
    filled = (line for line in file if line.strip(" ,;|\t\n"))
    if lines > max_rows and any(itertools.islice(filled, max_rows + HEADER_WITHIN_ROWS, None)):
        raise too_many_records(path, max_rows)
    file.seek(0)


def too_many_records(where: Path | str, max_rows: int) -> InputError:
    return InputError(f"{where} has too many records; the limit is {max_rows:,}")


def json_lines(path: Path, file: TextIO) -> Iterator[Placed]:
    """Yield the value on each line that is not blank, with its place."""
    for number, line in enumerate(file, start=1):
        try:
            if not line.isspace():
                yield f"line {number}", from_json(line)
        except ValueError as error:
            cause = str(error).replace("line 1 column", "column")
            raise InputError(
                f"{path}, line {number} is corrupt or cut off: it is not valid JSON ({cause}). "
                "Each line must hold one whole record; repair or delete this one"
            ) from error


def _is_float(annotation: object) -> bool:
    """Return whether a field holds one number, optional or constrained as it may be."""
    wraps = get_origin(annotation) in (Annotated, Union, UnionType)
    return annotation is float or (wraps and any(map(_is_float, get_args(annotation))))
