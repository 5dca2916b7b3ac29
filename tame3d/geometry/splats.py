"""A z-buffer of coloured points, each drawn as a square just wide enough to meet its neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.memo import while_alive
from tame3d.geometry.pinhole import NEAR_M, Pinhole, Singles
from tame3d.geometry.pixels import BACKGROUND_RGB, NOTHING, Indices, Owners, packed, picture_of
from tame3d.geometry.scene import PointCloud

_VOXEL_M = 0.015  # finer detail than this is below a pixel at 3 m
_NEIGHBOURS = 8
_FARTHEST_NEIGHBOUR_M = 0.5
# No side is over twice the one before it, so one shifted copy of a square makes the next.
_SIDES_PX = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 24, 36, 60, 120, 240, 480])
_LEVEL_OF_SIDE = np.searchsorted(_SIDES_PX, np.arange(_SIDES_PX[-1] + 1)).astype(np.uint8)
_EMPTY = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Splats:
    """`colours` and `object_index` end with an entry for `NOTHING`."""

    xyz_world: Singles  # (3, P)
    radii_m: Singles  # (P,)
    colours: NDArray[np.uint32]  # (P + 1,), packed
    object_index: NDArray[np.int32]  # (P + 1,)

    survey_width = 384

    def owners(self, pinhole: Pinhole) -> Owners:
        return self.object_index.take(self._nearest(pinhole))

    def picture(self, pinhole: Pinhole) -> Image.Image:
        return picture_of(self.colours.take(self._nearest(pinhole)))

    def _nearest(self, pinhole: Pinhole) -> Indices:
        eye_world = pinhole.eye_world.astype(np.float32)[:, None]
        x, y, depth = pinhole.axes_world.T.astype(np.float32) @ (self.xyz_world - eye_world)
        slope = pinhole.width / 2 / pinhole.focal_px
        ahead = np.flatnonzero((depth > NEAR_M) & (np.abs(x) - 2 * self.radii_m < depth * slope))
        depth = depth[ahead]
        right, down = x[ahead] / depth, y[ahead] / depth
        # Perspective stretches whatever lies off the axis.
        stretch = np.sqrt(1 + np.maximum(right * right, down * down).clip(max=slope**2))
        return nearest_squares(
            ahead,
            right * pinhole.focal_px + pinhole.width / 2,
            down * pinhole.focal_px + pinhole.height / 2,
            2 * pinhole.focal_px * self.radii_m[ahead] / depth * stretch,
            depth,
            (pinhole.width, pinhole.height),
        )


@while_alive
def splats_of(points: PointCloud) -> Splats:
    kept = _one_per_voxel(points)
    xyz_world, object_index = points.xyz_world[kept], points.object_index[kept]
    return Splats(
        xyz_world=np.ascontiguousarray(xyz_world.T, dtype=np.float32),
        radii_m=_radii_m(xyz_world, object_index),
        colours=packed(np.vstack([points.rgb[kept], BACKGROUND_RGB])),
        object_index=np.append(object_index, NOTHING).astype(np.int32),
    )


def nearest_squares(
    names: Indices,
    x_px: Singles,
    y_px: Singles,
    sides_px: Singles,
    depths: Singles,
    size_px: tuple[int, int],
) -> Indices:
    """For each pixel, the name of the nearest square that covers it. Depths are positive.

    Each square starts as its top left pixel. The largest are entered first, and the whole buffer is
    smeared right and down before each smaller size, so the cost does not grow with a square's area.
    """
    width, height = size_px
    levels = _LEVEL_OF_SIDE.take(np.ceil(sides_px).astype(np.intp), mode="clip")
    sides = _SIDES_PX.astype(np.float32).take(levels)
    left, top = np.rint(x_px - sides / 2), np.rint(y_px - sides / 2)
    shown = np.flatnonzero((left > -sides) & (left < width) & (top > -sides) & (top < height))
    shown = shown[np.argsort(levels[shown], kind="stable")]
    columns, rows = left[shown].astype(np.intp), top[shown].astype(np.intp)
    # Positive floats sort as their bits do, so the least key is the nearest square's.
    keys = depths[shown].view(np.int32).astype(np.int64) << 32 | names[shown]
    starts = np.cumsum([0, *np.bincount(levels[shown])])

    pad_x, pad_y = -columns.min(initial=0), -rows.min(initial=0)
    buffer = np.full((height + pad_y, width + pad_x), _EMPTY)
    spare = np.empty_like(buffer)
    cells = (rows + pad_y) * buffer.shape[1] + columns + pad_x
    for level in reversed(range(len(starts) - 1)):
        batch = slice(starts[level], starts[level + 1])
        np.minimum.at(buffer.ravel(), cells[batch], keys[batch])
        if level:
            shift = _SIDES_PX[level] - _SIDES_PX[level - 1]
            _smear(buffer, spare, shift)
            _smear(spare.T, buffer.T, shift)
    return buffer[pad_y:, pad_x:].astype(np.int32).astype(np.intp)  # `_EMPTY` ends as `NOTHING`


def _smear(source: NDArray[np.int64], target: NDArray[np.int64], shift: int) -> None:
    target[:shift] = source[:shift]
    np.minimum(source[shift:], source[:-shift], out=target[shift:])


def _one_per_voxel(points: PointCloud) -> Indices:
    """One point of each object in each voxel, which bounds the cost of a dense scan."""
    cells = np.floor(points.xyz_world / _VOXEL_M).astype(np.int64)
    keys = points.object_index.astype(np.int64)
    for axis in cells.T:
        keys = keys << 16 | axis & 0xFFFF  # repeats every 983 m
    return np.unique(keys, return_index=True)[1]


def _radii_m(xyz_world: Singles, object_index: NDArray[np.int32]) -> Singles:
    from scipy.spatial import KDTree  # slow to import, and only scans need it

    # A fourth coordinate keeps objects apart, or a dense cup would shrink the table's splats.
    apart = np.column_stack([xyz_world, object_index])
    distances, _ = KDTree(apart, balanced_tree=False).query(
        apart, _NEIGHBOURS + 1, distance_upper_bound=_FARTHEST_NEIGHBOUR_M
    )
    distances[np.isinf(distances)] = 0
    # On a square grid this is half a cell's diagonal. Uneven points, whose first neighbour is
    # closer and whose gaps are wider, get more.
    radii = (distances.max(axis=1) - 0.7 * distances[:, 1]).clip(min=_VOXEL_M / 2)
    # A stray point must not become a slab.
    group = object_index - NOTHING
    typical = np.exp(np.bincount(group, np.log(radii)) / np.bincount(group).clip(min=1))
    return np.asarray(np.minimum(radii, 2.5 * typical[group]), dtype=np.float32)
