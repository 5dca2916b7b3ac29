"""Puts a sequence of frames into the coordinate frame of its scene."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.frames import Floats
from tame3d.geometry.overhead import footprints_world, is_shell
from tame3d.geometry.photo_views import photograph_shares
from tame3d.geometry.photograph import Photograph
from tame3d.geometry.scene import Scene
from tame3d.readers.frames.files import FrameFolder
from tame3d.readers.scenes.checks import lowest_floor
from tame3d.readers.scenes.reading import SceneReading

_CHECKED_FRAMES = 16
_MARGIN_M = 0.5


@dataclass(frozen=True, eq=False)
class SceneFrames:
    """A scene's frames, and the transform that puts them into it."""

    folder: FrameFolder
    poses_to_scene: Floats  # (4, 4)

    @classmethod
    def open(cls, path: Path, reading: SceneReading) -> "SceneFrames":
        """Check the frames. The scene's `axis_alignment`, if any, applies to their poses."""
        folder, poses_to_scene = FrameFolder.open(path), np.eye(4)
        if reading.alignment:
            poses_to_scene = np.reshape(reading.alignment, (4, 4))
        poses_to_scene[2, 3] -= reading.floor_z
        photographs = [each.transformed(poses_to_scene) for each in folder.read_checked()]
        if not _is_match(reading.scene, photographs):
            raise InputError(
                f"the frames in {path} do not show {reading.scene.scene_id}. They are of another "
                "room, or its table lacks the axis_alignment from their poses to its own frame"
            )
        return cls(folder, poses_to_scene)

    def attach(self, scene: Scene) -> Scene:
        """Return the scene with these photographs in place of any scan."""
        photographs = (each.transformed(self.poses_to_scene) for each in self.folder.read())
        return replace(scene, points=None, photographs=tuple(photographs))


def _is_match(scene: Scene, photographs: list[Photograph]) -> bool:
    """Return whether the frames show some of the scene's objects, and mostly stay on its floor."""
    if lowest_floor(scene.objects):
        sample = photographs[:: -(-len(photographs) // _CHECKED_FRAMES)]
        plan = np.vstack([each.points_world(32).reshape(-1, 3)[:, :2] for each in sample])
        plan, corners = plan[np.isfinite(plan[:, 0])], footprints_world(scene).reshape(-1, 2)
        outside_m = np.abs(plan - plan.clip(corners.min(axis=0), corners.max(axis=0))).max(axis=1)
        if np.mean(outside_m > _MARGIN_M) > 0.5:
            return False
    ids = {item.id for item in scene.objects if not is_shell(item)}
    return not ids or any(ids & photograph_shares(scene, each).keys() for each in photographs)
