"""What every raster gives: each pixel's object, and its colour."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Owners: TypeAlias = NDArray[np.int32]  # (height, width), into `Scene.objects`
Indices: TypeAlias = NDArray[np.intp]

NOTHING = -1  # the owner of a pixel that shows no object; as an index, a table's last entry
BACKGROUND_RGB = (232, 236, 241)


def packed(rgb: ArrayLike) -> NDArray[np.uint32]:
    """Colours of shape (N, 3) as one word each, which is several times faster to look up."""
    return np.pad(np.asarray(rgb).astype(np.uint8), ((0, 0), (0, 1))).view(np.uint32).ravel()


def picture_of(words: NDArray[np.uint32]) -> Image.Image:
    """A picture of `packed` colours of shape (height, width)."""
    height, width = words.shape
    return Image.frombytes("RGB", (width, height), words.tobytes(), "raw", "RGBX")
