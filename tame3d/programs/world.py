"""What a program may touch."""

from dataclasses import dataclass

from tame3d.geometry.camera import Camera, Sighting, Window
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.scene import SceneObject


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
