"""Encode pictures for a request, and tile them for servers that accept only one."""

import base64
import hashlib
import io
import math
from dataclasses import dataclass
from functools import lru_cache

from PIL import Image

from tame3d.agents.backend import Drawing
from tame3d.geometry.memo import weak_cache

_GUTTER_PX = 8


@dataclass(frozen=True)
class Png:
    """An encoded picture. An episode keeps these, since pixels take far more memory."""

    content: bytes
    size: tuple[int, int]
    digest: str  # of the pixels, since the bytes depend on the library that wrote them

    @classmethod
    def from_image(cls, image: Image.Image) -> "Png":
        file = io.BytesIO()
        image.save(file, format="PNG", compress_level=1)
        pixels = hashlib.sha256(image.tobytes()).hexdigest()
        return cls(file.getvalue(), image.size, f"{image.mode} {image.size} {pixels}")

    def data_url(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Picture:
    caption: str
    png: Png


@weak_cache
def encode_drawing(drawing: Drawing) -> Png:
    return Png.from_image(drawing())


def tile_if_needed(pictures: tuple[Picture, ...], limit: int | None) -> tuple[Picture, ...]:
    """Return the pictures as they are or, if there are too many, as one sheet."""
    return pictures if limit is None or len(pictures) <= limit else (_tile(pictures),)


@lru_cache(maxsize=64)  # a claim and its votes are shown the same one
def _tile(pictures: tuple[Picture, ...]) -> Picture:
    images = [Image.open(io.BytesIO(picture.png.content)) for picture in pictures]
    columns = math.ceil(math.sqrt(len(images)))
    rows = math.ceil(len(images) / columns)
    width = max(image.width for image in images) + _GUTTER_PX
    height = max(image.height for image in images) + _GUTTER_PX
    sheet = Image.new("RGB", (columns * width - _GUTTER_PX, rows * height - _GUTTER_PX))
    captions = [f"One sheet of {len(images)} separate pictures."]
    for index, (picture, image) in enumerate(zip(pictures, images, strict=True)):
        row, column = divmod(index, columns)
        sheet.paste(image, (column * width, row * height))
        captions.append(f"Row {row + 1}, column {column + 1}: {picture.caption}")
    return Picture("\n".join(captions), Png.from_image(sheet))
