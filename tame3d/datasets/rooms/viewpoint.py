"""Ground truth as seen from a pose in a generated room. A borderline case returns None."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from tame3d.datasets.rooms.layout import FurnishedRoom, Thing
from tame3d.geometry.frames import Pose

_SIDES = ("front", "left", "behind", "right")
_SIDE_MARGIN_DEG = 7.0
_HOUR_MARGIN_DEG = 5.0
_DISTANCE_MARGIN_M = 0.3
_BODY_M = 0.3
_EYE_M = 1.5


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A place and a heading in a room's own frame."""

    room: FurnishedRoom
    place: complex
    heading_deg: float

    @classmethod
    def sample(cls, room: FurnishedRoom, rng: Random) -> "Viewpoint":
        """Draw a spot on free floor, more or less facing something across the room."""
        free = room.half - complex(_BODY_M, _BODY_M)
        while True:
            x, y = (round(rng.uniform(-reach, reach), 2) for reach in (free.real, free.imag))
            place, target = complex(x, y), rng.choice(room.things).box
            is_clear = all(thing.box.distance_to(place) > _BODY_M for thing in room.things)
            if is_clear and target.distance_to(place) > 1:
                heading_deg = math.degrees(cmath.phase(target.center - place))
                return cls(room, place, round(heading_deg + rng.uniform(-12, 12)) % 360)

    @property
    def pose(self) -> Pose:
        """The same place and heading in the world frame."""
        place = self.place * cmath.rect(1, math.radians(self.room.yaw_deg))
        heading_deg = (self.heading_deg + self.room.yaw_deg) % 360
        return Pose(round(place.real, 3), round(place.imag, 3), heading_deg)

    @property
    def is_free(self) -> bool:
        """Whether a person could stand here."""
        spare = self.room.half - complex(abs(self.place.real), abs(self.place.imag))
        return min(spare.real, spare.imag, *map(self.gap_m, self.room.things)) > _BODY_M / 2

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(thing.label for thing in self.room.things)

    @cached_property
    def unique(self) -> list[Thing]:
        """The objects whose label occurs once."""
        return [thing for thing in self.room.things if self.counts[thing.label] == 1]

    def every(self, label: str) -> list[Thing]:
        return [thing for thing in self.room.things if thing.label == label]

    def carried_by(self, host: Thing) -> list[Thing]:
        return [thing for thing in self.room.things if thing.rests_on is host]

    def shares_room_with(self, thing: Thing) -> bool:
        return thing.section in (None, self.room.kind)

    def walked(self, left_deg: float, length_m: float) -> "Viewpoint":
        """Step in a direction `left_deg` from ahead, without turning."""
        step = cmath.rect(length_m, math.radians(self.heading_deg + left_deg))
        return replace(self, place=self.place + step)

    def moved_to(self, thing: Thing) -> "Viewpoint":
        return replace(self, place=thing.box.center)

    def facing(self, thing: Thing) -> "Viewpoint":
        return self.turned(self.bearing_deg(thing))

    def turned(self, left_deg: float) -> "Viewpoint":
        return replace(self, heading_deg=self.heading_deg + left_deg)

    def bearing_deg(self, thing: Thing) -> float:
        """Return the left turn that faces its centre, in [−180, 180)."""
        direction_deg = math.degrees(cmath.phase(thing.box.center - self.place))
        return (direction_deg - self.heading_deg + 180) % 360 - 180

    def side(self, thing: Thing) -> str | None:
        bearing_deg = self.bearing_deg(thing)
        quarter = round(bearing_deg / 90)
        is_clear = abs(bearing_deg - 90 * quarter) < 45 - _SIDE_MARGIN_DEG
        return _SIDES[quarter % 4] if is_clear else None

    def off_side_deg(self, thing: Thing, side: str) -> float:
        """Return the angle between a thing's centre and the middle of a side."""
        return abs((self.bearing_deg(thing) - 90 * _SIDES.index(side) + 180) % 360 - 180)

    def on_side(self, things: Sequence[Thing], side: str) -> list[Thing] | None:
        off_deg = [self.off_side_deg(thing, side) for thing in things]
        if any(abs(off - 45) < _SIDE_MARGIN_DEG for off in off_deg):
            return None
        return [thing for thing, off in zip(things, off_deg, strict=True) if off < 45]

    def hour(self, thing: Thing) -> int | None:
        clockwise_deg = -self.bearing_deg(thing)
        hour = round(clockwise_deg / 30)
        return hour % 12 or 12 if abs(clockwise_deg - 30 * hour) < 15 - _HOUR_MARGIN_DEG else None

    def gap_m(self, thing: Thing) -> float:
        return thing.box.distance_to(self.place)

    def nearest(self, things: Sequence[Thing], sign: int = 1) -> Thing | None:
        """Return the clear nearest by both centres and edges, or the farthest if `sign` is −1."""

        def lead_m(first: Thing, second: Thing) -> float:
            centres = abs(second.box.center - self.place) - abs(first.box.center - self.place)
            return min(sign * centres, sign * (self.gap_m(second) - self.gap_m(first)))

        best = min(things, key=lambda thing: sign * self.gap_m(thing), default=None)
        rivals = (thing for thing in things if thing is not best)
        return best if best and all(lead_m(best, t) > _DISTANCE_MARGIN_M for t in rivals) else None

    def reaches(self, thing: Thing) -> bool | None:
        gap_m = self.gap_m(thing)
        return None if 0.6 < gap_m < 1.2 else gap_m <= 0.6

    def sees(self, thing: Thing) -> bool | None:
        """Return whether it is in sight without turning."""
        off_deg, gap_m = abs(self.bearing_deg(thing)), self.gap_m(thing)
        if gap_m < 1:
            return None
        if off_deg > 110:
            return False
        others = (other for other in self.room.things if other is not thing)
        return True if off_deg < 35 and not any(self._hides(o, thing) for o in others) else None

    def between(self, thing: Thing, target: Thing) -> bool | None:
        """Return whether it stands between the observer and `target`."""
        span = target.box.center - self.place
        along = (thing.box.center - self.place) / span
        aside_m = abs(along.imag * span)
        if 0.25 < along.real < 0.75 and aside_m < 0.3:
            return True
        closest = self.place + min(max(along.real, 0), 1) * span
        return False if thing.box.distance_to(closest) > 0.9 else None

    def _hides(self, screen: Thing, target: Thing) -> bool:
        """Return whether it comes near the sight line to the middle of `target`."""
        span, rise_m = target.box.center - self.place, (target.box.bottom + target.box.top) / 2
        steps = math.ceil(abs(span) / 0.1)
        return any(
            screen.box.bottom < _EYE_M + (rise_m - _EYE_M) * step / steps < screen.box.top
            and screen.box.distance_to(self.place + span * step / steps) < 0.05
            for step in range(steps)
        )
