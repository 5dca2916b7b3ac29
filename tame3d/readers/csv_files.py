"""Read CSV as spreadsheets save it: any delimiter, a title above the header, decimal commas."""

import csv
import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from tame3d.errors import InputError
from tame3d.text import clean_text

Placed: TypeAlias = tuple[str, Any]  # where in its file a record stands, and the record

HEADER_WITHIN_ROWS = 30
_MAX_CELL_CHARACTERS = 100_000_000  # a cell may hold an image in base64
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(e[-+]?\d+)?", re.IGNORECASE)


def csv_records(
    path: Path,
    file: TextIO,
    known: Collection[str],
    numeric: Collection[str],
    required: Sequence[str] = (),
) -> Iterator[Placed]:
    """Yield each row with its line, as a mapping from `column_name`s to cells.

    Args:
        path: Names the file in messages.
        file: The text.
        known: Names of columns. The header is the line that has the most of them.
        numeric: Those whose cells are numbers, and so may have decimal commas.
        required: Those without which the file is refused.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    return _normalise_decimals(path, _read_rows(path, file, known, required), numeric)


def _read_rows(
    path: Path, file: TextIO, known: Collection[str], required: Sequence[str]
) -> Iterator[Placed]:
    top = list(itertools.islice(file, HEADER_WITHIN_ROWS))
    delimiter, header_line, columns = _find_header(path, top, known, required)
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


def _find_header(
    path: Path, lines: list[str], known: Collection[str], required: Sequence[str]
) -> tuple[str, int, list[str]]:
    """Find the delimiter, line number and columns of the row that names the most known ones."""
    readings = [
        (delimiter, number, [column_name(cell) for cell in line[:10_000].split(delimiter)])
        for number, line in enumerate(lines, start=1)
        for delimiter in ",;\t|"
    ]
    delimiter, number, columns = max(
        (reading for reading in readings if any(reading[2])),
        key=lambda reading: (len({*known} & {*reading[2]}), -reading[1], len(reading[2])),
        default=(",", 0, []),
    )
    if not columns or (required and {*known}.isdisjoint(columns)):
        wanted = ", ".join(required) or "the columns' names"
        raise InputError(f"{path} has no header row of UTF-8 text with {wanted}")
    if missing := [name for name in required if name not in columns]:
        raise InputError(
            f"{path}, line {number}: the header lacks {', '.join(missing)}; "
            f"it has {', '.join(filter(None, columns)):.200}"
        )
    if repeated := [name for name in sorted(known) if columns.count(name) > 1]:
        raise InputError(f"{path}, line {number}: the header has {repeated[0]} twice")
    # Read again as CSV, since the name of an ignored column may hold the delimiter.
    return (
        delimiter,
        number,
        [column_name(cell) for cell in _split_line(lines[number - 1], delimiter)],
    )


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))


def _normalise_decimals(
    path: Path, records: Iterable[Placed], numeric: Collection[str]
) -> Iterator[Placed]:
    """Write decimal commas as points. In a file that has both, 1,234 could mean either."""
    first_use: dict[str, str] = {}
    for place, record in records:
        for name in filter(numeric.__contains__, record):
            cell = record[name] = clean_text(record[name])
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


@functools.lru_cache(maxsize=1024)
def column_name(name: str) -> str:
    """Return `Heading (deg)` and `headingDeg` as `heading_deg`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean_text(name)).casefold()
    return "_".join(re.findall(r"[^\W_]+", words))
