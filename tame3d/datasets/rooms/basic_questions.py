"""The plain kinds of question, one function for each."""

from random import Random

from tame3d.datasets.rooms.catalogue import catalogue
from tame3d.datasets.rooms.layout import Thing
from tame3d.datasets.rooms.phrasing import WHERE, Kind, Query, plural, say, with_article
from tame3d.datasets.rooms.viewpoint import Standpoint
from tame3d.records.seeds import derive_seed

_STATES = {
    **dict.fromkeys(("door", "cabinet", "wardrobe"), ("locked", "unlocked")),
    **dict.fromkeys(("trash can", "kettle", "bottle"), ("full", "empty")),
    "window": ("open", "closed"),
}
_TURNS_DEG = {"turn around": 180, "turn left": 90, "turn right": -90}


def count(at: Standpoint, rng: Random) -> Query | None:
    label = rng.choice(at.room.things).label
    wordings = (
        "How many {} are in the room?",
        "How many {} are there?",
        "How many {} does this room have?",
    )
    return say(rng, wordings, at.counts[label], plural(label))


def count_side(at: Standpoint, rng: Random) -> Query | None:
    label, side = rng.choice(at.room.things).label, rng.choice(list(WHERE))
    there = at.on_side(at.every(label), side)
    if there is None or (not there and rng.random() < 0.8):
        return None
    wordings = ("How many {} are {}?", "How many {} are there {}?")
    return say(rng, wordings, len(there), plural(label), rng.choice(WHERE[side]))


def parity(at: Standpoint, rng: Random) -> Query | None:
    label = rng.choice(at.room.things).label
    wordings = (
        "Is the number of {} in the room odd or even?",
        "Is there an odd or even number of {} here?",
    )
    answer = "odd" if at.counts[label] % 2 else "even"
    return say(rng, wordings, answer, plural(label)) if at.counts[label] > 1 else None


def direction(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    wordings = (
        "In which direction is the {}?",
        "Which way should I go to get to the {}?",
        "Where is the {}: left, right, front or behind?",
    )
    return say(rng, wordings, at.side(thing), thing.label)


def clock(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    wordings = ("At what o'clock is the {}?", "In which clock direction is the {}?")
    hour = at.hour(thing) if thing.label != "clock" else None
    return say(rng, wordings, hour and f"{hour} o'clock", thing.label)


def turn(at: Standpoint, rng: Random) -> Query | None:
    thing, move = rng.choice(at.unique), rng.choice(list(_TURNS_DEG))
    side = at.turned(_TURNS_DEG[move]).side(thing)
    wordings: tuple[str, ...] = ("If I {}, in which direction is the {}?",)
    if side in ("left", "right"):
        wordings += ("If I {}, will the {} be on my left or right?",)
    return say(rng, wordings, side, move, thing.label)


def nearest(at: Standpoint, rng: Random) -> Query | None:
    side = rng.choice(list(WHERE))
    thing = at.nearest(at.room.things)
    if rng.random() < 0.3:
        wordings = ("What is the closest object to me?", "Which object is nearest to me?")
        return say(rng, wordings, thing and thing.label)
    thing = at.nearest(at.on_side(at.room.things, side) or ())
    wordings = ("What is the closest object {}?", "What is the nearest thing {}?")
    return say(rng, wordings, thing and thing.label, rng.choice(WHERE[side]))


def farthest(at: Standpoint, rng: Random) -> Query | None:
    if rng.random() < 0.5:
        thing = at.nearest(at.room.things, sign=-1)
        wordings = ("What is the farthest object from me?", "Which object is farthest from me?")
        return say(rng, wordings, thing and thing.label)
    alike = at.every(rng.choice(at.room.things).label)
    thing = at.nearest(alike, sign=-1) if alike[1:] else None
    wordings = ("What color is the farthest {}?", "What color is the {} farthest from me?")
    return say(rng, wordings, thing and thing.color, alike[0].label)


def closer(at: Standpoint, rng: Random) -> Query | None:
    pair, (word, sign) = (
        rng.sample(at.unique, 2),
        rng.choice([("closer to", 1), ("farther from", -1)]),
    )
    thing = at.nearest(pair, sign)
    wordings = ("Which is {0} me, the {1} or the {2}?", "Is the {1} or the {2} {0} me?")
    return say(rng, wordings, thing and thing.label, word, pair[0].label, pair[1].label)


def existence(at: Standpoint, rng: Random) -> Query | None:
    if rng.random() < 0.4:
        # Only large things are asked after in vain, so that no "no" hinges on a near synonym.
        label = rng.choice([*at.counts, "bed", "bathtub", "refrigerator", "piano", "bicycle"])
        wordings = ("Is there {} in the room?", "Is there {} here?")
        return say(rng, wordings, label in at.counts, with_article(label))
    label, side = rng.choice(at.room.things).label, rng.choice(list(WHERE))
    there = at.on_side(at.every(label), side)
    answer = None if there is None else bool(there)
    return say(rng, ("Is there {} {}?",), answer, with_article(label), rng.choice(WHERE[side]))


def color(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    wordings = ("What color is the {}?", "What is the color of the {}?", "Which colour is the {}?")
    if at.counts[thing.label] == 1:
        return say(rng, wordings, thing.color, thing.label)
    side = at.side(thing)
    if side is None or at.on_side(at.every(thing.label), side) != [thing]:
        return None
    return say(rng, wordings, thing.color, f"{thing.label} {rng.choice(WHERE[side])}")


def size(at: Standpoint, rng: Random) -> Query | None:
    pair, word = rng.sample(at.unique, 2), rng.choice(["taller", "shorter", "bigger", "smaller"])
    first, second = (
        thing.box.top if word in ("taller", "shorter") else thing.box.volume for thing in pair
    )
    if any(thing.box.bottom for thing in pair) or 1 / 1.3 < first / second < 1.3:
        return None
    holds, labels = (first > second) == (word in ("taller", "bigger")), [t.label for t in pair]
    if rng.random() < 0.5:
        return say(rng, ("Is the {1} {0} than the {2}?",), holds, word, *labels)
    return say(rng, ("Which is {}, the {} or the {}?",), labels[not holds], word, *labels)


def on(at: Standpoint, rng: Random) -> Query | None:
    support = rng.choice(at.unique)
    carried = [thing.label for thing in at.carried_by(support)]
    if len(carried) == 1:
        wordings = ("What is on the {}?", "What is on top of the {}?")
        return say(rng, wordings, carried[0], support.label)
    if not carried:
        return None
    label = rng.choice(carried)
    wordings = ("How many {} are on the {}?", "How many {} are there on the {}?")
    return say(rng, wordings, carried.count(label), plural(label), support.label)


def under(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    if thing.rests_on:
        wordings = ("What is under the {}?", "What is the {} on?")
        return say(rng, wordings, thing.rests_on.label, thing.label)
    host = thing.hangs_over
    if host is None or at.carried_by(host):
        return None
    return say(rng, ("What is under the {}?", "What is below the {}?"), host.label, thing.label)


def between(at: Standpoint, rng: Random) -> Query | None:
    thing, target = rng.sample(at.unique, 2)
    # Few pairs line up by chance, so one that does is looked for.
    thing = next((t for t in at.unique if _stands(t) and at.between(t, target)), thing)
    wordings = ("Is the {} between me and the {}?", "Does the {} stand between me and the {}?")
    answer = at.between(thing, target) if _stands(thing) else None
    if not answer and rng.random() < 0.95:
        return None
    return say(rng, wordings, answer, thing.label, target.label)


def reach(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    wordings = (
        "Can I reach the {} from here?",
        "Is the {} within my reach?",
        "Can I touch the {} without moving?",
    )
    return say(rng, wordings, at.reaches(thing), thing.label)


def sight(at: Standpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    if rng.random() < 0.3:
        answer = at.turned(180).sees(thing)
        return say(rng, ("If I turn around, can I see the {}?",), answer, thing.label)
    wordings = ("Can I see the {} without turning?", "Can I see the {} without turning my head?")
    return say(rng, wordings, at.sees(thing), thing.label)


def state(at: Standpoint, rng: Random) -> Query | None:
    """A fact of the room that no box shows. Real rooms have many, and a rule should abstain."""
    label = rng.choice(at.unique).label
    if label not in _STATES:
        return None
    answer = _STATES[label][derive_seed(0, "state", at.room.scene.scene_id, label) % 2]
    return say(rng, ("Is the {} {} or {}?",), answer, label, *_STATES[label])


KINDS: tuple[Kind, ...] = (
    *(count, count_side, parity, direction, clock, turn, nearest, farthest, closer),
    *(existence, color, size, on, under, between, reach, sight, state),
)


def _stands(thing: Thing) -> bool:
    return not thing.rests_on and catalogue().things[thing.label].place != "hung"
