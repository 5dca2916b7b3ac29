"""The observer's camera, and the records of an egocentric and a bird's-eye view."""

from dataclasses import dataclass

from pydantic import Field

from tame3d.geometry.frames import Pose
from tame3d.settings import Settings


class Camera(Settings):
    """A pinhole at eye height. Pictures are `width` × `height` pixels."""

    width: int = Field(512, ge=32, le=4096)
    height: int = Field(384, ge=32, le=4096)
    fov_deg: float = Field(100.0, gt=10, lt=170)  # horizontal
    eye_height_m: float = Field(1.5, gt=0, lt=10)
    pitch_down_deg: float = Field(15.0, gt=-80, lt=80)


@dataclass(frozen=True)
class Sighting:
    """One egocentric view: how far left the observer turned, and what was visible."""

    turn_deg: float
    shares: dict[str, float]  # visible object's id to its share of the picture
    # Where a stored photograph was taken. It need not show what the observer would see.
    photograph_pose: Pose | None = None


@dataclass(frozen=True)
class Window:
    """The square of floor that a close bird's-eye view shows, in the world frame."""

    x: float
    y: float
    side_m: float
