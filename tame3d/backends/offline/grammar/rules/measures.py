"""Questions that are answered by a number with its unit."""

from typing import Any

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.restrictions import bound_around
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import span_of
from tame3d.language.vocabulary import vocabulary
from tame3d.language.words import Span
from tame3d.programs import graph

_POWER_WORDS = {"area": "square", "volume": "cubic"}


def how_much_more(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How much taller is the fridge than the sofa?"""
    graded = next((word for word in s.words if word in vocabulary()["graded"]), None)
    if not (s.asks("how") and _asks_amount(s) and graded and "than" in s.words):
        return None
    than = min(s.word_span("than"))
    quantity, test = vocabulary()["graded"][graded]
    limits = [limit for mention in s.named for limit in mention.of_kind("limit") if limit.than]
    pair = [s.named[0].without(limits), limits[0].than] if limits else s.named
    if len(pair) != 2 or not (pair[0] and pair[1]) or min(pair[1].marks["head"].span) < than:
        return None
    builder.read_words("how", "much", "many", "by", graded, "than")
    first, second = builder.one(pair[0]), builder.one(pair[1])
    source, minus = (first, second) if test == "more_than" else (second, first)
    between = builder.between() if quantity == "distance" else None
    end_with_measure(
        s, builder, source, builder.quantity(quantity, pair[0]), minus=minus, between=between
    )
    return Match(pair[0], first)


def how_far(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How far is the door? What is the distance between the desk and the bed, in feet?"""
    in_units = s.asks("how") and _asks_amount(s) and s.tagged("unit") and not asked_dimensions(s)
    # "How many inches is the TV" may ask for its size.
    spanning = s.word_span("from", "away", "to", "between", "apart")
    if s.polar or s.options or not (s.cues("distance") or (in_units and spanning)):
        return None
    if not (ends := _ends(s, builder)):
        return None
    subject, measured, arguments = ends
    end_with_measure(s, builder, measured, **arguments)
    return Match(subject, measured)


def measure_test(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the distance from the desk to the bed over 2 m? Is the height of the desk under 3 ft?"""
    lengths = [index for index, token in enumerate(s.tokens) if token.tag == "length"]
    limited = any(r.kind == "limit" for mention in s.mentions for r in mention.restrictions)
    if not (s.polar and s.named and len(lengths) == 1) or limited:
        return None
    if (s.cues("distance") or s.cues("apart")) and (ends := _ends(s, builder)):
        subject, measured, arguments = ends
        builder.read_cues("apart")
    elif dimensions := asked_dimensions(s):
        subject, (quantity, span) = s.named[0], next(iter(dimensions.items()))
        builder.read(span)
        measured, arguments = (
            builder.one(subject),
            {"quantity": builder.quantity(quantity, subject)},
        )
    else:
        return None
    if arguments["quantity"] in _POWER_WORDS or arguments.get("anchor") == measured:
        return None
    test, span = bound_around(Cursor(s.tokens, lengths[0]))
    builder.read(span)
    length_m = float(s.tokens[lengths[0]].value)
    passing = builder.add(graph.Limit, source=measured, test=test, metres=length_m, **arguments)
    builder.say(builder.exists(passing))
    return Match(subject, measured)


def how_large(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How tall is the fridge? What is the longest dimension of the bed, in centimetres?"""
    dimensions = {} if s.polar or s.options else asked_dimensions(s)
    if not dimensions:
        return None
    span = frozenset().union(*dimensions.values())
    subjects = [m for m in s.mentions if m.labels or (m.text != "what" and m.singled_out)]
    subjects = subjects or [m for m in s.mentions if m.singled_out and not m.anchors]
    if not subjects or (s.cues("count") and not s.tagged("unit")):
        return None
    # "The length of the longest dimension (length, width or height)" names one quantity.
    quantity = max(dimensions, key=lambda name: name.endswith("dimension"))
    defined = quantity.endswith("dimension") and s.word_span("or")
    builder.read(span | defined if defined else dimensions[quantity])
    builder.read_words("length" if quantity.endswith("dimension") else "")
    subject = next((m for m in subjects if m.labels != ("floor",)), subjects[0])
    subject = subject.without_words(span)
    if (quantity == "top" or (builder.everyday and quantity == "height")) and s.cues(
        "off_the_floor"
    ):
        builder.read_cues("off_the_floor")
        quantity, subject = "bottom", subject.without(subject.of_kind("support"))
    if builder.everyday and quantity in ("top", "bottom", "height"):
        quantity = _height_meant(s, builder, quantity)
    builder.read_words("how", "many")
    measured = builder.one(subject)
    if quantity == "elevation":  # "how high is the mirror above the desk" may be from the desk
        builder.words_read.difference_update(
            *(r.span for r in subject.restrictions if r.value == "above")
        )
    end_with_measure(s, builder, measured, builder.quantity(quantity, subject))
    return Match(subject, measured)


def _height_meant(s: Sentence, builder: ProgramBuilder, quantity: str) -> str:
    """Tell `how high is the shelf` from `how high is the top of the shelf`."""
    if end := next((end for end in ("top", "bottom") if s.cues(end)), None):
        builder.read_cues(end)
        return end
    return quantity if quantity == "height" else "elevation"


def _ends(s: Sentence, builder: ProgramBuilder) -> tuple[Mention, str, dict[str, Any]] | None:
    """Return what a distance is asked of, its node, and the arguments that say from where."""
    ends = [mention for mention in s.mentions if mention.text != "what" or mention.anchors]
    if ends and not ends[0].labels and ends[0].relation == "between":
        builder.read(ends[0].of_kind("anchor")[0].span)  # "what is the distance between"
        ends = ends[0].anchors
    if not ends or not (ends[0].labels or ends[0].singled_out):
        return None
    subject, other = ends[0], next(iter(ends[1:]), None)
    # "How far to the left is it" asks for only a part of the distance.
    subject = subject.without(
        [
            r
            for r in subject.of_kind("direction")
            if max(r.span, default=0) < min(s.tokens[subject.start].span)
        ]
    )
    from_me = bool(s.tagged("me"))
    landmarks = [each for each in subject.of_kind("landmark") if each.value == "apart"]
    if landmarks and not (other or from_me):  # "how far is the closest chair from the door"
        other = landmarks[0].anchors[0]
    builder.read_cues("distance")
    builder.read_words("how", "many", "away", "apart", "between", "and" if other or from_me else "")
    if other and other.labels == ("floor",):
        builder.read_marks(other, "head")
        return subject, builder.one(subject), {"quantity": "bottom"}
    if not (other or from_me) and subject.plural and s.word_span("between", "apart"):
        measured = builder.all_of(subject, expected=2)
        arguments = {"anchor": measured}
    else:
        measured = builder.one(subject)
        if other and not (from_me or subject.rank):  # "from the bed to the closest door"
            other = other.ranked_from(subject)
        arguments = {"anchor": builder.anchor(other)} if other else {}
    between = builder.between(subject, other or subject)
    return subject, measured, {"quantity": "distance", "between": between, **arguments}


def _asks_amount(s: Sentence) -> bool:
    """Return whether it has `how much`, or `how many` before a unit."""
    after_many = {index + 1 for index in s.word_span("many")}
    return "how much" in s.phrases or bool(after_many & span_of(s.tagged("unit")))


def asked_dimensions(s: Sentence) -> dict[str, Span]:
    """Return the quantities that it asks for by name, in order, with their words."""
    named: dict[str, Span] = {}
    at, table = Cursor(s.tokens), vocabulary()["dimensions"]
    while not at.done:
        start, before = at.index, at.peek(-1)
        word = at.take("dimensions")
        at.index = max(at.index, start + 1)
        if word in vocabulary()["graded"]:  # "tall" asks only after "how" or "many feet"
            asked = before.text == "how" or before.tag == "unit"
        else:
            owned = at.peek().text.startswith("of") and at.peek(1).tag != "length"
            named_alone = before.tag in ("noun", "boundary", "or") or before.text == "what"
            asked = owned or named_alone or table.get(word, "").endswith("dimension")
        if word and asked:
            named[table[word]] = named.get(table[word], frozenset()) | at.span_from(start)
    return named


def end_with_measure(
    s: Sentence, builder: ProgramBuilder, source: str, quantity: str, **more: Any
) -> None:
    """End with the measure, in the unit that the question names, or else in metres."""
    unit = read_unit(s, builder, quantity)
    builder.add(graph.Measure, source=source, quantity=quantity, unit=unit, **more)


def read_unit(s: Sentence, builder: ProgramBuilder, quantity: str = "") -> str:
    """Return the unit that the question names, or else metres."""
    units = s.tagged("unit")
    if [token.value for token in units] == ["ft", "in"]:
        builder.read_words("and")
    else:
        units = units[:1]
    builder.read(span_of(units), s.cue_span("measured"))
    builder.read_words(*([_POWER_WORDS[quantity], "in"] if quantity in _POWER_WORDS else []))
    return units[0].value if units else "m"
