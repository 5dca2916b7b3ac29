"""Turn a user's `look` function into views, and remember every object that it has reported."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from tame3d.agents.exploring import LiveView
from tame3d.errors import InputError
from tame3d.geometry.boxes import aligned_bounds, box_iou
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.photo_views import mark_image
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.geometry.views import View, draw_view, visible_shares
from tame3d.readers.limits import MAX_OBJECTS, MAX_ROOM_M, require_at_most
from tame3d.readers.scenes.object_tables import scene_from_dicts
from tame3d.room.observer import pose_from_coordinates

# Called as look(x, y, heading_deg). Returns objects, or a dict with objects, image and pose.
Look: TypeAlias = Callable[[float, float, float], Any]

_KEYS = {"objects", "image", "pose"}
_LEAST_SHARE = 1e-4  # of the picture, for a reported object that its box says is out of sight
_LARGEST_M = 30.0
_SAME_PLACE_M = 0.5
_ELSEWHERE_M = 1.0  # an id that changes its label and moves this far names another object
_SAME_DETECTION_IOU, _SAME_ANNOTATION_IOU = 0.25, 0.99


class RobotCamera:
    """The `LiveCamera` of one question.

    Attributes:
        known: The objects known beforehand and all that have been reported since.
        has_moved: Whether a look was taken from another place than the one asked for.
        photographed: The numbers of the looks that returned an image, from 0.
    """

    def __init__(
        self, look: Look, known: Scene, camera: Camera, select: Callable[[Scene], Scene]
    ) -> None:
        self._look, self._camera, self._select = look, camera, select
        self.known, self.has_moved = known, False
        self.photographed: list[int] = []
        self._looks = 0

    def __call__(self, pose: Pose) -> LiveView:
        call = f"look({pose.x:g}, {pose.y:g}, {pose.heading_deg:g})"
        try:
            result = self._look(pose.x, pose.y, pose.heading_deg)
            result = _as_dict(result)  # a generator runs here
        except Exception as error:
            raise InputError(
                f"{call} failed with {type(error).__name__}: {error}. "
                "The room keeps what was seen before"
            ) from error
        if not isinstance(result.get("objects"), list) or result.keys() - _KEYS:
            got = f"the keys {list(result)}" if result.keys() - _KEYS else result.get("objects")
            raise InputError(
                f"{call} must return a list of objects, or a dict with objects and optionally "
                f"image and pose; got {got!s:.80}"
            )
        seen = self._remember(call, self._select(_read_objects(call, result["objects"], pose)))
        reached = _read_pose(call, result.get("pose")) or pose
        moved_m = math.hypot(reached.x - pose.x, reached.y - pose.y)
        if moved_m > MAX_ROOM_M:
            raise InputError(f"{call}: a pose at a distance of {moved_m:g} cannot be in metres")
        self.has_moved |= moved_m > _SAME_PLACE_M

        image = _read_image(call, result.get("image"))
        marked = partial(mark_image, image, seen.objects, reached, self._camera) if image else None
        if marked:
            self.photographed.append(self._looks)
        self._looks += 1
        rendered = visible_shares(seen, reached, self._camera)
        shares = {item.id: rendered.get(item.id, _LEAST_SHARE) for item in seen.objects}
        view = View(shares, marked or partial(draw_view, seen, reached, self._camera))
        return LiveView(view, seen.objects, reached)

    def _remember(self, call: str, seen: Scene) -> Scene:
        """Add a look's objects to those known, and return them under their lasting ids."""
        known, ids = {item.id: item for item in self.known.objects}, {o.id for o in seen.objects}
        unreported = [item for item in known.values() if item.id not in ids]
        by_id = {}
        for item in seen.objects:
            earlier = known.get(item.id) or _find_same_box(item, unreported) or item
            if (
                earlier.label != item.label
                and math.dist(earlier.center, item.center) > _ELSEWHERE_M
            ):
                raise InputError(
                    f'{call}: id {item.id} is "{item.label}", but was "{earlier.label}" in another '
                    "place. Equal ids are one object, so do not number each look's objects anew"
                )
            by_id[earlier.id] = replace(item, id=earlier.id)
        require_at_most(MAX_OBJECTS, len(known | by_id), "objects", "the explored room")
        self.known = replace(self.known, objects=tuple((known | by_id).values()))
        return replace(seen, objects=tuple(by_id.values()))


def recall(known: Scene, camera: Camera, pose: Pose) -> LiveView:
    """Return a view of the objects that are already known, for a room with no camera."""
    shares = visible_shares(known, pose, camera)
    return LiveView(View(shares, partial(draw_view, known, pose, camera)), known.objects)


def _find_same_box(item: SceneObject, known: Iterable[SceneObject]) -> SceneObject | None:
    """Return the known object that a detector without tracking has reported under a new id."""
    if not (alike := [other for other in known if other.label == item.label]):
        return None
    bounds = aligned_bounds([item, *alike], min_size_m=0.001, axes_yaw_deg=item.yaw_deg)
    ious = box_iou(bounds[0], bounds[1:])
    least = _SAME_ANNOTATION_IOU if item.score is None else _SAME_DETECTION_IOU
    return alike[int(ious.argmax())] if ious.max() > least else None


def _as_dict(result: object) -> dict[str, Any]:
    parts = dict(result) if isinstance(result, Mapping) else {"objects": result}
    objects = parts.get("objects")
    if isinstance(objects, Iterable) and not isinstance(objects, str | bytes | Mapping):
        parts["objects"] = list(objects)
    return parts


def _read_objects(call: str, objects: list[Any], pose: Pose) -> Scene:
    # Equal ids are one object, also within a look.
    by_id = {
        str(item["id"]) if isinstance(item, Mapping) and "id" in item else index: item
        for index, item in enumerate(objects)
    }
    scene = scene_from_dicts(call, by_id.values())
    for item in scene.objects:
        distance_m = math.dist(item.center[:2], (pose.x, pose.y))
        if distance_m > MAX_ROOM_M or max(item.size) > _LARGEST_M:
            raise InputError(
                f"{call}, id {item.id}: a {item.label} of size {max(item.size):g} at a distance of "
                f"{distance_m:g} cannot be in metres"
            )
    return scene


def _read_pose(call: str, pose: Any) -> Pose | None:
    if pose is None or isinstance(pose, Pose):
        return pose
    try:
        if isinstance(pose, Mapping):
            return pose_from_coordinates(**pose)
        return pose_from_coordinates(*pose)
    except (TypeError, InputError) as error:
        raise InputError(f"{call}: pose must be (x, y, heading_deg); got {pose!r:.80}") from error


def _read_image(call: str, image: Any) -> Image.Image | None:
    """Return a copy of the image, since a camera driver may reuse its buffer."""
    try:
        if isinstance(image, str | PathLike):
            with Image.open(image) as opened:
                return opened.convert("RGB")
        if image is None or isinstance(image, Image.Image):
            return image and image.convert("RGB")
        if not (pixels := np.array(image)).size:
            raise ValueError("it is empty")
        return Image.fromarray(pixels).convert("RGB")
    except (OSError, TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"{call}: image must be a Pillow image, an array of 8-bit RGB or a path ({error})"
        ) from error
