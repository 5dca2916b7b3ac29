"""What a run was, and whether it finished."""

from typing import Literal

from tame3d.records.hashes import digest
from tame3d.records.record import JsonObject, Record

FORMAT_VERSION = 1


class Origin(Record):
    """The run from which files were taken over. They keep their producer's hash."""

    kind: Literal["reuse", "sweep", "replay", "calibration"]
    folder: str
    config_hash: str


class Manifest(Record):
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
    caveats: list[str] = []  # what to say beside this run's figures
    measurements: JsonObject = {}  # metrics that do not come from trajectories: `pose`, `usage`


def seal_of(content: JsonObject) -> str:
    """The manifest's own checksum, stored in it under `seal`."""
    return digest({key: value for key, value in content.items() if key != "seal"})
