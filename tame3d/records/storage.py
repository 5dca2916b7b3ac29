"""Strict JSON in UTF-8, written atomically."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import ValidationError
from pydantic_core import to_json

from tame3d.errors import InputError, invalid
from tame3d.records.record import JsonObject, Record

R = TypeVar("R", bound=Record)

_LONGEST_STEM = 240  # file systems allow 255 bytes, and suffixes need the rest


def file_stem(name: str) -> str:
    """A user's id as one file name, whatever characters it holds."""
    stem = quote(name, safe="")
    if len(stem) <= _LONGEST_STEM:
        return stem
    return f"{stem[: _LONGEST_STEM // 2]}-{hashlib.sha256(stem.encode()).hexdigest()[:16]}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, durably: bool = False) -> None:
    """`durably` waits for the disk, so that a power cut cannot leave the file empty."""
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
    """A file's content, led by the hash of the config that produced it."""
    values = content.model_dump(mode="json") if isinstance(content, Record) else content
    return {"config_hash": config_hash, **values}


def duplicate(source: Path, target: Path, link: bool = False) -> None:
    """Copy a file or, with `link`, share it by a hard link where the file system can."""
    with replacing(target) as partial:
        if link:
            with suppress(OSError):
                os.link(source, partial)
                return
        shutil.copyfile(source, partial)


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
