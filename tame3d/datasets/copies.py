"""Detect copies of a room by its boxes, whatever its name, format, object order or rounding."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene

# For each box, x, y and its three sizes. Heights are left out, since a floor may have been moved.
Signature: TypeAlias = list[list[float]]

_ROUNDINGS_M = (0.1, 0.01)
_SLACK_M = 0.0011  # covers finer roundings, and single precision


def room_signature(scene: Scene) -> Signature:
    """Return what `find_copies` needs of a scene, as a JSON value."""
    return [[*item.center[:2], *item.size] for item in scene.objects]


def find_copies(
    rooms: Mapping[str, Signature], originals: Mapping[str, Signature]
) -> Iterator[tuple[str, str]]:
    """Yield the names of each room and original that have the same boxes, up to rounding."""
    known = [(name, np.array(boxes)) for name, boxes in originals.items() if boxes]
    summaries = np.array([_summary(boxes) for _, boxes in known]).reshape(-1, 6)
    for name, signature in rooms.items():
        if signature:
            boxes = np.array(signature)
            near = np.abs(summaries - _summary(boxes)).max(axis=1) < _ROUNDINGS_M[0]
            for original, original_boxes in (known[index] for index in np.flatnonzero(near)):
                if _same_boxes(boxes, original_boxes):
                    yield name, original


def _summary(boxes: Floats) -> Floats:
    return np.append(boxes.mean(axis=0), len(boxes))


def _same_boxes(first: Floats, second: Floats) -> bool:
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    allowed_m = max(_rounding_m(first), _rounding_m(second)) / 2 + _SLACK_M
    return all(
        KDTree(one).query(other, p=np.inf)[0].max() <= allowed_m
        for one, other in ((first, second), (second, first))
    )


def _rounding_m(boxes: Floats) -> float:
    """Return the step to which all the numbers were rounded, or 0 if it is under 1 cm."""
    steps = (m for m in _ROUNDINGS_M if np.allclose(boxes / m, np.rint(boxes / m), 0, 1e-4))
    return next(steps, 0.0)
