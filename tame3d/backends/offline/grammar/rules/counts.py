"""Questions about how many."""

from dataclasses import replace

from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.coordination import coordinated, sharing
from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.noun_phrases import said_of
from tame3d.backends.offline.grammar.rules.claims import compare_count
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import span_of
from tame3d.language.vocabulary import is_one_of
from tame3d.programs import graph


def count_parity(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the number of chairs behind me odd or even?"""
    if not (s.cues("parity") and s.cues("count") and s.named):
        return None
    subject, objects, counted = _count(s, builder)
    builder.read_cues("parity")
    if s.polar:
        test = builder.add(graph.CheckCount, source=counted, test="divisible_by", number=2)
        builder.say(test, negated="odd" in s.words)
        return Match(subject, objects)
    builder.read(s.options_span)
    builder.add(graph.Parity, source=counted)
    return Match(subject, objects, options=("odd", "even"))


def count_test(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is there more than one window? Can the number of chairs be divided by three?"""
    numbers = [
        i for i, token in enumerate(s.tokens) if token.tag == "number" or token.text == "one"
    ]
    subject = _counted(s)
    if not (s.polar and subject and numbers) or subject.mark("quantifier") not in (None, "only"):
        return None
    at = Cursor(s.tokens, numbers[-1 if s.cues("count") else 0])
    alone = len(coordinated(s, subject).mentions) == 1
    before_head = (
        at.index < subject.position and alone and not (subject.definite or s.cues("ability"))
    )
    if not (s.cues("divisible") or s.cues("count") or before_head):
        return None
    subject, objects, counted = _count(s, builder)
    builder.read_cues("divisible")
    if s.cues("divisible"):
        divisor = max(int(at.peek().value), 1) if at.peek().tag == "number" else 1
        builder.read(at.peek().span)
        builder.say(
            builder.add(graph.CheckCount, source=counted, test="divisible_by", number=divisor)
        )
    elif test := compare_count(builder, counted, at):
        builder.say(test)
    else:
        return None
    return Match(subject, objects)


def more_of(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Are there more chairs than tables? More on my left or right? How many more are there?"""
    equal = s.cues("as_many")
    graded = (s.cues("more") or s.cues("fewer")) and (s.cues("existence") or s.cues("count"))
    if not (equal or graded) or s.tagged("number", "length") or not (pair := _pair(s, builder)):
        return None
    builder.read_cues("more", "fewer", "as_many", "count")
    sets = [builder.every(mention) for mention in pair]
    source, other = reversed(sets) if s.cues("fewer") else sets
    if s.asks("how"):
        builder.add(graph.Count, source=source, minus=other)
        return Match(pair[0], sets[0])
    test = builder.add(
        graph.Compare, source=source, other=other, by="same_count" if equal else "more"
    )
    if s.polar:
        builder.say(test)
        return Match(pair[0], sets[0])
    alike = pair[0].labels == pair[1].labels
    first, second = (mention.distinction if alike else mention.text for mention in pair)
    builder.choose(test, first, second)
    return Match(pair[0], sets[0], options=(first, second), answered=first != second)


def how_many_parts(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How many legs does the table have? A box has no parts, so only the table is found."""
    if s.cues("count") and s.cues("part") and s.named and not s.polar:
        return Match(s.named[-1], builder.one(s.named[-1]), answered=False)
    return None


def how_many(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """How many chairs are on my left? Are there two or three boxes?"""
    offered = s.offers("number") and s.cues("existence")
    if s.polar or not (s.mentions and (s.cues("count") or offered)):
        return None
    subject, objects, _ = _count(s, builder)
    builder.read(s.options_span if offered else frozenset())
    return Match(subject, objects)


def _counted(s: Sentence) -> Mention | None:
    things = (mention for mention in s.mentions if mention.text not in ("what", "one"))
    return next(things, None) or next(iter(s.named or s.mentions), None)


def _count(s: Sentence, builder: ProgramBuilder) -> tuple[Mention, str, str]:
    """Return the counted mention, the node that finds its objects, and the count node."""
    subject = _counted(s) or Mention()
    if "around" in s.words and subject.to_observer == "near":  # "around me" is anywhere
        builder.read(subject.of_kind("observer")[0].span)
        subject = subject.without(subject.of_kind("observer"))
    owners = [mention for mention in s.named if mention.definite and mention != subject]
    if s.cues("having") and owners and not is_one_of("parts", subject.labels):
        subject = subject.restricted(Restriction("anchor", "on", (owners[0],)))
    if s.cues("see") and not any(each.kind == "visible" for each in subject.restrictions):
        builder.read_cues("see")
        subject = subject.restricted(Restriction("visible"))
    joined = coordinated(s, subject)
    objects = builder.union([builder.every(mention) for mention in joined.mentions])
    builder.read(joined.span, s.cue_span("count") - s.word_span("much"), s.word_span("total"))
    builder.read_marks(subject, *(["quantifier"] if subject.mark("quantifier") == "all" else []))
    return subject, objects, builder.add(graph.Count, source=objects)


def _pair(s: Sentence, builder: ProgramBuilder) -> list[Mention] | None:
    """Return the two that are counted. The second may be only a place: `than on my right`."""
    first = _counted(s)
    joins = [i for i, token in enumerate(s.tokens) if token.text in ("than", "as", "or", "and")]
    if not (first and joins and joins[-1] > first.position):
        return None
    joiner, rest = s.tokens[joins[-1]], s.tokens[joins[-1] + 1 :]
    builder.read(joiner.span)
    if second := next((m for m in s.mentions if m.start > joins[-1]), None):
        return sharing([first, replace(second, labels=second.labels or first.labels)])
    place = said_of(first.marks["head"], rest).restrictions
    first = first.without_words(span_of(rest))
    anew = {each.kind for each in place}  # "more red chairs than black"
    adjectives = (r for r in first.restrictions if r.role == "adjective" and r.kind not in anew)
    return [first, replace(first, restrictions=(*adjectives, *place))] if place else None
