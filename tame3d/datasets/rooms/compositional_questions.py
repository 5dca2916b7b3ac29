"""Generators of questions that negate, quantify, measure, imagine a move or name a room."""

import math
from collections import Counter
from random import Random

from tame3d.datasets.rooms.layout import Box, Thing
from tame3d.datasets.rooms.phrasing import (
    WHERE,
    Query,
    QuestionKind,
    phrase,
    plural,
    with_article,
    without_pose,
)
from tame3d.datasets.rooms.viewpoint import Viewpoint
from tame3d.units import METRES_PER_UNIT, Unit

_UNIT_NAMES: dict[Unit, str] = {"m": "meters", "cm": "centimeters", "ft": "feet", "in": "inches"}
_UNITS = [(name, symbol, METRES_PER_UNIT[symbol]) for symbol, name in _UNIT_NAMES.items()]
_TOLERANCE = 0.1
_MARGIN_M = 0.15  # between a length and the limit that it is compared with
_DISTANCES = [
    (Box.gap_to, "How far apart are the closest points of {} and {}"),
    (Box.center_distance_to, "What is the distance between the centers of {} and {}"),
]
_WALKS_DEG = {"forward": 0, "to my left": 90, "backward": 180, "to my right": -90}


def negation(at: Viewpoint, rng: Random) -> Query | None:
    label, side = rng.choice(at.room.things).label, rng.choice(list(WHERE))
    there, where = at.on_side(at.every(label), side), rng.choice(WHERE[side])
    if there is None:
        return None
    if at.counts[label] == 1:
        return phrase(rng, ("Is the {} not {}?", "Is there no {} {}?"), not there, label, where)
    if rng.random() < 0.5:
        return phrase(rng, ("Are there no {} {}?",), not there, plural(label), where)
    elsewhere = at.counts[label] - len(there)
    return phrase(rng, ("How many {} are not {}?",), elsewhere, plural(label), where)


def quantifier(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    alike, side = at.every(thing.label), at.side(thing)
    if not alike[1:] or side is None or (there := at.on_side(alike, side)) is None:
        return None
    holds, how = rng.choice(
        [
            (there == alike, rng.choice(WHERE[side])),
            (all(other.color == thing.color for other in alike), thing.color),
        ]
    )
    templates = ("Are all the {} {}?",) if alike[2:] else ("Are both {} {}?",)
    return phrase(rng, templates, holds, plural(thing.label), how)


def only(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    if (host := thing.rests_on) in at.unique and thing in at.unique and host:
        templates = ("Is the {} the only thing on the {}?",)
        query = phrase(rng, templates, at.carried_by(host) == [thing], thing.label, host.label)
    else:
        query = phrase(rng, ("Is there only one {}?",), thing in at.unique, thing.label)
    return without_pose(query)


def exception(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    if (host := thing.rests_on) in at.unique and host:
        rest = [other.label for other in at.carried_by(host) if other.label != thing.label]
        named = thing.label if thing in at.unique else plural(thing.label)
        templates = ("What is on the {} except the {}?", "Apart from the {1}, what is on the {0}?")
        answer = rest.pop() if len(rest) == 1 else None
        return without_pose(phrase(rng, templates, answer, host.label, named))
    others = sum(other.color != thing.color for other in at.every(thing.label))
    templates = ("How many {} are there, except the {} ones?", "How many {} are not {}?")
    return without_pose(phrase(rng, templates, others or None, plural(thing.label), thing.color))


def connective(at: Viewpoint, rng: Random) -> Query | None:
    labels, side = rng.sample(list(at.counts), 2), rng.choice(list(WHERE))
    if rng.random() < 0.1:
        total = sum(at.counts[label] for label in labels)
        templates = ("How many {} and {} are there in total?",)
        return without_pose(phrase(rng, templates, total, *map(plural, labels)))
    there = [at.on_side(at.every(label), side) for label in labels]
    word, holds = rng.choice([("and", all(there)), ("or", any(there))])
    words = (*map(with_article, labels), word, rng.choice(WHERE[side]))
    return None if None in there else phrase(rng, ("Is there {0} {2} {1} {3}?",), holds, *words)


def distance(at: Viewpoint, rng: Random) -> Query | None:
    first, second = rng.sample(at.unique, 2)
    measure, template = rng.choice(_DISTANCES)
    length_m = measure(first.box, second.box)
    text = template.format(f"the {first.label}", f"the {second.label}")
    return _ask_length(rng, text, length_m) if length_m > 0.5 else None


def dimension(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.unique)
    if rng.random() < 0.6:
        return _ask_length(rng, f"How tall is the {thing.label}", thing.box.extent[2])
    text = f"What is the length of the longest side of the {thing.label}"
    return _ask_length(rng, text, max(thing.box.extent))


def limit(at: Viewpoint, rng: Random) -> Query | None:
    thing = rng.choice(at.room.things)
    if thing in at.unique and not thing.box.bottom:
        limit_m, length = _round_length(rng, rng.uniform(0.4, 2))
        spare_m = thing.box.top - limit_m
        holds = spare_m > 0 if abs(spare_m) > _MARGIN_M else None
        return without_pose(phrase(rng, ("Is the {} taller than {}?",), holds, thing.label, length))
    limit_m, length = _round_length(rng, rng.uniform(1, 4))
    alike = at.every(thing.label)
    # The answer must hold to centres and to edges alike.
    surely = sum(abs(other.box.center - at.place) < limit_m - _MARGIN_M for other in alike)
    perhaps = sum(at.gap_m(other) < limit_m + _MARGIN_M for other in alike)
    count = surely if surely == perhaps > 0 else None
    return phrase(rng, ("How many {} are within {} of me?",), count, plural(thing.label), length)


def walk(at: Viewpoint, rng: Random) -> Query | None:
    thing, way = rng.choice(at.unique), rng.choice(list(_WALKS_DEG))
    length_m, length = _round_length(rng, rng.uniform(1, 3))
    moved = at.walked(_WALKS_DEG[way], length_m)
    if not moved.is_free or not at.shares_room_with(thing):
        return None
    if rng.random() < 0.5:
        templates, answer = ("If I walk {} {}, can I reach the {}?",), moved.reaches(thing)
        return phrase(rng, templates, answer, length, way, thing.label)
    templates = ("If I walk {} {}, in which direction is the {}?",)
    return phrase(rng, templates, moved.side(thing), length, way, thing.label)


def imagined_pose(at: Viewpoint, rng: Random) -> Query | None:
    base, faced, thing = rng.sample(at.unique, 3)
    if rng.random() < 0.4:
        template = "If I face the {}, in which direction is the {}?"
        return phrase(rng, (template,), at.facing(faced).side(thing), faced.label, thing.label)
    if min(base.box.gap_to(faced.box), base.box.gap_to(thing.box)) < 1:
        return None
    side = at.moved_to(base).facing(faced).side(thing)
    templates = (
        "If I stand at the {} and face the {}, in which direction is the {}?",
        "Standing by the {} and facing the {}, which way is the {}?",
    )
    return without_pose(phrase(rng, templates, side, base.label, faced.label, thing.label))


def anchor(at: Viewpoint, rng: Random) -> Query | None:
    base, *pair = rng.sample(at.unique, 3)
    if rng.random() < 0.1:
        templates, thing = ("Which is closer to the {}, the {} or the {}?",), _closest(base, pair)
    else:
        others = [thing for thing in at.room.things if thing is not base]
        templates, thing = ("What is the closest object to the {}?",), _closest(base, others)
    labels = (each.label for each in (base, *pair))
    return without_pose(phrase(rng, templates, thing and thing.label, *labels))


def options(at: Viewpoint, rng: Random) -> Query | None:
    base, *offered = rng.sample(at.unique, 4)
    if rng.random() < 0.5:
        thing = at.nearest(offered)
        query = phrase(rng, ("Which of these is nearest to me?",), thing and thing.label)
    else:
        templates, thing = ("Which is nearest to the {}?",), _closest(base, offered)
        query = without_pose(phrase(rng, templates, thing and thing.label, base.label))
    return query and query._replace(options=tuple(thing.label for thing in offered))


def several(at: Viewpoint, rng: Random) -> Query | None:
    host = rng.choice(at.unique)
    labels = sorted({thing.label for thing in at.carried_by(host)})
    if not labels[1:]:
        return None
    if rng.random() < 0.5:
        counts = Counter(thing.label for thing in at.carried_by(host))
        listed = (f"{n} {plural(label)}" if n > 1 else label for label, n in sorted(counts.items()))
        return Query(f"What is on the {host.label}?", ", ".join(listed), needs_pose=False)
    text = f"Name one thing on the {host.label}."
    return Query(text, labels[0], tuple(labels[1:]), needs_pose=False)


def section(at: Viewpoint, rng: Random) -> Query | None:
    thing, name = rng.choice(at.room.things), rng.choice(at.room.things).section
    if name is None:
        return None
    count = sum(other.section == name for other in at.every(thing.label))
    if thing not in at.unique:
        query = phrase(rng, ("How many {} are in the {}?",), count, plural(thing.label), name)
    elif rng.random() < 0.5:
        query = phrase(rng, ("Which room is the {} in?",), thing.section, thing.label)
    else:
        query = phrase(rng, ("Is there {} in the {}?",), count > 0, with_article(thing.label), name)
    return without_pose(query)


COMPOSITIONAL_KINDS: tuple[QuestionKind, ...] = (
    *(negation, quantifier, only, exception, connective, distance, dimension, limit),
    *(walk, imagined_pose, anchor, options, several, section),
)


def _ask_length(rng: Random, text: str, length_m: float) -> Query:
    """Ask for a length in some unit, or in none, which means metres."""
    name, symbol, unit_m = rng.choice(_UNITS)
    text += "?" if symbol == "m" and rng.random() < 0.5 else f", in {name}?"
    return Query(text, f"{length_m / unit_m:.2f} {symbol}", (), _TOLERANCE, needs_pose=False)


def _round_length(rng: Random, about_m: float) -> tuple[float, str]:
    """Round a length to two digits in a random unit. Return it in metres and as text."""
    name, symbol, unit_m = rng.choice(_UNITS)
    number = round(about_m / unit_m, 1 - math.floor(math.log10(about_m / unit_m)))
    return number * unit_m, f"{number:g} {name if symbol == 'in' else rng.choice((name, symbol))}"


def _closest(base: Thing, things: list[Thing]) -> Thing | None:
    """Return the object clearly closest to `base`, between centres and between edges alike."""
    best, *rivals = sorted(things, key=lambda thing: base.box.gap_to(thing.box))
    lengths = (base.box.gap_to, base.box.center_distance_to)
    leads_m = (length(rival.box) - length(best.box) for rival in rivals for length in lengths)
    return best if min(leads_m) > _MARGIN_M else None
