"""Converted scans on disk, named by the content of the files that they came from."""

import os
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tame3d.errors import Tame3DWarning
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.readers.scenes.reading import SceneReading
from tame3d.readers.scenes.scan_frame import ScanFrame
from tame3d.records.hashes import digest
from tame3d.records.record import Record
from tame3d.records.storage import replacing

# Raise it when a scan is converted differently, so that older copies are not served.
_CONVERTER_VERSION = 2


class _Header(Record):
    scene_id: str
    objects: tuple[SceneObject, ...]
    frame: ScanFrame | None
    floor_z: float
    notes: tuple[str, ...]


def default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "tame3d"


def cached(
    cache_dir: Path | None, key: object, convert: Callable[[], SceneReading]
) -> SceneReading:
    """Return what `convert` gives, from disk if it is there. `key` is JSON that decides it."""
    folder = cache_dir.expanduser() if cache_dir else default_cache_dir()
    path = folder / f"{digest([_CONVERTER_VERSION, key])[:32]}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # absent or damaged
        return _load(path)
    reading = convert()
    try:
        _save(path, reading)
    except OSError as error:
        message = f"scans cannot be cached in {path.parent} ({error.strerror}); set data.cache_dir"
        warnings.warn(message, Tame3DWarning, stacklevel=2)
    return reading


def _save(path: Path, reading: SceneReading) -> None:
    scene, points = reading.scene, reading.scene.points
    assert points, "a table is read faster than its copy would be"
    header = _Header(
        scene_id=scene.scene_id,
        objects=scene.objects,
        frame=reading.frame,
        floor_z=reading.floor_z,
        notes=reading.notes,
    )
    text = np.frombuffer(header.model_dump_json().encode(), np.uint8)
    arrays: dict[str, Any] = {
        "xyz": points.xyz_world,
        "rgb": points.rgb,
        "index": points.object_index,
    }
    if points.faces is not None:
        arrays["faces"] = points.faces
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, header=text, **arrays)


def _load(path: Path) -> SceneReading:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        header = _Header.model_validate_json(arrays["header"].tobytes())
        points = PointCloud(arrays["xyz"], arrays["rgb"], arrays["index"], arrays.get("faces"))
    scene = Scene(header.scene_id, header.objects, points)
    return SceneReading(scene, header.frame, header.floor_z, header.notes)
