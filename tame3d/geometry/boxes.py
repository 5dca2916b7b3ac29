"""A scene's boxes as arrays, their overlaps, and their nesting."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Floats
from tame3d.geometry.memo import weak_cache
from tame3d.geometry.pixels import Indices
from tame3d.geometry.scene import Scene, SceneObject

CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))

_THINNEST_M = 0.002  # so that a flat poster still has a volume
_NESTED_SHARE = 0.3  # of a box's volume
_RECESS_M = 0.15  # how far behind its wall's box a door or window may be set
_OPENING = re.compile(r"\b(door|window)", re.IGNORECASE)
_WALL = re.compile(r"\bwalls?$", re.IGNORECASE)
_BATCH_SIZE = 128  # bounds the memory that pairs of boxes take
_UNDERFOOT_M = 0.25  # a box that ends below this is the floor, or lies on it
_UNCOLOURED_RGB = (170, 170, 170)


@dataclass(frozen=True, eq=False)
class SceneBoxes:
    """A scene's boxes as arrays, in the order of its objects.

    A box only bounds its object. A pillow lies within its bed's box and a picture within its
    wall's, yet both are in plain sight: a box never hides a smaller one that is nested in it.
    """

    centers_world: Floats  # (B, 3)
    half_sizes: Floats  # (B, 3)
    yaws_rad: Floats  # (B,)
    corners_world: Floats  # (B, 8, 3), in the order of `CORNER_SIGNS`
    rgb: NDArray[np.uint8]  # (B, 3)
    largest_first: Indices  # (B,)
    nested_in: NDArray[np.bool_]  # (B, B + 1), inner by outer; the last column is for `NOTHING`

    def holding(self, eye_world: Floats) -> NDArray[np.bool_]:
        """Return which boxes the observer stands or sits in, such as an L-shaped counter's."""
        eye = rotate_about_z(eye_world - self.centers_world, -self.yaws_rad)
        around = (np.abs(eye[:, :2]) < self.half_sizes[:, :2]).all(axis=1)
        top_m = self.centers_world[:, 2] + self.half_sizes[:, 2]
        return np.asarray(around & (top_m > _UNDERFOOT_M) & (eye[:, 2] > -self.half_sizes[:, 2]))


@weak_cache
def prepare_boxes(scene: Scene) -> SceneBoxes:
    """Convert the scene's boxes to arrays. The result is cached."""
    objects = scene.objects
    centers = np.array([item.center for item in objects], dtype=float).reshape(-1, 3)
    sizes = np.array([item.size for item in objects], dtype=float).reshape(-1, 3)
    half_sizes = np.maximum(sizes, _THINNEST_M) / 2
    yaws_rad = np.radians([item.yaw_deg for item in objects])
    colours = [item.color or _UNCOLOURED_RGB for item in objects]
    offsets = rotate_about_z(CORNER_SIGNS * half_sizes[:, None], yaws_rad[:, None])
    return SceneBoxes(
        centers_world=centers,
        half_sizes=half_sizes,
        yaws_rad=yaws_rad,
        corners_world=centers[:, None] + offsets,
        rgb=np.array(colours, dtype=np.uint8).reshape(-1, 3),
        largest_first=np.argsort(-half_sizes.prod(axis=1), kind="stable"),
        nested_in=_find_nesting(centers, half_sizes, yaws_rad, [item.label for item in objects]),
    )


def rotate_about_z(vectors: Floats, left_rad: Floats) -> Floats:
    """Rotate vectors of shape (..., 3) counter-clockwise about +z."""
    cos, sin = np.cos(left_rad), np.sin(left_rad)
    x, y, result = vectors[..., 0], vectors[..., 1], vectors.astype(np.result_type(vectors, cos))
    result[..., 0], result[..., 1] = cos * x - sin * y, sin * x + cos * y
    return result


def aligned_bounds(
    objects: Sequence[SceneObject], min_size_m: float, axes_yaw_deg: float = 0.0
) -> Floats:
    """Return the lowest and highest corner of each object, along axes that have the given yaw.

    The shape is (B, 2, 3). No side counts as under `min_size_m`, so that flat things can overlap.
    """
    centers = np.reshape([item.center for item in objects], (-1, 1, 3))
    sizes = np.reshape([item.size for item in objects], (-1, 1, 3)).clip(min=min_size_m)
    yaws_rad = np.radians([item.yaw_deg for item in objects])
    corners = centers + rotate_about_z(CORNER_SIGNS * sizes / 2, yaws_rad[:, None])
    corners = rotate_about_z(corners, np.radians(-axes_yaw_deg))
    return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


def shared_volume(first: Floats, second: Floats) -> Floats:
    """Compute the volume that two `aligned_bounds` have in common. Leading axes broadcast."""
    low, high = np.maximum(first, second)[..., 0, :], np.minimum(first, second)[..., 1, :]
    return np.asarray((high - low).clip(min=0).prod(axis=-1))


def box_iou(first: Floats, second: Floats) -> Floats:
    """Compute the intersection over union of two `aligned_bounds`. Leading axes broadcast."""
    shared = shared_volume(first, second)
    union = shared_volume(first, first) + shared_volume(second, second) - shared
    return np.asarray(shared / union).round(9)  # so that ties are exact


def _find_nesting(
    centers: Floats, half_sizes: Floats, yaws_rad: Floats, labels: Sequence[str]
) -> NDArray[np.bool_]:
    """Find which box is nested in which; see `SceneBoxes.nested_in`."""
    volumes = half_sizes.prod(axis=1)
    openings = np.array([bool(_OPENING.search(label)) for label in labels], dtype=bool)
    walls = np.array([bool(_WALL.search(label)) for label in labels], dtype=bool)
    nested_in = np.zeros((len(labels), len(labels) + 1), dtype=bool)
    for inner, outer in _find_close_pairs(centers, half_sizes, volumes):
        # The inner box as an interval along each of the outer box's own axes.
        middle = rotate_about_z(centers[inner] - centers[outer], -yaws_rad[outer])
        half, relative_rad = half_sizes[inner], yaws_rad[inner] - yaws_rad[outer]
        reach = np.maximum(
            np.abs(rotate_about_z(half, relative_rad)), np.abs(rotate_about_z(half, -relative_rad))
        )
        bound = half_sizes[outer]
        overlap = np.minimum(middle + reach, bound) - np.maximum(middle - reach, -bound)
        inside = (overlap.clip(min=0) / (2 * reach)).prod(axis=1) >= _NESTED_SHARE
        across = np.arange(3) == bound[:, :2].argmin(axis=1, keepdims=True)
        set_into = np.where(across, overlap > -_RECESS_M, overlap >= reach).all(axis=1)
        nested_in[inner, outer] = inside | (openings[inner] & walls[outer] & set_into)
    return nested_in


def _find_close_pairs(
    centers: Floats, half_sizes: Floats, volumes: Floats
) -> Iterator[tuple[Indices, Indices]]:
    """Yield batches of smaller boxes, each with a larger one that is near enough to hold it."""
    x, y = centers[:, 0], centers[:, 1]
    # Seen along the outer box's axes, the inner one's footprint grows by up to √2.
    radii = np.sqrt(2) * np.hypot(half_sizes[:, 0], half_sizes[:, 1]) + _RECESS_M
    for first in range(0, len(centers), _BATCH_SIZE):
        batch = np.s_[first : first + _BATCH_SIZE, None]
        close = (x - x[batch]) ** 2 + (y - y[batch]) ** 2 < (radii + radii[batch]) ** 2
        outer, inner = np.nonzero(close & (volumes < volumes[batch]))
        yield inner, outer + first
