"""Questions about what an object is like, and where it is."""

from dataclasses import replace

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.programs import graph


def what_color(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What colour is the chair on my left?"""
    return _attribute(s, builder, "color") if s.cues("color") or s.offers("color") else None


def what_shape(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the table behind me round or rectangular?"""
    offered = {"round", "square", "rectangular"} & {option.text for option in s.options}
    return _attribute(s, builder, "shape") if offered or s.cues("shape") else None


def how_far(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How far is the door?"""
    return _attribute(s, builder, "distance") if s.cues("distance") else None


def which_side(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the door on my left or on my right?"""
    if not s.offers("direction") or s.cues("existence") or not (target := s.destination):
        return None
    sides = tuple(option.value for option in s.options)
    found = builder.one(_without(target, sides), from_situation=False)
    builder.add(graph.Describe, source=found, attribute="direction", directions=sides)
    return Match(target, found, options=sides)


def which_way(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which way should I go to wash my hands? Where is the other door?"""
    where = s.asks("where") and not s.directions
    if s.polar or not (s.cues("way") or s.cues("clock") or where):
        return None
    if not (target := s.destination):
        return Match(answered=False)
    found = builder.one(target, from_situation=False, another=s.cues("other"))
    attribute = "clock" if s.cues("clock") and not target.hour else "direction"
    builder.add(graph.Describe, source=found, attribute=attribute)
    return Match(target, found)


def _attribute(s: Sentence, builder: ProgramBuilder, attribute: str) -> Match | None:
    if s.polar or not s.mentions:
        return None
    subject = (s.named or s.mentions[-1:])[0]
    found = builder.one(subject)
    builder.add(graph.Describe, source=found, attribute=attribute)
    return Match(subject, found)


def _without(mention: Mention, sides: tuple[str, ...]) -> Mention:
    """The alternatives are not part of the description."""
    return replace(
        mention,
        directions=[direction for direction in mention.directions if direction not in sides],
        anchors=[_without(anchor, sides) for anchor in mention.anchors],
    )
