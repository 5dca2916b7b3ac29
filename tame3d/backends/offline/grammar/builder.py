"""From mentions to the nodes that find their objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.sentence import Sentence, fittings_of
from tame3d.backends.offline.grammar.situation import stated
from tame3d.backends.offline.grammar.suppositions import Move
from tame3d.backends.offline.grammar.writer import ProgramWriter
from tame3d.language.vocabulary import is_one_of
from tame3d.programs import graph
from tame3d.programs.graph import MAX_NAME_LENGTH, OBSERVER, Between
from tame3d.programs.labels import is_in_group, is_structure, kind_of
from tame3d.programs.relations import RESTING_M

_PLACES = ("hour", "direction", "observer", "anchor")  # the most specific last
_LOWEST_HUNG_TOP_M = 0.5
_NOT_MODIFIERS = ("more", "fewer", "less", "exactly", "same")


@dataclass(frozen=True)
class Match:
    """What a rule tells of its question, beside the nodes that it wrote."""

    subject: Mention | None = None  # what the question is about
    node: str | None = None  # the id of the node that finds it
    answered: bool = True  # false if the nodes only find the subject
    options: tuple[str, ...] = ()  # the alternatives, if the rule words them itself
    purposive: bool = False  # it may say what the object is for, which only hints at the answer
    hint: str = ""  # how to ask it, if it is not answered


class ProgramBuilder(ProgramWriter):
    """A writer that knows mentions. It begins with the moves that the question supposes."""

    def __init__(self, sentence: Sentence, situation: Sequence[Mention]) -> None:
        super().__init__(sentence)
        self.situation = situation
        self._stood_at: str | None = None
        for move in sentence.moves:
            self._move(move)

    def between(self, *mentions: Mention) -> Between | None:
        """Return how to measure distances among these. Nobody means the centre of a wall."""
        self.read(self.sentence.between_span)
        walled = any(is_structure(label) for mention in mentions for label in mention.labels)
        return self.sentence.between or ("closest_points" if walled else None)

    def every(self, mention: Mention, presumed: bool = False) -> str:
        """Return all the objects that fit, as in `how many chairs are on my left`."""
        if _is_superlative(mention) and not mention.plural:
            return self.one(mention)
        restrictions = self._needed(mention)
        return self.narrowed(self._detect(mention, presumed), restrictions, mention, presumed)

    def all_of(self, mention: Mention, expected: int | None = None) -> str:
        """Find the objects of `all the chairs`. `Both` and `the three` presuppose a number."""
        objects = self.every(mention, presumed=True)
        quantifier = mention.mark("quantifier")
        self.read_marks(
            mention, "number", *(["quantifier"] if quantifier in ("all", "both") else [])
        )
        if expected := 2 if quantifier == "both" else int(mention.mark("number") or expected or 0):
            self.add(graph.Every, source=objects, other=objects, expected=expected)
        return objects

    def one(self, mention: Mention, from_situation: bool = True, another: bool = False) -> str:
        """Return the object that is meant, as in `the chair on my left`."""
        said = stated(mention.labels, self.situation) if from_situation else None
        if said and not mention.singled_out:
            mention = mention.restricted(*said.restrictions)
        objects = self._detect(mention, presumed=True)
        if another:
            nearest = self.add(graph.Nearest, source=objects)
            objects = self.add(graph.Select, source=objects, without=nearest)
        restrictions = self._needed(mention)
        alternative = any(each.joined == "or" for each in restrictions)
        places = [r for r in restrictions if r.kind in _PLACES and r.plain and not alternative]
        places.sort(key=lambda place: _PLACES.index(place.kind))
        others = [each for each in restrictions if each not in places]
        objects = self.narrowed(objects, others, mention, presumed=bool(mention.labels))
        open_ended = not (mention.labels and places)
        sized = mention.extreme and (
            _is_superlative(mention) or (open_ended and not mention.anchors)
        )
        ranked = mention.rank and (
            open_ended or mention.rank == "farthest" or _is_superlative(mention)
        )
        for place in places:
            best = place is places[-1] and not (ranked or sized)
            objects = self._keep(objects, place, mention, best=best)
        rank = int(mention.mark("ordinal") or 1)
        if sized:
            self.read_marks(mention, "extreme", "ordinal")
            widest = self.everyday and mention.marks["extreme"].text == "widest"
            extreme = "widest" if widest else mention.extreme
            return self.add(graph.Select, source=objects, extreme=extreme, rank=rank)
        self.read_marks(mention, "rank")
        return objects if places and not ranked else self._ranked(objects, mention, rank)

    def narrowed(
        self, objects: str, restrictions: Sequence[Restriction], of: Mention, presumed: bool = False
    ) -> str:
        """Keep the objects that meet the restrictions. `or` binds more tightly than `and`."""
        groups: list[list[Restriction]] = []
        for restriction in restrictions:
            if restriction.joined == "or" and groups:
                groups[-1].append(restriction)
            else:
                groups.append([restriction])
        for group in groups:
            lenient = presumed and len(group) == 1
            objects = self.union([self._keep(objects, r, of, presumed=lenient) for r in group])
        return objects

    def _move(self, move: Move) -> None:
        stand_at = self.one(move.stand_at) if move.stand_at else None
        self.frame = self.add(
            graph.Transform,
            stand_at=stand_at,
            face=self.one(move.face) if move.face else None,
            turn_left_deg=move.turn_left_deg,
            forward_m=move.step.real,
            left_m=move.step.imag,
        )
        self._stood_at = None if move.step else stand_at or self._stood_at
        s = self.sentence
        aimed = s.tagged("direction", "hour") or s.cues("see") or s.cues("way") or s.asks("where")
        self.read(move.span - move.seated if aimed and not s.facing else move.span)

    def _detect(self, mention: Mention, presumed: bool) -> str:
        self.read_marks(mention, "head")
        word, head = mention.marks.get("word"), mention.marks.get("head")
        # A kind is sought by the question's own word, since "cushion" need not mean "pillow".
        nouns = self.sentence.tagged("noun") if head and head.tag == "one" else []
        said = (mention.text, *(noun.sense for noun in nouns))
        labels = next(((s,) for s in said if (kind_of(s),) == mention.labels), mention.labels)
        preferred = None
        # A sign, as in "% chairs", is no part of a label.
        adjacent = word and head and word.text.isalpha() and max(word.span) + 1 in head.span
        if labels and word and head and adjacent and word.text not in _NOT_MODIFIERS:
            preferred = self.modifiers[word.span] = f"{word.text} {head.text}"[:MAX_NAME_LENGTH]
        objects = self.add(
            graph.Detect,
            labels=tuple(label[:MAX_NAME_LENGTH] for label in labels),
            or_similar=presumed and bool(labels),
            preferred=preferred,
        )
        if self._stood_at and not labels:
            return self.add(graph.Select, source=objects, without=self._stood_at)
        return objects

    def _needed(self, mention: Mention) -> list[Restriction]:
        """Drop redundant restrictions: a direction beside an hour, and `see` beside a place."""
        redundant = mention.of_kind("direction") if mention.hour else []
        if mention.hour or mention.direction or (mention.relation and not mention.labels):
            redundant += mention.of_kind("visible")
        if not all(each.plain for each in mention.restrictions):
            redundant = []
        self.read(*(each.span for each in redundant))
        return [r for r in mention.restrictions if r not in redundant and r.kind != "landmark"]

    def _ranked(self, objects: str, mention: Mention, rank: int) -> str:
        landmark = next(iter(mention.of_kind("landmark")), None)
        self.read(landmark.span if landmark else frozenset())
        self.read_marks(mention, *(["ordinal"] if mention.rank else []))
        anchors = landmark.anchors if landmark else ()
        return self.add(
            graph.Nearest,
            source=objects,
            anchor=self.one(anchors[0]) if anchors else None,
            farthest=mention.rank == "farthest",
            rank=rank if mention.rank else 1,
            between=self.between(*anchors) if mention.rank else None,
            unique=self.everyday and _names_one(mention),
        )

    def _keep(
        self,
        objects: str,
        restriction: Restriction,
        of: Mention,
        best: bool = False,
        presumed: bool = False,
    ) -> str:
        """Return those of `objects` that meet one restriction."""
        if restriction.negated:
            meeting = self._keep(objects, replace(restriction, negated=False), of)
            return self.add(graph.Select, source=objects, without=meeting)
        kind, value = restriction.kind, restriction.value
        pulled_up = _is_pulled_up(restriction, of)
        if not (pulled_up and value == "on"):  # which may also be meant as it is said
            self.read(restriction.span)
        match kind:
            case "color":
                or_any = presumed and restriction.role == "adjective"
                return self.add(graph.Select, source=objects, color=value, or_any=or_any)
            case "state":
                return self.add(graph.Select, source=objects, is_open=value == "open")
            case "room":
                room = value[:MAX_NAME_LENGTH] or None
                fittings = fittings_of(value) if self.everyday else ()
                return self.add(graph.InRoom, source=objects, room=room, fittings=fittings)
            case "visible":
                return self.add(graph.Visible, source=objects)
            case "except":
                excepted = self.union([self.anchor(anchor) for anchor in restriction.anchors])
                return self.add(graph.Select, source=objects, without=excepted)
            case "limit":
                return self._limited(objects, restriction, of)
            case "support":
                return self._supported(objects, restriction, of)
        # "Is there a lamp on the desk" holds for any desk, but "what is on the desk" asks of one.
        of_one = not of.labels or value == "between" or self.sentence.cues("count")
        anchors = (self.anchor(anchor, of_one) for anchor in restriction.anchors)
        first, second, *_ = *anchors, None, None
        return self.add(
            graph.Relate,
            source=objects,
            relation="clock" if kind == "hour" else "near" if pulled_up else value,
            anchor=first,
            second_anchor=second,
            hour=int(value) if kind == "hour" else restriction.hour,
            best=best,
            frame=OBSERVER if restriction.role == "given" else self.frame,
        )

    def _limited(self, objects: str, limit: Restriction, of: Mention) -> str:
        quantity, than = self.quantity(limit.value, of), limit.than
        anchor = next(iter(limit.anchors), None)
        if anchor and of.definite and not (of.plural or of.rank or self.sentence.tagged("me")):
            anchor = anchor.ranked_from(of.without(of.of_kind("limit")))
        if than and self.quantity(limit.value, than) != quantity:  # a bed's width, and a sofa's
            self.words_read -= limit.span
        measured = {
            "quantity": quantity,
            "anchor": self.anchor(anchor) if anchor else None,
            "between": self.between(of, *limit.anchors) if quantity == "distance" else None,
        }
        if than:
            rivals = self.one(than) if than.definite and not than.plural else self.all_of(than)
            return self.add(graph.Limit, source=objects, test=limit.test, than=rivals, **measured)
        if limit.least_m is not None:
            objects = self.add(
                graph.Limit, source=objects, test="at_least", metres=limit.least_m, **measured
            )
        return self.add(
            graph.Limit, source=objects, test=limit.test, metres=limit.length_m, **measured
        )

    def _supported(self, objects: str, support: Restriction, of: Mention) -> str:
        """On the floor, against a wall, and so on. A table need not list its floor."""
        [surface] = support.anchors
        self.read_marks(surface, "head")
        if surface.labels == ("floor",):
            test = "more_than" if support.value == "above" else "at_most"
            return self.add(
                graph.Limit, source=objects, quantity="bottom", test=test, metres=RESTING_M
            )
        on_a_wall = support.value == "on" and surface.labels == ("wall",)
        if on_a_wall and self.everyday and of.labels not in (("door",), ("window",)):
            walls = self.every(surface, presumed=True)
            return self.add(graph.Relate, source=objects, relation="on", anchor=walls)
        if not (on_a_wall and is_one_of("hung", of.labels)):
            relation = "near" if support.value in ("on", "near") else support.value
            surfaces = self.every(surface, presumed=True)
            objects = self.add(graph.Relate, source=objects, relation=relation, anchor=surfaces)
        if not on_a_wall:
            return objects
        return self.add(
            graph.Limit, source=objects, quantity="top", test="more_than", metres=_LOWEST_HUNG_TOP_M
        )

    def anchor(self, anchor: Mention, of_one: bool = False) -> str:
        """Find an anchor. With nothing to tell which, `the desk` takes in every desk.

        Under the everyday conventions and with `of_one`, it means one desk.
        """
        if self.everyday and of_one and is_one_object(anchor):
            return self.one(anchor)
        if anchor.plural or not (anchor.singled_out or stated(anchor.labels, self.situation)):
            return self.every(anchor, presumed=True)
        return self.one(anchor)

    def quantity(self, name: str, of: Mention) -> str:
        """Translate a word's quantity. SQA3D's conventions know only longer and shorter sides."""
        if self.everyday or name not in ("width", "depth"):
            return name
        return "shorter_side" if name == "depth" or is_lengthwise(of) else "longer_side"


def is_lengthwise(mention: Mention) -> bool:
    """Return whether its width is its shorter side, as a bed's is and a sofa's is not."""
    return bool(mention.labels) and is_in_group("lengthwise", mention.labels[0])


def is_one_object(mention: Mention) -> bool:
    """Return whether it speaks of one particular object, other than a wall or the floor."""
    single = mention.definite and not (mention.plural or mention.mark("quantifier"))
    return single and bool(mention.labels) and not is_structure(mention.labels[0])


def _names_one(mention: Mention) -> bool:
    """Return whether the speaker takes it as clear which is meant: `the bed`, or `bed width`."""
    head = mention.marks.get("head")
    is_bare = "determiner" not in mention.marks and head is not None and head.tag == "noun"
    return bool(mention.labels) and not mention.rank and (mention.definite or is_bare)


def _is_pulled_up(restriction: Restriction, of: Mention) -> bool:
    """Return whether it says that a seat is `on` or `under` a table, which means at it."""
    at_a_table = any(is_one_of("tables", anchor.labels) for anchor in restriction.anchors)
    return restriction.value in ("on", "under") and at_a_table and is_one_of("pulled_up", of.labels)


def _is_superlative(mention: Mention) -> bool:
    return any(
        mention.marks[t].text.endswith("est") for t in ("rank", "extreme") if t in mention.marks
    )
