"""Checks that an observer stands in or near the scene."""

from collections.abc import Mapping, Sequence

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.scene import Scene
from tame3d.readers.limits import MAX_ROOM_M
from tame3d.readers.scenes.reading import bounds

OUTSIDE_M = 3.0  # a table need not list the walls, so an observer may stand beyond its boxes
ASTRAY_M = MAX_ROOM_M / 4


def notes_on_poses(scene: Scene, poses: Mapping[str, Pose]) -> list[str]:
    """Note each named observer who is outside the scene, and refuse one who is nowhere near it."""
    notes = []
    distances_m = distances_outside_m(scene, list(poses.values()))
    for (where, pose), outside_m in zip(poses.items(), distances_m, strict=True):
        note = f"{where}: ({pose.x:g}, {pose.y:g}) is {outside_m:,.1f} m outside {scene.scene_id}"
        if outside_m > ASTRAY_M:
            raise InputError(f"{note}; x and y must be in the scene's frame, in metres")
        if outside_m > OUTSIDE_M:
            notes.append(f"{note}.")
    return notes


def distances_outside_m(scene: Scene, poses: Sequence[Pose]) -> Floats:
    low, high = bounds(scene)
    places = np.array([(pose.x, pose.y) for pose in poses]).reshape(-1, 2)
    return np.asarray(np.linalg.norm(places - places.clip(low[:2], high[:2]), axis=1))
