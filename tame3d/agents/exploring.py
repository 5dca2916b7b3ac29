"""How much of a room an episode knows, and the looks that add to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.geometry.views import View, draw_view
from tame3d.settings import Settings


class Map(Settings):
    """An option of the `map` group.

    Under `known`, the manager and the global expert have every object from the start. Under
    `explored`, every role knows only the objects that the looks so far have shown.
    """

    name: Literal["known", "explored"] = "known"


@dataclass(frozen=True)
class LiveView:
    """What a real camera showed when it was asked to look."""

    view: View
    objects: tuple[SceneObject, ...]  # one whose id is known replaces the earlier estimate
    pose: Pose | None = None  # the pose that it reached, if that is not the one asked for


LiveCamera: TypeAlias = Callable[[Pose], LiveView]


def hide_unseen(view: View, scene: Scene, pose: Pose, camera: Camera) -> View:
    """Leave out of a rendering of boxes those that are too small in it to count as seen."""
    if view.photograph or scene.points is not None:
        return view
    seen = Scene(scene.scene_id, tuple(item for item in scene.objects if item.id in view.shares))
    return replace(view, draw=partial(draw_view, seen, pose, camera))
