"""A z-buffer of coloured points, each drawn as a square just wide enough to meet its neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.frames import Floats
from tame3d.geometry.memo import weak_cache
from tame3d.geometry.pinhole import NEAR_M, Pinhole, Singles
from tame3d.geometry.pixels import BACKGROUND_RGB, NOTHING, IdMap, Indices, pack_rgb, unpack_picture
from tame3d.geometry.scene import PointCloud

_VOXEL_M = 0.015  # finer detail than this is below a pixel at 3 m
_NEIGHBOURS = 8
_FARTHEST_NEIGHBOUR_M = 0.5
_BRIGHTNESS = np.array([0.8, 0.9, 1.0])  # of surfaces that lie across x, y and z
# No side is over twice the one before it, so one shifted copy of a square makes the next.
_SIDES_PX = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 24, 36, 60, 120, 240, 480])
_LEVEL_OF_SIDE = np.searchsorted(_SIDES_PX, np.arange(_SIDES_PX[-1] + 1)).astype(np.uint8)
_EMPTY = np.iinfo(np.uint32).max


@dataclass(frozen=True, eq=False)
class Splats:
    """A cloud ready to draw. `colours` and `object_index` end with an entry for `NOTHING`."""

    xyz_world: Singles  # (3, P)
    radii_m: Singles  # (P,)
    colours: NDArray[np.uint32]  # (P + 1,), packed
    object_index: NDArray[np.int32]  # (P + 1,)

    visibility_width = 512

    def id_map(self, pinhole: Pinhole) -> IdMap:
        """Return the index of the object that each pixel shows."""
        return self.object_index.take(self._nearest(pinhole))

    def picture(self, pinhole: Pinhole) -> tuple[Image.Image, IdMap]:
        """Return the view and its id map."""
        nearest = self._nearest(pinhole)
        return unpack_picture(self.colours.take(nearest)), self.object_index.take(nearest)

    def _nearest(self, pinhole: Pinhole) -> Indices:
        xyz_camera = pinhole.axes_world.T.astype(np.float32) @ self.xyz_world
        xyz_camera -= (pinhole.eye_world @ pinhole.axes_world).astype(np.float32)[:, None]
        x, y, depth = xyz_camera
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


@weak_cache
def prepare_splats(points: PointCloud) -> Splats:
    """Convert a cloud to splats. The result is cached."""
    kept = _one_per_voxel(points)
    xyz_world, object_index = points.xyz_world[kept], points.object_index[kept]
    distances_m, neighbours = _neighbours(xyz_world, object_index)
    lit = points.rgb[kept] * _brightness(xyz_world, neighbours)[:, None]
    return Splats(
        xyz_world=np.ascontiguousarray(xyz_world.T, dtype=np.float32),
        radii_m=_radii_m(distances_m, object_index),
        colours=pack_rgb(np.vstack([lit, BACKGROUND_RGB])),
        object_index=np.append(object_index, NOTHING).astype(np.int32),
    )


def nearest_squares(
    ids: Indices,
    x_px: Singles,
    y_px: Singles,
    sides_px: Singles,
    depths: Singles,
    size_px: tuple[int, int],
) -> Indices:
    """Return for each pixel the id of the nearest square that covers it. Depths are positive.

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
    keys, index_bits = _sort_keys(depths[shown])
    starts = np.cumsum([0, *np.bincount(levels[shown])])

    # The buffer is flat for speed; what runs off a row's end falls into the next row's margin.
    pad_x = int(np.maximum(-columns, columns + sides[shown] - width).max(initial=0))
    pad_y = -int(rows.min(initial=0))
    stride = width + pad_x
    buffer = np.full((height + pad_y) * stride, _EMPTY, dtype=np.uint32)
    spare = np.empty_like(buffer)
    cells = (rows + pad_y) * stride + columns + pad_x
    for level in reversed(range(len(starts) - 1)):
        batch = slice(starts[level], starts[level + 1])
        np.minimum.at(buffer, cells[batch], keys[batch])
        if level:
            shift = _SIDES_PX[level] - _SIDES_PX[level - 1]
            _smear(buffer, spare, shift)
            _smear(spare, buffer, shift * stride)
    indices = buffer.reshape(-1, stride)[pad_y:, pad_x:] & ((1 << index_bits) - 1)
    # `_EMPTY` holds an index past the end.
    return np.append(ids[shown], NOTHING).take(indices, mode="clip")


def _sort_keys(depths: Singles) -> tuple[NDArray[np.uint32], int]:
    """Pack each depth into a word that sorts as it does, with its index in the lowest bits."""
    index_bits = len(depths).bit_length()
    ranks = depths.view(np.uint32)  # positive floats sort as their bits do
    ranks = ranks - ranks.min(initial=_EMPTY)
    excess_bits = max(int(ranks.max(initial=0)).bit_length() + index_bits - 32, 0)
    return ranks >> excess_bits << index_bits | np.arange(len(depths), dtype=np.uint32), index_bits


def _smear(source: NDArray[np.uint32], target: NDArray[np.uint32], shift: int) -> None:
    target[:shift] = source[:shift]
    np.minimum(source[shift:], source[:-shift], out=target[shift:])


def _one_per_voxel(points: PointCloud) -> Indices:
    """Keep one point of each object in each voxel, which bounds the cost of a dense scan."""
    cells = np.floor(points.xyz_world / _VOXEL_M).astype(np.int64)
    keys = points.object_index.astype(np.int64)
    for axis in cells.T:
        keys = keys << 16 | axis & 0xFFFF  # repeats every 983 m
    return np.unique(keys, return_index=True)[1]


def _neighbours(xyz_world: Singles, object_index: NDArray[np.int32]) -> tuple[Floats, Indices]:
    """Find each point's neighbours in its own object. The point is first, and pads the list."""
    from scipy.spatial import KDTree  # slow to import, and only scans need it

    # A fourth coordinate keeps objects apart, or a dense cup would shrink the table's splats.
    apart = np.column_stack([xyz_world, object_index])
    distances_m, neighbours = KDTree(apart, balanced_tree=False).query(
        apart, _NEIGHBOURS + 1, distance_upper_bound=_FARTHEST_NEIGHBOUR_M
    )
    near = np.isfinite(distances_m)
    return np.where(near, distances_m, 0), np.where(near, neighbours, neighbours[:, :1])


def _brightness(xyz_world: Singles, neighbours: Indices) -> Floats:
    """Compute each point's shading, so that an evenly coloured thing shows its shape."""
    # A surface lies across the axis along which its points spread least.
    spreads = np.column_stack([axis[neighbours].var(axis=1) for axis in xyz_world.T])
    across = 1 / (spreads + (_VOXEL_M / 4) ** 2)
    return np.asarray(across @ _BRIGHTNESS / across.sum(axis=1))


def _radii_m(distances_m: Floats, object_index: NDArray[np.int32]) -> Singles:
    # On a square grid this is half a cell's diagonal. Uneven points, whose first neighbour is
    # closer and whose gaps are wider, get more.
    radii = (distances_m.max(axis=1) - 0.7 * distances_m[:, 1]).clip(min=_VOXEL_M / 2)
    # A stray point must not become a slab.
    group = object_index - NOTHING
    typical = np.exp(np.bincount(group, np.log(radii)) / np.bincount(group).clip(min=1))
    return np.asarray(np.minimum(radii, 2.5 * typical[group]), dtype=np.float32)
