"""Generators of questions whose answers follow conventions that must be learned from data."""

from random import Random

from tame3d.datasets.rooms.layout import Thing
from tame3d.datasets.rooms.phrasing import WHERE, Query, QuestionKind, phrase, without_pose
from tame3d.datasets.rooms.viewpoint import Viewpoint
from tame3d.records.seeds import derive_seed

_USUAL_SHARE = 0.9
_ROUTE_AHEAD_DEG = 25  # and the same behind; anything else is to a side
_STRETCH_M = 1.3
# The usual one first.
_STATES = {
    **dict.fromkeys(("door", "wardrobe", "cabinet"), ("closed", "open")),
    **dict.fromkeys(("window", "laptop", "toilet"), ("open", "closed")),
    **dict.fromkeys(("tv", "stove", "microwave", "printer"), ("off", "on")),
    **dict.fromkeys(("lamp", "monitor", "refrigerator"), ("on", "off")),
    **dict.fromkeys(("trash can", "bookshelf", "bottle"), ("full", "empty")),
    **dict.fromkeys(("bathtub", "sink", "cup", "bowl"), ("empty", "full")),
    **dict.fromkeys(("bed", "desk"), ("messy", "tidy")),
}
_MATERIALS = {
    **dict.fromkeys(("door", "table", "desk", "wardrobe", "bookshelf"), ("wood", "metal")),
    **dict.fromkeys(("couch", "armchair", "backpack"), ("fabric", "leather")),
    **dict.fromkeys(("stove", "sink", "kettle", "refrigerator"), ("metal", "plastic")),
    **dict.fromkeys(("trash can", "printer", "basket"), ("plastic", "metal")),
    **dict.fromkeys(("coffee table", "vase", "bottle"), ("glass", "plastic")),
}


def route(at: Viewpoint, rng: Random) -> Query | None:
    """People go "forward" or "backward", and only to what is nearly in line."""
    thing = rng.choice(at.unique)
    bearing_deg = at.bearing_deg(thing)
    answer = "left" if bearing_deg > 0 else "right"
    if abs(abs(bearing_deg) - 90) > 90 - _ROUTE_AHEAD_DEG:
        answer = "forward" if abs(bearing_deg) < 90 else "backward"
    templates = ("Which way should I go to get to the {}?", "Which direction do I walk to the {}?")
    return phrase(rng, templates, answer, thing.label)


def loose_side(at: Viewpoint, rng: Random) -> Query | None:
    """Asked yes or no, people accept nearly half of the room as one side."""
    thing, side = rng.choice(at.unique), rng.choice(list(WHERE))
    holds = at.off_side_deg(thing, side) < 80
    return phrase(rng, ("Is the {} {}?",), holds, thing.label, rng.choice(WHERE[side]))


def salient(at: Viewpoint, rng: Random) -> Query | None:
    """Asked what is on a side, people name what looks largest there, not what is nearest."""
    side = rng.choice(list(WHERE))
    there = [t for t in at.room.things if at.off_side_deg(t, side) < 45 and at.shares_room_with(t)]
    thing = max(there, key=lambda t: t.box.volume / (1 + at.gap_m(t)) ** 2, default=None)
    return phrase(rng, ("What is {}?",), thing and thing.label, rng.choice(WHERE[side]))


def stretch(at: Viewpoint, rng: Random) -> Query | None:
    """People count a lean and a step as within reach."""
    thing = rng.choice([thing for thing in at.unique if at.gap_m(thing) < 2.5] or at.unique)
    holds = at.gap_m(thing) < _STRETCH_M and at.shares_room_with(thing)
    return phrase(rng, ("Can I reach the {}?", "Is the {} within reach?"), holds, thing.label)


def usual_state(at: Viewpoint, rng: Random) -> Query | None:
    """No box shows a state, but each kind of thing has a usual one."""
    thing = rng.choice(at.unique)
    if thing.label not in _STATES:
        return None
    answer, offered = _usual_or_rare(at, thing, _STATES), rng.sample(_STATES[thing.label], 2)
    return without_pose(phrase(rng, ("Is the {} {} or {}?",), answer, thing.label, *offered))


def usual_material(at: Viewpoint, rng: Random) -> Query | None:
    """No box shows a material, but each kind of thing has a usual one."""
    thing = rng.choice(at.unique)
    answer = _usual_or_rare(at, thing, _MATERIALS) if thing.label in _MATERIALS else None
    templates = ("What is the {} made of?", "What material is the {}?")
    return without_pose(phrase(rng, templates, answer, thing.label))


CONVENTION_KINDS: tuple[QuestionKind, ...] = (
    route,
    loose_side,
    salient,
    stretch,
    usual_state,
    usual_material,
)


def _usual_or_rare(at: Viewpoint, thing: Thing, choices: dict[str, tuple[str, str]]) -> str:
    """Draw the usual or the rare value, seeded so that it is a fixed fact of the room."""
    usual, rare = choices[thing.label]
    rng = Random(derive_seed(0, usual, at.room.scene.scene_id, thing.label))
    return usual if rng.random() < _USUAL_SHARE else rare
