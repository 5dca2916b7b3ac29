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
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.pixels import NOTHING, Owners
from tame3d.geometry.scene import Scene
from tame3d.geometry.splats import Splats, splats_of


def visible_shares(scene: Scene, pose: Pose, camera: Camera) -> dict[str, float]:
    """Each visible object's share of the picture, by id, in the scene's order."""
    return dict(_surveyor(scene)(pose, camera))


def draw_view(scene: Scene, pose: Pose, camera: Camera, width: int | None = None) -> Image:
    """The view, with an id on each object of `visible_shares`. `width` scales the picture only."""
    raster = _raster(scene)
    picture, owners = raster.picture(Pinhole.at(pose, camera, width or camera.width))
    if picture.width != raster.survey_width:
        owners = raster.owners(Pinhole.at(pose, camera, raster.survey_width))
    scale = picture.width / raster.survey_width
    marks = [
        Mark(scene.objects[index].id, x * scale, y * scale) for index, x, y in _anchors(owners)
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


def _anchors(owners: Owners) -> list[tuple[int, float, float]]:
    """Each object with a point (x, y) on it, the smallest region first.

    A centroid may lie on something else, so this is the middle of a run of the object's pixels in
    one row: a long run, near the region's middle height.
    """
    width = owners.shape[1]
    changes = np.ones(owners.shape, dtype=bool)
    changes[:, 1:] = owners[:, 1:] != owners[:, :-1]
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=owners.size)
    indices, run_owner = np.unique(owners.ravel()[starts], return_inverse=True)
    rows, columns = np.divmod(starts, width)
    areas = np.bincount(run_owner, lengths)
    off_middle = np.abs(rows - (np.bincount(run_owner, lengths * rows) / areas)[run_owner])
    order = np.lexsort((2 * off_middle - lengths.clip(max=width // 4), run_owner))
    best = order[np.searchsorted(run_owner[order], np.argsort(areas, kind="stable"))]
    anchors = zip(
        indices[run_owner[best]].tolist(),
        (columns[best] + lengths[best] / 2).tolist(),
        (rows[best] + 0.5).tolist(),
        strict=True,
    )
    return [anchor for anchor in anchors if anchor[0] != NOTHING]
