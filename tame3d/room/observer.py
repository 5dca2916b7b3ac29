"""Find the observer's pose: from coordinates, a trained localiser or the objects in a sentence."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tame3d.errors import InputError
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.scene import Scene
from tame3d.room.situation import UnsettledPoseError, pose_from_situation
from tame3d.settings import Settings, validate_settings

if TYPE_CHECKING:
    from tame3d.regimes.localisation.localiser import Localiser

_HOW_TO_PLACE = 'Give x, y and heading_deg, or a situation such as "I am on the sofa".'


class _Coordinates(Settings):
    x: float
    y: float
    heading_deg: float


@dataclass(frozen=True)
class Placement:
    """Where the observer is, as far as that is known."""

    pose: Pose | None = None
    sample: tuple[WeightedPose, ...] = ()  # of a localiser's posterior
    source: str | None = None  # how the pose was obtained, if not as the calibration's were
    problem: str = _HOW_TO_PLACE  # what to say if there is no pose and the question needs one


def pose_from_coordinates(x: object, y: object, heading_deg: object) -> Pose | None:
    """Validate a pose as the user gave it. It is either whole or absent."""
    values = {"x": x, "y": y, "heading_deg": heading_deg}
    if missing := sum(value is None for value in values.values()):
        if missing < len(values):
            raise InputError("a pose needs all of x, y and heading_deg")
        return None
    given = validate_settings(_Coordinates, values)
    return Pose(given.x, given.y, given.heading_deg % 360)


class PoseFinder:
    """Places the observer, with the localiser of a checkpoint if there is one."""

    def __init__(self, localiser_path: Path | None) -> None:
        self._localiser_path = localiser_path
        self._in_scene = lru_cache(maxsize=4)(lambda scene: self._localiser.in_scene(scene))

    def place(self, scene: Scene, given: Pose | None, situation: str, question: str) -> Placement:
        if given:
            return Placement(given, source="given as coordinates" if self._localiser_path else None)
        if not situation:
            return Placement()
        if self._localiser_path and (localiser := self._in_scene(scene)).landmarks(situation):
            posterior = localiser.posterior(situation, question)
            return Placement(posterior.guesses()[0], posterior.sample())
        try:
            pose = pose_from_situation(scene, situation)
        except UnsettledPoseError as error:
            return Placement(problem=str(error))
        return Placement(pose, source="worked out from the situation without a localiser")

    @cached_property
    def _localiser(self) -> "Localiser":
        from tame3d.regimes.localisation.localiser import Localiser  # slow to import

        assert self._localiser_path
        return Localiser.load(self._localiser_path)
