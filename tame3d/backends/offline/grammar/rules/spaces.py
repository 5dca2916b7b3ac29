"""Questions about the size of a room, of a free space, and of an object as a whole."""

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.rules.measures import (
    asked_dimensions,
    end_with_measure,
    read_unit,
)
from tame3d.backends.offline.grammar.sentence import Sentence, fittings_of
from tame3d.language.tokens import span_of
from tame3d.language.vocabulary import vocabulary
from tame3d.programs import graph
from tame3d.programs.graph import MAX_NAME_LENGTH

_SIDES = {"above": "above", "under": "below", "front": "in_front", "behind": "behind"}
_ROOM_QUANTITIES = {
    "longer_side": "length",
    "width": "width",
    "height": "height",
    "top": "height",
    "area": "area",
    "perimeter": "perimeter",
    "volume": "volume",
}


def how_much_space(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How much room is there above the wardrobe, or in front of the sofa?"""
    if s.polar or "gap" not in s.words or len(s.mentions) != 1:
        return None
    places = s.mentions[0].of_kind("anchor")
    if s.mentions[0].labels or len(places) != 1 or places[0].value not in _SIDES:
        return None
    [subject] = places[0].anchors
    objects = builder.one(subject)
    builder.read(places[0].span, s.between_span)
    unit = read_unit(s, builder)
    builder.add(graph.Clearance, source=objects, side=_SIDES[places[0].value], unit=unit)
    return Match(subject, objects)


def room_size(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How long is the room? What is the floor area? How high is the ceiling?"""
    surfaces = {label for mention in s.named for label in mention.labels}
    rooms = s.tagged("room")
    if s.polar or not surfaces <= {"floor", "ceiling"} or len(rooms) > 1:
        return None
    table = vocabulary()["dimensions"]
    asked = [
        *asked_dimensions(s),
        *(table[w] for w in s.words if w in ("area", "volume", "height", "length", "width")),
    ]
    if s.word_span("dimensions", "size"):
        quantity = "area" if s.word_span("square", "size") else "dimensions"
    elif len(set(asked)) == 1 and asked[0] in _ROOM_QUANTITIES:
        quantity = _ROOM_QUANTITIES[asked[0]]
    else:
        return None
    if not (surfaces or rooms or "room" in s.words or quantity == "area"):
        return None
    if surfaces and (quantity == "height") != ("ceiling" in surfaces):
        return None
    builder.read(span_of(rooms), *(mention.marks["head"].span for mention in s.named))
    builder.read_words(*table, "dimensions", "size", "how", "many", "room", "total", "in")
    room = rooms[0].value[:MAX_NAME_LENGTH] if rooms else None
    unit, fittings = read_unit(s, builder, quantity), fittings_of(room) if room else ()
    node = builder.add(
        graph.MeasureRoom, quantity=quantity, unit=unit, room=room, fittings=fittings
    )
    return Match(Mention(), node)


def what_dimensions(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How big is the desk? Bed dimensions?"""
    if s.polar or s.options or not (s.word_span("dimensions", "size") and s.named):
        return None
    if asked_dimensions(s) or s.cues("same"):
        return None
    builder.read_words("dimensions", "size")
    objects = builder.one(s.named[0])
    quantity = "area" if "square" in s.words else "volume" if "cubic" in s.words else "dimensions"
    end_with_measure(s, builder, objects, quantity)
    return Match(s.named[0], objects)
