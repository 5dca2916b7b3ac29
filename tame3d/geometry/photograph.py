"""A posed RGB-D frame, and the projections between its pixels and the world.

The camera frame has +x right, +y down and +z forward.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image

from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.pinhole import NEAR_M, Singles


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera's focal lengths and principal point, for an image of the given size."""

    focal_px: tuple[float, float]
    center_px: tuple[float, float]
    size_px: tuple[int, int]  # width, height

    def resized(self, size_px: tuple[int, int]) -> "Intrinsics":
        """Return the same camera's intrinsics for an image of another size."""
        scaled = np.array([self.focal_px, self.center_px]) * size_px / self.size_px
        (focal_x, focal_y), (center_x, center_y) = scaled.tolist()
        return Intrinsics((focal_x, focal_y), (center_x, center_y), size_px)

    def project(self, points_camera: Floats) -> Floats:
        """Return the (column, row) of points of shape (..., 3), or NaN behind the camera."""
        depths_m = np.where(points_camera[..., 2:] > NEAR_M, points_camera[..., 2:], np.nan)
        return np.asarray(points_camera[..., :2] / depths_m * self.focal_px + self.center_px)

    def contains(self, pixels: Floats) -> np.ndarray:
        """Return whether each (column, row) is inside the image."""
        return np.asarray(((pixels >= 0) & (pixels < self.size_px)).all(axis=-1))


@dataclass(frozen=True, eq=False)
class Photograph:
    """A colour image with its depth and pose. The images are read only when they are needed."""

    name: str
    camera_to_world: Floats  # (4, 4)
    color_intrinsics: Intrinsics
    depth_intrinsics: Intrinsics
    read_color: Callable[[], Image]
    read_depth_m: Callable[[], Singles]  # (height, width), NaN where there is no reading

    @property
    def eye_world(self) -> Floats:
        return self.camera_to_world[:3, 3]

    @property
    def pose(self) -> Pose:
        """Where the photographer stood and faced, in a world that has z up."""
        (x, y), (ahead_x, ahead_y) = self.eye_world[:2].tolist(), self.camera_to_world[:2, 2]
        return Pose(x, y, float(np.degrees(np.arctan2(ahead_y, ahead_x)) % 360))

    def transformed(self, world_to_new: Floats) -> "Photograph":
        """Return this photograph with its pose in another world frame, given as a 4×4 matrix."""
        return replace(self, camera_to_world=world_to_new @ self.camera_to_world)

    def points_camera(self, width: int) -> Floats:
        """Lift the depth image to points, on a grid about `width` columns wide.

        The shape is (rows, columns, 3). A point is NaN where there is no reading.
        """
        intrinsics, depths_m = self.depth_intrinsics, self.read_depth_m()
        step = max(1, intrinsics.size_px[0] // width)
        columns, rows = (np.arange(step // 2, count, step) for count in intrinsics.size_px)
        slopes = (
            np.dstack(np.meshgrid(columns, rows)) - intrinsics.center_px
        ) / intrinsics.focal_px
        rays = np.dstack([slopes, np.ones(slopes.shape[:2])])
        return np.asarray(rays * depths_m[np.ix_(rows, columns)][..., None])

    def points_world(self, width: int) -> Floats:
        """Return `points_camera` in the world frame."""
        return transform_points(self.camera_to_world, self.points_camera(width))

    def world_to_camera(self, points_world: Floats) -> Floats:
        return np.asarray((points_world - self.eye_world) @ self.camera_to_world[:3, :3])


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Apply a 4×4 rigid transform to points of shape (..., 3)."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])
