"""Read ScanNet's annotated and detected boxes from a clone of Transcrib3D."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import AliasChoices, Field

from tame3d.errors import InputError
from tame3d.geometry.scene import SceneObject
from tame3d.readers.cells import Label
from tame3d.readers.limits import MAX_OBJECTS, require_at_most
from tame3d.readers.pickled_arrays import read_pickled_array
from tame3d.readers.scenes.object_tables import round_color
from tame3d.readers.scenes.scan_frame import IDENTITY, ScanFrame, read_alignment
from tame3d.readers.tables import Row, numbered, parse_rows

_ANNOTATED = "objects_info"
_DETECTED = "objects_info_3dvista_200c_wof"


class _Box(Row):
    key = None
    id: str
    label: Label
    center_position: tuple[float, float, float]
    size: tuple[float, float, float]
    rgba: tuple[float, float, float, float] = Field(
        validation_alias=AliasChoices("avg_rgba", "median_rgba")
    )
    score: float | None = None


@dataclass(frozen=True)
class Transcrib3d:
    data_dir: Path

    @classmethod
    def at(cls, folder: Path) -> "Transcrib3d | None":
        """Return the clone, if `folder` is one or is its `data` folder."""
        roots = (folder, folder / "data")
        return next((cls(root) for root in roots if (root / "scannet_object_info").is_dir()), None)

    def scene_ids(self) -> list[str]:
        pattern = self._file(_ANNOTATED, "scene*")
        paths = pattern.parent.glob(pattern.name)
        return sorted(path.stem.removeprefix(f"{_ANNOTATED}_") for path in paths)

    def annotated(self, scene_id: str) -> tuple[tuple[SceneObject, ...], ScanFrame]:
        """Return the boxes, and the scan's frame with a mesh centre estimated from them."""
        listed = _read_boxes(path := self._file(_ANNOTATED, scene_id))
        # Some of ScanNet's scans list every object twice.
        objects = tuple({(o.label, o.center, o.size): o for o in listed}.values())
        if not objects:
            raise InputError(f"{path} lists no objects")
        info = self.data_dir / "scannet_scene_info" / f"{scene_id}.txt"
        alignment = read_alignment(info) or IDENTITY
        center = estimate_mesh_center(objects, alignment)
        return objects, ScanFrame(
            axis_alignment=alignment, mesh_center=center, mesh_center_source="boxes"
        )

    def detected(self, scene_id: str) -> tuple[SceneObject, ...] | None:
        path = self._file(_DETECTED, scene_id)
        return _read_boxes(path) if path.is_file() else None

    def _file(self, kind: str, scene_id: str) -> Path:
        return self.data_dir / "scannet_object_info" / kind / f"{kind}_{scene_id}.npy"


def estimate_mesh_center(
    objects: tuple[SceneObject, ...], axis_alignment: tuple[float, ...]
) -> tuple[float, float, float]:
    """Return the middle of the boxes' extent in the raw frame, using no pose and no text."""
    aligned_to_raw = np.linalg.inv(np.reshape(axis_alignment, (4, 4)))
    rotation, shift = aligned_to_raw[:3, :3], aligned_to_raw[:3, 3]
    centers = np.array([item.center for item in objects]) @ rotation.T + shift
    half_sizes = np.array([item.size for item in objects]) / 2
    # A scanned floor seldom fills the corners of its box, so it counts as the ellipse within.
    rounded = np.array([[item.label in ("floor", "ceiling")] for item in objects])
    reach = np.where(
        rounded, np.sqrt(half_sizes**2 @ (rotation**2).T), half_sizes @ np.abs(rotation).T
    )
    low = (centers - reach).min(axis=0).clip(min=0)  # ScanNet's raw meshes start at the origin
    x, y, z = ((low + (centers + reach).max(axis=0)) / 2).tolist()
    return x, y, z


def _read_boxes(path: Path) -> tuple[SceneObject, ...]:
    records = read_pickled_array(path)
    require_at_most(MAX_OBJECTS, len(records), "objects", path)
    boxes = parse_rows(path, numbered(records, "object"), _Box)
    return tuple(
        SceneObject(
            box.id, box.label, box.center_position, box.size, round_color(box.rgba), box.score
        )
        for box in boxes
    )
