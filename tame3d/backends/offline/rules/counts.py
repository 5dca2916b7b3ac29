"""Questions about how many."""

from dataclasses import replace

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.programs import graph

_TESTS = {
    "divisible": "divisible_by",
    "more_than": "more_than",
    "at_least": "more_than",
    "fewer_than": "fewer_than",
    "existence": "equal_to",
}


def count_parity(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the number of chairs behind me odd or even?"""
    if not (s.cues("parity") and s.cues("count") and s.named):
        return None
    subject, found, counted = _count(s, builder)
    if s.polar:
        test = builder.add(graph.CheckCount, source=counted, test="divisible_by", number=2)
        builder.say(test, negated="odd" in s.words)
        return Match(subject, found)
    builder.add(graph.Parity, source=counted)
    return Match(subject, found, options=("odd", "even"))


def count_test(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is there more than one window? Can the number of chairs be divided by three?"""
    cue = next((cue for cue in _TESTS if s.cues(cue)), None)
    if not (cue and s.polar and s.named and s.numbers):
        return None
    position, number = s.numbers[-1 if cue == "divisible" else 0]
    if cue != "divisible" and position > s.named[0].position:
        return None
    subject, found, counted = _count(s, builder)
    number = max(number - (cue == "at_least"), cue == "divisible")
    builder.say(builder.add(graph.CheckCount, source=counted, test=_TESTS[cue], number=int(number)))
    return Match(subject, found)


def more_of(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Are there more chairs than tables? Are there more chairs on my left or on my right?"""
    if not ((s.cues("more") or s.cues("fewer")) and s.cues("existence") and s.named):
        return None
    if len(s.named) == 1 and len(s.directions) == 2:
        pair, names = [replace(s.named[0], directions=[d]) for d in s.directions], s.directions
    elif len(s.named) == 2:
        pair, names = s.named, [mention.text for mention in s.named]
    else:
        return None
    found = [builder.every(mention) for mention in pair]
    source, other = reversed(found) if s.cues("fewer") else found
    test = builder.add(graph.Compare, source=source, other=other, by="more")
    if s.polar:
        builder.say(test)
        return Match(pair[0], found[0])
    builder.choose(test, *names)
    return Match(pair[0], found[0], options=tuple(names))


def how_many_parts(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How many legs does the table have? A box has no parts, so only the table is found."""
    if s.cues("count") and s.cues("part") and s.named and not s.polar:
        return Match(s.named[-1], builder.one(s.named[-1]), answered=False)
    return None


def how_many(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How many chairs are on my left? Are there two or three boxes?"""
    if s.polar or not (
        s.mentions and (s.cues("count") or (s.offers("number") and s.cues("existence")))
    ):
        return None
    subject, found, _ = _count(s, builder)
    return Match(subject, found)


def _count(s: Sentence, builder: ProgramBuilder) -> tuple[Mention, str, str]:
    """The mention that is counted, the node that finds its objects, and the one that counts."""
    subject = (s.named or s.mentions)[0]
    if subject.to_observer == "near" and "around" in s.words:
        subject = replace(subject, to_observer=None)
    found = builder.every(subject)
    if s.cues("see") and not subject.direction:
        found = builder.add(graph.Visible, source=found)
    return subject, found, builder.add(graph.Count, source=found)
