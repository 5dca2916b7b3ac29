"""What every raster returns: each pixel's object and colour, and each object's region."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

IdMap: TypeAlias = NDArray[np.int32]  # (height, width), into `Scene.objects`
Indices: TypeAlias = NDArray[np.intp]

NOTHING = -1  # the value of a pixel that shows no object; as an index, a table's last entry
BACKGROUND_RGB = (232, 236, 241)


def pack_rgb(rgb: ArrayLike) -> NDArray[np.uint32]:
    """Pack colours of shape (N, 3) into one word each, which is several times faster to look up."""
    return np.pad(np.asarray(rgb).astype(np.uint8), ((0, 0), (0, 1))).view(np.uint32).ravel()


def unpack_picture(words: NDArray[np.uint32]) -> Image.Image:
    """Make a picture from packed colours of shape (height, width)."""
    height, width = words.shape
    return Image.frombytes("RGB", (width, height), words.tobytes(), "raw", "RGBX")


def shares_by_id(id_map: IdMap, ids: Sequence[str]) -> dict[str, float]:
    """Return each visible object's share of the pixels, in the order of `ids`."""
    counts = np.bincount(id_map.ravel() - NOTHING)[1:].tolist()
    return {ids[index]: count / id_map.size for index, count in enumerate(counts) if count}


class Region(NamedTuple):
    """An object's pixels: a point that is on them, and how many they are."""

    object_index: int  # into `Scene.objects`
    x_px: float
    y_px: float
    area_px: float


def find_regions(id_map: IdMap, scale: float = 1.0) -> list[Region]:
    """Find each visible object's region, smallest first, in a picture `scale` times as wide.

    A centroid may lie on something else, so the point is the middle of a run of the object's pixels
    in one row: a long run, near the region's middle height.
    """
    width = id_map.shape[1]
    changes = np.ones(id_map.shape, dtype=bool)
    changes[:, 1:] = id_map[:, 1:] != id_map[:, :-1]
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=id_map.size)
    indices, run_region = np.unique(id_map.ravel()[starts], return_inverse=True)
    rows, columns = np.divmod(starts, width)
    areas = np.bincount(run_region, lengths)
    off_middle = np.abs(rows - (np.bincount(run_region, lengths * rows) / areas)[run_region])
    order = np.lexsort((2 * off_middle - lengths.clip(max=width // 4), run_region))
    smallest_first = np.argsort(areas, kind="stable")
    best = order[np.searchsorted(run_region[order], smallest_first)]
    regions = map(
        Region,
        indices[smallest_first].tolist(),
        ((columns[best] + lengths[best] / 2) * scale).tolist(),
        ((rows[best] + 0.5) * scale).tolist(),
        (areas[smallest_first] * scale**2).tolist(),
    )
    return [region for region in regions if region.object_index != NOTHING]
