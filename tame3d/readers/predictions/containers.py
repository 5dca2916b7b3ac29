"""Get the records out of a JSON, JSON Lines, CSV, Excel or Parquet file, or a DataFrame."""

import io
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from tame3d.errors import InputError
from tame3d.readers.csv_files import Placed, column_name, csv_records
from tame3d.readers.limits import require_at_most, require_readable_size
from tame3d.readers.tables import JSON_SUFFIXES, json_lines, load_json, open_text, require_few_lines

MAX_ROWS = 2_000_000
MAX_BYTES = 1_000_000_000  # after decompression
MAX_DOCUMENT_BYTES = 100_000_000  # of a JSON document, which takes ten times that in memory

_SPREADSHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_MAX_LINE_PEEKED = 10_000_000
_MAX_KEYS_SEARCHED = 100  # a JSON object with more keys holds rows, and is not searched for them
_MAX_DEPTH_SEARCHED = 3


def has_text_cells(source: Path | pd.DataFrame) -> bool:
    """Return whether a source can hold lists only as text, as a spreadsheet does."""
    return isinstance(source, Path) and _detect_format(source) in _SPREADSHEET_SUFFIXES


def read_records(
    source: Path | pd.DataFrame, known: Collection[str], numeric: Collection[str], rows: str | None
) -> Iterator[Placed]:
    """Yield each record with its place, such as `line 7`.

    Args:
        source: One file, which may be gzipped, or a DataFrame.
        known: Names of columns, by which a header row or a nested list of rows is recognised.
        numeric: Names of columns in which a spreadsheet may have written decimal commas.
        rows: The JSON key or the Excel sheet that holds the rows, if the user has named it.
    """
    if isinstance(source, pd.DataFrame):
        yield from _frame_records(source)
    elif (suffix := _detect_format(source)) == ".parquet":
        yield from _frame_records(_read_parquet(source))
    elif suffix == ".xlsx":
        yield from csv_records(source, _sheet_as_csv(source, rows), known, numeric)
    elif suffix == ".json":
        yield from _document_records(source, known, rows)
    else:
        with open_text(source, MAX_BYTES) as file:
            require_few_lines(source, file, MAX_ROWS)
            if suffix == ".jsonl":
                yield from json_lines(source, file)
            else:
                yield from csv_records(source, file, known, numeric)


def _detect_format(path: Path) -> str:
    """Return the suffix of a file's format. JSON and JSON Lines are often named otherwise."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (*_SPREADSHEET_SUFFIXES, ".parquet"):
        return suffix
    if suffix in (".pkl", ".pickle", ".pt", ".pth", ".npy", ".npz", ".xls", ".zip"):
        raise InputError(f"{path}: {suffix} files are not read; save it as JSONL, CSV or Parquet")
    with open_text(path, MAX_BYTES) as file:
        lines = filter(None, map(str.strip, iter(lambda: file.readline(_MAX_LINE_PEEKED), "")))
        first, second = next(lines, ""), next(lines, "")
    if not (first.startswith(("{", "[")) or suffix in JSON_SUFFIXES):
        return ".csv"
    if suffix in (".jsonl", ".ndjson"):
        return ".json" if first == "{" or first.startswith("[") else ".jsonl"
    has_whole_lines = first.startswith("{") and first.endswith("}") and second.startswith("{")
    return ".jsonl" if has_whole_lines else ".json"


def _frame_records(frame: pd.DataFrame) -> Iterator[Placed]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the DataFrame has the column {repeated[0]} twice")
    cells = frame.astype(object).where(frame.notna(), None)
    for number, row in enumerate(cells.itertuples(index=False, name=None), start=1):
        yield f"row {number}", dict(zip(names, map(_to_builtin, row), strict=True))


def _to_builtin(cell: object) -> object:
    """Convert NumPy values, and drop the keys that Parquet adds to give all mappings one shape."""
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    if isinstance(cell, dict):
        return {str(key): _to_builtin(value) for key, value in cell.items() if value is not None}
    return [*map(_to_builtin, cell)] if isinstance(cell, list | tuple) else cell


def _read_parquet(path: Path) -> pd.DataFrame:
    require_readable_size(path, MAX_BYTES)
    try:
        from pyarrow.parquet import read_metadata

        require_at_most(MAX_ROWS, read_metadata(path).num_rows, "rows", path)
        return pd.read_parquet(path)
    except ImportError as error:
        raise InputError(f"reading {path} needs pyarrow: pip install pyarrow") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is cut off or is not a Parquet file: {error}") from error


def _sheet_as_csv(path: Path, sheet: str | None) -> TextIO:
    """Convert a sheet to CSV, so that its header and cells are read by the same rules."""
    require_readable_size(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        require_at_most(MAX_BYTES, unpacked, "bytes when unpacked", path)
        frame = pd.read_excel(path, sheet or 0, header=None, dtype=object, keep_default_na=False)
    except (OSError, ValueError, LookupError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}") from error
    return io.StringIO(frame.to_csv(header=False, index=False))


def _document_records(path: Path, known: Collection[str], rows: str | None) -> Iterator[Placed]:
    advice = "; save it as JSON Lines, which may be ten times as large"
    content = load_json(path, MAX_DOCUMENT_BYTES, advice)
    found = dict(_find_collections(content))
    if rows is None:
        rows = _choose_collection(path, found, known)
    elif rows not in found:
        raise InputError(f"{path} has no rows under {rows}; try {', '.join(filter(None, found))}")
    collection = found.get(rows, [])
    if isinstance(collection, list):
        require_at_most(MAX_ROWS, len(collection), "rows", path)
        yield from ((f"record {n}", record) for n, record in enumerate(collection, start=1))
        return
    for key, value in collection.items():
        record = value if isinstance(value, dict) else {"answer": value}
        yield f"key {key:.40}", {"question_id": key} | record


def _find_collections(node: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield each list of records and each object that may be keyed by id, with its dotted key."""
    if isinstance(node, list) and (not depth or (node and isinstance(node[0], dict))):
        yield key, node
    elif isinstance(node, dict) and node:
        if not depth and "question_id" in node:  # one record, or a table stored by column
            by_column = isinstance(node["question_id"], list | dict)
            yield key, _rows_of_columns(node) if by_column else [node]
            return
        if len({isinstance(value, dict) for value in node.values()}) == 1:
            yield key, node
        if len(node) <= _MAX_KEYS_SEARCHED and depth < _MAX_DEPTH_SEARCHED:
            for name, child in node.items():
                yield from _find_collections(child, f"{key}.{name}".removeprefix("."), depth + 1)


def _rows_of_columns(columns: dict[str, Any]) -> list[object]:
    frame = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    return [record for _, record in _frame_records(frame)]


def _choose_collection(path: Path, found: dict[str, Any], known: Collection[str]) -> str:
    """Return the key of the collection whose records have the most known columns."""

    def count_known(collection: Any) -> int:
        records = collection.values() if isinstance(collection, dict) else collection
        first = next(iter(records), None)
        return sum(column_name(name) in known for name in first) if isinstance(first, dict) else 0

    counts = {key: count_known(collection) for key, collection in found.items()}
    most = max(counts.values(), default=0)
    best = [key for key, count in counts.items() if count == most]
    if most and len(best) > 1:
        raise InputError(
            f"{path} has rows under {' and '.join(best[:3])}; choose one, as in data.rows={best[0]}"
        )
    return max(best, key=lambda key: (isinstance(found[key], list), len(found[key])), default="")
