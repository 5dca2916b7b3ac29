"""Where to look next. It never sees answers, temperatures or thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from tame3d.agents.backend import ExpertRequest
from tame3d.geometry.camera import Window
from tame3d.programs.world import World
from tame3d.records.trajectory import Expert
from tame3d.settings import Settings

_SWEEP_TURNS_DEG = (120.0, 240.0, 180.0, 60.0, 300.0, 90.0, 270.0, 30.0)


@dataclass(frozen=True)
class Look:
    turn_deg: float  # a multiple of 30, so that questions from one pose share their views
    window: Window | None
    reason: str


class Acquisition(Settings):
    name: str = "two"
    budget: int = Field(2, ge=0, le=len(_SWEEP_TURNS_DEG))  # R: rounds beyond the first
    policy: Literal["targeted", "sweep"] = "targeted"

    def next_look(
        self, worlds: Mapping[Expert, World], last: Mapping[Expert, ExpertRequest]
    ) -> Look:
        """`last` holds the previous round's programs and evidence; it is empty in round 0."""
        if not last:
            return Look(0.0, None, "the forward view and the whole room")
        pose = worlds["global"].pose
        turn_deg = _SWEEP_TURNS_DEG[last["global"].round]
        x, y, _ = pose.turned(turn_deg).observer_to_world((0.0, 1.5, 0.0))
        return Look(turn_deg, Window(float(x), float(y), 4.0), "the next heading of the sweep")
