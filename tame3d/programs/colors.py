"""Colour words for an object's mean colour."""

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Floats

# Each word has a pure shade, and the duller ones that it takes in a scanned room.
_SHADES = {
    "black": [(20, 20, 20), (50, 47, 45)],
    "grey": [(128, 128, 128), (95, 95, 95)],
    "white": [(240, 240, 240), (185, 180, 170)],
    "brown": [(125, 80, 45), (85, 62, 45), (140, 110, 80)],
    "beige": [(215, 195, 155)],
    "red": [(200, 40, 40), (120, 45, 42)],
    "orange": [(235, 135, 35), (185, 105, 50)],
    "yellow": [(235, 210, 55), (175, 155, 65)],
    "green": [(55, 150, 70), (75, 100, 65)],
    "blue": [(50, 90, 200), (55, 70, 105), (120, 155, 195)],
    "purple": [(130, 65, 165), (80, 55, 90)],
    "pink": [(235, 150, 180)],
}
COLOR_NAMES = tuple(_SHADES)
_SPELLINGS = {"gray": "grey", "silver": "grey", "tan": "beige", "cream": "beige", "maroon": "red"}

# Lightness, red against green, and yellow against blue. Lighting changes the first most.
_TO_OPPONENT = np.array([[0.3, 0.55, 0.15], [1.2, -1.2, 0.0], [0.5, 0.5, -1.0]]).T
_PROTOTYPES = np.array([shade for shades in _SHADES.values() for shade in shades]) @ _TO_OPPONENT
_AVERAGE_LIGHTNESS = 110.0
_MIN_OBJECTS_FOR_EXPOSURE = 8  # fewer may simply be dark things
_FIRST_SHADES = np.cumsum([0, *map(len, _SHADES.values())])[:-1]


def color_word(text: str) -> str | None:
    """`Dark Gray` as `grey`; None if it names no known colour."""
    word = text.casefold().strip().rpartition(" ")[2]
    return word if word in _SHADES else _SPELLINGS.get(word)


def opponent(rgb: Floats) -> Floats:
    return np.asarray(rgb @ _TO_OPPONENT)


def brighten_scan(rgb: Floats) -> Floats:
    """Compensate the colours of one room's objects, of shape (N, 3), for a dark scan.

    The gain is the square root of what would give the median object an average lightness, since
    a dark room also has more dark things in it. It was chosen on SQA3D's validation split.
    """
    if len(rgb) < _MIN_OBJECTS_FOR_EXPOSURE:
        return rgb
    lightness = max(float(np.median(opponent(rgb)[:, 0])), 1.0)
    return np.asarray(rgb * max(_AVERAGE_LIGHTNESS / lightness, 1.0) ** 0.5).clip(max=255)


def color_distances(rgb: Floats) -> Floats:
    """From colours of shape (..., 3) to each of `COLOR_NAMES`."""
    offsets = opponent(rgb)[..., None, :] - _PROTOTYPES
    squares = np.einsum("...i,...i", offsets, offsets)
    return np.asarray(np.sqrt(np.minimum.reduceat(squares, _FIRST_SHADES, axis=-1)))


def color_index(rgb: Floats) -> NDArray[np.intp]:
    """Into `COLOR_NAMES`; −1 for an object without a colour."""
    return np.where(np.isnan(rgb[..., 0]), -1, color_distances(rgb).argmin(axis=-1))
