"""Questions that take yes or no."""

from dataclasses import replace
from itertools import dropwhile

from tame3d.backends.offline.grammar.accounting import harmless_span
from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.coordination import after_head
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.noun_phrases import said_of
from tame3d.backends.offline.grammar.rules.claims import say_whether
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import Token, span_of
from tame3d.language.vocabulary import is_one_of
from tame3d.programs import graph
from tame3d.programs.relations import DIRECTION_TURNS_DEG

_AHEAD = Restriction("direction", "front")


def can_reach(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I reach the cabinet? Can I turn on the lamp from where I stand?"""
    staying = s.cues("staying") and s.cues("ability") and not s.cues("see")
    if not (s.polar and (s.cues("reach") or staying) and (target := _target(s))):
        return None
    builder.read_cues("reach", "staying", "ability", "handling")
    return say_whether(s, builder, target, Restriction("observer", "within_reach"))


def can_see(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I see the TV if I turn around?"""
    if not (s.polar and s.cues("see") and (target := _target(s))):
        return None
    builder.read_cues("see", "staying", "ability")
    return say_whether(s, builder, target, Restriction("visible"))


def path_to(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I walk straight to the door? Is the path to the desk clear?"""
    if not (s.polar and s.cues("unobstructed") and (target := s.destination)):
        return None
    ahead = target.without(target.of_kind("direction")).ranked("closest")
    obstacle = Mention(restrictions=(Restriction("anchor", "between", (ahead,)),))
    objects = builder.every(obstacle)
    builder.read_cues("unobstructed", "obstacle", "clear", "walk")
    builder.say(builder.exists(objects), negated=not s.cues("obstacle") or s.cues("clear"))
    return Match(obstacle, objects)


def clear_path(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I walk forward? Is anything in my way?"""
    moving = s.cues("walk") or s.cues("obstacle")
    if not (s.polar and moving) or s.named or s.uses or any(move.step for move in s.moves):
        return None
    if turn_left_deg := DIRECTION_TURNS_DEG[s.direction or "front"]:
        builder.frame = builder.add(graph.Transform, turn_left_deg=turn_left_deg)
    solid = builder.add(graph.Detect, labels=(graph.ANYTHING, "wall"))
    objects = builder.add(graph.Relate, source=solid, relation="in_path")
    builder.read_cues("walk", "obstacle", "clear")
    builder.read_words("still", "will")
    builder.read(span_of(s.tagged("direction")[:1]), span_of(s.tagged("thing")))
    asks_for_obstacle = s.cues("obstacle") and not s.cues("clear")
    builder.say(builder.exists(objects), negated=not asks_for_obstacle)
    return Match(Mention(), objects)


def am_i_at(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Am I in the kitchen? Am I next to a dresser? Am I within 2 m of the door?"""
    tokens = list(dropwhile(lambda token: token.tag == "boundary", s.tokens))
    opening = " ".join(token.text for token in tokens[:2])
    if not (s.polar and f"{opening} ".startswith(("am ", "i am ", "would i ", "will i "))):
        return None
    if opening.startswith("w") and "be" not in s.words:
        return None
    said = next(iter(said_of(Token("thing", "", "i"), tokens).restrictions), None)
    if said and said.kind == "room" and said.value:
        fittings = builder.add(graph.Detect, labels=s.uses)
        builder.read(said.span)
        builder.say(
            builder.add(graph.Located, room=said.value[: graph.MAX_NAME_LENGTH], fittings=s.uses),
            said.negated,
        )
        return Match(s.serving, fittings)
    if not (target := s.destination or next(iter(said.anchors if said else ()), None)):
        return None
    if s.cues("facing"):
        builder.read_cues("facing")
        target = target.without_words(s.cue_span("facing"))
        place = _AHEAD
    elif said and said.kind == "limit" and said.value == "distance" and not said.than:
        place = replace(said, anchors=())
    elif said and said.value in ("near", "on"):
        place = replace(said, kind="observer", anchors=())
    else:
        place = Restriction("observer", "near")
    objects = builder.narrowed(
        builder.every(target, presumed=target.definite), [replace(place, negated=False)], target
    )
    builder.say(builder.exists(objects), negated=place.negated)
    return Match(target.restricted(place), objects)


def is_the_one(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the desk the closest object to me? Is the thing behind me a sofa? Is it the only one?"""
    if not s.polar or len(s.mentions) != 2 or s.cues("existence") or s.cues("having"):
        return None
    first, second = s.mentions
    apart = any(t.tag not in ("filler", "negation") for t in s.tokens[first.end : second.start])
    only = second.mark("quantifier") == "only"
    sure = only or second.rank or second.extreme or (not first.labels and first.singled_out)
    if apart or not sure or s.tokens[second.start].tag != "determiner":
        return None
    if only:
        builder.read_marks(second, "quantifier")
    narrow, wide = (second, first) if first.labels else (first, second)
    if only or narrow.mark("quantifier") == "all":
        objects = builder.all_of(narrow)
    else:
        objects = builder.one(narrow, from_situation=False)
    if only and narrow.labels == wide.labels:
        others = builder.one(wide)
    else:
        others = builder.every(wide, presumed=wide.definite)
    builder.say(builder.add(graph.Every, source=objects, other=others))
    return Match(narrow, objects)


def is_colored(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the couch red? Are all the chairs black?"""
    said = after_head(s.named[0]) if s.named else []
    colored = any(each.kind == "color" for each in said) and not s.cues("existence")
    return is_there(s, builder) if colored else None


def is_there(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is there a lamp on the desk? Is the door behind me? Can I leave if I turn left?"""
    subject = s.mentions[0] if s.mentions else s.destination
    if not (s.polar and subject):
        return None
    ahead = s.turn_left_deg is not None and not (subject.restrictions or s.cues("existence"))
    if ahead:
        subject = subject.restricted(_AHEAD)
    elif s.cues("having") and len(s.named) == 2 and subject.definite:  # does the desk have a lamp?
        if is_one_of("parts", s.named[1].labels):
            return None
        builder.read_cues("having")
        relation = "on" if {"on it", "on them"} & s.phrases.keys() else "near"
        subject = s.named[1].restricted(Restriction("anchor", relation, (subject,)))
    builder.read_words("contain", "contains")
    match = say_whether(s, builder, subject)
    if not s.mentions:  # "is there milk" is not settled by there being a fridge
        builder.words_read -= s.uses_span
    # In "is the bed behind me made", the unknown word is the predicate.
    unknown = span_of(s.tagged("word")) - builder.words_read - harmless_span(s)
    unknown = unknown.difference(*builder.modifiers)
    return None if unknown and s.mentions and not (ahead or s.cues("existence")) else match


def _target(s: Sentence) -> Mention | None:
    """Return what is to be seen or reached. It may be anything, or a wall."""
    things = [mention for mention in s.mentions if not mention.labels]
    if things and not (s.named or s.uses):
        return things[0]
    joined = len(s.named) > 1 and s.tagged("and", "or")
    return s.named[0] if joined else s.destination or next(iter(s.named), None)
