"""The yes or no of a subject and its predicate, under any quantifier and conjunction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder, is_one_object
from tame3d.backends.offline.grammar.coordination import after_head, coordinated
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.restrictions import bound_around
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import span_of
from tame3d.programs import graph

# Predicates that are asked of one object. "Is the chair on my left" is true of any chair there.
_OF_ONE = ("color", "state", "limit")
# For each bound: the test that a program makes, and what to add to the number for it.
_COUNT_TESTS = {
    "more_than": ("more_than", 0),
    "at_least": ("more_than", -1),
    "less_than": ("fewer_than", 0),
    "at_most": ("fewer_than", 1),
    "equal_to": ("equal_to", 0),
}


def say_whether(
    s: Sentence, builder: ProgramBuilder, first: Mention, verb: Restriction | None = None
) -> Match | None:
    """End the program with whether `first`, and the mentions joined to it, are as is said.

    `verb` is the predicate of them all, as in `can I see`; else each ends with its own.
    """
    joined = coordinated(s, first)
    if verb and joined.clauses:
        joined = replace(joined, mentions=(first,), span=frozenset())
    mentions = list(joined.mentions)
    correlative = mentions[0].marks.get("quantifier") if len(mentions) > 1 else None
    pairing = (correlative.text if correlative else "", joined.by)
    negated = pairing in (("neither", "or"), ("no", "or"))
    if correlative and (negated or pairing == ("both", "and")):
        builder.read(correlative.span)
        marks = {tag: token for tag, token in mentions[0].marks.items() if token != correlative}
        mentions[0] = replace(mentions[0], marks=marks)
    claims = [_claim(s, builder, mention, verb) for mention in mentions]
    tests = [claim[1] for claim in claims if claim]
    if len(tests) < len(claims) or not claims[0]:
        return None
    builder.read(joined.span)
    if len(mentions) > 1 and joined.by == "and":  # "are the desk and the bed both brown"
        last = s.tokens[mentions[-1].position : mentions[-1].end]
        builder.read(span_of(token for token in last[1:2] if token.text in ("both", "all")))
    test = reduce(lambda a, b: builder.add(graph.Connect, source=a, second=b, by=joined.by), tests)
    builder.say(test, negated=negated)
    return Match(first, claims[0][0])


def predicate_of(mention: Mention) -> list[Restriction]:
    """Return what is asked of a mention: what follows `is`, or else the last thing said of it."""
    said = [each for each in after_head(mention) if each.kind not in ("except", "landmark")]
    asserted = [each for each in said if each.role == "predicate"]
    start = max((i for i, each in enumerate(said) if not each.joined), default=0)
    if said[start:] and said[start].kind == "room" and not said[start].value:
        start = max(start - 1, 0)  # "in this room" is seldom what is asked
    predicate = asserted or said[start:]
    # In "is the chair on my left far away", the last thing said is no restriction.
    grades = (mention.marks[tag] for tag in ("rank", "extreme") if tag in mention.marks)
    last_mark = max(span_of(grades), default=0)
    return (
        predicate if predicate and max(predicate[-1].span, default=last_mark) >= last_mark else []
    )


def _claim(
    s: Sentence, builder: ProgramBuilder, mention: Mention, verb: Restriction | None
) -> tuple[str, str] | None:
    """Return the nodes of the objects that it is about, and of its yes or no."""
    own = [
        each
        for each in mention.restrictions
        if verb and each.value == verb.value and each.kind == verb.kind
    ]
    predicate = predicate_of(mention) if own or not verb else [verb]
    subject, quantifier = mention.without(predicate), mention.mark("quantifier")
    if not predicate and (mention.definite or not s.cues("existence")):
        return None
    if "number" in mention.marks and not mention.definite and quantifier in (None, "only"):
        objects = builder.narrowed(builder.every(subject), predicate, mention)
        at = Cursor(
            s.tokens, [token.span for token in s.tokens].index(mention.marks["number"].span)
        )
        counted = compare_count(builder, builder.add(graph.Count, source=objects), at)
        return (objects, counted) if counted else None
    of_one = any(each.kind in _OF_ONE for each in predicate)
    if quantifier in ("all", "both") or (
        mention.definite and mention.plural and of_one and not quantifier
    ):
        return _of_all(builder, subject, predicate) if predicate else None
    if quantifier == "only" and s.tokens[mention.start].text == "only":
        if not subject.color:  # "only black chairs" may rule out red chairs, or all else
            builder.read_marks(mention, "quantifier")
        objects = builder.narrowed(builder.every(Mention()), predicate, Mention())
        return objects, builder.add(graph.Every, source=objects, other=builder.every(subject))
    negated = quantifier == "none"
    builder.read_marks(mention, *(["quantifier"] if negated else []))
    if mention.definite and not negated and len(predicate) == 1 and predicate[0].negated:
        negated, predicate = True, [replace(predicate[0], negated=False)]
    reached = verb is not None and verb.kind == "observer" and bool(mention.labels)
    picked = bool(of_one or reached or (not verb and subject.placed) or subject.of_kind("room"))
    picked = picked or (builder.everyday and is_one_object(mention))
    if picked and mention.definite and not quantifier:
        objects = builder.one(subject)
    else:
        # "Is a piano taller than the desk" is not settled by there being none.
        generic = of_one and not (quantifier or s.cues("existence"))
        objects = builder.every(subject, presumed=mention.definite or generic)
    meeting = builder.narrowed(objects, predicate, mention)
    test = builder.exists(meeting)
    return objects if verb or of_one else meeting, builder.add(
        graph.Not, source=test
    ) if negated else test


def _of_all(
    builder: ProgramBuilder, subject: Mention, predicate: Sequence[Restriction]
) -> tuple[str, str]:
    objects = builder.all_of(subject)
    meeting = builder.narrowed(objects, predicate, subject)
    return objects, builder.add(graph.Every, source=objects, other=meeting)


def compare_count(builder: ProgramBuilder, counted: str, at: Cursor) -> str | None:
    """Test a count against the number at the cursor, with its bound such as `at least`."""
    number = 1 if at.peek().tag == "one" else int(at.peek().value)
    some_of = at.peek().tag == "one" and at.peek(1).text == "of the"
    bound, span = bound_around(at)
    bound = "at_least" if some_of and len(span) == 1 else bound
    if bound not in _COUNT_TESTS or (number := number + _COUNT_TESTS[bound][1]) < 0:
        return None
    builder.read(span)
    return builder.add(graph.CheckCount, source=counted, test=_COUNT_TESTS[bound][0], number=number)
