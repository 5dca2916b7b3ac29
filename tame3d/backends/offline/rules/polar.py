"""Questions that take yes or no."""

from dataclasses import replace

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.programs import graph
from tame3d.programs.relations import DIRECTION_TURNS_DEG


def can_reach(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I reach the cabinet? Can I turn on the lamp from where I stand?"""
    staying = s.cues("staying") and s.cues("ability") and not s.cues("see")
    if not (s.polar and (s.cues("reach") or staying) and (target := s.destination)):
        return None
    target = replace(target, to_observer=None)
    found = builder.one(target)
    builder.say_if_any(builder.add(graph.Relate, source=found, relation="within_reach"))
    return Match(target, found)


def can_see(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I see the TV if I turn around?"""
    if not (s.polar and s.cues("see") and (target := s.destination)):
        return None
    found = builder.every(target, presumed=target.placed)
    builder.say_if_any(builder.add(graph.Visible, source=found))
    return Match(target, found)


def path_to(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I walk straight to the door? Is the path to the desk clear?"""
    if not (s.polar and s.cues("unobstructed") and (target := s.destination)):
        return None
    ahead = replace(target, directions=[], rank="closest")
    obstacle = Mention(relation="between", anchors=[ahead])
    found = builder.every(obstacle)
    builder.say_if_any(found, negated=not s.cues("obstacle") or s.cues("clear"))
    return Match(obstacle, found)


def clear_path(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Can I walk forward? Is anything in my way?"""
    moving = s.cues("walk") or s.cues("obstacle")
    if not (s.polar and moving) or s.named or s.uses:
        return None
    if turn_left_deg := DIRECTION_TURNS_DEG[s.direction or "front"]:
        builder.frame = builder.add(graph.Transform, turn_left_deg=turn_left_deg)
    solid = builder.add(graph.Detect, labels=(graph.ANYTHING, "wall"))
    found = builder.add(graph.Relate, source=solid, relation="in_path")
    asks_for_obstacle = s.cues("obstacle") and not s.cues("clear")
    builder.say_if_any(found, negated=not asks_for_obstacle)
    return Match(Mention(), found)


def am_i_at(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Am I in the kitchen? Am I next to a dresser?"""
    if not (s.polar and s.words[:1] == ("am",) and (target := s.destination)):
        return None
    if s.named and not s.cues("indoors"):
        facing = {"facing", "looking"} & set(s.words)
        target = replace(target, directions=["front"] if facing else [])
        target.to_observer = None if facing else "near"
    found = builder.every(target)
    builder.say_if_any(found)
    return Match(target, found)


def is_colored(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the couch red?"""
    colors = [token.value for token in s.tokens if token.tag == "color"]
    if not (s.polar and s.named and colors) or s.cues("existence") or s.named[0].color:
        return None
    if any(anchor.color for anchor in s.named[0].anchors):
        return None
    found = builder.one(s.named[0])
    builder.say_if_any(builder.add(graph.Select, source=found, color=colors[-1]))
    return Match(s.named[0], found)


def is_there(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is there a lamp on the desk? Is the door behind me? Can I leave if I turn left?"""
    subject = s.mentions[0] if s.mentions else s.destination
    if not (s.polar and subject):
        return None
    if s.turn_left_deg is not None and not subject.placed:
        subject = replace(subject, directions=["front"])
    elif s.cues("having") and len(s.named) == 2:  # does the desk have a lamp?
        subject = replace(s.named[1], relation="near", anchors=[s.named[0]])
    elif not (s.cues("existence") or (subject.placed and not (s.mentions and s.unknown_words))):
        return None
    found = builder.every(subject, presumed=not s.cues("existence"))
    builder.say_if_any(found)
    return Match(subject, found)
