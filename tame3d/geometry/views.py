"""Computes which objects an observer sees, and draws the view."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from PIL.Image import Image

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.marks import Mark, draw_marks, note_untagged, small_regions
from tame3d.geometry.memo import weak_cache
from tame3d.geometry.photo_views import choose_photograph, draw_photograph, photograph_shares
from tame3d.geometry.photograph import Photograph
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.pixels import find_regions, shares_by_id
from tame3d.geometry.rasters import prepare_raster
from tame3d.geometry.scene import Scene

_MAX_TAGS = 100  # more would cover the picture


@dataclass(frozen=True)
class View:
    """What one look returns: a rendering, or one of the scene's photographs."""

    shares: dict[str, float]  # of the picture, by the id of each visible object
    draw: Callable[[], Image]
    photograph: Photograph | None = None


def take_view(
    scene: Scene,
    pose: Pose,
    camera: Camera,
    target_ids: Collection[str] = (),
    taken: Collection[str | None] = (),
) -> View:
    """Look from a pose. The last two arguments only guide `choose_photograph`."""
    if not scene.photographs:
        return View(visible_shares(scene, pose, camera), partial(draw_view, scene, pose, camera))
    photograph = choose_photograph(scene, pose, camera, target_ids, taken)
    draw = partial(draw_photograph, scene, photograph, camera.width)
    return View(photograph_shares(scene, photograph), draw, photograph)


def nominal_viewpoint(scene: Scene) -> Pose:
    """Return the viewpoint for a question without a pose: amid the objects, facing +y."""
    centers = np.array([item.center[:2] for item in scene.objects] or [(0.0, 0.0)])
    x, y = ((centers.min(axis=0) + centers.max(axis=0)) / 2).round(2).tolist()
    return Pose(x, y, 90.0)


def visible_shares(scene: Scene, pose: Pose, camera: Camera) -> dict[str, float]:
    """Return each visible object's share of the picture, by id, in the scene's order."""
    return dict(_cached_shares(scene)(pose, camera))


def draw_view(scene: Scene, pose: Pose, camera: Camera, width: int | None = None) -> Image:
    """Draw the view, with an id on each object of `visible_shares`, or on the 100 largest.

    `width` scales the picture, and does not change what is visible.
    """
    raster = prepare_raster(scene)
    picture, id_map = raster.picture(Pinhole.at(pose, camera, width or camera.width))
    if picture.width != raster.visibility_width:
        id_map = raster.id_map(Pinhole.at(pose, camera, raster.visibility_width))
    regions = find_regions(id_map, picture.width / raster.visibility_width)
    tagged = regions[-_MAX_TAGS:]
    marks = [Mark(scene.objects[each.object_index].id, each.x_px, each.y_px) for each in tagged]
    size_px = max(10, picture.width // 40)
    keep_clear = note_untagged(picture, len(tagged), len(regions), size_px)
    if scene.points is not None:  # a plain box has no detail for a tag to hide
        keep_clear += small_regions(tagged, size_px)
    draw_marks(picture, marks, size_px, keep_clear)
    return picture


@weak_cache
def _cached_shares(scene: Scene) -> Callable[[Pose, Camera], dict[str, float]]:
    raster = prepare_raster(scene)
    ids = [item.id for item in scene.objects]

    @lru_cache(maxsize=256)  # many questions share a pose
    def shares(pose: Pose, camera: Camera) -> dict[str, float]:
        return shares_by_id(raster.id_map(Pinhole.at(pose, camera, raster.visibility_width)), ids)

    return shares
