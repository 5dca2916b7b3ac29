"""What a program may touch."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tame3d.geometry.camera import Camera, Sighting, Window
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.scene import SceneObject

Conventions: TypeAlias = Literal["everyday", "sqa3d"]


@dataclass(frozen=True, eq=False)
class World:
    """One expert's reach in one round.

    The egocentric expert's world is built from the objects that its views showed, so nothing
    unseen can affect it, and what is missing there is unknown rather than absent.
    """

    objects: tuple[SceneObject, ...]
    pose: Pose
    camera: Camera
    complete: bool  # `objects` is the whole object table
    sightings: tuple[Sighting, ...] = ()  # the egocentric views so far
    windows: tuple[Window, ...] = ()  # the close bird's-eye views so far
    pose_sample: tuple[WeightedPose, ...] = ()  # if the pose is uncertain; `pose` is the best guess
    everyday: bool = False  # words have their everyday meanings, and not those of SQA3D
    listed_labels: tuple[str, ...] | None = None  # as in `Scene`
    rejected: tuple[SceneObject, ...] = ()  # as in `Scene`; programs never see them
    has_pose: bool = True  # if not, `pose` is only a nominal viewpoint
