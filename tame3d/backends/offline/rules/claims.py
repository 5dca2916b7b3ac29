"""The yes or no of a subject and its predicate, under any quantifier and conjunction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from tame3d.backends.offline.coordination import after_head, coordinated
from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention, Restriction
from tame3d.backends.offline.sentence import Sentence
from tame3d.backends.offline.words import span_of
from tame3d.programs import graph

# Predicates that are asked of one object. "Is the chair on my left" is true of any chair there.
_OF_ONE = ("color", "state", "limit")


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
    denied = pairing in (("neither", "or"), ("no", "or"))
    if correlative and (denied or pairing == ("both", "and")):
        builder.read(correlative.span)
        marks = {tag: token for tag, token in mentions[0].marks.items() if token != correlative}
        mentions[0] = replace(mentions[0], marks=marks)
    claims = [_claim(s, builder, mention, verb) for mention in mentions]
    tests = [claim[1] for claim in claims if claim]
    if len(tests) < len(claims) or not claims[0]:
        return None
    builder.read(joined.span)
    test = reduce(lambda a, b: builder.add(graph.Connect, source=a, second=b, by=joined.by), tests)
    builder.say(test, negated=denied)
    return Match(first, claims[0][0])


def predicate_of(mention: Mention) -> list[Restriction]:
    """What is asked of a mention: what follows `is`, or else the last thing said of it."""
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
    """The nodes of the objects that it is about, and of its yes or no."""
    own = [
        each
        for each in mention.restrictions
        if verb and each.value == verb.value and each.kind == verb.kind
    ]
    predicate = predicate_of(mention) if own or not verb else [verb]
    subject, quantifier = mention.without(predicate), mention.mark("quantifier")
    if not predicate and (mention.definite or not s.cues("existence")):
        return None
    of_one = any(each.kind in _OF_ONE for each in predicate)
    if quantifier in ("all", "both") or (
        mention.definite and mention.plural and of_one and not quantifier
    ):
        return _of_all(builder, subject, predicate) if predicate else None
    if quantifier == "only" and not mention.definite:
        builder.read_marks(mention, "quantifier")
        objects = builder.narrowed(builder.every(Mention()), predicate, Mention())
        return objects, builder.add(graph.Every, source=objects, other=builder.every(subject))
    denied = quantifier == "none"
    builder.read_marks(mention, *(["quantifier"] if denied else []))
    if mention.definite and not denied and len(predicate) == 1 and predicate[0].negated:
        denied, predicate = True, [replace(predicate[0], negated=False)]
    reached = verb is not None and verb.kind == "observer" and bool(mention.labels)
    picked = of_one or reached or (not verb and subject.placed) or subject.of_kind("room")
    if picked and mention.definite and not quantifier:
        objects = builder.one(subject)
    else:
        objects = builder.every(subject, presumed=mention.definite)
    meeting = builder.narrowed(objects, predicate, mention)
    test = builder.exists(meeting)
    return objects if verb or of_one else meeting, builder.add(
        graph.Not, source=test
    ) if denied else test


def _of_all(
    builder: ProgramBuilder, subject: Mention, predicate: Sequence[Restriction]
) -> tuple[str, str]:
    builder.read_marks(subject, "quantifier", "number")
    expected = 2 if subject.mark("quantifier") == "both" else int(subject.mark("number") or 0)
    objects = builder.every(subject, presumed=True)
    meeting = builder.narrowed(objects, predicate, subject)
    return objects, builder.add(
        graph.Every, source=objects, other=meeting, expected=expected or None
    )
