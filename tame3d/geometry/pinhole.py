"""A camera placed in the world, at a chosen resolution."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Floats, Pose

Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

NEAR_M = 0.02  # nothing closer to the lens is drawn
NOTHING = -1  # the owner of a pixel that shows no object
BACKGROUND_RGB = (232, 236, 241)


@dataclass(frozen=True, eq=False)
class Pinhole:
    """The camera frame has +x right, +y down and +z, the depth, along the line of sight."""

    eye_world: Floats  # (3,)
    axes_world: Floats  # (3, 3); its columns are the camera frame's axes
    width: int
    height: int
    focal_px: float

    @classmethod
    def at(cls, pose: Pose, camera: Camera, width: int) -> "Pinhole":
        pitch_rad = np.radians(camera.pitch_down_deg)
        cos, sin = np.cos(pitch_rad), np.sin(pitch_rad)
        axes_observer = np.array([[1.0, 0.0, 0.0], [0.0, -sin, cos], [0.0, -cos, -sin]])
        return cls(
            eye_world=np.array([pose.x, pose.y, camera.eye_height_m]),
            axes_world=pose.rotation() @ axes_observer,
            width=width,
            height=max(1, round(width * camera.height / camera.width)),
            focal_px=float(width / 2 / np.tan(np.radians(camera.fov_deg) / 2)),
        )

    def world_to_camera(self, points_world: Floats) -> Floats:
        return (points_world - self.eye_world) @ self.axes_world

    def rays_world(self) -> Singles:
        """Shape (3, height, width): the step through each pixel's centre per metre of depth."""
        right = (np.arange(self.width) + 0.5 - self.width / 2) / self.focal_px
        down = (np.arange(self.height) + 0.5 - self.height / 2) / self.focal_px
        x_axis, y_axis, z_axis = self.axes_world.T[:, :, None]
        along_rows = (x_axis * right + z_axis).astype(np.float32)
        along_columns = (y_axis * down).astype(np.float32)
        return np.asarray(along_rows[:, None, :] + along_columns[:, :, None])
