"""Photographs as views: which one a look returns, which objects it shows, and its marks."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from tame3d.geometry.boxes import prepare_boxes, rotate_about_z
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.marks import Mark, draw_marks, note_untagged, small_regions
from tame3d.geometry.memo import weak_cache
from tame3d.geometry.overhead import is_shell
from tame3d.geometry.photograph import Photograph, transform_points
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.pixels import NOTHING, IdMap, find_regions, shares_by_id
from tame3d.geometry.rasters import prepare_raster
from tame3d.geometry.scene import Scene, SceneObject

_GRID_WIDTH = 160
_MARGIN_M = 0.02  # around a box, for the noise of depth and poses
_MIN_PIXELS = 8  # of the grid; fewer are noise at the edge of something else
_DEG_PER_M = 30.0  # turning this far changes a view about as much as walking a metre
_TARGET_WORTH_M = 20.0  # how much farther a look goes for a photograph that shows its targets
_MAX_TAGS = 40


def choose_photograph(
    scene: Scene,
    pose: Pose,
    camera: Camera,
    target_ids: Collection[str] = (),
    taken: Collection[str | None] = (),
) -> Photograph:
    """Choose the photograph that best shows the targets, and is most like the view from `pose`.

    Those named in `taken` are left out while there are others. Without targets, the choice does
    not depend on the scene's objects.
    """
    options = [each for each in scene.photographs if each.name not in taken] or scene.photographs
    view = Pinhole.at(pose, camera, camera.width)
    poses = np.array([each.camera_to_world for each in options])
    angles_deg = np.degrees(np.arccos((poses[:, :3, 2] @ view.axes_world[:, 2]).clip(-1, 1)))
    distances_m = np.linalg.norm(poses[:, :2, 3] - view.eye_world[:2], axis=1)
    likeness = -(distances_m + angles_deg / _DEG_PER_M)
    targets = [index for index, item in enumerate(scene.objects) if item.id in target_ids]
    if not targets:
        return options[int(likeness.argmax())]

    corners_world = prepare_boxes(scene).corners_world[targets]
    worths = np.array([_rate_framing(each, corners_world) for each in options])
    worths *= _TARGET_WORTH_M / len(targets)
    # Hiding only lowers a score, so depth is read only for those that could still be the best.
    bounds, best, best_score = likeness + worths.sum(axis=1), 0, -np.inf
    for index in np.argsort(-bounds, kind="stable"):
        if bounds[index] <= best_score:
            break
        shown = np.isin(targets, _id_maps(scene)(options[index]))
        if (score := likeness[index] + worths[index] @ shown) > best_score:
            best, best_score = index, score
    return options[best]


def photograph_shares(scene: Scene, photograph: Photograph) -> dict[str, float]:
    """Return each visible object's share of the photograph, by id, in the scene's order."""
    return shares_by_id(_id_maps(scene)(photograph), [item.id for item in scene.objects])


def draw_photograph(scene: Scene, photograph: Photograph, width: int) -> Image.Image:
    """Return the photograph, `width` pixels wide, with the objects that it shows marked."""
    return _draw_marked(photograph.read_color(), scene.objects, _id_maps(scene)(photograph), width)


def mark_image(
    image: Image.Image, objects: Sequence[SceneObject], pose: Pose, camera: Camera
) -> Image.Image:
    """Mark objects on an image without depth that `camera` took from `pose`.

    Their boxes decide what is hidden. The result is `camera.width` pixels wide.
    """
    shaped = camera.model_copy(update={"width": image.width, "height": image.height})
    raster = prepare_raster(Scene("image", tuple(objects)))
    id_map = raster.id_map(Pinhole.at(pose, shaped, _GRID_WIDTH))
    return _draw_marked(image.convert("RGB"), objects, id_map, camera.width)


def _rate_framing(photograph: Photograph, corners_world: Floats) -> Floats:
    """Rate from 0 to 1 how whole and how large each box is in the image, if nothing hides it."""
    intrinsics = photograph.color_intrinsics
    centers = corners_world.mean(axis=1, keepdims=True)
    probes = np.concatenate([corners_world, (corners_world + centers) / 2, centers], axis=1)
    inside = intrinsics.contains(intrinsics.project(photograph.world_to_camera(probes)))
    diagonals_m = np.linalg.norm(corners_world[:, 0] - corners_world[:, -1], axis=1)
    distances_m = np.linalg.norm(centers[:, 0] - photograph.eye_world, axis=1)
    return np.asarray(inside.mean(axis=1) * np.sqrt(diagonals_m / (diagonals_m + distances_m)))


@weak_cache
def _id_maps(scene: Scene) -> Callable[[Photograph], IdMap]:
    """Return a function that gives each pixel to the smallest box around its 3D point."""
    boxes = prepare_boxes(scene)
    half_sizes = boxes.half_sizes + _MARGIN_M
    # A floor's flat box is the smallest of all, but must not take the feet of the furniture.
    order = sorted(boxes.largest_first.tolist(), key=lambda i: not is_shell(scene.objects[i]))

    @lru_cache(maxsize=128)
    def compute_id_map(photograph: Photograph) -> IdMap:
        points_camera = photograph.points_camera(_GRID_WIDTH)
        color = photograph.color_intrinsics
        height = round(points_camera.shape[1] * color.size_px[1] / color.size_px[0])
        grid = color.resized((points_camera.shape[1], height))
        pixels = grid.project(points_camera) + 0.25  # keeps rounding off the edges of cells
        inside = grid.contains(pixels)
        columns, rows = pixels[inside].astype(int).T
        points_world = np.full((*grid.size_px[::-1], 3), np.nan)
        points_world[rows, columns] = transform_points(
            photograph.camera_to_world, points_camera[inside]
        )
        id_map = np.full(grid.size_px[::-1], NOTHING, dtype=np.int32)
        for index in reversed(order):
            local = rotate_about_z(
                points_world - boxes.centers_world[index], -boxes.yaws_rad[index]
            )
            held = (np.abs(local) <= half_sizes[index]).all(axis=-1) & (id_map == NOTHING)
            if held.sum() >= _MIN_PIXELS:  # so an object that is not seen takes no pixel
                id_map[held] = index
        return id_map

    return compute_id_map


def _draw_marked(
    image: Image.Image, objects: Sequence[SceneObject], id_map: IdMap, width: int
) -> Image.Image:
    """Tag the visible part of each object with its id and label."""
    picture = image.resize((width, max(1, round(width * image.height / image.width))))
    scale, size_px = width / id_map.shape[1], max(10, width // 45)
    regions = find_regions(id_map, scale)
    tagged = regions[-_MAX_TAGS:]
    marks = [Mark(f"{objects[i].id} {objects[i].label}", x, y) for i, x, y, _ in tagged]
    keep_clear = note_untagged(picture, len(tagged), len(regions), size_px)
    draw_marks(picture, marks, size_px, keep_clear + small_regions(tagged, size_px))
    return picture
