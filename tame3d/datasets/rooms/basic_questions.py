"""Generators of basic questions. A function's name is its questions' `kind`."""

from random import Random

from tame3d.datasets.rooms.catalogue import catalogue
from tame3d.datasets.rooms.layout import Thing
from tame3d.datasets.rooms.phrasing import WHERE, Query, QuestionKind, phrase, plural, with_article
from tame3d.datasets.rooms.viewpoint import Viewpoint
from tame3d.records.seeds import derive_seed

_STATES = {
    **dict.fromkeys(("door", "cabinet", "wardrobe"), ("locked", "unlocked")),
    **dict.fromkeys(("trash can", "kettle", "bottle"), ("full", "empty")),
    "window": ("open", "closed"),
}
_TURNS_DEG = {"turn around": 180, "turn left": 90, "turn right": -90}


def count(at: Viewpoint, rng: Random) -> Query | None:
    label = rng.choice(at.room.things).label
    templates = (
        "How many {} are in the room?",
        "How many {} are there?",
        "How many {} does this room have?",
    )
    return phrase(rng, templates, at.counts[label], plural(label))


def count_side(at: Viewpoint, rng: Random) -> Query | None:
    label, side = rng.choice(at.room.things).label, rng.choice(list(WHERE))
    there = at.on_side(at.every(label), side)
    if there is None or (not there and rng.random() < 0.8):
        return None
    templates = ("How many {} are {}?", "How many {} are there {}?")
    return phrase(rng, templates, len(there), plural(label), rng.choice(WHERE[side]))


def parity(at: Viewpoint, rng: Random) -> Query | None:
    label = rng.choice(at.room.things).label
    templates = (
        "Is the number of {} in the room odd or even?",
        "Is there an odd or even number of {} here?",
    )
    answer = "odd" if at.counts[label] % 2 else "even"
    return phrase(rng, templates, answer, plural(label)) if at.counts[label] > 1 else None


def direction(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    templates = (
        "In which direction is the {}?",
        "Which way should I go to get to the {}?",
        "Where is the {}: left, right, front or behind?",
    )
    return phrase(rng, templates, at.side(thing), thing.label)


def clock(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    templates = ("At what o'clock is the {}?", "In which clock direction is the {}?")
    hour = at.hour(thing) if thing.label != "clock" else None
    return phrase(rng, templates, hour and f"{hour} o'clock", thing.label)


def turn(at: Viewpoint, rng: Random) -> Query | None:
    thing, move = rng.choice(at.unique), rng.choice(list(_TURNS_DEG))
    side = at.turned(_TURNS_DEG[move]).side(thing)
    templates: tuple[str, ...] = ("If I {}, in which direction is the {}?",)
    if side in ("left", "right"):
        templates += ("If I {}, will the {} be on my left or right?",)
    return phrase(rng, templates, side, move, thing.label)


def nearest(at: Viewpoint, rng: Random) -> Query | None:
    side = rng.choice(list(WHERE))
    thing = at.nearest(at.room.things)
    if rng.random() < 0.3:
        templates = ("What is the closest object to me?", "Which object is nearest to me?")
        return phrase(rng, templates, thing and thing.label)
    thing = at.nearest(at.on_side(at.room.things, side) or ())
    templates = ("What is the closest object {}?", "What is the nearest thing {}?")
    return phrase(rng, templates, thing and thing.label, rng.choice(WHERE[side]))


def farthest(at: Viewpoint, rng: Random) -> Query | None:
    if rng.random() < 0.5:
        thing = at.nearest(at.room.things, sign=-1)
        templates = ("What is the farthest object from me?", "Which object is farthest from me?")
        return phrase(rng, templates, thing and thing.label)
    alike = at.every(rng.choice(at.room.things).label)
    thing = at.nearest(alike, sign=-1) if alike[1:] else None
    templates = ("What color is the farthest {}?", "What color is the {} farthest from me?")
    return phrase(rng, templates, thing and thing.color, alike[0].label)


def closer(at: Viewpoint, rng: Random) -> Query | None:
    pair = rng.sample(at.unique, 2)
    word, sign = rng.choice([("closer to", 1), ("farther from", -1)])
    thing = at.nearest(pair, sign)
    templates = ("Which is {0} me, the {1} or the {2}?", "Is the {1} or the {2} {0} me?")
    return phrase(rng, templates, thing and thing.label, word, pair[0].label, pair[1].label)


def existence(at: Viewpoint, rng: Random) -> Query | None:
    if rng.random() < 0.4:
        # The absent labels are distinctive, so that a "no" never depends on a near synonym.
        label = rng.choice([*at.counts, "bed", "bathtub", "refrigerator", "piano", "bicycle"])
        templates = ("Is there {} in the room?", "Is there {} here?")
        return phrase(rng, templates, label in at.counts, with_article(label))
    label, side = rng.choice(at.room.things).label, rng.choice(list(WHERE))
    there = at.on_side(at.every(label), side)
    answer = None if there is None else bool(there)
    return phrase(rng, ("Is there {} {}?",), answer, with_article(label), rng.choice(WHERE[side]))


def color(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    templates = ("What color is the {}?", "What is the color of the {}?", "Which colour is the {}?")
    if at.counts[thing.label] == 1:
        return phrase(rng, templates, thing.color, thing.label)
    side = at.side(thing)
    if side is None or at.on_side(at.every(thing.label), side) != [thing]:
        return None
    return phrase(rng, templates, thing.color, f"{thing.label} {rng.choice(WHERE[side])}")


def size(at: Viewpoint, rng: Random) -> Query | None:
    pair, word = rng.sample(at.unique, 2), rng.choice(["taller", "shorter", "bigger", "smaller"])
    first, second = (
        thing.box.top if word in ("taller", "shorter") else thing.box.volume for thing in pair
    )
    if any(thing.box.bottom for thing in pair) or 1 / 1.3 < first / second < 1.3:
        return None
    holds, labels = (first > second) == (word in ("taller", "bigger")), [t.label for t in pair]
    if rng.random() < 0.5:
        return phrase(rng, ("Is the {1} {0} than the {2}?",), holds, word, *labels)
    return phrase(rng, ("Which is {}, the {} or the {}?",), labels[not holds], word, *labels)


def on(at: Viewpoint, rng: Random) -> Query | None:
    support = rng.choice(at.unique)
    carried = [thing.label for thing in at.carried_by(support)]
    if len(carried) == 1:
        templates = ("What is on the {}?", "What is on top of the {}?")
        return phrase(rng, templates, carried[0], support.label)
    if not carried:
        return None
    label = rng.choice(carried)
    templates = ("How many {} are on the {}?", "How many {} are there on the {}?")
    return phrase(rng, templates, carried.count(label), plural(label), support.label)


def under(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    if thing.rests_on:
        templates = ("What is under the {}?", "What is the {} on?")
        return phrase(rng, templates, thing.rests_on.label, thing.label)
    host = thing.hangs_over
    if host is None or at.carried_by(host):
        return None
    return phrase(rng, ("What is under the {}?", "What is below the {}?"), host.label, thing.label)


def between(at: Viewpoint, rng: Random) -> Query | None:
    thing, target = rng.sample(at.unique, 2)
    # Few pairs line up by chance, so one that does is looked for.
    thing = next((t for t in at.unique if _stands(t) and at.between(t, target)), thing)
    templates = ("Is the {} between me and the {}?", "Does the {} stand between me and the {}?")
    answer = at.between(thing, target) if _stands(thing) else None
    if not answer and rng.random() < 0.95:
        return None
    return phrase(rng, templates, answer, thing.label, target.label)


def reach(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    templates = (
        "Can I reach the {} from here?",
        "Is the {} within my reach?",
        "Can I touch the {} without moving?",
    )
    return phrase(rng, templates, at.reaches(thing), thing.label)


def sight(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    if rng.random() < 0.3:
        answer = at.turned(180).sees(thing)
        return phrase(rng, ("If I turn around, can I see the {}?",), answer, thing.label)
    templates = ("Can I see the {} without turning?", "Can I see the {} without turning my head?")
    return phrase(rng, templates, at.sees(thing), thing.label)


def state(at: Viewpoint, rng: Random) -> Query | None:
    """Ask about a state that no box shows, on which a calibrated rule should abstain."""
    label = rng.choice(at.unique).label
    if label not in _STATES:
        return None
    answer = _STATES[label][derive_seed(0, "state", at.room.scene.scene_id, label) % 2]
    return phrase(rng, ("Is the {} {} or {}?",), answer, label, *_STATES[label])


KINDS: tuple[QuestionKind, ...] = (
    *(count, count_side, parity, direction, clock, turn, nearest, farthest, closer),
    *(existence, color, size, on, under, between, reach, sight, state),
)


def _stands(thing: Thing) -> bool:
    return not thing.rests_on and catalogue().things[thing.label].place != "hung"
