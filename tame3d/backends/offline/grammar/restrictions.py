"""Reads one restriction: `on my left`, `under the desk`, `taller than 1 m`, `except the bed`."""

from abc import ABC, abstractmethod
from functools import cache

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.language.tokens import span_of
from tame3d.language.vocabulary import is_one_of, phrase_group, vocabulary
from tame3d.language.words import Span
from tame3d.units import read_length

_SUPPORTS = (("wall",), ("floor",), ("ceiling",))
_LONGEST_BOUND = 3  # in tokens
_NEVER_FIRST = ("noun", "thing", "me", "one", "number", "and", "or")
_OWNERS = ("it", "them")
_NOTHING = Mention()
_OPPOSITE_TESTS = {"more_than": "at_most", "less_than": "at_least"}


@cache
def bounds() -> dict[str, str]:
    """Return the test that each phrase before a number asks for."""
    return {phrase: test for test, group in vocabulary()["bounds"].items() for phrase in group}


def bound_around(at: Cursor) -> tuple[str, Span]:
    """Return the test that the words around a number ask for, and the span of them all."""
    number = at.index
    at.index += 1
    if after := at.take_text(("or more", "or less", "or fewer")):
        return bounds()[after], at.span_from(number)
    for start in range(max(number - _LONGEST_BOUND, 0), number):
        if bound := bounds().get(" ".join(token.text for token in at.tokens[start:number])):
            return bound, at.span_from(start)
    return "equal_to", at.span_from(number)


class RestrictionReader(Cursor, ABC):
    """Each private method reads one kind, or gives None and may leave the cursor anywhere."""

    @abstractmethod
    def anchor(self, bare: bool = False) -> Mention | None:
        """Read a noun phrase that stands within a restriction."""

    def restriction(self, of: Mention | None = None) -> Restriction | None:
        """Read the restriction that starts here, if one does. `of` is the mention so far."""
        if (first := self.peek()).tag in _NEVER_FIRST or first.text in phrase_group("idle"):
            return None
        start, owner = self.index, of or _NOTHING
        for read in (
            self._compared,
            self._measured,
            self._room,
            self._exception,
            self._landmark,
            self._anchored,
            self._single_word,
            self._to_observer,
        ):
            if restriction := read(owner):
                return restriction
            self.index = start
        return None

    def _single_word(self, owner: Mention) -> Restriction | None:
        token, before, after = self.peek(), self.peek(-1), self.peek(1)
        self.index += 1
        is_verb = before.text == "to" or after.tag in ("determiner", "noun")
        if token.tag == "direction":
            facing_me = token.text == "facing me"  # no box says which way its object faces
            return Restriction(
                "direction", token.value, span=frozenset() if facing_me else token.span
            )
        if token.tag == "hour":
            return Restriction("hour", token.value, span=token.span)
        if token.tag == "color" and after.tag not in ("noun", "thing", "one"):
            return Restriction("color", token.value, span=token.span)
        if token.tag == "state" and not is_verb and before.text != "i":
            return Restriction("state", token.value, span=token.span)
        self.index = start = self.index - 1
        if not is_verb and self.take("seen"):
            return Restriction("visible", span=self.span_from(start))
        if not is_verb and self.take("reached"):
            return Restriction("observer", "within_reach", span=self.span_from(start))
        return None

    def _to_observer(self, owner: Mention) -> Restriction | None:
        """`Next to me`, `within reach`, or `that I am sitting on`."""
        recent = {token.text for token in self.tokens[max(self.index - 3, 0) : self.index]}
        if not (token := self.take_tag("relation")) or token.value == "between":
            return None
        after = self.peek()
        if after.tag == "me":
            holds = after.text in ("me", "myself", "us")
        else:
            posed = "i" in recent and recent.intersection(vocabulary()["postures"])
            holds = bool(posed) and after.text != "my" and after.tag != "direction"
        if holds or token.value == "within_reach" or token.text == "nearby":
            return Restriction("observer", token.value, span=token.span)
        return None

    def _room(self, owner: Mention) -> Restriction | None:
        start = self.index
        if self.take("this_room"):
            return Restriction("room", span=self.span_from(start))
        outside = self.take("outside")
        self.take_text(("in", "inside", "within", "of"))
        article = self.take_tag("determiner")
        if not (room := self.take_tag("room")) or self.peek().tag == "noun":
            return None
        name = "" if article and article.text == "this" else room.value
        return Restriction("room", name, span=self.span_from(start), negated=bool(outside))

    def _exception(self, owner: Mention) -> Restriction | None:
        start = self.index
        after_thing = self.peek(-1).tag == "thing" and self.peek().text == "but"
        if not (self.take_tag("except") or (after_thing and self.take_tag("boundary"))):
            return None
        span, first = self.span_from(start), self.index
        if self.peek().tag == "one" or not (anchor := self.anchor(bare=True)):
            return None  # "except one" does not say which
        # In "anything but the sofa behind me", the place is not the sofa's.
        if owner.placed or anchor.labels == owner.labels:
            self.index = first
            anchor = self.anchor() or anchor
        anchors, end = [anchor], self.index
        while (joiner := self.take_tag("and", "or")) and (further := self.anchor(bare=True)):
            anchors, span, end = [*anchors, further], span | joiner.span, self.index
        self.index = end
        return Restriction("except", anchors=tuple(anchors), span=span)

    def _landmark(self, owner: Mention) -> Restriction | None:
        """Read the `to the door` of `closest to the door` or `the closest chair to the door`."""
        start, adjacent = self.index, self.peek(-1).tag == "rank"
        if not owner.rank or owner.of_kind("landmark"):
            return None
        self.take_text(("away",))
        if not (self.take_text(("to", "from")) or (adjacent and self.peek().text == "the")):
            return None
        span = self.span_from(start)
        if not (anchor := self.anchor()):
            return None
        return Restriction("landmark", "" if adjacent else "apart", (anchor,), span)

    def _anchored(self, owner: Mention) -> Restriction | None:
        """`On the desk`, `left of the desk`, `between the desk and the door`."""
        start, before = self.index, self.peek(-1)
        if not (token := self.take_tag("direction", "hour", "relation")):
            return None
        after_token = self.index
        self.skip("links")
        leads_on = self.index > after_token or self.peek().tag in ("determiner", "quantifier")
        own = before.text == "my" and (token.tag == "direction" or self.index == after_token)
        leads_on = leads_on or (token.tag == "hour" and before.text == "the")
        if token.tag != "relation" and (own or not leads_on):
            return None
        with_me = token.value == "between" and self.take_text(("me and",))
        span = self.span_from(start)
        if not (anchor := self.anchor()):
            return None
        anchors = [anchor]
        if token.value == "between" and anchor.mark("number") == "2":
            span |= anchor.marks["number"].span
        if token.value == "between" and not with_me and (joiner := self.take_tag("and")):
            with_me, span = self.take_text(("me", "myself")), span | joiner.span
            anchors += [second] if not with_me and (second := self.anchor()) else []
        if with_me:  # of several, which would have a "between" of their own
            anchors = [anchor if anchor.rank else anchor.ranked("closest")]
        inside = token.text in ("in", "inside") and is_one_of("opaque", anchor.labels)
        if inside or token.text in phrase_group("loose_relations"):
            span = frozenset()  # a best guess, which leaves the words unread
        if anchor.labels in _SUPPORTS and token.tag == "relation" and token.value != "between":
            return Restriction("support", token.value, (anchor,), span)
        if token.text == "with" and self.peek().text == "on" and self.peek(1).text in _OWNERS:
            # "With a lamp on it". A chair that is pulled up would seem to be on its table.
            span = frozenset() if is_one_of("pulled_up", anchor.labels) else span
            return Restriction("anchor", "under", (anchor,), span)
        if token.tag == "hour":
            return Restriction("anchor", "clock", tuple(anchors), span, hour=int(token.value))
        return Restriction("anchor", token.value, tuple(anchors), span)

    def _compared(self, owner: Mention) -> Restriction | None:
        """`Taller than the desk`, `as wide as the door`, `closer to the bed than 2 m`."""
        start = self.index
        negated, equal = self.take_text(("no",)), self.take_text(("as", "at least as"))
        if not (word := self.take("graded")):
            return None
        quantity, test = vocabulary()["graded"][word]
        if bool(equal) != (test == "at_least" or test == "at_most"):
            return None
        span, anchors = self.span_from(start), self._measured_from(quantity)
        if not (than := self.take_tag("boundary")) or than.text != ("as" if equal else "than"):
            return None
        span, test = span | than.span, _OPPOSITE_TESTS.get(test, test) if negated else test
        if quantity not in ("volume", "area") and (length := self.take_tag("length")):
            away = self.take_tag("filler") if self.peek().text == "away" else None
            anchors = anchors or self._measured_from(quantity)
            span, length_m = span | span_of([length, away or length]), float(length.value)
            return Restriction("limit", quantity, anchors, span, test=test, length_m=length_m)
        if not (other := self.anchor()):
            return None
        return Restriction("limit", quantity, anchors, span, test=test, than=other)

    def _measured(self, owner: Mention) -> Restriction | None:
        """`Within 2 m of the desk`, `at least 3 ft tall`, `a height of over 1 m`."""
        start, dimensions = self.index, vocabulary()["dimensions"]
        if not any(token.tag == "length" for token in self.tokens[start : start + 8]):
            return None
        self.take_text(("with a", "a"))
        if dimension := self.take("dimensions"):
            self.take_text(("of", "is"))
        least_m = self._lower_end_m()
        bound = self.take_text(tuple(bounds())) if least_m is None else "up to"
        self.take_text(("a", "a radius of") if bound == "within" else ())
        if not (length := self.take_tag("length")) or self.take("mutual"):
            return None
        bound = self.take_text(("or more", "or less")) or bound
        named_from = self.index
        self.take_text(("in",))
        if not (dimension := dimension or self.take("dimensions")):
            self.index = named_from
            away = self.take_text(("away", "radius")) or self.peek().text in (
                "from",
                "of",
                "of the",
            )
            aimed = self._direction_from_observer_follows()
            if not (away or aimed or bound == "within"):
                return None
        quantity = dimensions[dimension] if dimension else "distance"
        span, anchors = self.span_from(start), self._measured_from(quantity)
        if quantity in ("area", "volume") or (anchors and anchors[0].labels == ("floor",)):
            return None
        test = bounds()[bound] if bound else "about" if quantity == "distance" else "equal_to"
        length_m = float(length.value)
        return Restriction(
            "limit", quantity, anchors, span, test=test, length_m=length_m, least_m=least_m
        )

    def _lower_end_m(self) -> float | None:
        """Return the 1 m of `between 1 and 2 m`."""
        between, lower, joiner, upper = map(self.peek, range(4))
        if (between.text, joiner.text, upper.tag) != ("between", "and", "length"):
            return None
        words = [*lower.text.split(), upper.text.split()[-1]]  # the unit may be named only once
        if length := read_length(words, 0):
            self.index += 3
        return length[0].to("m") if length else None

    def _measured_from(self, quantity: str) -> tuple[Mention, ...]:
        """Return what a distance is from; nothing for the observer."""
        start = self.index
        self.take_text(("away",))
        linked = self.take_text(("from", "of", "to")) or self.peek().text == "of the"
        if quantity == "distance" and linked:
            if self.take_tag("me") or self.take_text(("here",)):
                return ()
            if anchor := self.anchor():
                return (anchor,)
        self.index = start
        return ()

    def _direction_from_observer_follows(self) -> bool:
        start = self.index
        self.skip("lead_ins")
        follows = self.peek().tag == "direction" and self._anchored(Mention()) is None
        self.index = start
        return follows
