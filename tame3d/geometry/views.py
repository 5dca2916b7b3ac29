"""What an observer sees: which objects, and the picture of them."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL.Image import Image

from tame3d.geometry.box_raster import BoxRaster
from tame3d.geometry.boxes import boxes_of
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.marks import Mark, draw_marks
from tame3d.geometry.memo import while_alive
from tame3d.geometry.pinhole import NOTHING, Indices, Pinhole
from tame3d.geometry.scene import Scene
from tame3d.geometry.splats import Splats, splats_of


def visible_shares(scene: Scene, pose: Pose, camera: Camera) -> dict[str, float]:
    """Each visible object's share of the picture, by id, in the scene's order."""
    return dict(_surveyor(scene)(pose, camera))


def draw_view(scene: Scene, pose: Pose, camera: Camera, width: int | None = None) -> Image:
    """The view, with an id on each object of `visible_shares`. `width` scales the picture only."""
    raster = _raster(scene)
    picture = raster.picture(Pinhole.at(pose, camera, width or camera.width))
    owners = raster.owners(Pinhole.at(pose, camera, raster.survey_width))
    scale = picture.width / raster.survey_width
    marks = [
        Mark(scene.objects[index].id, (column + 0.5) * scale, (row + 0.5) * scale)
        for index, row, column in _anchors(owners)
    ]
    draw_marks(picture, marks, size_px=max(10, picture.width // 40))
    return picture


@while_alive
def _raster(scene: Scene) -> BoxRaster | Splats:
    return BoxRaster(boxes_of(scene)) if scene.points is None else splats_of(scene.points)


@while_alive
def _surveyor(scene: Scene) -> Callable[[Pose, Camera], dict[str, float]]:
    raster = _raster(scene)
    ids = [item.id for item in scene.objects]

    @lru_cache(maxsize=256)  # many questions share a pose
    def survey(pose: Pose, camera: Camera) -> dict[str, float]:
        owners = raster.owners(Pinhole.at(pose, camera, raster.survey_width))
        counts = np.bincount(owners.ravel() - NOTHING)[1:].tolist()
        return {ids[index]: count / owners.size for index, count in enumerate(counts) if count}

    return survey


def _anchors(owners: Indices) -> list[tuple[int, int, int]]:
    """Object, row and column of a pixel well inside each object's region, smallest region first."""
    flat = owners.ravel() - NOTHING
    rows, columns = np.indices(owners.shape).reshape(2, -1)
    counts = np.bincount(flat)
    # The pixel nearest the centroid, but not on an edge, where that of a ring-shaped wall would be.
    cost = np.zeros(flat.size)
    for position in (rows, columns):
        cost += (position - (np.bincount(flat, position) / counts.clip(min=1))[flat]) ** 2
    for margin in (1, 4):
        padded = np.pad(owners, margin, constant_values=NOTHING)
        inner, before, after = slice(margin, -margin), slice(-2 * margin), slice(2 * margin, None)
        inside = (padded[before, inner] == owners) & (padded[after, inner] == owners)
        inside &= (padded[inner, before] == owners) & (padded[inner, after] == owners)
        cost += ~inside.ravel() * 1e5
    lowest = np.full(counts.size, np.inf)
    np.minimum.at(lowest, flat, cost)
    pixels = {int(flat[pixel]): pixel for pixel in np.flatnonzero(cost == lowest[flat])}
    return [
        (key + NOTHING, int(rows[pixels[key]]), int(columns[pixels[key]]))
        for key in sorted(pixels, key=lambda key: (counts[key], key))
        if key
    ]
