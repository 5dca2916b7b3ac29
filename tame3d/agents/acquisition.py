"""Where to look next. It never sees answers, temperatures or thresholds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, model_validator

from tame3d.agents.backend import ExpertRequest
from tame3d.geometry.camera import Camera, Window
from tame3d.geometry.frames import Floats, Pose, angle_between_deg, turn_to_face_deg
from tame3d.geometry.scene import SceneObject
from tame3d.programs.graph import OBSERVER, Program, Relate, Transform, Visible
from tame3d.programs.relations import DIRECTION_TURNS_DEG, SECTOR_DEG
from tame3d.programs.world import World
from tame3d.records.trajectory import Expert
from tame3d.settings import Settings

_BUDGETS = {"none": 0, "one": 1, "two": 2, "four": 4}
_SWEEP_TURNS_DEG = (120.0, 240.0, 180.0, 60.0, 300.0, 90.0, 270.0, 30.0)
_TURNS_DEG = np.arange(0.0, 360.0, 30.0)  # few, so that questions from one pose share their views
_BEARINGS_DEG = np.arange(5.0, 360.0, 10.0)
_WINDOW_SIDE_M = 4.0


@dataclass(frozen=True)
class Look:
    turn_deg: float
    window: Window | None
    reason: str


class Acquisition(Settings):
    """How many further looks an episode may take, and how it chooses them."""

    name: str = "two"
    budget: int = Field(2, ge=0, le=len(_SWEEP_TURNS_DEG))  # R: rounds beyond the first
    policy: Literal["targeted", "sweep"] = "targeted"
    give_up: bool = False  # applied with the thresholds: abstain once no look is likely to help

    @model_validator(mode="before")
    @classmethod
    def _budget_follows_name(cls, given: Mapping[str, object]) -> Mapping[str, object]:
        if "budget" in given or "name" not in given:
            return given
        if given["name"] not in _BUDGETS:
            raise ValueError(f"the options are {', '.join(_BUDGETS)}; any other needs a budget")
        return {**given, "budget": _BUDGETS[str(given["name"])]}

    def next_look(
        self, worlds: Mapping[Expert, World], last: Mapping[Expert, ExpertRequest]
    ) -> Look:
        """Choose the next view and window. `last` holds the previous round's requests, if any."""
        if not last:
            return Look(0.0, None, "the forward view and the whole room")
        if self.policy == "targeted":
            seen, room = worlds["egocentric"], worlds["global"]
            return _targeted(seen, room, list(last.values()), self.turns_deg(seen.camera))
        turn_deg = _SWEEP_TURNS_DEG[len(worlds["egocentric"].sightings) - 1]
        window = _window_ahead(worlds["global"].pose, turn_deg)
        return Look(turn_deg, window, "the next heading of the sweep")

    def turns_deg(self, camera: Camera) -> Floats:
        """Return the turns that a targeted look chooses among."""
        return _TURNS_DEG


class FullTurn(Acquisition):
    """Chooses among the fewest evenly spaced views that overlap all the way round."""

    budget: int = Field(ge=0)

    def turns_deg(self, camera: Camera) -> Floats:
        return np.linspace(0, 360, self.count_views(camera), endpoint=False)

    @staticmethod
    def count_views(camera: Camera) -> int:
        return int(360 // camera.fov_deg) + 1


def covers_all_directions(turns_deg: Sequence[float], camera: Camera) -> bool:
    off_deg = angle_between_deg(np.array(turns_deg)[:, None], _BEARINGS_DEG).min(axis=0)
    return bool((off_deg <= camera.fov_deg / 2).all())


def _targeted(seen: World, room: World, last: Sequence[ExpertRequest], options_deg: Floats) -> Look:
    """Choose the new heading that shows most of what is still missing.

    That is, by weight: cited objects not yet seen, directions that a program asks about, and any
    other part of the room.
    """
    cited_ids = {i for request in last if request.evidence for i in request.evidence.cited}
    cited = [item for item in room.objects if item.id in cited_ids]
    seen_ids = {item.id for item in seen.objects}
    unseen = [item for item in cited if item.id not in seen_ids]
    asked_deg = [turn for r in last if r.program for turn in _asked_turns_deg(r.program)]
    taken_deg = np.array([sighting.turn_deg for sighting in seen.sightings])

    def shown(turns_deg: Floats, bearings_deg: Floats) -> Floats:
        """Of shape (turns, bearings): 1 in the middle of a view, less at its edge, 0 outside."""
        off = angle_between_deg(turns_deg[:, None], bearings_deg) / (seen.camera.fov_deg / 2)
        return np.where(off <= 1, 1 - 0.2 * off, 0.0)

    centers = room.pose.world_to_observer(np.reshape([item.center for item in unseen], (-1, 3)))
    unseen_deg = turn_to_face_deg(centers)
    # What a view has covered without showing it is hidden, and turning will not help.
    outside = ~shown(taken_deg, unseen_deg).any(axis=0)
    fresh = shown(options_deg, _BEARINGS_DEG) * ~shown(taken_deg, _BEARINGS_DEG).any(axis=0)
    asked = (angle_between_deg(np.array(asked_deg)[:, None], _BEARINGS_DEG) <= SECTOR_DEG).any(0)
    gains = {
        "objects that the evidence cites": 4 * (shown(options_deg, unseen_deg) @ outside),
        "the direction that the program asks about": 0.5 * (fresh @ asked),
        "a part of the room not yet seen": 0.1 * fresh.sum(axis=1),
    }
    total = np.where(np.isin(options_deg, taken_deg), -1.0, np.sum(list(gains.values()), axis=0))
    best = int(np.round(total, 6).argmax())
    turn_deg = float(options_deg[best])
    reason = next((reason for reason, gain in gains.items() if gain[best] > 0), "a second look")
    window = _window_around(cited) if cited else _window_ahead(room.pose, turn_deg)
    return Look(turn_deg, window, reason)


def _asked_turns_deg(program: Program) -> Iterator[float]:
    """The directions from the observer that a program looks in."""
    frames_deg = {OBSERVER: 0.0}
    for node in program.nodes:
        match node:
            case Transform(stand_at=None, face=None) if node.frame in frames_deg:
                frames_deg[node.id] = frames_deg[node.frame] + node.turn_left_deg
            case Visible() if node.frame in frames_deg:
                yield frames_deg[node.frame]
            case Relate(anchor=None) if node.frame in frames_deg:
                if node.hour:
                    yield frames_deg[node.frame] - 30.0 * node.hour
                elif node.relation in DIRECTION_TURNS_DEG or node.relation == "in_path":
                    yield frames_deg[node.frame] + DIRECTION_TURNS_DEG.get(node.relation, 0.0)


def _window_around(objects: Sequence[SceneObject]) -> Window:
    centers = np.array([item.center[:2] for item in objects])
    low, high = centers.min(axis=0), centers.max(axis=0)
    x, y = np.round((low + high) / 2, 2).tolist()
    return Window(x, y, max(_WINDOW_SIDE_M, round(float((high - low).max()) + 1.5, 1)))


def _window_ahead(pose: Pose, turn_deg: float) -> Window:
    x, y, _ = pose.turned(turn_deg).observer_to_world((0.0, 1.5, 0.0))
    return Window(float(x), float(y), _WINDOW_SIDE_M)
