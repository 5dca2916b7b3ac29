"""A scene as read from a file, and where its floor is."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.scene import Scene
from tame3d.readers.scenes.checks import bounds as bounds
from tame3d.readers.scenes.checks import check_scene, lowest_floor
from tame3d.readers.scenes.scan_frame import ScanFrame

# The boxes of scanned floors are centred up to half a metre off zero, where floors slope or step.
_FLOOR_TOLERANCE_M = 0.6


@dataclass(frozen=True)
class SceneReading:
    scene: Scene
    frame: ScanFrame | None = None
    floor_z: float = 0.0  # the height in the file that is z = 0 in `scene`
    notes: tuple[str, ...] = ()  # to warn of, once a run and not at each loading


def checked(reading: SceneReading, path: Path) -> SceneReading:
    """Return the reading with the notes of `check_scene`. Every format's reader ends here."""
    return replace(reading, notes=(*reading.notes, *check_scene(reading.scene, path)))


def grounded(reading: SceneReading, path: Path) -> SceneReading:
    """Return the reading with its floor at z = 0, and a note if it had to be moved."""
    if not (reading.scene.objects or reading.scene.points):
        raise InputError(f"{path} lists no objects")
    if abs(floor_z := floor_height(reading.scene)) <= _FLOOR_TOLERANCE_M:
        return reading
    note = f"{path.name}: the floor is at z = {floor_z:.2f}; heights are taken from there."
    if not lowest_floor(reading.scene.objects):
        note += " If that is not the floor, add an object labelled floor."
    scene = lowered(reading.scene, floor_z)
    return replace(reading, scene=scene, floor_z=floor_z, notes=(*reading.notes, note))


def floor_height(scene: Scene) -> float:
    if floor := lowest_floor(scene.objects):
        return floor.center[2]
    if scene.points:  # the floor was scanned even if unlabelled; strays lie below it
        return float(np.percentile(scene.points.xyz_world[:, 2], 1))
    return float(bounds(scene)[0][2])


def lowered(scene: Scene, by_m: float) -> Scene:
    objects = tuple(
        replace(item, center=(*item.center[:2], item.center[2] - by_m)) for item in scene.objects
    )
    points = scene.points
    if points:
        points = replace(points, xyz_world=points.xyz_world - np.array([0, 0, by_m], np.float32))
    return Scene(scene.scene_id, objects, points)
