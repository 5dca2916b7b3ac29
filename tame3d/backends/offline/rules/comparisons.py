"""Questions that set two things side by side."""

from dataclasses import replace

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention, find_mentions
from tame3d.backends.offline.sentence import Sentence
from tame3d.programs import graph

# For each comparative: the comparison to make, and whether it is made the other way round.
_COMPARISONS = {
    "nearer": ("nearer", False),
    "farther": ("nearer", True),
    "larger": ("larger", False),
    "smaller": ("larger", True),
    "taller": ("taller", False),
    "shorter": ("taller", True),
    "longer": ("longer", False),
    "higher": ("higher", False),
    "lower": ("higher", True),
}


def sameness(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Are the tables the same size? Is the couch the same colour as the rug?"""
    asked = s.polar or {option.text for option in s.options} & {"same", "different"}
    if not (asked and (s.cues("same") or s.cues("different")) and s.named):
        return None
    by = "same_color" if "color" in s.phrases else "same_size"
    subject, *others = s.named
    if not others and by == "same_color" and not subject.plural:  # "as a cloud"
        return None
    first = builder.one(subject) if others else builder.every(subject, presumed=True)
    test = builder.add(
        graph.Compare, source=first, other=builder.one(others[0]) if others else first, by=by
    )
    if s.polar:
        builder.say(test, negated=not s.cues("same"))
    else:
        builder.choose(test, "same", "different")
    return Match(subject, first, answered=not s.cues("property"))


def which_of_two(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which is closer to the door, the couch or the desk? Is the bed larger than the table?"""
    if not s.comparative or (s.polar and "than" not in s.words):
        return None
    lead, pair = _sides(s)
    if len(pair) < 2:
        return None
    by, reverse = _COMPARISONS[s.comparative]
    landmark = _landmark(lead) if by == "nearer" else None
    if landmark and s.polar:  # in "is the lamp closer to the bed than the door", it is the bed
        landmark, pair = pair[0], [landmark, pair[1]]
    found = [builder.one(mention) for mention in pair]
    if landmark:
        builder.frame = builder.add(graph.Transform, stand_at=builder.one(landmark))
    source, other = reversed(found) if reverse else found
    test = builder.add(graph.Compare, source=source, other=other, by=by)
    if s.polar:
        builder.say(test)
        return Match(pair[0], found[0])
    alike = pair[0].labels == pair[1].labels
    names = tuple(_place(mention) if alike else mention.text for mention in pair)
    if names[0] == names[1]:
        return Match(pair[0], found[0], answered=False)
    builder.choose(test, *names)
    return Match(pair[0], found[0], options=names)


def which_named(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which is on my left, the copier or the cabinet? Is the fan on the desk or the bed?"""
    if not s.offers("noun") or s.polar:
        return None
    labels, subject = tuple(option.value for option in s.options), s.mentions[0]
    if subject.labels and subject.labels[0] not in labels:
        place = Mention(labels, rank="closest", anchors=[replace(subject, relation=None)])
    else:
        place = replace(subject, labels=labels)
    found = builder.one(place, from_situation=False)
    builder.add(graph.Describe, source=found, attribute="label")
    return Match(place, found)


def _sides(s: Sentence) -> tuple[list[Mention], list[Mention]]:
    """The mentions on either side of `or`, `and` or `than`, and those that lead up to them."""
    joins = [i for i, token in enumerate(s.tokens) if token.text in ("or", "and", "than")]
    if not joins:
        return [], []
    # Relations would make one of the pair an anchor of the other, as in "closer to the bed".
    marks = ("between", ",", ";", "-", ":")
    opening = max((i for i in range(joins[-1] - 1) if s.tokens[i].text in marks), default=-1)
    *lead, first = find_mentions(s.tokens[opening + 1 : joins[-1]]) or [Mention(text="one")]
    lead = [m for m in (*find_mentions(s.tokens[: opening + 1]), *lead) if m.labels or m.anchors]
    second = next(iter(find_mentions(s.tokens[joins[-1] + 1 :])), None)
    if s.offers("direction") and s.named and not (first.placed and second and second.placed):
        return [], [replace(s.named[0], directions=[o.value]) for o in s.options[-2:]]
    if not first.labels and lead:  # "which desk is larger, the one on my left or ..."
        kind = lead.pop()
        first.labels, first.text = kind.labels, kind.text
    if not (first.labels and second):
        return [], []
    return lead, [first, replace(second, labels=second.labels or first.labels)]


def _place(mention: Mention) -> str:
    """What tells one of two alike objects from the other."""
    hour = f"{mention.hour} o'clock" if mention.hour else None
    return next(iter(mention.directions), hour or mention.color or mention.text)


def _landmark(lead: list[Mention]) -> Mention | None:
    """What the two are closer to, unless it is the observer."""
    last = lead[-1] if lead else None
    return last.anchors[0] if last and not last.labels else last
