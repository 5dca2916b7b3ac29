"""The largest input that is read. Anything larger is refused before the work on it begins."""

from pathlib import Path

from tame3d.errors import InputError

MAX_POINTS = 10_000_000
MAX_FACES = 20_000_000
MAX_OBJECTS = 5_000
MAX_WALLS = 1_000  # of a RoomPlan scan
MAX_SECTIONS = 100
MAX_OPTIONS = 100  # of a question; also of its true answers
MAX_COORDINATE = 1e9  # so that no square of one overflows
MAX_TEXT_CHARACTERS = 2_000  # of a question, a situation or an answer
MAX_ROOM_M = 200
MAX_SCENE_BYTES = 20_000_000  # of an object table or a RoomPlan export
MAX_TABLE_BYTES = 100_000_000
MAX_TABLE_ROWS = 1_000_000


def require_at_most(limit: int, count: int, things: str, where: Path | str) -> None:
    if count > limit:
        raise InputError(f"{where} has {count:,} {things}; the limit is {limit:,}")


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is {'a folder, not a file' if path.is_dir() else 'missing'}")


def require_readable_size(path: Path, max_bytes: int = MAX_TABLE_BYTES) -> None:
    require_file(path)
    require_at_most(max_bytes, path.stat().st_size, "bytes", path)
