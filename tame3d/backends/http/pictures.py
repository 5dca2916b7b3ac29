"""Pictures as a server takes them."""

import base64
import hashlib
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PIL import Image

_GUTTER_PX = 8


@dataclass(frozen=True, eq=False)
class Picture:
    caption: str
    image: Image.Image

    @cached_property
    def digest(self) -> str:
        """Of the pixels, since the bytes of a PNG depend on the library that wrote it."""
        pixels = hashlib.sha256(self.image.tobytes()).hexdigest()
        return f"{self.image.mode} {self.image.size} {pixels}"

    @cached_property
    def data_url(self) -> str:
        png = io.BytesIO()
        self.image.save(png, format="PNG", compress_level=1)
        return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def at_most(pictures: Sequence[Picture], limit: int | None) -> tuple[Picture, ...]:
    """The pictures as they are or, if there are too many, as one sheet."""
    if limit is None or len(pictures) <= limit:
        return tuple(pictures)
    columns = math.ceil(math.sqrt(len(pictures)))
    rows = math.ceil(len(pictures) / columns)
    width = max(picture.image.width for picture in pictures) + _GUTTER_PX
    height = max(picture.image.height for picture in pictures) + _GUTTER_PX
    sheet = Image.new("RGB", (columns * width - _GUTTER_PX, rows * height - _GUTTER_PX))
    captions = [f"One sheet of {len(pictures)} separate pictures."]
    for index, picture in enumerate(pictures):
        row, column = divmod(index, columns)
        sheet.paste(picture.image, (column * width, row * height))
        captions.append(f"Row {row + 1}, column {column + 1}: {picture.caption}")
    return (Picture("\n".join(captions), sheet),)
