"""A z-buffer of boxes: each is intersected with the rays of its own patch of the picture."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.boxes import CORNER_SIGNS, Boxes, turned
from tame3d.geometry.pinhole import BACKGROUND_RGB, NEAR_M, NOTHING, Indices, Pinhole, Singles

_EDGE_STARTS, _EDGE_ENDS = np.nonzero(np.triu(CORNER_SIGNS @ CORNER_SIGNS.T == 1))
_FLUSH_M = 1e-3  # of two faces in one plane, the smaller box's shows
_BACKDROP_M = 1e6
_BRIGHTNESS = np.array([0.76, 0.9, 1.06, 0.45])  # faces across x, y and z, then outlines
_OUTLINE = 3


class BoxRaster:
    survey_width = 128  # a sample is 6 cm wide at 3 m

    def __init__(self, boxes: Boxes) -> None:
        self._boxes = boxes
        # Scanned colours are dark, and shading would lose the darkest in black.
        lifted = 255 * (self._boxes.rgb / 255) ** 0.8
        shades = (lifted[:, None] * _BRIGHTNESS[:, None]).clip(max=255).reshape(-1, 3)
        self._palette = np.vstack([shades, [BACKGROUND_RGB] * len(_BRIGHTNESS)]).astype(np.uint8)

    def owners(self, pinhole: Pinhole) -> Indices:
        """Shape (height, width): the index of the object that each pixel shows."""
        return self._cast(pinhole, None)

    def picture(self, pinhole: Pinhole) -> Image.Image:
        faces = np.zeros((pinhole.height, pinhole.width), dtype=np.uint8)
        owners = self._cast(pinhole, faces)
        faces[1:][owners[1:] != owners[:-1]] = _OUTLINE
        faces[:, 1:][owners[:, 1:] != owners[:, :-1]] = _OUTLINE
        return Image.fromarray(self._palette.take(owners * len(_BRIGHTNESS) + faces, axis=0))

    def _cast(self, pinhole: Pinhole, faces: NDArray[np.uint8] | None) -> Indices:
        """Fills `faces`, if given, with the axis that each pixel's face lies across."""
        boxes = self._boxes
        rays = pinhole.rays_world()
        owners = np.full(rays.shape[1:], NOTHING, dtype=np.intp)
        depths = np.full(rays.shape[1:], np.inf, dtype=np.float32)
        eyes = turned(pinhole.eye_world - boxes.centers_world, -boxes.yaws_rad)
        around_eye = (np.abs(eyes) - boxes.half_sizes).max(axis=1) <= NEAR_M
        lows = (-boxes.half_sizes - eyes).astype(np.float32)[..., None, None]
        highs = (boxes.half_sizes - eyes).astype(np.float32)[..., None, None]
        # A ray parallel to a face meets it at infinity, which the comparisons handle.
        with np.errstate(divide="ignore", invalid="ignore"):
            for box, rows, columns in _patches(boxes, pinhole):
                owner, depth = owners[rows, columns], depths[rows, columns]
                if around_eye[box]:
                    # Drawn from within, it would hide the whole room, so it goes behind the rest.
                    owner[depth >= _BACKDROP_M] = box
                    np.minimum(depth, _BACKDROP_M, out=depth)
                    continue
                steps = _in_box_frame(rays[:, rows, columns], float(boxes.yaws_rad[box]))
                to_low, to_high = lows[box] / steps, highs[box] / steps
                entries = np.minimum(to_low, to_high)
                entry = entries.max(axis=0)
                shows = entry < depth + _FLUSH_M
                if boxes.nested_in[box].any():
                    shows |= boxes.nested_in[box].take(owner)
                shows &= entry <= np.maximum(to_low, to_high, out=to_high).min(axis=0)
                shows &= entry > 0
                np.copyto(depth, entry, where=shows)
                np.copyto(owner, box, where=shows)
                if faces is not None:
                    face = np.maximum(entries[1] == entry, (entries[2] == entry) * np.uint8(2))
                    np.copyto(faces[rows, columns], face, where=shows)
        return owners


def _in_box_frame(rays_world: Singles, yaw_rad: float) -> Singles:
    if not yaw_rad:
        return rays_world
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    world_to_box = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], dtype=np.float32)
    return (world_to_box @ rays_world.reshape(3, -1)).reshape(rays_world.shape)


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
