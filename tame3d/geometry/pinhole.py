"""A camera placed in the world, at a chosen resolution."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Floats, Pose

Singles: TypeAlias = NDArray[np.float32]

NEAR_M = 0.02  # nothing closer to the lens is drawn


@dataclass(frozen=True, eq=False)
class Pinhole:
    """A placed camera. Its frame has +x right, +y down and +z (depth) along the line of sight."""

    eye_world: Floats  # (3,)
    axes_world: Floats  # (3, 3); its columns are the camera frame's axes
    width: int
    height: int
    focal_px: float

    @classmethod
    def at(cls, pose: Pose, camera: Camera, width: int) -> "Pinhole":
        """Place the observer's camera, for a picture `width` pixels wide."""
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

    def slopes(self) -> tuple[Singles, Singles]:
        """Return x / depth at each column's centre, and y / depth at each row's."""
        right, down = (
            (np.arange(count, dtype=np.float32) + (1 - count) / 2) / self.focal_px
            for count in (self.width, self.height)
        )
        return right, down

    def rays_world(self) -> Singles:
        """Return each pixel's direction at a depth of 1, with shape (height, width, 3)."""
        right, down = self.slopes()
        x_axis, y_axis, z_axis = self.axes_world.T.astype(np.float32)
        return np.asarray(right[:, None] * x_axis + z_axis + down[:, None, None] * y_axis)
