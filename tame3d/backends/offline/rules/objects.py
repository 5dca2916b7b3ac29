"""Questions that ask for an object."""

from dataclasses import replace

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.programs import graph


def what_for(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What on my left can I sit on?"""
    subject = _sought(s)
    if subject is None or not s.uses or (subject.anchors and not s.unknown_words):
        return None
    if s.cues("use") and subject.relation in ("on", "near"):  # "to type on the computer"
        subject = replace(subject, relation=None, anchors=[])
    return _name(replace(subject, labels=s.uses), builder)


def what_by_anchor(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is on the desk? What is left of the door? What is the printer standing on?"""
    subject = _sought(s)
    return _name(subject, builder) if subject and subject.anchors else None


def what_object(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What is behind me? What is the nearest object?"""
    subject = _sought(s)
    if subject and (subject.placed or subject.labels or subject.rank or subject.color):
        return _name(subject, builder)
    return _name(subject, builder) if subject and subject.extreme else None


def _name(subject: Mention, builder: ProgramBuilder) -> Match:
    found = builder.one(subject, from_situation=False)
    builder.add(graph.Describe, source=found, attribute="label")
    return Match(subject, found)


def _sought(s: Sentence) -> Mention | None:
    """What a what-question seeks, if it is an object."""
    if s.polar or s.cues("property") or s.asks("how") or (s.options and s.words[0] != "what"):
        return None
    things = [mention for mention in s.mentions if not mention.labels]
    subject = next((m for m in things if m.placed), things[-1] if things else Mention())
    if s.named and not subject.anchors:
        named = s.named[0]
        lead = [token.text for token in s.tokens[: named.position] if token.tag != "filler"]
        ending = [token for token in s.tokens if token.tag not in ("boundary", "filler")][-1]
        if lead in ([], ["what"]) and not subject.placed:  # what appliance is behind me?
            return named
        if ending.value == "on" and not s.uses:
            return Mention(relation="under", anchors=[named])
        if not subject.placed:
            subject = replace(subject, directions=named.directions, hour=named.hour)
    if subject.placed:
        return subject
    looking = s.turn_left_deg is not None or s.facing or s.cues("see") or s.cues("obstacle")
    return replace(subject, directions=s.directions or (["front"] if looking else []))
