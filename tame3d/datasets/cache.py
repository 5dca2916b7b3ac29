"""Converted scans on disk, named by the content of the files that they came from."""

import functools
import os
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tame3d.datasets.reading import Reading
from tame3d.datasets.scan_frame import ScanFrame
from tame3d.errors import Tame3DWarning
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.records.hashes import digest, source_digest
from tame3d.records.record import Record
from tame3d.records.storage import replacing


class _Header(Record):
    scene_id: str
    objects: tuple[SceneObject, ...]
    frame: ScanFrame | None
    floor_z: float
    notes: tuple[str, ...]


def cached(cache_dir: Path | None, key: object, convert: Callable[[], Reading]) -> Reading:
    """What `convert` gives. `key` is a JSON value that changes whenever that would."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "tame3d"
    path = (cache_dir or default).expanduser() / f"{digest([_converter(), key])[:32]}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # absent or damaged
        return _load(path)
    reading = convert()
    try:
        _save(path, reading)
    except OSError as error:
        message = f"scans cannot be cached in {path.parent} ({error.strerror}); set data.cache_dir"
        warnings.warn(message, Tame3DWarning, stacklevel=2)
    return reading


@functools.cache
def _converter() -> str:
    """So that a release that converts differently does not serve an older one's scans."""
    return source_digest(Path(__file__).parent.glob("*.py"))


def _save(path: Path, reading: Reading) -> None:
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
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, header=text, xyz=points.xyz_world, rgb=points.rgb, index=points.object_index)


def _load(path: Path) -> Reading:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        header = _Header.model_validate_json(arrays["header"].tobytes())
        points = PointCloud(arrays["xyz"], arrays["rgb"], arrays["index"])
    scene = Scene(header.scene_id, header.objects, points)
    return Reading(scene, header.frame, header.floor_z, header.notes)
