"""Atomic writes, file locks, and strict JSON in UTF-8."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from filelock import FileLock, Timeout
from pydantic import ValidationError
from pydantic_core import to_json

from tame3d.errors import InputError, MismatchError, invalid, warn
from tame3d.records.record import JsonObject, Record

R = TypeVar("R", bound=Record)

_LONGEST_STEM = 240  # file systems allow 255 bytes, and suffixes need the rest
_LOCKS_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, 524)  # 524: Linux's ENOTSUPP


def file_stem(name: str) -> str:
    """Encode a user's id as a file name, whatever characters it contains."""
    stem = quote(name, safe="")
    if len(stem) <= _LONGEST_STEM:
        return stem
    return f"{stem[: _LONGEST_STEM // 2]}-{hashlib.sha256(stem.encode()).hexdigest()[:16]}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, durably: bool = False) -> None:
    """Write a text file atomically. With `durably`, wait until it has reached the disk."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.write(text)
        if durably:
            file.flush()
            os.fsync(file.fileno())


def write_json(
    path: Path, content: JsonObject, durably: bool = False, indent: int | None = 1
) -> None:
    """Write strict JSON. Without an `indent` it is several times faster."""
    text = json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n", durably)


def write_lines(
    path: Path, records: Iterable[Record | JsonObject | bytes], config_hash: str
) -> None:
    """Write one record a line, each with the hash of its config. Bytes are JSON already."""
    stamp = f',"config_hash":"{config_hash}"}}\n'.encode()
    with replacing(path) as partial, partial.open("wb") as file:
        for record in records:
            file.write((record if isinstance(record, bytes) else to_json(record))[:-1] + stamp)


def stamped(content: Record | JsonObject, config_hash: str) -> JsonObject:
    """Prefix a file's content with the hash of the config that produced it."""
    values = content.model_dump(mode="json") if isinstance(content, Record) else content
    return {"config_hash": config_hash, **values}


def duplicate(source: Path, target: Path) -> None:
    """Copy a file atomically. A hard link would let an edit of the copy change the source."""
    with replacing(target) as partial:
        shutil.copyfile(source, partial)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold the lock file `path`. The operating system releases it if the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path).acquire(blocking=wait))
        except Timeout:
            raise MismatchError(f"another process is running in {path.parent}") from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _LOCKS_UNSUPPORTED:
                raise
            warn(
                f"The file system of {path.parent} cannot lock {path.name}, so Tame3D goes on "
                "without the lock. Do not start a second command in that folder meanwhile."
            )
        yield


def read_json(path: Path) -> JsonObject:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold a JSON object")
    return content


def read_record(path: Path, kind: type[R]) -> R:
    try:
        return kind.model_validate(read_json(path))
    except ValidationError as error:
        raise invalid(str(path), error) from error


def read_lines(path: Path, kind: type[R]) -> Iterator[R]:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                yield kind.model_validate_json(line)
            except ValidationError as error:
                raise invalid(f"{path}, line {number}", error) from error
