"""The largest input that is read. Anything larger is refused before the work on it begins."""

import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from tame3d.errors import InputError

MAX_POINTS = 10_000_000
MAX_OBJECTS = 5_000
MAX_TEXT_CHARACTERS = 2_000  # of a question, a situation or an answer
MAX_ROOM_M = 200
MAX_TABLE_BYTES = 100_000_000


def _as_it_reads(text: str) -> str:
    """Pasted text holds no-break spaces and split accents, which look like the usual ones."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _as_a_word(label: str) -> str:
    """Labels are matched against words, so full-width letters and a full stop must not count."""
    return _as_it_reads(unicodedata.normalize("NFKC", label)).removesuffix(".") or label


Text = Annotated[
    str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_as_it_reads)
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Label = Annotated[Name, AfterValidator(_as_a_word)]


def require_at_most(limit: int, count: int, things: str, where: Path | str) -> None:
    if count > limit:
        raise InputError(f"{where} has {count:,} {things}; the limit is {limit:,}")


def require_readable_size(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is {'a folder, not a file' if path.is_dir() else 'missing'}")
    require_at_most(MAX_TABLE_BYTES, path.stat().st_size, "bytes", path)
