"""A disk cache of converted scans, keyed by the content of their source files."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tame3d.errors import collect_warnings, warn
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.readers.scenes.reading import SceneReading
from tame3d.readers.scenes.scan_frame import ScanFrame
from tame3d.records.hashes import digest
from tame3d.records.record import Record
from tame3d.records.storage import replacing

# Raise it when a scan is converted differently, so that older copies are not served.
_CONVERTER_VERSION = 3


class _Header(Record):
    scene_id: str
    objects: tuple[SceneObject, ...]
    frame: ScanFrame | None
    floor_z: float
    warnings: list[str]


def default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "tame3d"


def cached(
    cache_dir: Path | None, key: object, convert: Callable[[], SceneReading]
) -> SceneReading:
    """Return the result of `convert` and repeat its warnings, from disk if `key` is known."""
    folder = cache_dir.expanduser() if cache_dir else default_cache_dir()
    path = folder / f"{digest([_CONVERTER_VERSION, key])[:32]}.safetensors"
    with suppress(OSError, ValueError, SafetensorError):  # absent or damaged
        return _load(path)
    with collect_warnings() as warnings:
        reading = convert()
    try:
        _save(path, reading, warnings)
    except OSError as error:
        warn(f"scans cannot be cached in {path.parent} ({error.strerror}); set data.cache_dir")
    return reading


def _save(path: Path, reading: SceneReading, warnings: list[str]) -> None:
    header = _Header(**vars(reading), **vars(reading.scene), warnings=warnings)
    points = vars(reading.scene.points).items()
    arrays = {name: array.copy(order="C") for name, array in points if array is not None}
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, {"header": header.model_dump_json()}))


def _load(path: Path) -> SceneReading:
    with safe_open(path, "numpy") as file:
        header = _Header.model_validate_json(file.metadata()["header"])
        points = PointCloud(**{name: file.get_tensor(name) for name in file.offset_keys()})
    for message in header.warnings:
        warn(message)
    scene = Scene(header.scene_id, header.objects, points)
    return SceneReading(scene, header.frame, header.floor_z)
