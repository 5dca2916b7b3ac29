"""A z-buffer of boxes: each is intersected with the rays of its own patch of the picture."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.boxes import CORNER_SIGNS, Boxes, turned
from tame3d.geometry.pinhole import NEAR_M, Pinhole, Singles
from tame3d.geometry.pixels import BACKGROUND_RGB, NOTHING, Owners, packed, picture_of

_EDGE_STARTS, _EDGE_ENDS = np.nonzero(np.triu(CORNER_SIGNS @ CORNER_SIGNS.T == 1))
_FLUSH = 1e-4  # of two faces in one plane, the smaller box's shows
_GRAZING_M = 1e-4
_BRIGHTNESS = np.array([0.76, 0.9, 1.06, 0.45])  # faces across x, y and z, then outlines
_OUTLINE = 3


class BoxRaster:
    survey_width = 128  # a sample is 6 cm wide at 3 m

    def __init__(self, boxes: Boxes) -> None:
        self._boxes = boxes
        # Scanned colours are dark, and shading would lose the darkest in black.
        lifted = 255 * (self._boxes.rgb / 255) ** 0.8
        shades = (lifted[:, None] * _BRIGHTNESS[:, None]).clip(max=255).reshape(-1, 3)
        background = [BACKGROUND_RGB] * len(_BRIGHTNESS)
        self._palette = packed(np.vstack([shades, background]))

    def owners(self, pinhole: Pinhole) -> Owners:
        return self._cast(pinhole, None)

    def picture(self, pinhole: Pinhole) -> tuple[Image.Image, Owners]:
        faces = np.zeros((pinhole.height, pinhole.width), dtype=np.uint8)
        owners = self._cast(pinhole, faces)
        faces[1:][owners[1:] != owners[:-1]] = _OUTLINE
        faces[:, 1:][owners[:, 1:] != owners[:, :-1]] = _OUTLINE
        return picture_of(self._palette.take(owners * len(_BRIGHTNESS) + faces)), owners

    def _cast(self, pinhole: Pinhole, faces: NDArray[np.uint8] | None) -> Owners:
        """Fills `faces`, if given, with the axis that each pixel's face lies across.

        A ray is in a box once it has crossed every plane that faces the eye, and until it crosses
        one of the others. Depths are kept as nearness, 1 / depth.
        """
        boxes = self._boxes
        owners = np.full((pinhole.height, pinhole.width), NOTHING, dtype=np.int32)
        nearness = np.zeros(owners.shape, dtype=np.float32)
        by_column, by_row, facing_axes = _planes(boxes, pinhole)
        for box, rows, columns in _patches(boxes, pinhole):
            owner, best, axes = owners[rows, columns], nearness[rows, columns], facing_axes[box]
            if not axes:
                # Drawn from within, it would hide the whole room, so it goes behind the rest.
                owner[best == 0] = box
                continue
            planes = by_column[box, :, None, columns] + by_row[box, :, rows, None]
            entry = reduce(np.minimum, planes[: len(axes)])
            shows = entry > best
            if boxes.nested_in[box].any():
                shows |= boxes.nested_in[box].take(owner)
            shows &= entry >= reduce(np.maximum, planes[len(axes) :])
            np.copyto(best, entry * (1 - _FLUSH), where=shows)
            np.copyto(owner, box, where=shows)
            if faces is not None:
                for axis, plane in zip(axes, planes, strict=False):
                    np.copyto(faces[rows, columns], axis, where=shows & (plane == entry))
        return owners


def _planes(boxes: Boxes, pinhole: Pinhole) -> tuple[Singles, Singles, list[list[int]]]:
    """The nearness of each box's six planes, which is a column's term plus a row's.

    Shapes are (B, 6, width) and (B, 6, height). Planes that face the eye come first, and their axes
    are listed for each box.
    """
    eyes = turned(pinhole.eye_world - boxes.centers_world, -boxes.yaws_rad)
    offsets = np.hstack([-boxes.half_sizes - eyes, boxes.half_sizes - eyes])
    outward = np.repeat([-1, 1], 3)
    facing = offsets * outward < -_GRAZING_M
    offsets = np.where(facing, offsets, outward * np.maximum(offsets * outward, _GRAZING_M))
    order = np.argsort(~facing, axis=1, kind="stable")
    camera_axes = turned(pinhole.axes_world.T[:, None].repeat(len(eyes), axis=1), -boxes.yaws_rad)
    each = np.arange(len(eyes))[:, None]
    slopes = camera_axes[:, each, order % 3] / offsets[each, order]
    per_right, per_down, ahead = slopes.astype(np.float32)[..., None]
    right, down = pinhole.slopes()
    facing_axes = [[i % 3 for i, faces in enumerate(row) if faces] for row in facing.tolist()]
    return per_right * right + ahead, per_down * down, facing_axes


def _patches(boxes: Boxes, pinhole: Pinhole) -> Iterator[tuple[int, slice, slice]]:
    """Each box in view, largest first, with the rows and columns that bound it."""
    corners = pinhole.world_to_camera(boxes.corners_world[boxes.largest_first])
    starts, ends = corners[:, _EDGE_STARTS], corners[:, _EDGE_ENDS]
    crosses = (starts[..., 2] < NEAR_M) != (ends[..., 2] < NEAR_M)
    along = (NEAR_M - starts[..., 2]) / np.where(crosses, (ends - starts)[..., 2], 1)
    # What is left of a box beyond the near plane: corners, and the points where edges are cut.
    outline = np.concatenate([corners, starts + along[..., None] * (ends - starts)], axis=1)
    kept = np.concatenate([corners[..., 2] >= NEAR_M, crosses], axis=1)[..., None]
    size = np.array([pinhole.width, pinhole.height])
    pixels = outline[..., :2] / outline[..., 2:].clip(min=NEAR_M) * pinhole.focal_px + size / 2
    first = np.where(kept, pixels, np.inf).min(axis=1).round().clip(0, size)
    last = np.where(kept, pixels, -np.inf).max(axis=1).round().clip(0, size)
    patches = np.column_stack([boxes.largest_first, first, last]).astype(int)
    for box, left, top, right, bottom in patches[(first < last).all(axis=1)].tolist():
        yield box, slice(top, bottom), slice(left, right)
