"""Lifts a frame's 2D boxes to the 3D points of the things in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Floats
from tame3d.geometry.photograph import Photograph, transform_points
from tame3d.perception.detections import Detection

Voxels: TypeAlias = NDArray[np.int64]  # each packs a cell's three indices

VOXEL_M = 0.08

_GRID_WIDTH = 160
_ABOVE_FLOOR_M = 0.06
_MAX_DEPTH_M = 6.0  # depth cameras are too noisy beyond this
_MIN_POINTS = 6
_KEPT_POINTS = 400  # of a detection, which bounds the memory of a long sequence
_DEPTH_QUANTILE = 0.35  # the background is behind the object, so this is below the median
_DEPTH_REACH = 0.5  # in diagonals of the box


@dataclass(frozen=True, eq=False)
class Segment:
    """The surface that one detection shows."""

    detection: Detection
    voxels: Voxels  # distinct
    points_world: Floats  # (P, 3), a sample
    rgb: Floats  # (P, 3)


def lift_frame(
    photograph: Photograph, detections: Sequence[Detection], floor_z: float
) -> tuple[Voxels, list[Segment]]:
    """Return the voxels that a frame shows, and a segment for each detection that has depth."""
    image = photograph.read_color()
    points_camera = photograph.points_camera(_GRID_WIDTH).reshape(-1, 3)
    points_world = transform_points(photograph.camera_to_world, points_camera)
    pixels = photograph.color_intrinsics.project(points_camera)
    usable = (points_camera[:, 2] < _MAX_DEPTH_M) & (points_world[:, 2] > floor_z + _ABOVE_FLOOR_M)
    usable &= photograph.color_intrinsics.contains(pixels)
    points_world, pixels, depths_m = points_world[usable], pixels[usable], points_camera[usable, 2]
    voxels, (columns, rows) = find_voxels(points_world), pixels.astype(int).T
    rgb = np.asarray(image)[rows, columns]

    segments = []
    for detection in detections:
        chosen = _find_foreground(detection, pixels, depths_m, photograph.color_intrinsics.focal_px)
        if len(chosen) >= _MIN_POINTS:
            kept = chosen[:: 1 + len(chosen) // _KEPT_POINTS]
            segments.append(
                Segment(detection, np.unique(voxels[chosen]), points_world[kept], rgb[kept])
            )
    return np.unique(voxels), segments


def find_voxels(points_world: Floats) -> Voxels:
    x, y, z = (np.floor(points_world / VOXEL_M).astype(np.int64) & 0xFFFFF).T
    return np.asarray(x << 40 | y << 20 | z)


def _find_foreground(
    detection: Detection, pixels: Floats, depths_m: Floats, focal_px: tuple[float, float]
) -> NDArray[np.intp]:
    """Return the indices of the points in the box that are about as far away as its object."""
    low, high = np.reshape(detection.box, (2, 2))
    x, y = pixels.T
    inside = np.flatnonzero((x >= low[0]) & (x < high[0]) & (y >= low[1]) & (y < high[1]))
    if not len(inside):
        return inside
    depth_m = np.quantile(depths_m[inside], _DEPTH_QUANTILE)
    diagonal_m = depth_m * np.linalg.norm((high - low) / focal_px)
    return np.asarray(inside[np.abs(depths_m[inside] - depth_m) < _DEPTH_REACH * diagonal_m])
