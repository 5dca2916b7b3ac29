"""The manager's rules. Each knows one kind of question; the first that applies writes the program."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from tame3d.backends.offline.drafting import Draft
from tame3d.backends.offline.mentions import Mention, find_mentions
from tame3d.backends.offline.sentence import Sentence, read_sentence, situated
from tame3d.programs import graph
from tame3d.programs.checker import check
from tame3d.programs.graph import Program
from tame3d.programs.relations import DIRECTION_TURNS_DEG

# A comparative as the comparison to make, and whether the second object wins it.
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


@dataclass(frozen=True)
class Match:
    subject: Mention | None = None  # what the question is about
    node: str | None = None  # the id of the node that finds it
    answered: bool = True  # false if the nodes only find the subject
    options: tuple[str, ...] = ()  # the alternatives, if the rule words them itself


@dataclass(frozen=True)
class Reading:
    """All that the manager makes of a question."""

    rule: str
    sentence: Sentence
    situation: tuple[Mention, ...]
    program: Program | None  # it answers the question only if `match.answered`
    match: Match

    @property
    def options(self) -> tuple[str, ...]:
        return self.match.options or tuple(option.text for option in self.sentence.options)


def count_parity(s: Sentence, draft: Draft) -> Match | None:
    if not (s.cues("parity") and s.cues("count") and s.named):
        return None
    found = _counted(s, draft)
    counted = draft.add(graph.Count, source=found)
    if s.polar:
        test = draft.add(graph.CheckCount, source=counted, test="divisible_by", number=2)
        _say(s, draft, test, negated="odd" in s.words)
        return Match(s.named[0], found)
    draft.add(graph.Parity, source=counted)
    return Match(s.named[0], found, options=("odd", "even"))


def count_test(s: Sentence, draft: Draft) -> Match | None:
    tests = {"divisible": "divisible_by", "more_than": "more_than", "at_least": "more_than"}
    tests |= {"fewer_than": "fewer_than", "existence": "equal_to"}
    cue = next((cue for cue in tests if s.cues(cue)), None)
    if not (cue and s.polar and s.named and s.numbers):
        return None
    at = next(i for i, token in enumerate(s.tokens) if token.tag in ("number", "one"))
    if cue != "divisible" and at > s.named[0].start:
        return None
    found = _counted(s, draft)
    number = max(s.numbers[-1], 1) if cue == "divisible" else s.numbers[0]
    number = max(number - (cue == "at_least"), 0)
    counted = draft.add(graph.Count, source=found)
    _say(s, draft, draft.add(graph.CheckCount, source=counted, test=tests[cue], number=number))
    return Match(s.named[0], found)


def more_of(s: Sentence, draft: Draft) -> Match | None:
    """Are there more chairs than tables? More chairs on my left or on my right?"""
    if not ((s.cues("more") or s.cues("fewer")) and s.cues("existence") and s.named):
        return None
    sides = [token.value for token in s.tokens if token.tag == "direction"]
    if len(s.named) == 1 and len(sides) == 2:
        pair = [replace(s.named[0], directions=[side]) for side in sides]
        names = sides
    elif len(s.named) == 2:
        pair, names = s.named, [mention.text for mention in s.named]
    else:
        return None
    order = -1 if s.cues("fewer") else 1
    first, second = [draft.every(mention) for mention in pair][::order]
    test = draft.add(graph.Compare, source=first, other=second, by="more")
    if s.polar:
        _say(s, draft, test)
    else:
        draft.add(graph.Choose, source=test, if_yes=names[0][:60], if_no=names[1][:60])
    return Match(pair[0], first)


def how_many(s: Sentence, draft: Draft) -> Match | None:
    numeric = bool(s.options) and all(option.tag == "number" for option in s.options)
    if not ((s.cues("count") or numeric) and s.mentions) or s.polar:
        return None
    subject = (s.named or s.mentions)[0]
    found = _counted(s, draft)
    draft.add(graph.Count, source=found)
    # In "how many legs does the chair have", it is not chairs that are counted.
    at = s.words.index("many") + 1 if "many" in s.words[:-1] else None
    of_parts = (
        at is not None
        and {"does", "do", "has", "have"} & set(s.words)
        and s.unknown_words[:1] == [s.words[at].removesuffix("s")]
    )
    return Match(subject, found, answered=not of_parts)


def which_of_two(s: Sentence, draft: Draft) -> Match | None:
    """Which is closer, the sofa or the desk?"""
    pair = _compared(s)
    if not (s.comparative and pair) or (s.polar and "than" not in s.words):
        return None
    by, reverse = _COMPARISONS[s.comparative]
    landmark = next((m for m in s.named if m.start < pair[0].start), None)
    landmark = landmark or next(
        (a for m in s.mentions[:1] for a in m.anchors if a not in pair), None
    )
    if by == "nearer" and landmark and landmark.labels != pair[0].labels:
        draft.frame = draft.add(graph.Transform, stand_at=draft.one(landmark))
    first, second = (draft.one(mention) for mention in pair)
    source, other = (second, first) if reverse else (first, second)
    test = draft.add(graph.Compare, source=source, other=other, by=by)
    if s.polar:
        _say(s, draft, test)
        return Match(pair[0], first)
    alike = pair[0].labels == pair[1].labels
    names = tuple((m.directions[0] if alike and m.directions else m.text)[:60] for m in pair)
    draft.add(graph.Choose, source=test, if_yes=names[0], if_no=names[1])
    return Match(pair[0], first, options=names)


def sameness(s: Sentence, draft: Draft) -> Match | None:
    if not ((s.cues("same") or s.cues("different")) and s.named):
        return None
    first = draft.one(s.named[0]) if len(s.named) > 1 else draft.every(s.named[0], presumed=True)
    second = draft.one(s.named[1]) if len(s.named) > 1 else first
    by = "same_color" if "color" in s.phrases else "same_size"
    test = draft.add(graph.Compare, source=first, other=second, by=by)
    if s.polar:
        _say(s, draft, test, negated=not s.cues("same"))
    else:
        draft.add(graph.Choose, source=test, if_yes="same", if_no="different")
    return Match(s.named[0], first, answered=not s.cues("property"))


def what_color(s: Sentence, draft: Draft) -> Match | None:
    by_options = bool(s.options) and all(option.tag == "color" for option in s.options)
    return _attribute(s, draft, "color") if s.cues("color") or by_options else None


def what_shape(s: Sentence, draft: Draft) -> Match | None:
    shapes = {"round", "square", "rectangular"} & {option.text for option in s.options}
    asked = shapes or (s.cues("shape") and s.named and "object" not in s.phrases)
    return _attribute(s, draft, "shape") if asked else None


def how_far(s: Sentence, draft: Draft) -> Match | None:
    return _attribute(s, draft, "distance") if s.cues("distance") else None


def which_side(s: Sentence, draft: Draft) -> Match | None:
    """Is the door on my left or on my right?"""
    sides = tuple(option.value for option in s.options if option.tag == "direction")
    if len(sides) < 2 or not (target := _destination(s)):
        return None
    kept = [direction for direction in target.directions if direction not in sides]
    found = draft.one(replace(target, directions=kept), from_situation=False)
    draft.add(graph.Describe, source=found, attribute="direction", directions=sides)
    return Match(target, found, options=sides)


def which_way(s: Sentence, draft: Draft) -> Match | None:
    where = s.cues("where") and not s.direction and s.words.index("where") < len(s.words) - 2
    if s.polar or not (s.cues("way") or s.cues("clock") or (where and "what" not in s.words)):
        return None
    if not (target := _destination(s)):
        return Match(answered=False)
    found = draft.one(target, from_situation=False)
    attribute = "clock" if s.cues("clock") and not target.hour else "direction"
    draft.add(graph.Describe, source=found, attribute=attribute)
    return Match(target, found)


def can_see(s: Sentence, draft: Draft) -> Match | None:
    if not (s.polar and s.cues("see") and (target := _destination(s))):
        return None
    found = draft.every(target, presumed=target.placed)
    _say(s, draft, draft.add(graph.Exists, source=draft.add(graph.Visible, source=found)))
    return Match(target, found)


def can_reach(s: Sentence, draft: Draft) -> Match | None:
    if not (
        s.polar
        and s.cues("reach")
        and "i" in s.words + ("i",) * ("my" in s.words or "within" in s.words)
    ):
        return None
    if not (target := _destination(s)):
        return None
    found = draft.one(replace(target, to_observer=None))
    reached = draft.add(graph.Relate, source=found, relation="within_reach")
    _say(s, draft, draft.add(graph.Exists, source=reached))
    return Match(target, found)


def clear_path(s: Sentence, draft: Draft) -> Match | None:
    """Can I walk forward? Is anything in my way?"""
    moving = s.cues("walk") or s.cues("obstacle") or "path" in s.words
    if not (s.polar and moving) or s.named or s.uses:
        return None
    if turn_left_deg := DIRECTION_TURNS_DEG[s.direction or "front"]:
        draft.frame = draft.add(graph.Transform, turn_left_deg=turn_left_deg)
    solid = draft.add(graph.Detect, labels=("wall",))
    solid = draft.add(graph.Detect)
    found = draft.add(graph.Relate, source=solid, relation="in_path")
    asks_obstacle = s.cues("obstacle") and "without" not in s.words
    _say(s, draft, draft.add(graph.Exists, source=found), negated=not asks_obstacle)
    return Match(Mention(), found)


def is_there(s: Sentence, draft: Draft) -> Match | None:
    """Is there a lamp on the desk? Is the door behind me?"""
    if not (s.polar and (s.mentions or s.uses)):
        return None
    subject = s.mentions[0] if s.mentions else _destination(s)
    assert subject is not None
    if not (s.cues("existence") or (subject.placed and not s.unknown_words) or not s.mentions):
        return None
    found = draft.every(subject, presumed=not s.cues("existence"))
    _say(s, draft, draft.add(graph.Exists, source=found))
    return Match(subject, found)


def is_colored(s: Sentence, draft: Draft) -> Match | None:
    colors = [token.value for token in s.tokens if token.tag == "color"]
    if not (s.polar and s.named and colors) or s.named[0].color == colors[-1]:
        return None
    found = draft.one(s.named[0])
    colored = draft.add(graph.Select, source=found, color=colors[-1])
    _say(s, draft, draft.add(graph.Exists, source=colored))
    return Match(s.named[0], found)


def which_named(s: Sentence, draft: Draft) -> Match | None:
    """Which is on my left, the copier or the cabinet?"""
    if not (s.options and all(option.tag == "noun" for option in s.options)):
        return None
    labels = tuple(option.value for option in s.options)
    subject = s.mentions[0]
    if subject.labels and subject.labels[0] not in labels:  # is the fan on the desk or the bed?
        place = Mention(labels, relation="closest", anchors=[replace(subject, relation=None)])
    else:
        place = replace(subject, labels=labels)
    found = draft.one(place, from_situation=False)
    draft.add(graph.Describe, source=found, attribute="label")
    return Match(place, found)


def what_object(s: Sentence, draft: Draft) -> Match | None:
    if s.polar or s.options or s.cues("property"):
        return None
    subject = _asked_for(s)
    if not (subject.placed or subject.labels or subject.rank or subject.color or subject.extreme):
        return Match(subject, draft.one(subject), answered=False)
    found = draft.one(subject, from_situation=False)
    draft.add(graph.Describe, source=found, attribute="label")
    return Match(subject, found)


def other_choice(s: Sentence, draft: Draft) -> Match | None:
    """Boxes cannot tell open from closed, but the experts may still look at the door."""
    return _only_subject(s, draft) if s.options and not s.polar else None


def other_polar(s: Sentence, draft: Draft) -> Match | None:
    return _only_subject(s, draft) if s.polar else None


def other(s: Sentence, draft: Draft) -> Match | None:
    return _only_subject(s, draft)


RULES: tuple[Callable[[Sentence, Draft], Match | None], ...] = (
    count_parity,
    count_test,
    more_of,
    how_many,
    sameness,
    which_of_two,
    what_color,
    what_shape,
    how_far,
    which_side,
    which_way,
    can_see,
    can_reach,
    clear_path,
    is_colored,
    is_there,
    which_named,
    what_object,
    other_choice,
    other_polar,
    other,
)


@lru_cache(maxsize=8192)
def read(question: str, situation: str) -> Reading:
    """It sees the two texts and nothing else."""
    sentence, said = read_sentence(question), situated(situation)
    for rule in RULES:
        draft = Draft(sentence, said)
        if match := rule(sentence, draft):
            break
    assert match is not None
    program = draft.program()
    if match.node is None or check(program):
        return Reading(
            rule.__name__, sentence, said, None, replace(match, answered=False, node=None)
        )
    return Reading(rule.__name__, sentence, said, program, match)


def _say(s: Sentence, draft: Draft, test: str, negated: bool = False) -> None:
    """Give a yes or no in the words that the question offers."""
    words = ("true", "false") if "true" in s.words else ("yes", "no")
    if negated or words[0] != "yes":
        if_yes, if_no = words[::-1] if negated else words
        draft.add(graph.Choose, source=test, if_yes=if_yes, if_no=if_no)


def _counted(s: Sentence, draft: Draft) -> str:
    subject = (s.named or s.mentions)[0]
    if subject.to_observer == "near" and "around" in s.words:
        subject = replace(subject, to_observer=None)
    found = draft.every(subject, presumed=False)
    return draft.add(graph.Visible, source=found) if s.cues("see") else found


def _attribute(s: Sentence, draft: Draft, attribute: str) -> Match | None:
    if s.polar or not s.mentions:
        return None
    subject = (s.named or s.mentions[-1:])[0]
    found = draft.one(subject)
    draft.add(graph.Describe, source=found, attribute=attribute)
    return Match(subject, found)


def _compared(s: Sentence) -> tuple[Mention, Mention] | None:
    """The mentions on either side of `or`, `and` or `than`."""
    joins = [i for i, token in enumerate(s.tokens) if token.text in ("or", "and", "than")]
    if not joins:
        return None
    # Read each side apart, or "closer to me between the lamp" would hide the lamp as an anchor.
    tokens = [t for t in s.tokens]
    opening = max(
        (
            i
            for i, t in enumerate(tokens[: joins[-1] - 1])
            if t.text in ("between", ",", ";", "-", ":")
        ),
        default=-1,
    )
    before = find_mentions(tokens[opening + 1 : joins[-1]])
    after = find_mentions(tokens[joins[-1] + 1 :])
    if not (before and after):
        return None
    first, second = before[-1], after[0]
    first.start += opening + 1
    kind = next((m.labels for m in s.named), ())
    first.labels = first.labels or kind
    second.labels = second.labels or first.labels
    return (first, second) if first.labels else None


def _destination(s: Sentence) -> Mention | None:
    """The object named last, as in `to put fruit in the fridge`, or else the one for the use."""
    named = [m for m in s.named if m.labels[0] not in ("wall", "floor")]
    named = named or [a for m in s.mentions for a in m.anchors if a.labels]
    if named:
        return named[0]
    if not s.uses:
        return None
    sides = [token.value for token in s.tokens if token.tag == "direction"]
    return Mention(s.uses, directions=sides)


def _asked_for(s: Sentence) -> Mention:
    """What a what-question seeks."""
    things = [mention for mention in s.mentions if not mention.labels]
    subject = next((m for m in things if m.placed), things[0] if things else Mention())
    if s.named and not subject.placed:
        named = s.named[0]
        ending = [token for token in s.tokens if token.tag not in ("boundary", "filler")][-1]
        if ending.value == "on" and s.words[0] == "what":  # what is the printer standing on?
            return Mention(relation="under", anchors=[named])
        if named.start <= 4 and not {"the", "a", "my"} & set(s.words[: named.start]):
            return named  # what appliance is behind me?
        subject = replace(subject, directions=named.directions, hour=named.hour)
    if not subject.placed:
        directions = [token.value for token in s.tokens if token.tag == "direction"]
        subject = replace(subject, directions=directions)
    return replace(subject, labels=s.uses if s.unknown_words or not subject.relation else ())


def _only_subject(s: Sentence, draft: Draft) -> Match:
    subject = _destination(s)
    return Match(subject, draft.one(subject) if subject else None, answered=False)
