"""The world frame and the observer's frame.

Both are right-handed, in metres, with +z up and the floor at z = 0. The observer's has +x to the
right and +y forward. Headings and turns are counter-clockwise, so a positive turn is to the left.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Pose:
    """Where an observer stands, in the world frame. `heading_deg` is measured from +x."""

    x: float
    y: float
    heading_deg: float

    def turned(self, left_deg: float) -> "Pose":
        return Pose(self.x, self.y, (self.heading_deg + left_deg) % 360)

    def rotation(self) -> Floats:
        """Return R, of shape (3, 3), whose columns are the observer's right, forward and up."""
        heading_rad = np.radians(self.heading_deg)
        cos, sin = np.cos(heading_rad), np.sin(heading_rad)
        return np.array([[sin, cos, 0.0], [-cos, sin, 0.0], [0.0, 0.0, 1.0]])

    def world_to_observer(self, points_world: ArrayLike) -> Floats:
        """Compute Rᵀ (v − t) for points of shape (..., 3)."""
        return np.asarray(np.subtract(points_world, (self.x, self.y, 0.0)) @ self.rotation())

    def observer_to_world(self, points_observer: ArrayLike) -> Floats:
        """Compute R v + t for points of shape (..., 3)."""
        rotated = np.asarray(points_observer, dtype=float) @ self.rotation().T
        return np.asarray(rotated + np.array([self.x, self.y, 0.0]))


@dataclass(frozen=True)
class WeightedPose(Pose):
    """One of several places where an observer may stand. A sample's weights sum to 1."""

    weight: float


def turn_to_face_deg(points_observer: Floats) -> Floats:
    """Compute the left turn, in [−180, 180], that faces each point of shape (..., 2 or 3)."""
    return np.asarray(np.degrees(np.arctan2(-points_observer[..., 0], points_observer[..., 1])))


def angle_between_deg(first_deg: ArrayLike, second_deg: ArrayLike) -> Floats:
    """Compute the unsigned difference of two headings, in [0, 180]."""
    return np.asarray(np.abs((np.subtract(first_deg, second_deg) + 180.0) % 360.0 - 180.0))
