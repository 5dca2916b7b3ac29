"""A scene as read from a file, and the checks that every format shares."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tame3d.datasets.limits import MAX_ROOM_M
from tame3d.datasets.scan_frame import ScanFrame
from tame3d.errors import InputError
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene

# The boxes of scanned floors are centred up to half a metre off zero, where floors slope or step.
_FLOOR_TOLERANCE_M = 0.6
_TALLEST_M = 6.0  # a door is taller than this in feet, and little indoors is in metres


@dataclass(frozen=True)
class Reading:
    scene: Scene
    frame: ScanFrame | None = None
    floor_z: float = 0.0  # the height in the file that is z = 0 in `scene`
    notes: tuple[str, ...] = ()  # to warn of, once a run and not at each loading


def settled(reading: Reading, path: Path) -> Reading:
    """The scene with its floor at z = 0, if it is plausibly in metres with z up."""
    if not (reading.scene.objects or reading.scene.points):
        raise InputError(f"{path} lists no objects")
    low, high = bounds(reading.scene)
    if (width := (high - low).max()) > MAX_ROOM_M:
        unit, scale = ("millimetres", 1000) if width >= 10 * MAX_ROOM_M else ("centimetres", 100)
        raise InputError(
            f"{path}: the room is {width:,.0f} units across, and the limit is {MAX_ROOM_M} metres. "
            f"If it is in {unit}, divide by {scale}"
        )
    floors = [item for item in reading.scene.objects if item.label.lower() == "floor"]
    if floors and all(item.size[2] > max(1.0, 4 * min(item.size[:2])) for item in floors):
        raise InputError(f"{path}: the floor stands upright; turn the scene so that z is up")
    if (tallest := max((item.size[2] for item in reading.scene.objects), default=0)) > _TALLEST_M:
        note = f"{path.name}: an object is {tallest:.1f} tall. Is the scene in metres, with z up?"
        reading = replace(reading, notes=(*reading.notes, note))
    if floors:
        floor_z = min(item.center[2] for item in floors)
    elif reading.scene.points:  # the floor was scanned even if unlabelled; strays lie below it
        floor_z = float(np.percentile(reading.scene.points.xyz_world[:, 2], 1))
    else:
        floor_z = float(low[2])
    if abs(floor_z) <= _FLOOR_TOLERANCE_M:
        return reading
    advice = "" if floors else " (if that is not the floor, add an object labelled floor)"
    note = f"{path.name}: the floor is at z = {floor_z:.2f}{advice}; heights are taken from there."
    scene = lowered(reading.scene, floor_z)
    return replace(reading, scene=scene, floor_z=floor_z, notes=(*reading.notes, note))


def bounds(scene: Scene) -> tuple[Floats, Floats]:
    """The lowest and highest corner of a scene's boxes or, with none, of its points."""
    if not scene.objects and scene.points:
        xyz = scene.points.xyz_world
        return xyz.min(axis=0).astype(float), xyz.max(axis=0).astype(float)
    centers = np.array([item.center for item in scene.objects])
    half_sizes = np.array([item.size for item in scene.objects]) / 2
    return (centers - half_sizes).min(axis=0), (centers + half_sizes).max(axis=0)


def lowered(scene: Scene, by_m: float) -> Scene:
    objects = tuple(
        replace(item, center=(*item.center[:2], item.center[2] - by_m)) for item in scene.objects
    )
    points = scene.points
    if points:
        points = replace(points, xyz_world=points.xyz_world - np.array([0, 0, by_m], np.float32))
    return Scene(scene.scene_id, objects, points)
