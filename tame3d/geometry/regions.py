"""Where each object shows in a picture."""

from typing import NamedTuple

import numpy as np

from tame3d.geometry.pixels import NOTHING, Owners


class Region(NamedTuple):
    """An object's pixels: a point that is on them, and how many they are."""

    owner: int  # into `Scene.objects`
    x_px: float
    y_px: float
    area_px: float


def regions_of(owners: Owners, scale: float = 1.0) -> list[Region]:
    """Each shown object's region, the smallest first, in a picture `scale` times as wide.

    A centroid may lie on something else, so the point is the middle of a run of the object's pixels
    in one row: a long run, near the region's middle height.
    """
    width = owners.shape[1]
    changes = np.ones(owners.shape, dtype=bool)
    changes[:, 1:] = owners[:, 1:] != owners[:, :-1]
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=owners.size)
    indices, run_owner = np.unique(owners.ravel()[starts], return_inverse=True)
    rows, columns = np.divmod(starts, width)
    areas = np.bincount(run_owner, lengths)
    off_middle = np.abs(rows - (np.bincount(run_owner, lengths * rows) / areas)[run_owner])
    order = np.lexsort((2 * off_middle - lengths.clip(max=width // 4), run_owner))
    smallest_first = np.argsort(areas, kind="stable")
    best = order[np.searchsorted(run_owner[order], smallest_first)]
    regions = map(
        Region,
        indices[smallest_first].tolist(),
        ((columns[best] + lengths[best] / 2) * scale).tolist(),
        ((rows[best] + 0.5) * scale).tolist(),
        (areas[smallest_first] * scale**2).tolist(),
    )
    return [region for region in regions if region.owner != NOTHING]
