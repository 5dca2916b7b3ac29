"""What a noun phrase says: `the black chair next to the desk on my left`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from tame3d.language.meanings import combined, direction_parts
from tame3d.language.tokens import Token
from tame3d.language.words import Span

Kind: TypeAlias = Literal[
    "color",
    "state",  # open or closed
    "room",  # a named one, or with no value the observer's
    "direction",  # from the observer
    "hour",
    "observer",  # a relation to the observer, such as near
    "anchor",  # a relation to other objects
    "support",  # a relation to a wall, the floor or the ceiling
    "landmark",  # what the mention's rank is measured from
    "limit",  # on a size or distance
    "visible",
    "except",
]


@dataclass(frozen=True)
class Restriction:
    """One thing that is said of the objects of a mention."""

    kind: Kind
    value: str = ""  # a colour, direction, relation, quantity, ...
    anchors: tuple["Mention", ...] = ()
    span: Span = frozenset()  # the words that say it, but for its anchors'
    negated: bool = False
    joined: str | None = None  # "and" or "or": to the restriction before
    role: Literal["adjective", "phrase", "predicate", "given"] = "phrase"  # given: by the situation
    hour: int | None = None  # of an anchor's clock relation
    test: str | None = None  # of a limit, against `length_m` or `than`
    length_m: float | None = None
    least_m: float | None = None  # of "between 1 and 2 m"
    than: "Mention | None" = None

    @property
    def plain(self) -> bool:
        """Whether it simply holds: it is neither negated nor one of two alternatives."""
        return not self.negated and self.joined != "or"


@dataclass(frozen=True)
class Mention:
    """A kind of object, and all that narrows it down. The properties sum up its restrictions."""

    labels: tuple[str, ...] = ()  # none: any object
    text: str = ""  # of its head
    plural: bool = False
    restrictions: tuple[Restriction, ...] = ()
    # By tag: its head, determiner, quantifier, number, ordinal, extreme, rank and unknown word.
    marks: Mapping[str, Token] = field(default_factory=dict)
    start: int = 0  # among the tokens
    position: int = 0  # of its head
    end: int = 0

    def mark(self, tag: str) -> str | None:
        return self.marks[tag].value if tag in self.marks else None

    def of_kind(self, *kinds: Kind) -> list[Restriction]:
        """Its restrictions of these kinds that are not negated."""
        return [each for each in self.restrictions if each.kind in kinds and not each.negated]

    def restricted(self, *restrictions: Restriction) -> "Mention":
        return replace(self, restrictions=(*self.restrictions, *restrictions))

    def without(self, restrictions: Sequence[Restriction]) -> "Mention":
        kept = (each for each in self.restrictions if each not in restrictions)
        return replace(self, restrictions=tuple(kept))

    def without_words(self, span: Span) -> "Mention":
        """Without the restrictions that these words take part in, also those of its anchors."""
        kept = (
            replace(each, anchors=tuple(anchor.without_words(span) for anchor in each.anchors))
            for each in self.restrictions
            if not each.span & span
        )
        return replace(self, restrictions=tuple(kept))

    def ranked(self, rank: str) -> "Mention":
        return replace(self, marks={**self.marks, "rank": Token("rank", rank, rank)})

    def ranked_from(self, landmark: "Mention") -> "Mention":
        """With `closest` or `farthest` measured from `landmark`, unless it has one of its own."""
        unanchored = self.rank and not self.of_kind("landmark")
        return self.restricted(Restriction("landmark", "", (landmark,))) if unanchored else self

    @property
    def definite(self) -> bool:
        """Whether it takes its object for granted, as `the` does."""
        if self.mark("determiner") == "of the":  # but not "two of the"
            return "number" not in self.marks
        return self.mark("determiner") in ("the", "this", "that", "these", "those", "my")

    @property
    def extreme(self) -> str | None:
        return self.mark("extreme")

    @property
    def rank(self) -> str | None:
        """Closest or farthest."""
        return self.mark("rank")

    @property
    def graded(self) -> bool:
        """Whether it picks by degree, as `the closest` and `the tallest` do."""
        return bool(self.rank or self.extreme)

    @property
    def color(self) -> str | None:
        return self._value("color")

    @property
    def directions(self) -> list[str]:
        return direction_parts([each.value for each in self.of_kind("direction")])

    @property
    def direction(self) -> str | None:
        return combined(self.directions)

    @property
    def hour(self) -> int | None:
        return int(self._value("hour") or 0) or None

    @property
    def to_observer(self) -> str | None:
        return self._value("observer")

    @property
    def support(self) -> str | None:
        """The wall, floor or ceiling that it is on."""
        return next((each.anchors[0].labels[0] for each in self.of_kind("support")), None)

    @property
    def relation(self) -> str | None:
        """To its anchors; None if they are only what its rank is measured from."""
        return self._value("anchor")

    @property
    def relation_hour(self) -> int | None:
        return next((each.hour for each in self.of_kind("anchor")), None)

    @property
    def anchors(self) -> list["Mention"]:
        anchored = self.of_kind("anchor") or self.of_kind("landmark")
        return list(anchored[0].anchors) if anchored else []

    @property
    def placed(self) -> bool:
        """Whether it says where its object is."""
        return bool(self.of_kind("direction", "hour", "observer", "anchor", "landmark"))

    @property
    def singled_out(self) -> bool:
        return bool(self.restrictions or self.rank or self.extreme)

    @property
    def distinction(self) -> str:
        """What tells it from another object of its kind."""
        hour = f"{self.hour} o'clock" if self.hour else None
        return next(iter(self.directions), hour or self.color or self._value("room") or self.text)

    def _value(self, kind: Kind) -> str | None:
        return next((each.value for each in self.of_kind(kind)), None)
