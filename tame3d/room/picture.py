"""Draw the picture of an answer: a floor plan with the observer, the objects and a measurement."""

import math
import re
import textwrap
from collections.abc import Collection, Sequence

import numpy as np
from PIL import Image, ImageDraw

from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.marks import INK_RGB, PAPER_RGB, Mark, Rectangle, draw_marks, font
from tame3d.geometry.overhead import MapFrame, footprints_world, is_shell, whole_room
from tame3d.geometry.scene import Scene
from tame3d.programs.evidence import Line

_SIDE_PX = 900
_OVERSAMPLING = 2  # Pillow does not antialias shapes
_MARGIN_PX = 36
_MAX_LABELS = 60
_OTHER_SCRIPT = re.compile(r"[^\x00-\u024f\u2000-\u206f]")  # which Pillow's own font lacks
_FLOOR_RGB = (246, 244, 239)
_WALL_RGB = (84, 90, 100)
_OPENING_RGB = (186, 214, 238)
_OBJECT_RGB = (226, 228, 232)
_EDGE_RGB = (150, 156, 166)
_FAINT_RGB = (96, 102, 112)
_MEANT_RGB = (255, 196, 72)
_LINE_RGB = (200, 32, 48)
_OBSERVER_RGB = (24, 100, 210)


def draw_answer(
    scene: Scene,
    pose: Pose | None,
    meant: Collection[str],
    lines: Sequence[Line],
    caption: Sequence[str],
) -> Image.Image:
    """Draw a floor plan under a caption, with the objects whose ids are in `meant` highlighted."""
    also = [(pose.x, pose.y)] if pose else []
    also += [point for line in lines for point in line.points]
    window = whole_room(scene, *also)
    outlines = [
        np.array(item.outline) if item.outline else footprint
        for item, footprint in zip(scene.objects, footprints_world(scene), strict=True)
    ]
    large = Image.new("RGB", (_SIDE_PX * _OVERSAMPLING,) * 2, PAPER_RGB)
    pen, frame = ImageDraw.Draw(large, "RGBA"), MapFrame(window, large.width)
    _draw_objects(pen, frame, scene, outlines, meant)
    for line in lines:
        _draw_line(pen, frame.world_to_pixel(line.points))
    if pose:
        _draw_observer(pen, frame, pose)

    plan, frame = large.reduce(_OVERSAMPLING), MapFrame(window, _SIDE_PX)
    _draw_labels(plan, frame, scene, pose, meant, lines)
    rows = frame.world_to_pixel(np.vstack([*outlines, *also, (window.x, window.y)]))[:, 1]
    top, bottom = max(rows.min() - _MARGIN_PX, 0), min(rows.max() + _MARGIN_PX, _SIDE_PX)
    return _compose(plan.crop((0, int(top), _SIDE_PX, int(bottom))), caption, frame.px_per_m)


def _draw_objects(
    pen: ImageDraw.ImageDraw,
    frame: MapFrame,
    scene: Scene,
    outlines: list[Floats],
    meant: Collection[str],
) -> None:
    # Small over large, so that a chair under a table shows.
    pairs = zip(scene.objects, outlines, strict=True)
    layers = {"floor": 0, "wall": 1}
    for item, outline in sorted(
        pairs, key=lambda pair: (layers.get(pair[0].label, 2), -math.prod(pair[0].size[:2]))
    ):
        corners = frame.world_to_pixel(outline)
        fill, edge, width = _OBJECT_RGB, _EDGE_RGB, 2
        if item.label == "ceiling":
            continue
        if item.label == "floor":
            fill = edge = _FLOOR_RGB
        elif item.label == "wall":
            fill, edge, width = _WALL_RGB, _WALL_RGB, 6
        elif item.label.startswith(("door", "window")):
            fill, edge, width = _OPENING_RGB, _OPENING_RGB, 8
        if item.id in meant and item.label != "floor":
            is_thin = min(item.size[:2]) * frame.px_per_m < 16
            fill, edge, width = _MEANT_RGB, _MEANT_RGB if is_thin else INK_RGB, 12 if is_thin else 3
        pen.polygon(corners.ravel().tolist(), fill=fill)
        pen.line([*corners.ravel(), *corners[0]], edge, width, joint="curve")


def _draw_line(pen: ImageDraw.ImageDraw, points_px: Floats) -> None:
    pen.line(points_px.ravel().tolist(), _LINE_RGB, 6, joint="curve")
    for x, y in points_px[[0, -1]]:
        pen.ellipse([x - 8, y - 8, x + 8, y + 8], _LINE_RGB)


def _draw_observer(pen: ImageDraw.ImageDraw, frame: MapFrame, pose: Pose) -> None:
    x, y = frame.world_to_pixel((pose.x, pose.y)).tolist()
    start_deg, end_deg = -pose.heading_deg - 35, -pose.heading_deg + 35  # Pillow's run clockwise
    pen.pieslice([x - 130, y - 130, x + 130, y + 130], start_deg, end_deg, (*_OBSERVER_RGB, 60))
    pen.ellipse([x - 18, y - 18, x + 18, y + 18], _OBSERVER_RGB, PAPER_RGB, 5)


def _draw_labels(
    plan: Image.Image,
    frame: MapFrame,
    scene: Scene,
    pose: Pose | None,
    meant: Collection[str],
    lines: Sequence[Line],
) -> None:
    """Tag the measurement and the objects meant, then name other objects where there is space."""
    anchors = [(line.label, _midpoint(line)) for line in lines if line.label]
    anchors += [("you", (pose.x, pose.y))] if pose else []
    named = [item for item in scene.objects if item.id in meant and item.label != "floor"]
    anchors += [(item.label, item.center[:2]) for item in named[:_MAX_LABELS]]
    marks = [Mark(text, *frame.world_to_pixel(xy).tolist()) for text, xy in anchors]
    taken: list[Rectangle] = [
        (int(m.x_px) - 9, int(m.y_px) - 9, int(m.x_px) + 9, int(m.y_px) + 9) for m in marks
    ]
    taken += draw_marks(plan, marks, 16, taken)
    pen = ImageDraw.Draw(plan)
    others = [item for item in scene.objects if item.id not in meant and not is_shell(item)]
    for item in sorted(others, key=lambda item: -math.prod(item.size))[:_MAX_LABELS]:
        x, y = frame.world_to_pixel(item.center[:2]).tolist()
        text = textwrap.shorten(item.label, 24, placeholder="...")
        left, top, right, bottom = map(int, pen.textbbox((x, y), text, font(13), "mm"))
        if all(left > t[2] or right < t[0] or top > t[3] or bottom < t[1] for t in taken):
            pen.text(
                (x, y), text, _FAINT_RGB, font(13), "mm", stroke_width=2, stroke_fill=_FLOOR_RGB
            )
            taken.append((left - 3, top - 3, right + 3, bottom + 3))


def _midpoint(line: Line) -> tuple[float, float]:
    """Return the middle of the line's longest segment."""
    points = np.array([line.points[0], *line.points])
    longest = np.linalg.norm(np.diff(points, axis=0), axis=1).argmax()
    x, y = points[longest : longest + 2].mean(axis=0).tolist()
    return x, y


def _compose(plan: Image.Image, caption: Sequence[str], px_per_m: float) -> Image.Image:
    """Put the question, the answer and its evidence above the plan, and a scale bar below."""
    rows = [
        (row, (17, 24, 17)[index])
        for index, paragraph in enumerate(caption)
        if not _OTHER_SCRIPT.search(paragraph)
        for row in textwrap.wrap(paragraph, 68 if index == 1 else 95, max_lines=3)
    ]
    header_px = 16 + sum(size_px + 8 for _, size_px in rows)
    picture = Image.new("RGB", (_SIDE_PX, header_px + plan.height + 30), PAPER_RGB)
    picture.paste(plan, (0, header_px))
    pen, y = ImageDraw.Draw(picture), 16
    for row, size_px in rows:
        pen.text((_MARGIN_PX, y), row, INK_RGB, font(size_px))
        y += size_px + 8
    right, base = _MARGIN_PX + px_per_m, picture.height - 18
    pen.line([_MARGIN_PX, base - 5, _MARGIN_PX, base, right, base, right, base - 5], _FAINT_RGB, 2)
    pen.text((right + 8, base), "1 m", _FAINT_RGB, font(13), "lm")
    return picture
