"""Noun phrases: `the black chair next to the desk on my left`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tame3d.backends.offline.words import Token, vocabulary
from tame3d.programs.labels import singular

_HEADS = ("noun", "thing", "one")
_BEFORE_HEAD = ("determiner", "color", "extreme", "rank", "number", "word")
_LINKS = ("of", "to", "side", "from", "direction")  # as in "to the left side of"
_MAX_DEPTH = 2  # of anchors within anchors


@dataclass
class Mention:
    labels: tuple[str, ...] = ()  # none: any object
    text: str = ""
    plural: bool = False
    color: str | None = None
    extreme: str | None = None
    rank: str | None = None  # closest or farthest: to the anchor, if there is one and no relation
    directions: list[str] = field(default_factory=list)  # from the observer
    hour: int | None = None
    to_observer: str | None = None  # a relation, such as near
    support: str | None = None  # the wall, floor or ceiling that it is on
    relation: str | None = None  # to the anchors
    relation_hour: int | None = None
    anchors: list["Mention"] = field(default_factory=list)
    position: int = 0  # of its head among the tokens

    @property
    def direction(self) -> str | None:
        return combined(self.directions)

    @property
    def placed(self) -> bool:
        """Whether it says where its object is."""
        return bool(self.directions or self.hour or self.to_observer or self.anchors)

    @property
    def singled_out(self) -> bool:
        return bool(self.placed or self.rank or self.extreme or self.color)


def combined(directions: Sequence[str]) -> str | None:
    """`behind` and `left` as `back_left`."""
    side = next((d for d in directions if d in ("left", "right")), None)
    end = next((d for d in directions if d in ("front", "behind")), None)
    if side and end:
        return f"{'front' if end == 'front' else 'back'}_{side}"
    return side or end


def find_mentions(tokens: Sequence[Token]) -> list[Mention]:
    """The outermost mentions, in order. A place with no noun before it goes to the next noun."""
    reader = _Reader(tokens)
    mentions: list[Mention] = []
    stray = Mention()
    while reader.index < len(tokens):
        if mention := reader.mention(depth=0):
            if mention.text == "one" and mentions:
                mention.labels = next((m.labels for m in reversed(mentions) if m.labels), ())
            if not mention.placed:
                mention.directions, mention.hour = stray.directions, stray.hour
            mentions.append(mention)
            stray = Mention()
        elif not reader.place_from_observer(stray):
            reader.index += 1
    if mentions and stray.placed and not mentions[-1].placed:
        mentions[-1].directions, mentions[-1].hour = stray.directions, stray.hour
    return mentions


class _Reader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = [*tokens, Token("boundary", "", "")]
        self.index = 0

    def mention(self, depth: int) -> Mention | None:
        head = self._head_from(self.index)
        if head is None:
            return None
        token = self.tokens[head]
        mention = Mention(
            labels=(token.value,) if token.tag == "noun" else (),
            text=token.text,
            plural=singular(last_word := token.text.split()[-1]) != last_word,
            position=head,
        )
        self._adjectives(mention, head)
        self.index = head + 1
        while self._modifier(mention, depth):
            pass
        return mention

    def place_from_observer(self, mention: Mention) -> bool:
        token = self.tokens[self.index]
        if token.tag == "direction":
            mention.directions.append(token.value)
        elif token.tag == "hour":
            mention.hour = int(token.value)
        else:
            return False
        self.index += 1
        return True

    def _adjectives(self, mention: Mention, head: int) -> None:
        for token in self.tokens[self.index : head]:
            if token.tag in ("color", "extreme", "rank"):
                setattr(mention, token.tag, token.value)

    def _head_from(self, start: int) -> int | None:
        """Where the head is, if a noun phrase starts here."""
        index = start
        while self.tokens[index].tag in _BEFORE_HEAD or self.tokens[index].text == "other":
            if self.tokens[index].tag == "word" and index == start and not self._noun_due(index):
                return None
            index += 1
        token, following = self.tokens[index], self.tokens[min(index + 1, len(self.tokens) - 1)]
        if token.tag == "one" and following.tag == "noun":
            return index + 1
        return index if token.tag in _HEADS else None

    def _noun_due(self, index: int) -> bool:
        return self.tokens[index - 1].text in ("many", "of")

    def _modifier(self, mention: Mention, depth: int) -> bool:
        """Take in what follows a head, one step at a time, until the phrase ends."""
        token = self.tokens[self.index]
        if token.tag in ("boundary", "or", "and"):
            return False
        if self._anchored(mention, depth) or self.place_from_observer(mention):
            return True
        if (head := self._head_from(self.index)) is not None:
            if mention.labels or self.tokens[head].tag != "thing":
                return False
            # "What is the first object ...": both words stand for the same thing.
            self._adjectives(mention, head)
            self.index = head
        elif token.tag == "rank" or (token.tag in ("color", "extreme") and not mention.labels):
            setattr(mention, token.tag, token.value)
        elif token.tag == "relation" and self._is_to_observer():
            mention.to_observer = token.value
        self.index += 1
        return True

    def _is_to_observer(self) -> bool:
        """`next to me`, `within reach`, or `that I am sitting on`."""
        token, following = self.tokens[self.index : self.index + 2]
        if token.value == "within_reach" or token.text == "nearby":
            return True
        if following.tag == "me" or token.value == "between":
            return following.text in ("me", "myself", "us") and token.value != "between"
        recent = {t.text for t in self.tokens[max(self.index - 3, 0) : self.index]}
        posed = "i" in recent and recent.intersection(vocabulary()["postures"])
        return bool(posed) and following.text != "my" and following.tag != "direction"

    def _anchor_start(self) -> int | None:
        """Where the anchor's phrase begins, if `on the desk` or `left of the desk` comes next."""
        before, token = self.tokens[self.index - 1 : self.index + 1]
        if token.tag not in ("direction", "hour", "relation", "rank"):
            return None
        index = self.index + 1
        while self.tokens[index].text in _LINKS:
            index += 1
        linked = index > self.index + 1
        article = self.tokens[index].text in ("the", "of the")
        leads_on = {
            "relation": True,
            "rank": linked,
            "direction": (linked or article) and before.text != "my",
            "hour": linked or article or before.text == "the",
        }
        index += 2 * self._between_me_and()
        head = self._head_from(index) if leads_on[token.tag] else None
        return None if head is None or self.tokens[head].tag == "thing" else index

    def _between_me_and(self) -> bool:
        words = [token.text for token in self.tokens[self.index : self.index + 3]]
        return words == ["between", "me", "and"]

    def _anchored(self, mention: Mention, depth: int) -> bool:
        """Read a relation to another object, if that is what comes next."""
        if depth >= _MAX_DEPTH or (start := self._anchor_start()) is None:
            return False
        token, to_me = self.tokens[self.index], self._between_me_and()
        self.index = start
        anchors = [anchor] if (anchor := self.mention(depth + 1)) else []
        if to_me:
            anchors[0].rank = "closest"  # of several, which would have a "between" of their own
        elif token.value == "between" and self.tokens[self.index].tag == "and":
            self.index += 1
            anchors += [second] if (second := self.mention(depth + 1)) else []
        if anchors[0].labels in (("wall",), ("floor",), ("ceiling",)) and token.tag == "relation":
            # "On the wall behind me" places the object, not the wall.
            mention.support = anchors[0].labels[0]
            mention.directions += anchors[0].directions
            mention.hour = mention.hour or anchors[0].hour
            if not mention.anchors:
                mention.relation, mention.anchors = anchors[0].relation, anchors[0].anchors
        elif token.tag == "rank":
            mention.rank, mention.anchors = token.value, mention.anchors or anchors
        elif not mention.anchors:
            mention.anchors = anchors
            mention.relation = "clock" if token.tag == "hour" else token.value
            mention.relation_hour = int(token.value) if token.tag == "hour" else None
        return True
