"""Renders a room from straight above, without its ceiling and without labels."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from tame3d.geometry.boxes import prepare_boxes
from tame3d.geometry.camera import Window
from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.marks import PAPER_RGB
from tame3d.geometry.mesh import MeshRaster
from tame3d.geometry.pixels import NOTHING, Region, find_regions, unpack_picture
from tame3d.geometry.rasters import prepare_raster
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.geometry.splats import nearest_squares, prepare_splats

_FOOTPRINT = [0, 2, 6, 4]  # a box's lower corners, in order around it
_MARGIN_M = 0.4
_CUT_M = 2.0  # a scan is shown from this height down
_CEILING_THICKNESS_M = 0.05
_STEP_M = 0.15  # a change of height that is outlined
_DOWN = np.array([0.0, 0.0, -1.0])
_CEILING = re.compile(r"ceiling", re.IGNORECASE)
_FLOOR = re.compile(r"floor", re.IGNORECASE)
_WALL = re.compile(r"walls?", re.IGNORECASE)


@dataclass(frozen=True)
class MapFrame:
    """A window of the floor as a square picture. By default +x is to the right and +y is up."""

    window: Window
    side_px: int
    up_deg: float = 90.0  # the heading that points up

    @property
    def px_per_m(self) -> float:
        return self.side_px / self.window.side_m

    def world_to_pixel(self, xy_world: ArrayLike) -> Floats:
        """Return the (column, row) of points of shape (..., 2)."""
        offsets_m = np.asarray(xy_world, dtype=float) - (self.window.x, self.window.y)
        offsets_m = offsets_m @ _map_axes_world(self.up_deg)
        return np.asarray(offsets_m * (self.px_per_m, -self.px_per_m) + self.side_px / 2)

    def pixel_centers_world(self) -> Floats:
        """Return the (x, y) of each pixel, with shape (rows, columns, 2)."""
        offsets_m = (np.arange(self.side_px) + (1 - self.side_px) / 2) / self.px_per_m
        grid_m = np.dstack(np.meshgrid(offsets_m, -offsets_m)) @ _map_axes_world(self.up_deg).T
        return np.asarray(grid_m + np.array([self.window.x, self.window.y]))


def _map_axes_world(up_deg: float) -> Floats:
    """Return the picture's right and up as the columns of a (2, 2) matrix."""
    return Pose(0, 0, up_deg).rotation()[:2, :2].round(15)


def footprints_world(scene: Scene) -> Floats:
    """Return the corners of each box in the floor plan, with shape (B, 4, 2)."""
    return prepare_boxes(scene).corners_world[:, _FOOTPRINT, :2]


def whole_room(scene: Scene, *also_xy_world: tuple[float, float], up_deg: float = 90.0) -> Window:
    """Return the window that holds every object and any further points, with `up_deg` up."""
    axes = _map_axes_world(up_deg)
    points = np.vstack([footprints_world(scene).reshape(-1, 2), *also_xy_world]) @ axes
    if scene.points is not None:  # its walls and floor may be unlabelled
        scanned = (scene.points.xyz_world[:, :2] @ axes).T
        points = np.vstack([points, np.quantile(scanned, [0.001, 0.999], axis=1)])
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    x, y = (axes @ (low + high) / 2).tolist()
    return Window(x, y, float((high - low).max()) * 1.04 + 2 * _MARGIN_M)


def is_shell(item: SceneObject) -> bool:
    """Return whether an object is a floor, ceiling or wall, which a map does not tag."""
    return any(kind.fullmatch(item.label) for kind in (_FLOOR, _CEILING, _WALL))


def draw_overhead(
    scene: Scene, frame: MapFrame, eye_world: Floats | None = None
) -> tuple[Image.Image, list[Region]]:
    """Draw the scene from above. For a mesh, also return the region of each object.

    Boxes that hold an observer at `eye_world` are outlined and not filled.
    """
    if scene.points is None:
        return _draw_footprints(scene, frame, eye_world), []
    ceilings = [i for i, item in enumerate(scene.objects) if _CEILING.fullmatch(item.label)]
    if isinstance(raster := prepare_raster(scene), MeshRaster):
        return _draw_mesh(raster, ceilings, frame)
    return _draw_points(scene.points, ceilings, frame), []


def _draw_mesh(
    mesh: MeshRaster, ceilings: list[int], frame: MapFrame
) -> tuple[Image.Image, list[Region]]:
    origins = np.pad(frame.pixel_centers_world(), [(0, 0), (0, 0), (0, 1)], constant_values=_CUT_M)
    hits = mesh.cast(origins, _DOWN)
    id_map, rgb = mesh.hit_objects(hits), mesh.hit_colours(hits)
    depths_m = np.where(hits.faces == NOTHING, _CUT_M, hits.distances)
    if (under_ceiling := np.isin(id_map, ceilings)).any():  # one that is lower than the cut
        skipped_m = depths_m[under_ceiling] + _CEILING_THICKNESS_M
        below = mesh.cast((origins[under_ceiling] + skipped_m[:, None] * _DOWN)[None], _DOWN)
        id_map[under_ceiling], rgb[under_ceiling] = (
            mesh.hit_objects(below)[0],
            mesh.hit_colours(below)[0],
        )
        depths_m[under_ceiling] = np.where(
            below.faces == NOTHING, _CUT_M, skipped_m + below.distances
        )[0]
    # From straight above, a white table on a white floor shows only by its outline.
    steps = np.zeros(id_map.shape, dtype=bool)
    steps[1:] = np.abs(np.diff(depths_m, axis=0)) > _STEP_M
    steps[:, 1:] |= np.abs(np.diff(depths_m, axis=1)) > _STEP_M
    rgb[steps] //= 2
    return Image.fromarray(rgb), find_regions(id_map)


def _draw_points(points: PointCloud, ceilings: list[int], frame: MapFrame) -> Image.Image:
    splats = prepare_splats(points)
    heights = splats.xyz_world[2]
    below = np.flatnonzero((heights < _CUT_M) & ~np.isin(splats.object_index[:-1], ceilings))
    x_px, y_px = frame.world_to_pixel(splats.xyz_world[:2, below].T).T.astype(np.float32)
    sides_px = 2 * frame.px_per_m * splats.radii_m[below]
    size_px = (frame.side_px, frame.side_px)
    nearest = nearest_squares(below, x_px, y_px, sides_px, _CUT_M - heights[below], size_px)
    return unpack_picture(splats.colours.take(nearest))


def _draw_footprints(scene: Scene, frame: MapFrame, eye_world: Floats | None) -> Image.Image:
    picture = Image.new("RGB", (frame.side_px, frame.side_px), PAPER_RGB)
    pen = ImageDraw.Draw(picture)
    boxes = prepare_boxes(scene)
    outlines = frame.world_to_pixel(footprints_world(scene))
    # Small over large, not high over low: a chair under a table belongs on a plan.
    areas = boxes.half_sizes[:, :2].prod(axis=1)
    order = sorted(range(len(areas)), key=lambda i: (not is_shell(scene.objects[i]), -areas[i]))
    holding = [] if eye_world is None else np.flatnonzero(boxes.holding(eye_world)).tolist()
    for index in sorted(order, key=lambda index: index in holding):
        label, rgb = scene.objects[index].label, boxes.rgb[index].astype(float)
        if _CEILING.fullmatch(label):
            continue
        fill = 255 - (255 - rgb) * (0.25 if _FLOOR.fullmatch(label) else 0.85)
        pen.polygon(
            outlines[index].ravel().tolist(),
            fill=None if index in holding else tuple(fill.astype(int).tolist()),
            outline=tuple((rgb * 0.45).astype(int).tolist()),
            width=2 if index in holding else 1,
        )
    return picture
