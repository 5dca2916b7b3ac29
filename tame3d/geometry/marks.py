"""Draws text tags on a picture, each as near its anchor as the others allow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tame3d.geometry.pixels import Region

INK_RGB = (20, 24, 31)
PAPER_RGB = (255, 255, 255)

_MAX_TEXT_LENGTH = 28
_SMALL_SIDE = 2.2  # in heights of a tag: a region of this side would be mostly hidden by one
_MAX_SHIFT = 12  # how many of its own heights a tag may move
_SHIFTS = sorted(
    product(range(-_MAX_SHIFT, _MAX_SHIFT + 1), repeat=2),
    key=lambda shift: shift[0] ** 2 + shift[1] ** 2,
)

Rectangle = tuple[int, int, int, int]  # left, top, right, bottom, in pixels


@dataclass(frozen=True)
class Mark:
    """A text, and the point of the picture that it names."""

    text: str
    x_px: float
    y_px: float


@lru_cache(maxsize=16)
def font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px)


def draw_marks(
    picture: Image.Image, marks: Sequence[Mark], size_px: int, keep_clear: Iterable[Rectangle] = ()
) -> list[Rectangle]:
    """Draw a tag for each mark, and return where each went. Earlier marks get the better places."""
    taken = np.zeros((picture.height, picture.width), dtype=bool)
    for left, top, right, bottom in keep_clear:
        taken[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = True
    pen = ImageDraw.Draw(picture)
    tags = [_draw_tag(mark.text, size_px) for mark in marks]
    places = []
    for mark, tag in zip(marks, tags, strict=True):
        options = _candidate_places(mark, tag.size, picture.size)
        free = (p for p in options if not taken[p[1] : p[3], p[0] : p[2]].any())
        left, top, right, bottom = next(free, None) or next(
            _candidate_places(mark, tag.size, picture.size)
        )
        taken[top : bottom + 1, left : right + 1] = True
        places.append((left, top, right, bottom))
        x, y = mark.x_px, mark.y_px
        if not (left <= x <= right and top <= y <= bottom):
            pen.line([x, y, (left + right) / 2, (top + bottom) / 2], fill=INK_RGB)
            pen.ellipse([x - 2, y - 2, x + 2, y + 2], fill=PAPER_RGB, outline=INK_RGB)
    for tag, place in zip(tags, places, strict=True):
        picture.paste(tag, place)
    return places


def small_regions(regions: Iterable[Region], size_px: int) -> list[Rectangle]:
    """Return a square on each region that a tag would hide, for `draw_marks` to keep clear."""
    squares = []
    for _, x, y, area_px in regions:
        if (half := area_px**0.5 / 2) < _SMALL_SIDE * size_px / 2:
            squares.append((int(x - half), int(y - half), int(x + half) + 1, int(y + half) + 1))
    return squares


def note_untagged(picture: Image.Image, tagged: int, total: int, size_px: int) -> list[Rectangle]:
    """Say in the top left corner if only some objects have tags. Returns the place taken."""
    if tagged == total:
        return []
    note = _draw_tag(f"{tagged:,} of {total:,} are tagged", size_px)
    picture.paste(note)
    return [(0, 0, *note.size)]


def _candidate_places(
    mark: Mark, tag: tuple[int, int], picture: tuple[int, int]
) -> Iterator[Rectangle]:
    width, height = tag
    for across, down in _SHIFTS:
        left = round(mark.x_px - width / 2 + across * (height + 1))
        top = round(mark.y_px - height / 2 + down * (height + 1))
        left, top = max(min(left, picture[0] - width), 0), max(min(top, picture[1] - height), 0)
        yield left, top, left + width, top + height


@lru_cache(maxsize=2048)
def _draw_tag(text: str, size_px: int) -> Image.Image:
    text = " ".join(text.split())
    if len(text) > _MAX_TEXT_LENGTH:
        text = text[: _MAX_TEXT_LENGTH - 3] + "..."
    tag = Image.new("RGB", (round(font(size_px).getlength(text)) + 4, size_px + 2), INK_RGB)
    middle = (tag.width / 2, tag.height / 2)
    ImageDraw.Draw(tag).text(middle, text, PAPER_RGB, font(size_px), anchor="mm")
    return tag
