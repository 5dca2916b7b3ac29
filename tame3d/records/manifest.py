"""What a run was, and whether it finished."""

from pathlib import Path
from typing import Literal

from tame3d.errors import MismatchError
from tame3d.records.hashes import digest
from tame3d.records.record import JsonObject, Record
from tame3d.records.storage import write_json

FORMAT_VERSION = 3


class Origin(Record):
    """The run from which files were taken over. They keep their producer's hash."""

    kind: Literal["reuse", "sweep", "replay", "calibration"]
    folder: str
    config_hash: str


class Manifest(Record):
    """The content of `manifest.json`."""

    format_version: int = FORMAT_VERSION
    status: Literal["running", "interrupted", "failed", "complete"] = "running"
    error: str | None = None
    config_hash: str
    fingerprint: str
    fingerprint_parts: JsonObject
    config: JsonObject  # resolved; each group names its option under `name`
    overrides: list[str]
    versions: dict[str, str]
    inputs: dict[str, str]  # checksums of what was read
    files: dict[str, str] = {}  # checksums of what was written
    origin: Origin | None = None
    evidence: str = ""  # what kind of figures the run's own experts give
    caveats: list[str] = []  # what to say beside this run's figures
    measurements: JsonObject = {}  # metrics that do not come from trajectories: `pose`, `usage`


def seal_of(content: JsonObject) -> str:
    """A JSON file's own checksum, stored in it under `seal`."""
    return digest({key: value for key, value in content.items() if key != "seal"})


def write_sealed(path: Path, record: Record) -> None:
    """Write a record with its seal, and wait for the disk."""
    content = record.model_dump(mode="json")
    write_json(path, content | {"seal": seal_of(content)}, durably=True)


def require_sealed(path: Path, content: JsonObject) -> None:
    """Refuse a file's `content` if it was changed after `write_sealed`."""
    if content.get("seal") != seal_of(content):
        raise MismatchError(f"{path} was changed: its content does not match its seal")
