"""Generate a situation: sentences in which an observer describes where they stand."""

from random import Random

from tame3d.datasets.rooms.layout import FurnishedRoom, Thing
from tame3d.datasets.rooms.phrasing import WHERE
from tame3d.datasets.rooms.viewpoint import Viewpoint

_NEXT_TO_M = 0.6
_FACING_DEG = 15
_TRIES = 200


def describe_briefly(at: Viewpoint, rng: Random) -> str:
    """Name what is near, what is ahead and one thing to a side, where there are such."""
    text = f"I am standing in the {at.room.kind}"
    if near := _near(at):
        text = f"I am standing next to the {rng.choice(near).label}"
    if ahead := _ahead(at):
        text += f", facing the {min(ahead, key=at.gap_m).label}"
    if aside := _aside(at):
        label, side = rng.choice(aside)
        text += f", with the {label} {rng.choice(WHERE[side])}"
    return f"{text}."


def sample_describable_viewpoint(room: FurnishedRoom, rng: Random) -> Viewpoint:
    """Draw a spot next to one landmark and facing another, if the room has one."""
    for _ in range(_TRIES):
        at = Viewpoint.sample(room, rng)
        if (near := _near(at)) and (ahead := _ahead(at)) and not set(near) & set(ahead):
            break
    return at


def describe_fully(at: Viewpoint, rng: Random) -> str:
    """Name what is near, what is ahead, and the nearest landmark on each of two sides."""
    place = f"in the {at.room.kind}"
    if near := _near(at):
        place = f"{rng.choice(('next to', 'by', 'beside'))} the {min(near, key=at.gap_m).label}"
    text = f"I am standing {place}"
    if ahead := _ahead(at):
        text += f", {rng.choice(('facing', 'looking at'))} the {min(ahead, key=at.gap_m).label}"
    farthest_first = sorted(_landmarks(at), key=at.gap_m, reverse=True)
    nearest = {at.side(thing): thing.label for thing in farthest_first}
    sides = [side for side in ("left", "right", "behind") if side in nearest]
    chosen = rng.sample(sides, min(len(sides), 2))
    clauses = " and ".join(f"the {nearest[side]} is {rng.choice(WHERE[side])}" for side in chosen)
    return f"{text}. {clauses.capitalize()}." if clauses else f"{text}."


def _landmarks(at: Viewpoint) -> list[Thing]:
    return [thing for thing in at.unique if not thing.rests_on and at.shares_room_with(thing)]


def _near(at: Viewpoint) -> list[Thing]:
    return [thing for thing in _landmarks(at) if at.gap_m(thing) < _NEXT_TO_M]


def _ahead(at: Viewpoint) -> list[Thing]:
    return [thing for thing in _landmarks(at) if abs(at.bearing_deg(thing)) < _FACING_DEG]


def _aside(at: Viewpoint) -> list[tuple[str, str]]:
    return [(t.label, side) for t in _landmarks(at) if (side := at.side(t)) and side != "front"]
