"""A room from straight above with its ceiling cut away, before anything is written on it."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from tame3d.geometry.boxes import boxes_of
from tame3d.geometry.camera import Window
from tame3d.geometry.frames import Floats
from tame3d.geometry.marks import PAPER_RGB
from tame3d.geometry.pixels import picture_of
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.geometry.splats import nearest_squares, splats_of

_FOOTPRINT = [0, 2, 6, 4]  # a box's lower corners, in order around it
_MARGIN_M = 0.4
_CUT_M = 2.0  # a scan is shown from this height down
_CEILING = re.compile(r"ceiling", re.IGNORECASE)
_FLOOR = re.compile(r"floor", re.IGNORECASE)
_WALL = re.compile(r"walls?", re.IGNORECASE)


@dataclass(frozen=True)
class MapFrame:
    """A window of the floor as a square picture, with +x to the right and +y up."""

    window: Window
    side_px: int

    @property
    def px_per_m(self) -> float:
        return self.side_px / self.window.side_m

    def world_to_pixel(self, xy_world: ArrayLike) -> Floats:
        offsets_m = np.asarray(xy_world, dtype=float) - (self.window.x, self.window.y)
        return np.asarray(offsets_m * (self.px_per_m, -self.px_per_m) + self.side_px / 2)


def footprints_world(scene: Scene) -> Floats:
    """Shape (B, 4, 2)."""
    return boxes_of(scene).corners_world[:, _FOOTPRINT, :2]


def whole_room(scene: Scene, *also_xy_world: tuple[float, float]) -> Window:
    """The window that holds every object, and any further points."""
    points = np.vstack([footprints_world(scene).reshape(-1, 2), *also_xy_world])
    if scene.points is not None:  # its walls and floor may be unlabelled
        scanned = splats_of(scene.points).xyz_world[:2]
        points = np.vstack([points, np.quantile(scanned, [0.001, 0.999], axis=1)])
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    x, y = ((low + high) / 2).tolist()
    return Window(x, y, float((high - low).max()) * 1.04 + 2 * _MARGIN_M)


def is_shell(item: SceneObject) -> bool:
    """Floor, ceiling and walls are plain from above, and get no label there."""
    return any(kind.fullmatch(item.label) for kind in (_FLOOR, _CEILING, _WALL))


def draw_overhead(scene: Scene, frame: MapFrame) -> Image.Image:
    if scene.points is None:
        return _draw_footprints(scene, frame)
    ceilings = [i for i, item in enumerate(scene.objects) if _CEILING.fullmatch(item.label)]
    return _draw_points(scene.points, ceilings, frame)


def _draw_points(points: PointCloud, ceilings: list[int], frame: MapFrame) -> Image.Image:
    splats = splats_of(points)
    heights = splats.xyz_world[2]
    below = np.flatnonzero((heights < _CUT_M) & ~np.isin(splats.object_index[:-1], ceilings))
    x_px, y_px = frame.world_to_pixel(splats.xyz_world[:2, below].T).T.astype(np.float32)
    sides_px = 2 * frame.px_per_m * splats.radii_m[below]
    size_px = (frame.side_px, frame.side_px)
    nearest = nearest_squares(below, x_px, y_px, sides_px, _CUT_M - heights[below], size_px)
    return picture_of(splats.colours.take(nearest))


def _draw_footprints(scene: Scene, frame: MapFrame) -> Image.Image:
    picture = Image.new("RGB", (frame.side_px, frame.side_px), PAPER_RGB)
    pen = ImageDraw.Draw(picture)
    boxes = boxes_of(scene)
    outlines = frame.world_to_pixel(footprints_world(scene))
    # Small over large, not high over low: a chair under a table belongs on a plan.
    areas = boxes.half_sizes[:, :2].prod(axis=1)
    order = sorted(range(len(areas)), key=lambda i: (not is_shell(scene.objects[i]), -areas[i]))
    for index in order:
        label, rgb = scene.objects[index].label, boxes.rgb[index].astype(float)
        if _CEILING.fullmatch(label):
            continue
        fill = 255 - (255 - rgb) * (0.25 if _FLOOR.fullmatch(label) else 0.85)
        pen.polygon(
            outlines[index].ravel().tolist(),
            fill=tuple(fill.astype(int).tolist()),
            outline=tuple((rgb * 0.45).astype(int).tolist()),
        )
    return picture
