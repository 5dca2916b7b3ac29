"""Questions about what an object is like, and where it is."""

from itertools import pairwise

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.choices import choice_token
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import END
from tame3d.language.vocabulary import phrase_group
from tame3d.programs import graph

_SIDES = ("left", "right")


def what_color(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """What colour is the chair on my left?"""
    owned = any(a.tag == "noun" and b.text == "color" for a, b in pairwise(s.tokens))
    if not (s.cues("color") or s.offers("color") or owned or (s.terse and "color" in s.words)):
        return None
    builder.read_words("color", "colors", "colored")
    return _attribute(s, builder, "color", offered=s.offers("color"))


def what_shape(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the table behind me round or rectangular?"""
    offered = bool({"round", "square", "rectangular"} & {option.text for option in s.options})
    if not (offered or s.cues("shape")):
        return None
    builder.read_words("shape", "shaped")
    return _attribute(s, builder, "shape", offered)


def open_or_closed(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the door open or closed?"""
    return _attribute(s, builder, "state", offered=True) if s.offers("state") else None


def which_room(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which room is the desk in? Which room am I in?"""
    if s.polar or not (s.cues("which_room") or s.offers("room")):
        return None
    builder.read_cues("which_room")
    builder.read_words("in")
    if s.named:
        return _attribute(s, builder, "room", offered=s.offers("room"))
    builder.read(s.options_span)
    nearest = builder.one(Mention())
    builder.add(graph.Describe, source=nearest, attribute="room")
    return Match(Mention(), nearest, answered=bool(s.tagged("me")) or "this room" in s.phrases)


def which_side(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the door on my left or on my right? Is the lamp left or right of the desk?"""
    if not s.offers("direction") or s.cues("existence") or not (target := s.destination):
        return None
    sides = tuple(dict.fromkeys(option.value for option in s.options))[:8]
    anchored = [each for each in target.of_kind("anchor") if each.span & s.options_span]
    subject = target.without_words(s.options_span)
    objects = builder.one(subject, from_situation=False)
    if anchored and set(sides) == set(_SIDES):
        builder.read(anchored[0].span)
        _face(builder, anchored[0].anchors[0])
    builder.read(s.options_span)
    _read_going(s, builder)
    builder.add(graph.Describe, source=objects, attribute="direction", directions=sides)
    options = tuple(side.replace("_", " ") for side in sides)
    return Match(target, objects, options=options, purposive=not anchored)


def which_way(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which way should I go to wash my hands? Where is the other door?"""
    where = s.asks("where") and not s.directions
    if s.polar or not (s.cues("way") or s.cues("clock") or where):
        return None
    if not (target := s.destination):
        return Match(answered=False)
    choices = [choice_token(choice) for choice in s.choices]
    sides = tuple(dict.fromkeys(token.value for token in choices if token.tag == "direction"))
    before_noun = s.tokens[s.named[0].start].text if s.named else ""
    if "side of" in s.phrases and before_noun == "of the" and len(s.named) == 2:
        _face(builder, s.named[0])  # "on which side of the desk is the lamp"
        target, sides = s.named[1], _SIDES
    objects = builder.one(target, from_situation=False, another=s.cues("other"))
    attribute = "clock" if s.cues("clock") and not target.hour else "direction"
    builder.read_cues("way", "clock", "other")
    builder.read_words("where")
    _read_going(s, builder)
    builder.add(graph.Describe, source=objects, attribute=attribute, directions=sides)
    return Match(target, objects, purposive=True)


def _attribute(s: Sentence, builder: ProgramBuilder, attribute: str, offered: bool) -> Match | None:
    if s.polar or not s.mentions:
        return None
    subject = (s.named or s.mentions[-1:])[0]
    if offered:
        builder.read(s.options_span)
        subject = subject.without_words(s.options_span)
    if not (subject.labels or subject.placed or (subject.singled_out and subject.text != "what")):
        return None
    objects = builder.one(subject)
    builder.add(graph.Describe, source=objects, attribute=attribute)
    return Match(subject, objects)


def _face(builder: ProgramBuilder, anchor: Mention) -> None:
    builder.frame = builder.add(graph.Transform, face=builder.one(anchor))


def _read_going(s: Sentence, builder: ProgramBuilder) -> None:
    """Read the verbs of `which way should I go`, unless an object moves or is moved."""
    padded = [END, *s.tokens, END]
    for before, token, after in zip(padded, s.tokens, padded[2:], strict=False):
        transitive = after.tag in ("determiner", "noun") and after.text != "my"
        its_own = before.tag == "noun" and token.text in ("face", "go", "look", "turn", "move")
        if token.text in phrase_group("going") and not (transitive or its_own):
            builder.read(token.span)
    if s.destination and s.destination.labels:
        builder.read_cues("seeking")
