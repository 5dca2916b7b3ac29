"""Labelled pictures from above: the global expert's view, and a plan for choosing a pose."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from tame3d.geometry.camera import Camera, Window
from tame3d.geometry.frames import Pose
from tame3d.geometry.marks import (
    INK_RGB,
    PAPER_RGB,
    Mark,
    Rectangle,
    draw_marks,
    font,
    note_untagged,
    small_regions,
)
from tame3d.geometry.overhead import MapFrame, draw_overhead, is_shell, whole_room
from tame3d.geometry.pixels import Region
from tame3d.geometry.scene import Scene

_OBSERVER_RGB = (214, 40, 40)
_CONE_RGB = (30, 110, 220)
_CONE_M = 2.0
_PLAN_PX = 1000
_MAX_TAGS = 200  # more would cover the picture
_CROWD_COLUMNS, _CROWD_ROWS = 7, 14  # a crowded picture has one tag in each such cell


def draw_birds_eye(
    scene: Scene,
    pose: Pose,
    camera: Camera,
    turns_deg: Sequence[float],
    window: Window | None = None,
) -> Image.Image:
    """Draw the room or a window of it, turned so that the observer faces up.

    The observer is an arrow, and each view is the outline of a cone.
    """
    side_px = max(camera.width, camera.height) * 3 // 2
    window = window or whole_room(scene, (pose.x, pose.y), up_deg=pose.heading_deg)
    frame = MapFrame(window, side_px, up_deg=pose.heading_deg)
    size_px = max(10, side_px // 60)
    picture, regions = draw_overhead(scene, frame, np.array([pose.x, pose.y, camera.eye_height_m]))
    pen = ImageDraw.Draw(picture, "RGBA")
    for turn_deg in turns_deg:
        _draw_cone(pen, frame, pose.turned(turn_deg), camera.fov_deg)
    keep_clear = [_draw_observer(pen, frame, pose, size_px), _draw_scale(pen, frame, size_px)]
    keep_clear += _label_sides(pen, side_px, size_px)
    _draw_tags(picture, scene, frame, regions, size_px, keep_clear)
    return picture


def draw_floor_plan(scene: Scene) -> Image.Image:
    """Draw the room on a grid of world coordinates, with a key to headings."""
    room = whole_room(scene)
    frame = MapFrame(Window(room.x, room.y, room.side_m * 1.25), _PLAN_PX)
    picture, regions = draw_overhead(scene, frame)
    pen = ImageDraw.Draw(picture, "RGBA")
    _draw_grid(pen, frame)
    _draw_tags(picture, scene, frame, regions, 13, [_draw_heading_key(pen)])
    return picture


def _draw_tags(
    picture: Image.Image,
    scene: Scene,
    frame: MapFrame,
    regions: list[Region],
    size_px: int,
    keep_clear: list[Rectangle],
) -> None:
    """Tag the objects in the picture. If there are too many, tag the largest in each part of it.

    A tag goes on its object's region, if it has one, and else on the centre of its box.
    """
    shown_at = {region.object_index: (region.x_px, region.y_px) for region in regions}
    marks = []
    for index, item in sorted(enumerate(scene.objects), key=lambda at: math.prod(at[1].size[:2])):
        x, y = shown_at.get(index) or frame.world_to_pixel(item.center[:2]).tolist()
        if not is_shell(item) and 0 <= x < frame.side_px and 0 <= y < frame.side_px:
            marks.append(Mark(f"{item.id} {item.label}", x, y))
    tagged = marks  # the smallest first, so that they get the better places
    if len(marks) > _MAX_TAGS:
        width_px, height_px = frame.side_px / _CROWD_COLUMNS, frame.side_px / _CROWD_ROWS
        tagged = list({(m.x_px // width_px, m.y_px // height_px): m for m in marks}.values())
    note = note_untagged(picture, len(tagged), len(marks), size_px)
    draw_marks(picture, tagged, size_px, keep_clear + note + small_regions(regions, size_px))


def _draw_cone(pen: ImageDraw.ImageDraw, frame: MapFrame, pose: Pose, fov_deg: float) -> None:
    x, y = frame.world_to_pixel((pose.x, pose.y)).tolist()
    radius = _CONE_M * frame.px_per_m
    middle_deg = (
        frame.up_deg - pose.heading_deg - 90
    )  # Pillow's angles run clockwise from the right
    pen.pieslice(
        [x - radius, y - radius, x + radius, y + radius],
        start=middle_deg - fov_deg / 2,
        end=middle_deg + fov_deg / 2,
        outline=(*_CONE_RGB, 200),
    )


def _label_sides(pen: ImageDraw.ImageDraw, side_px: int, size_px: int) -> list[Rectangle]:
    """Write the observer's four directions at the picture's edges, and return their places."""
    near, middle, far = 4, side_px // 2, side_px - 4
    sides = {
        "AHEAD": ((middle, near), "mt"),
        "BEHIND": ((middle, far), "mb"),
        "LEFT": ((near, middle), "lm"),
        "RIGHT": ((far, middle), "rm"),
    }
    plates, large = [], font(size_px * 3 // 2)
    for text, (at, anchor) in sides.items():
        left, top, right, bottom = map(int, pen.textbbox(at, text, large, anchor))
        plates.append((left - 3, top - 3, right + 3, bottom + 3))
        pen.rectangle(plates[-1], fill=PAPER_RGB)
        pen.text(at, text, INK_RGB, large, anchor)
    return plates


def _draw_observer(
    pen: ImageDraw.ImageDraw, frame: MapFrame, pose: Pose, size_px: int
) -> Rectangle:
    arrow = np.array([[0, 1.6, 0], [0.9, -0.9, 0], [0, -0.4, 0], [-0.9, -0.9, 0]])
    pixels = frame.world_to_pixel(pose.observer_to_world(arrow * size_px / frame.px_per_m)[:, :2])
    pen.polygon(pixels.ravel().tolist(), fill=_OBSERVER_RGB, outline=PAPER_RGB)
    left, top, right, bottom = map(int, (*pixels.min(axis=0), *pixels.max(axis=0)))
    return left, top, right, bottom


def _draw_scale(pen: ImageDraw.ImageDraw, frame: MapFrame, size_px: int) -> Rectangle:
    length_m = _round_length_m(frame.window.side_m / 4)
    left, base = size_px, frame.side_px - size_px // 2
    right = left + round(length_m * frame.px_per_m)
    plate = (left - 4, base - size_px - 6, right + 4, base + 4)
    pen.rectangle(plate, fill=PAPER_RGB)
    pen.line([left, base - 5, left, base, right, base, right, base - 5], INK_RGB, width=2)
    pen.text(((left + right) / 2, base - 4), f"{length_m:g} m", INK_RGB, font(size_px), "ms")
    return plate


def _draw_grid(pen: ImageDraw.ImageDraw, frame: MapFrame) -> None:
    window, side = frame.window, frame.side_px
    step_m = _round_length_m(window.side_m / 10)
    count = int(window.side_m / 2 / step_m) + 1
    for offset in range(-count, count + 1):
        x_m, y_m = ((round(middle / step_m) + offset) * step_m for middle in (window.x, window.y))
        x, y = frame.world_to_pixel((x_m, y_m)).tolist()
        if 60 < x < side - 20:
            pen.line([x, 0, x, side - 24], (*_CONE_RGB, 70))
            pen.text((x, side - 6), f"x={x_m:g}", INK_RGB, font(13), "ms")
        if 10 < y < side - 30:
            pen.line([50, y, side, y], (*_CONE_RGB, 70))
            pen.text((4, y), f"y={y_m:g}", INK_RGB, font(13), "lm")


def _draw_heading_key(pen: ImageDraw.ImageDraw) -> Rectangle:
    x, y = _PLAN_PX - 66, 70
    plate = (x - 62, 4, x + 62, y + 46)
    pen.rectangle(plate, fill=PAPER_RGB, outline=INK_RGB)
    pen.text((x, 15), "heading_deg", INK_RGB, font(13), "mm")
    for heading_deg, (right, down) in {0: (1, 0), 90: (0, -1), 180: (-1, 0), 270: (0, 1)}.items():
        pen.line([x, y, x + 24 * right, y + 24 * down], _OBSERVER_RGB, width=2)
        pen.text((x + 40 * right, y + 34 * down), str(heading_deg), INK_RGB, font(13), "mm")
    return plate


def _round_length_m(at_most_m: float) -> float:
    """Round a length down to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(at_most_m))
    return max(factor * power for factor in (1, 2, 5) if factor == 1 or factor * power <= at_most_m)
