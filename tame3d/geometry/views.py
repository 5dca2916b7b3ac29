"""What an observer sees: which objects, and the picture of them."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL.Image import Image

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.marks import Mark, draw_marks, note_untagged, small_regions
from tame3d.geometry.memo import while_alive
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.pixels import NOTHING
from tame3d.geometry.rasters import raster_of
from tame3d.geometry.regions import regions_of
from tame3d.geometry.scene import Scene

_MOST_TAGS = 100  # more would cover the picture


def nominal_viewpoint(scene: Scene) -> Pose:
    """Where the views of a question without a pose are taken: amid the objects, facing +y."""
    centers = np.array([item.center[:2] for item in scene.objects] or [(0.0, 0.0)])
    x, y = ((centers.min(axis=0) + centers.max(axis=0)) / 2).round(2).tolist()
    return Pose(x, y, 90.0)


def visible_shares(scene: Scene, pose: Pose, camera: Camera) -> dict[str, float]:
    """Each visible object's share of the picture, by id, in the scene's order."""
    return dict(_shares_in(scene)(pose, camera))


def draw_view(scene: Scene, pose: Pose, camera: Camera, width: int | None = None) -> Image:
    """The view, with an id on each object of `visible_shares`, or on the 100 that show most.

    `width` scales the picture, and does not change what is visible.
    """
    raster = raster_of(scene)
    picture, owners = raster.picture(Pinhole.at(pose, camera, width or camera.width))
    if picture.width != raster.visibility_width:
        owners = raster.owners(Pinhole.at(pose, camera, raster.visibility_width))
    regions = regions_of(owners, picture.width / raster.visibility_width)
    tagged = regions[-_MOST_TAGS:]
    marks = [Mark(scene.objects[each.owner].id, each.x_px, each.y_px) for each in tagged]
    size_px = max(10, picture.width // 40)
    keep_clear = note_untagged(picture, len(tagged), len(regions), size_px)
    if scene.points is not None:  # a plain box has no detail for a tag to hide
        keep_clear += small_regions(tagged, size_px)
    draw_marks(picture, marks, size_px, keep_clear)
    return picture


@while_alive
def _shares_in(scene: Scene) -> Callable[[Pose, Camera], dict[str, float]]:
    raster = raster_of(scene)
    ids = [item.id for item in scene.objects]

    @lru_cache(maxsize=256)  # many questions share a pose
    def shares(pose: Pose, camera: Camera) -> dict[str, float]:
        owners = raster.owners(Pinhole.at(pose, camera, raster.visibility_width))
        counts = np.bincount(owners.ravel() - NOTHING)[1:].tolist()
        return {ids[index]: count / owners.size for index, count in enumerate(counts) if count}

    return shares
