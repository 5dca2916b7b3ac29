"""Questions that ask for an object."""

from dataclasses import replace

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.noun_phrases import said_of
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import Token
from tame3d.programs import graph

_INVERSES = {"on": "under", "under": "above", "above": "under", "near": "near"}


def what_for(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What on my left can I sit on?"""
    subject = sought(s)
    if subject is None or not s.uses or (subject.anchors and not s.unknown_words):
        return None
    if s.uses_span <= s.word_span(
        *(word for t in s.tagged("room", "noun") for word in t.text.split())
    ):
        return None  # "what is in the bedroom" seeks no bed
    if s.cues("use") and subject.relation in ("on", "near"):  # "to type on the computer"
        subject = subject.without(subject.of_kind("anchor"))
    builder.read(s.uses_span, s.cue_span("use"))
    return replace(_name(replace(subject, labels=s.uses), builder), purposive=True)


def what_by_anchor(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is on the desk? What is left of the door? What is the printer standing on?"""
    subject = sought(s)
    return _name(subject, builder) if subject and subject.anchors else None


def what_object(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is behind me? What is the nearest object?"""
    subject = sought(s)
    return _name(subject, builder) if subject and (subject.labels or subject.singled_out) else None


def _name(subject: Mention, builder: ProgramBuilder) -> Match:
    objects = builder.one(subject, from_situation=False)
    builder.read_cues("naming", *(["obstacle"] if subject.direction or subject.hour else []))
    builder.read(
        *(token.span for token in builder.sentence.tagged("thing") if token.text == "what")
    )
    builder.add(graph.Describe, source=objects, attribute="label")
    return Match(subject, objects)


def sought(s: Sentence) -> Mention | None:
    """Return what a what-question seeks, if it is an object."""
    if s.polar or s.cues("property") or (s.options and s.words[0] != "what"):
        return None
    if any(map(s.asks, ("how", "why", "when", "whose"))):
        return None
    things = [mention for mention in s.mentions if not mention.labels]
    subject = next((m for m in things if m.placed), things[-1] if things else Mention())
    if s.words[:2] == ("which", "is") and not things:
        subject = said_of(Token("thing", "", "which"), s.tokens)
    if s.named and not any(r.anchors for r in subject.restrictions if r.kind != "support"):
        named = s.named[0]
        if stranded := _stranded_relation(s, named):
            return Mention(restrictions=(stranded,))
        if not subject.placed and _is_the_kind_sought(s, named):
            return named
        if not subject.placed:
            subject = subject.restricted(*named.of_kind("direction", "hour"))
    return subject if subject.placed else _aimed(s, subject)


def _stranded_relation(s: Sentence, named: Mention) -> Restriction | None:
    """`What is the lamp on` as `what is under the lamp`."""
    ending = [token for token in s.tokens if token.tag not in ("boundary", "filler")][-1]
    taken = any(ending.span & each.span for each in named.restrictions)
    if ending.tag != "relation" or ending.value not in _INVERSES or taken or s.uses:
        return None
    span = frozenset() if ending.text == "facing" else ending.span  # no box says where it faces
    return Restriction("anchor", _INVERSES[ending.value], (named,), span)


def _is_the_kind_sought(s: Sentence, named: Mention) -> bool:
    """As in `what appliance is behind me`, or `what is the tallest lamp`."""
    lead = [token.text for token in s.tokens[: named.start] if token.tag != "filler"]
    return lead in ([], ["what"]) and bool(named.rank or named.extreme or not named.definite)


def _aimed(s: Sentence, subject: Mention) -> Mention:
    """Give a subject that has no place the direction in which the question looks, if it has one."""
    if s.towards and all(each.plain for each in subject.restrictions):
        return subject.restricted(*s.towards)
    turned = s.turn_left_deg is not None or s.facing
    looking = turned or s.cues("see") or s.cues("obstacle")
    if looking and not subject.without(subject.of_kind("visible")).singled_out:
        return subject.restricted(Restriction("direction", "front"))
    return subject
