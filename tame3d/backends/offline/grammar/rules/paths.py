"""Questions about going somewhere: what is in the way, how far one can go, and whether at all."""

from dataclasses import dataclass
from typing import Any

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.noun_phrases import NounPhraseReader
from tame3d.backends.offline.grammar.rules.measures import read_unit
from tame3d.backends.offline.grammar.sentence import Sentence, fittings_of
from tame3d.backends.offline.grammar.stated_sizes import StatedSize, describing_span, find_sizes
from tame3d.language.meanings import combined
from tame3d.language.tokens import END, Token, span_of
from tame3d.language.vocabulary import phrase_group
from tame3d.programs import graph
from tame3d.programs.graph import BODY_WIDTH_M
from tame3d.programs.relations import DIRECTION_TURNS_DEG, PATH_M

_VERBS = ("go", "get", "walk", "drive", "move", "roll", "travel", "step", "run", "continue")
_WAYS = ("path", "way", "route", "line")
_ENDS_A_PLACE = (
    "for",
    "clear",
    "blocked",
    "free",
    "hit",
    "to",
    "and",
    "without",
    "straight",
    "first",
)


@dataclass(frozen=True)
class _Trip:
    """What a question says of a movement. The builder's frame is at its start."""

    target: str | None  # the node that finds it
    obstacle: Mention | None  # the one that is asked about
    width_m: float
    length_m: float | None

    def blocking(self, builder: ProgramBuilder, **more: Any) -> str:
        arguments = {"target": self.target, "width_m": self.width_m, "length_m": self.length_m}
        return builder.add(graph.Blocking, **(arguments | more))


def how_far_ahead(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How far can I drive forward before I hit something?"""
    if not ("how far can" in s.phrases or "how far could" in s.phrases) or s.cues("see"):
        return None
    if not (s.word_span(*_VERBS) and (trip := _read_trip(s, builder))):
        return None
    if trip.target or trip.length_m or trip.obstacle:
        return Match(answered=False)
    builder.read_words("how", "far", "before", "until", "without")
    return Match(
        Mention(), builder.add(graph.Travel, width_m=trip.width_m, unit=read_unit(s, builder))
    )


def what_is_in_the_way(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What would I hit first? What is blocking the way to the door?"""
    if not (s.asks("what") or s.asks("which")) or not s.cues("collision") or s.choices:
        return None
    if not (trip := _read_trip(s, builder)) or trip.obstacle:
        return Match(answered=False)
    first = not trip.target or bool(s.word_span("first", "hit"))
    objects = trip.blocking(builder, first=first)
    builder.add(graph.ListObjects, source=objects)
    return Match(Mention(), objects)


def is_the_way_clear(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the path to the couch clear? Can I walk 2 m forward? Will I hit the table?"""
    going = s.word_span(*_VERBS) and s.word_span("can", "could")
    aimless = (
        going
        and s.tagged("direction", "length")
        and not (s.named or s.uses or s.cues("see") or s.cues("reach"))
    )
    clear = s.word_span("clear", "free") and (s.word_span(*_WAYS) or (s.directions and not s.named))
    direct = going and s.word_span("straight", "directly")
    if not (s.polar and (s.cues("collision") or aimless or clear or direct)) or s.cues("see"):
        return None
    if not (trip := _read_trip(s, builder)):
        return Match(answered=False)
    if trip.obstacle:
        named = builder.one(trip.obstacle)
        objects = trip.blocking(builder, first="hit" in s.words)
        test = builder.add(graph.Every, source=named, other=objects)
    else:
        objects = trip.blocking(builder, length_m=None if trip.target else trip.length_m or PATH_M)
        test = builder.exists(objects)
    builder.read_words("clear", "free", "without")
    builder.say(test, negated=not s.cues("collision") or "without" in s.words)
    return Match(Mention(), objects)


def can_get_to(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can a wheelchair 80 cm wide get from the door to the bed? Is there a way to the desk?"""
    verbs = (*_VERBS, "reach") if s.tagged("length") and not s.moves else _VERBS
    going = s.word_span(*verbs) and s.word_span("can", "could", "will", "would")
    sought = s.cues("existence") and s.word_span(*_WAYS)
    if not (s.polar and (going or sought)) or s.cues("see") or s.cues("staying"):
        return None
    if not (trip := _read_trip(s, builder)) or not trip.target or trip.length_m or trip.obstacle:
        return None
    builder.read_words("reach")
    builder.say(builder.add(graph.Route, target=trip.target, width_m=trip.width_m))
    return Match(Mention(), trip.target)


def _read_trip(s: Sentence, builder: ProgramBuilder) -> _Trip | None:
    moved = frozenset[int]().union(*(move.span for move in s.moves))
    if moved & s.word_span(*phrase_group("walking")):
        return None  # the walk itself may be what is asked about
    places, rest = _read_places(s)
    sizes = find_sizes(s.tokens)
    verb = min(s.word_span(*_VERBS, "travels", "reach"), default=len(s.words))
    lengths = [size for size in sizes if _is_a_distance(s, size, verb)]
    widths = [z for z in sizes if z not in lengths]
    if len(lengths) > 1 or len(widths) > 1 or any(z.side not in (None, "width_m") for z in widths):
        return None
    if any(size.size_m <= 0 for size in sizes):
        return None
    verbs = [index for index, token in enumerate(s.tokens) if verb in token.span]
    builder.read(describing_span(s.tokens, widths, *verbs) if widths else frozenset())
    builder.read(span_of(s.tokens[size.start] for size in lengths))
    start, end = places.get("from") or places.get("between"), places.get("to") or places.get("and")
    target = builder.one(end) if end else None
    if start:
        builder.frame = builder.add(graph.Transform, stand_at=builder.one(start))
    ways = [token for token in rest if token.tag == "direction" and token.text != "straight"]
    if turn_left_deg := DIRECTION_TURNS_DEG[combined([way.value for way in ways]) or "front"]:
        if end:
            return None
        builder.frame = builder.add(graph.Transform, turn_left_deg=turn_left_deg)
    builder.read(span_of(ways), span_of(token for token in rest if token.tag == "thing"))
    builder.read_cues("travelling", "collision")
    builder.read_words("can", "could")
    builder.read_words(*places, *(["and", "between"] if s.moves or "and" in places else []))
    if "is" in places and not s.word_span(*_WAYS):
        return None  # "is the door blocked" is not about the observer's path
    obstacle = places.get("hit") or places.get("is")
    width_m = widths[0].size_m if widths else BODY_WIDTH_M
    return _Trip(target, obstacle, width_m, lengths[0].size_m if lengths else None)


def _is_a_distance(s: Sentence, size: StatedSize, verb: int) -> bool:
    """Tell `walk 2 m` and `clear for 2 m` from `a 70 cm wheelchair`."""
    before = Cursor(s.tokens, size.start).peek(-1).text
    is_due = min(s.tokens[size.start].span) > verb or before in ("for", "next", "within")
    return is_due and not size.side and before not in ("a", "an", "my", "(")


def _read_places(s: Sentence) -> tuple[dict[str, Mention], list[Token]]:
    """Return the objects named, by the word that leads to each, and the other tokens."""
    leads = {"toward": "to", "towards": "to", "reach": "to", "does": "is"}
    places: dict[str, Mention] = {}
    rest, index = [], 0
    while index < len(s.tokens):
        token = s.tokens[index]
        lead, index = leads.get(token.text, token.text), index + 1
        end = index
        while end < len(s.tokens) and not _ends_a_place(s, end):
            end += 1
        reader = NounPhraseReader(s.tokens[:end], index)
        is_lead = lead in ("to", "from", "between", "and", "hit", "is") and lead not in places
        room = reader.peek(1) if is_lead and lead == "to" and reader.peek().text == "the" else END
        if room.tag == "room" and end == index + 2 and (fittings := fittings_of(room.value)):
            places[lead], index = Mention(fittings, marks={"head": room}), end
        elif is_lead and (place := reader.anchor()) and _is_an_object(s, place):
            places[lead], index = place, reader.index
        else:
            rest.append(token)
    return places, rest


def _ends_a_place(s: Sentence, index: int) -> bool:
    token = s.tokens[index]
    to_a_side = (
        token.text == "to" and s.tokens[index + 1 : index + 2] and s.tokens[index + 1].text == "my"
    )
    cued = bool(token.span & s.cue_span("collision"))
    return token.tag == "boundary" or cued or (token.text in _ENDS_A_PLACE and not to_a_side)


def _is_an_object(s: Sentence, place: Mention) -> bool:
    return bool(place.labels) and place.marks["head"].span.isdisjoint(
        s.cue_span("travelling", "collision")
    )
