"""Questions that set things side by side."""

from dataclasses import replace
from itertools import pairwise

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder, is_lengthwise
from tame3d.backends.offline.grammar.choices import choice_token, end_with_a_choice
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.noun_phrases import find_mentions, said_of
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import END, Token, span_of, tokenise
from tame3d.language.vocabulary import stemmed_table, vocabulary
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
    first = builder.one(subject) if others else builder.all_of(subject)
    dimension = next((word for word in s.words if word in vocabulary()["dimensions"]), None)
    if dimension and not others and builder.everyday:  # "are both beds the same length"
        quantity = vocabulary()["dimensions"][dimension]
        nearest = builder.add(graph.Nearest, source=first, unique=True)
        equal = builder.add(
            graph.Limit, source=first, quantity=quantity, test="equal_to", than=nearest
        )
        rest = builder.add(graph.Select, source=first, without=nearest)
        test = builder.add(graph.Every, source=rest, other=equal)
        builder.read_words(dimension)
    elif dimension and others:
        quantity = builder.quantity(vocabulary()["dimensions"][dimension], subject)
        limit = Restriction(
            "limit", quantity, span=s.word_span(dimension), test="equal_to", than=others[0]
        )
        test = builder.exists(builder.narrowed(first, [limit], subject))
    else:
        second = builder.one(others[0]) if others else first
        test = builder.add(graph.Compare, source=first, other=second, by=by, each=not others)
    if dimension or "color" in s.phrases or "size" in s.phrases:  # else alike in who knows what
        builder.read_cues("same", "different")
    builder.read_words("color", "colors", "size", "sizes", "in", *(["and"] if others else []))
    if s.polar:
        builder.say(test, negated=not s.cues("same"))
    else:
        builder.read(s.options_span)
        builder.choose(test, "same", "different")
    return Match(subject, first, answered=not s.cues("property"))


def which_of_two(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which is closer to the door, the couch or the desk? Is the bed larger than the table?"""
    if not s.comparative or s.between or s.tagged("length") or s.cues("existence"):
        return None
    if (s.polar and "than" not in s.words) or (len(s.options) > 2 and s.offers("noun")):
        return None
    joins = [i for i, token in enumerate(s.tokens) if token.text in ("or", "and", "than")]
    if not joins or (s.tokens[joins[-1]].text == "than") != s.polar:
        return None
    if s.polar and s.named and s.named[0].rank:  # "is the closest chair taller than the desk"
        return None
    if _has_me_as_a_side(s, joins[-1]):
        return None
    lead, pair = _sides(s, joins[-1])
    if len(pair) < 2 or (
        s.polar and not all(m.definite and not (m.plural or m.mark("quantifier")) for m in pair)
    ):
        return None
    by, reverse = _COMPARISONS[s.comparative]
    if builder.everyday and "wider" in s.words:
        by = "wider"
    landmark = _landmark(lead) if by == "nearer" else None
    # In "is the lamp closer to the bed than the door is", distances are from the bed.
    if landmark and s.polar and s.tokens[joins[-1] + 1].text not in ("to", "from", "it"):
        landmark, pair = pair[0], [landmark, pair[1]]
    pair = [_without_comparative(mention) for mention in pair]
    sets = [builder.one(mention) for mention in pair]
    if landmark:
        stand_at = builder.one(_without_comparative(landmark))
        builder.frame = builder.add(graph.Transform, stand_at=stand_at)
    source, other = reversed(sets) if reverse else sets
    test = builder.add(graph.Compare, source=source, other=other, by=by)
    comparatives = stemmed_table("comparatives")[s.comparative]
    builder.read(s.tokens[joins[-1]].span, *(s.phrases.get(c, frozenset()) for c in comparatives))
    builder.read_words("between", "away", "one")
    if by != "wider" and pair[0].labels != pair[1].labels and any(map(is_lengthwise, pair)):
        builder.words_read -= s.word_span("wider")  # longer sides are compared, and not widths
    if s.polar:
        builder.say(test)
        return Match(pair[0], sets[0])
    alike = pair[0].labels == pair[1].labels
    names = tuple(mention.distinction if alike else mention.text for mention in pair)
    if names[0] == names[1]:
        return Match(pair[0], sets[0], answered=False)
    builder.read(span_of(s.tagged("thing")))
    builder.choose(test, *names)
    return Match(pair[0], sets[0], options=names)


def which_named(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Which is on my left, the copier or the cabinet? Is the fan on the desk or the bed?"""
    offered = s.offers("noun")
    candidates = list(s.options) if offered else [choice_token(choice) for choice in s.choices]
    if s.polar or not candidates or any(t.tag not in ("noun", "word") for t in candidates):
        return None
    if not offered and (s.uses or s.cues("property") or not (s.asks("which") or s.asks("what"))):
        return None
    labels = tuple(dict.fromkeys(token.sense for token in candidates))[:16]
    subject = s.mentions[0] if s.mentions else Mention()
    held = [r for r in subject.of_kind("anchor") if r.anchors[0].marks["head"] in candidates]
    if subject.labels and held:
        inverse = {"on": "under", "above": "under", "under": "above", "near": "near"}.get(
            held[0].value
        )
        builder.read(held[0].span if inverse else frozenset())
        around = Restriction("anchor", inverse or "near", (subject.without(held),))
        place = Mention(restrictions=(around,))
    else:
        place = _description(s)
    if not place.singled_out:
        return None
    objects = builder.one(replace(place, labels=labels), from_situation=False)
    builder.read(s.options_span if offered else frozenset())
    builder.read_words(*(["and", "among", "out"] if offered else []))
    builder.add(graph.Describe, source=objects, attribute="label")
    if offered and not s.choices:
        end_with_a_choice(builder, [token.text for token in candidates])
    return Match(replace(place, labels=labels), objects)


def _description(s: Sentence) -> Mention:
    """Return what the question says of the one among its candidates that it seeks."""
    tokens = []
    for token, after in pairwise([*s.tokens, END]):
        listing = token in s.options or token.tag in ("or", "and") or token.text in "(),:-"
        article = token.tag == "determiner" and (after in s.options or after.tag == "thing")
        if "than" not in s.words and (superlative := vocabulary()["superlatives"].get(token.text)):
            tokens.append(replace(tokenise([superlative])[0], span=token.span))
        elif not (listing or article or token.tag in ("thing", "one")):
            tokens.append(token)
    return said_of(Token("thing", "", "", span_of(s.tagged("thing", "one"))), tokens)


def _has_me_as_a_side(s: Sentence, join: int) -> bool:
    """Return whether the observer is compared, as in `is it closer to me or to the bed`."""
    at, links = Cursor(s.tokens, join), ("to", "from")
    if s.words[0] == "am":  # "am I closer to the bed than the desk is"
        return at.peek().text == "than" and "is" in s.words
    if at.peek().text == "or" and not s.options:  # "me or the desk"
        return True
    to_me = at.peek(-1).tag == "me" and at.peek(-2).text in links
    return to_me and (at.peek().text == "or" or at.peek(1).text in links)


def _sides(s: Sentence, join: int) -> tuple[list[Mention], list[Mention]]:
    """Return the leading mentions, and the two on either side of `or`, `and` or `than`."""
    # Relations would make one of the pair an anchor of the other, as in "closer to the bed".
    marks = ("between", ",", ";", "-", ":")
    opening = max((i for i in range(join - 1) if s.tokens[i].text in marks), default=-1)
    *lead, first = find_mentions(s.tokens[opening + 1 : join]) or [Mention(text="one")]
    lead = [m for m in (*find_mentions(s.tokens[: opening + 1]), *lead) if m.labels or m.anchors]
    second = next(iter(find_mentions(s.tokens[join + 1 :])), None)
    if s.offers("direction") and s.named and not (first.placed and second and second.placed):
        bare = s.named[0].without_words(s.options_span)
        sides = (Restriction("direction", o.value, span=o.span) for o in s.options[-2:])
        return [], [bare.restricted(side) for side in sides]
    if not first.labels and lead:  # "which desk is larger, the one on my left or ..."
        kind = lead.pop()
        first = replace(
            first,
            labels=kind.labels,
            text=kind.text,
            marks={**first.marks, "head": kind.marks["head"]},
        )
    if not (first.labels and second):
        return [], []
    if not lead and (
        landmarks := second.of_kind("landmark")
    ):  # "is the desk or the bed closest to"
        lead, second = [landmarks[0].anchors[0]], second.without(landmarks)
    elif not lead and (trailing := find_mentions(s.tokens[join + 1 :])[1:]):
        lead = trailing[:1]
    return lead, [first, replace(second, labels=second.labels or first.labels)]


def _without_comparative(mention: Mention) -> Mention:
    """Without the `larger` or `closest` after its head, which is what the question asks."""
    head = min(mention.marks["head"].span, default=0) if "head" in mention.marks else 0
    marks = {tag: t for tag, t in mention.marks.items() if min(t.span, default=head) <= head}
    return replace(mention, marks=marks)


def _landmark(lead: list[Mention]) -> Mention | None:
    """Return what the two are closer to, unless it is the observer."""
    last = lead[-1] if lead else None
    return next(iter(last.anchors), None) if last and not last.labels else last
