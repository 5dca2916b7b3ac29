"""A z-buffer of boxes: each is intersected with the rays of its own patch of the picture."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.boxes import CORNER_SIGNS, SceneBoxes, rotate_about_z
from tame3d.geometry.pinhole import NEAR_M, Pinhole, Singles
from tame3d.geometry.pixels import BACKGROUND_RGB, NOTHING, IdMap, Indices, pack_rgb, unpack_picture

_EDGE_STARTS, _EDGE_ENDS = np.nonzero(np.triu(CORNER_SIGNS @ CORNER_SIGNS.T == 1))
_OUTWARD = np.repeat([-1, 1], 3)  # the side of a box that each of its planes is on
_FLUSH = 1e-4  # of two faces in one plane, the smaller box's shows
_GRAZING_M = 1e-4
_BRIGHTNESS = np.array([0.76, 0.9, 1.06, 0.45])  # faces across x, y and z, then outlines
_OUTLINE = 3


class BoxRaster:
    """Draws boxes as solids. One that holds the observer would hide the room, and is outlined."""

    visibility_width = 128  # a sample is 6 cm wide at 3 m

    def __init__(self, boxes: SceneBoxes) -> None:
        self._boxes = boxes
        # Scanned colours are dark, and shading would lose the darkest in black.
        lifted = 255 * (self._boxes.rgb / 255) ** 0.8
        shades = (lifted[:, None] * _BRIGHTNESS[:, None]).clip(max=255).reshape(-1, 3)
        background = [BACKGROUND_RGB] * len(_BRIGHTNESS)
        self._palette = pack_rgb(np.vstack([shades, background]))
        self._is_nested = np.asarray(boxes.nested_in.any(axis=1))
        # With the boxes along the last axis, each step of `_find_patches` is one pass over memory.
        self._corners_world = boxes.corners_world[boxes.largest_first].T.reshape(3, -1)

    def id_map(self, pinhole: Pinhole) -> IdMap:
        """Return the index of the object that each pixel shows."""
        return self._cast(pinhole, None)

    def picture(self, pinhole: Pinhole) -> tuple[Image.Image, IdMap]:
        """Return the shaded and outlined view, and its id map."""
        faces = np.zeros((pinhole.height, pinhole.width), dtype=np.uint8)
        id_map = self._cast(pinhole, faces)
        faces[1:][id_map[1:] != id_map[:-1]] = _OUTLINE
        faces[:, 1:][id_map[:, 1:] != id_map[:, :-1]] = _OUTLINE
        return unpack_picture(self._palette.take(id_map * len(_BRIGHTNESS) + faces)), id_map

    def _cast(self, pinhole: Pinhole, faces: NDArray[np.uint8] | None) -> IdMap:
        """Find each pixel's box. Fills `faces`, if given, with the axis that its face is across.

        A ray is in a box once it has crossed every plane that faces the eye, and until it crosses
        one of the others. The buffer holds inverse depths.
        """
        id_map = np.full((pinhole.height, pinhole.width), NOTHING, dtype=np.int32)
        inverse_depths = np.zeros(id_map.shape, dtype=np.float32)
        in_view, patches = self._find_patches(pinhole)
        holding = self._boxes.holding(pinhole.eye_world).tolist()
        outlines = []
        for box, (left, top, right, bottom), by_column, by_row, axes in zip(
            in_view.tolist(), patches, *_compute_planes(self._boxes, in_view, pinhole), strict=True
        ):
            if holding[box]:  # its outline may lie on the patch's border
                left, top, right, bottom = max(left - 1, 0), max(top - 1, 0), right + 1, bottom + 1
            patch = np.s_[top:bottom, left:right]
            shown, best = id_map[patch], inverse_depths[patch]
            # As a matrix product, these sums take half the time that broadcasting does.
            planes = by_row[:, top:bottom] @ by_column[:, :, left:right]
            if holding[box] or not axes:
                outlines.append((box, shown, _find_edges(planes, len(axes))))
                continue
            entry = np.minimum.reduce(planes[: len(axes)]) if len(axes) > 1 else planes[0]
            shows = entry > best
            if self._is_nested[box]:
                shows |= self._boxes.nested_in[box].take(shown)
            if not np.count_nonzero(shows):
                continue
            shows &= entry >= np.maximum.reduce(planes[len(axes) :])
            np.copyto(best, entry * (1 - _FLUSH), where=shows)
            np.copyto(shown, box, where=shows)
            if faces is not None:
                for axis, plane in zip(axes, planes, strict=False):
                    np.copyto(faces[patch], axis, where=shows & (plane == entry))
        for box, shown, edges in outlines:
            shown[edges] = box
        return id_map

    def _find_patches(self, pinhole: Pinhole) -> tuple[Indices, list[list[int]]]:
        """Return the boxes in view, largest first, and the left, top, right and bottom of each."""
        corners = pinhole.axes_world.T @ (self._corners_world - pinhole.eye_world[:, None])
        corners = corners.reshape(3, len(CORNER_SIGNS), -1)
        starts, ends = corners.take(_EDGE_STARTS, axis=1), corners.take(_EDGE_ENDS, axis=1)
        crosses = (starts[2] < NEAR_M) != (ends[2] < NEAR_M)
        edges = ends - starts
        cuts = starts + (NEAR_M - starts[2]) / np.where(crosses, edges[2], 1) * edges
        # What is left of a box beyond the near plane: corners, and the points where edges are cut.
        outline = np.concatenate([corners, cuts], axis=1)
        kept = np.concatenate([corners[2] >= NEAR_M, crosses])
        slopes = outline[:2] / np.maximum(outline[2], NEAR_M)
        lowest = np.where(kept, slopes, np.inf).min(axis=1)
        highest = np.where(kept, slopes, -np.inf).max(axis=1)
        size = np.array([[pinhole.width], [pinhole.height]] * 2)
        bounds = np.rint(np.concatenate([lowest, highest]) * pinhole.focal_px + size / 2)
        bounds = np.minimum(np.maximum(bounds, 0), size).astype(int)
        shown = (bounds[0] < bounds[2]) & (bounds[1] < bounds[3])
        return self._boxes.largest_first[shown], bounds.T[shown].tolist()


def _find_edges(planes: Singles, facing: int) -> NDArray[np.bool_]:
    """Mark the pixels at which a ray starts to leave a box by another face, or to miss it.

    `planes` holds the inverse depths of its six planes, of which the first `facing` face the eye.
    """
    exit_face = planes[facing:].argmax(axis=0)
    if facing:
        exit_face[planes[:facing].min(axis=0) < planes[facing:].max(axis=0)] = -1
    edges = np.zeros(exit_face.shape, dtype=bool)
    edges[1:] = exit_face[1:] != exit_face[:-1]
    edges[:, 1:] |= exit_face[:, 1:] != exit_face[:, :-1]
    return edges


def _compute_planes(
    boxes: SceneBoxes, chosen: Indices, pinhole: Pinhole
) -> tuple[Singles, Singles, list[list[int]]]:
    """Compute the inverse depth of each box's six planes, as a column's term plus a row's.

    Shapes are (B, 6, 2, width) and (B, 6, height, 2): each term is paired with a 1, so that the
    product of the two is that sum. Planes that face the eye come first, and their axes are listed.
    """
    # The eye and the camera's axes, in each box's own frame.
    vectors = np.empty((4, len(chosen), 3))
    vectors[0] = pinhole.eye_world - boxes.centers_world[chosen]
    vectors[1:] = pinhole.axes_world.T[:, None]
    vectors = rotate_about_z(vectors, -boxes.yaws_rad[chosen])
    eyes, camera_axes, half_sizes = vectors[0], vectors[1:], boxes.half_sizes[chosen]
    margins = np.concatenate([half_sizes + eyes, half_sizes - eyes], axis=1)
    facing = margins < -_GRAZING_M
    offsets = _OUTWARD * np.where(facing, margins, np.maximum(margins, _GRAZING_M))
    each, order = np.arange(len(chosen))[:, None], np.argsort(~facing, axis=1, kind="stable")
    slopes = camera_axes[:, each, order % 3] / offsets[each, order]
    per_right, per_down, ahead = slopes.astype(np.float32)[..., None]
    right, down = pinhole.slopes()
    by_column = np.ones((len(chosen), 6, 2, pinhole.width), dtype=np.float32)
    by_row = np.ones((len(chosen), 6, 2, pinhole.height), dtype=np.float32)
    by_column[:, :, 0], by_row[:, :, 1] = per_right * right + ahead, per_down * down
    facing_axes = [list(compress((0, 1, 2, 0, 1, 2), row)) for row in facing.tolist()]
    return by_column, by_row.swapaxes(2, 3), facing_axes
