"""Reads noun phrases: a head, the words before it, and the restrictions that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.mentions import Kind, Mention, Restriction
from tame3d.backends.offline.grammar.restrictions import RestrictionReader
from tame3d.language.meanings import combined
from tame3d.language.tokens import Token
from tame3d.language.vocabulary import phrase_group
from tame3d.programs.labels import singular

_HEADS = ("noun", "thing", "one")
_MARKS = ("determiner", "quantifier", "number", "ordinal", "extreme", "rank", "word")
_ADJECTIVES: dict[str, Kind] = {
    "color": "color",
    "state": "state",
    "room": "room",
    "direction": "direction",
}
_FRONTED = ("direction", "hour", "room", "except", "limit")
_PREDICATIVE = ("color", "state", "limit", "visible", "except")
_MAX_DEPTH = 2  # of anchors within anchors
_QUANTIFIED_THINGS = {"nothing": "none", "everything": "all"}


def find_mentions(tokens: Sequence[Token]) -> list[Mention]:
    """Find the outermost mentions. A place with no noun before it goes to the next noun."""
    reader = NounPhraseReader(tokens)
    mentions: list[Mention] = []
    strays: list[Restriction] = []
    while not reader.done:
        start = reader.index
        if mention := reader.mention():
            mentions.append(_with_strays(mention, strays))
            strays = []
        elif (stray := reader.restriction()) and (stray.kind in _FRONTED or start == 0):
            strays.append(replace(stray, role="adjective"))
        else:
            reader.index = start + 1
    if mentions and strays:
        mentions[-1] = _with_strays(mentions[-1], [replace(s, role="phrase") for s in strays])
    return mentions


def said_of(head: Token, tokens: Sequence[Token]) -> Mention:
    """Return what tokens say of an object that they do not name, as in `which is on my left`."""
    mention = NounPhraseReader([head, *tokens]).mention()
    assert mention is not None
    return mention


def _with_strays(mention: Mention, strays: Sequence[Restriction]) -> Mention:
    placed = mention.placed
    for stray in strays:
        if not (placed and stray.kind in ("direction", "hour")):
            mention = _with(mention, stray)
    return mention


def _with(mention: Mention, new: Restriction) -> Mention:
    """Add a restriction. `Behind me` and `to the left` become one direction."""
    for old in mention.restrictions if new.plain and new.kind == "direction" else ():
        if old.plain and old.kind == "direction":
            both = combined([old.value, new.value]) or ""
            if "_" in both or old.value == new.value:
                merged = replace(old, value=both, span=old.span | new.span)
                return mention.without([old]).restricted(merged)
    if new.kind == "support":  # "on the wall behind me" places the object, not the wall
        [wall] = new.anchors
        mention = mention.restricted(replace(new, anchors=(replace(wall, restrictions=()),)))
        for hoisted in wall.restrictions:
            mention = _with(mention, hoisted)
        return mention
    return mention.restricted(new)


def _precedes_head(at: Cursor) -> bool:
    token = at.peek()
    if token.tag == "direction":  # only as in "the left chair"
        return at.peek(-1).text == "the" and at.peek(1).tag in ("noun", "one")
    return token.tag in (*_MARKS, *_ADJECTIVES) or token.text in ("other", "non")


def _is_joiner(token: Token) -> bool:
    return token.tag in ("and", "or") or token.text == "but"


@dataclass
class _LeadIn:
    """What the words before a restriction say about it."""

    negation: Token | None = None
    joiner: Token | None = None
    relative: bool = False  # it is within "that is ..."
    asserted: bool = False  # it follows the main verb

    def note(self, token: Token, before: Token) -> None:
        if _is_joiner(token):
            self.joiner = token
        elif token.tag == "negation" or token.text == "neither":
            self.negation = self.negation or token
        elif token.text in ("that", "which"):
            self.relative = True
        elif token.text in phrase_group("copulas"):
            self.asserted = not self.relative
            self.relative = self.relative and before.text in ("that", "which")

    def applied_to(self, new: Restriction, mention: Mention) -> Restriction:
        new = replace(new, role="predicate" if self.asserted else "phrase")
        if self.negation:
            new = replace(new, negated=not new.negated, span=new.span | self.negation.span)
        if not self.joiner:
            return new
        old, span = mention.restrictions[-1], new.span | self.joiner.span
        if self.joiner.tag == "or" and old.negated and not self.negation:  # "not red or blue"
            return replace(new, negated=True, joined="and", span=span)
        if self.joiner.tag == "or":
            return replace(new, joined="or", span=span)
        # "On my left and on my right" may mean each side or either, so its "and" stays unread.
        rivals = old.kind == new.kind and old.kind in ("color", "hour", "room")
        opposed = {old.value, new.value} in ({"left", "right"}, {"front", "behind"})
        return replace(
            new, joined="and", span=new.span if (rivals or opposed) and not new.negated else span
        )


class NounPhraseReader(RestrictionReader):
    def __init__(self, tokens: Sequence[Token], index: int = 0) -> None:
        super().__init__(tokens, index)
        self._depth = 0
        self._last_labels: tuple[str, ...] = ()  # what "the one" stands for

    def mention(self, bare: bool = False) -> Mention | None:
        """Read the noun phrase that starts here, if one does; if `bare`, only up to its head."""
        if (position := self._head_position()) is None:
            return None
        head = self.tokens[position]
        labels = {"noun": (head.value,), "one": self._last_labels}.get(head.tag, ())
        self._last_labels = labels or self._last_labels
        mention = Mention(labels, head.text, start=self.index, position=position)
        mention = self._up_to_head(mention, position)
        return replace(mention if bare else self._after_head(mention), end=self.index)

    def anchor(self, bare: bool = False) -> Mention | None:
        position = self._head_position()
        if position is None or self._depth >= _MAX_DEPTH:
            return None
        if self.tokens[position].tag == "thing" and self.peek().text != "the":
            return None
        self._depth += 1
        anchor = self.mention(bare)
        self._depth -= 1
        return anchor

    def _head_position(self) -> int | None:
        """Return where the head is, if a noun phrase starts here."""
        ahead = Cursor(self.tokens, self.index)
        noun_due = self.peek(-1).text in ("many", "of", "there", "more", "fewer")
        if self.peek().tag in ("word", "state") and not noun_due:
            return None
        if self.peek().tag in ("color", "extreme", "rank") and self.peek(1).tag == "determiner":
            return None
        while _precedes_head(ahead):
            opens = ahead.peek().tag == "determiner" and ahead.index > self.index
            if opens and ahead.peek(-1).tag not in ("quantifier", "determiner", "number", "word"):
                return None
            ahead.index += 1
            if ahead.peek(-1).tag == "quantifier":
                ahead.take_text(("of",))
        if ahead.peek().tag == "one" and (
            ahead.peek(1).tag in ("noun", "color") or ahead.peek(1).text == "of the"
        ):
            return NounPhraseReader(self.tokens, ahead.index + 1)._head_position()
        return ahead.index if ahead.peek().tag in _HEADS else None

    def _up_to_head(self, mention: Mention, position: int) -> Mention:
        marks = dict(mention.marks)
        while self.index < position:
            token, before = self.peek(), self.peek(-1)
            if token.tag in _ADJECTIVES:
                negated = before.text == "non"
                span = token.span | before.span if negated else token.span
                kind = _ADJECTIVES[token.tag]
                adjective = Restriction(kind, token.value, (), span, negated, role="adjective")
                mention = mention.restricted(adjective)
            elif token.tag == "one":
                marks["number"] = replace(token, value="1")
            elif token.tag in _MARKS and not (token.text == "of the" and "determiner" in marks):
                marks[token.tag] = token
            self.index += 1
        marks["head"] = head = self.peek()
        if head.text in _QUANTIFIED_THINGS:
            marks["quantifier"] = replace(head, value=_QUANTIFIED_THINGS[head.text])
            marks["head"] = replace(head, span=frozenset())
        self.index += 1
        last_word = head.text.rpartition(" ")[2]
        return replace(mention, marks=marks, plural=singular(last_word) != last_word)

    def _after_head(self, mention: Mention) -> Mention:
        """Take in restrictions until the phrase ends. Other words are stepped over."""
        lead, end = _LeadIn(), self.index
        while not self.done:
            # In "is the mug on the desk red", the colour is not the anchor's.
            yields = bool(self._depth) and not lead.relative
            if yields and self._starts_predicate():
                break
            if restriction := self.restriction(mention):
                if yields and restriction.kind in _PREDICATIVE:
                    break
                mention, end = _with(mention, lead.applied_to(restriction, mention)), self.index
                lead.negation = lead.joiner = None
            elif (position := self._head_position()) is not None:
                if mention.labels or self._depth:
                    break
                if lead.negation and not mention.definite:  # "how many objects are not chairs"
                    kind = self.mention(bare=True) or Mention()
                    return mention.restricted(
                        Restriction("except", "", (kind,), lead.negation.span)
                    )
                if self.tokens[position].tag != "thing":
                    break
                # "What is the first object ...": both words stand for the same thing.
                mention, end = self._up_to_head(mention, position), position + 1
            elif self._ends_phrase(mention, lead):
                break
            else:
                token = self.peek()
                if not lead.negation and self._marks_after_head(mention):
                    mention = replace(mention, marks={**mention.marks, token.tag: token})
                    end = self.index + 1
                lead.note(token, self.peek(-1))
                self.index += 1
        if self._depth:  # what an anchor stepped over may bear on the phrase around it
            self.index = end
        return mention

    def _ends_phrase(self, mention: Mention, lead: _LeadIn) -> bool:
        if _is_joiner(self.peek()):
            return bool(lead.joiner) or not (mention.restrictions and self._restriction_follows())
        return self.peek().tag == "boundary" and not self._is_aside()

    def _starts_predicate(self) -> bool:
        token = self.peek()
        is_verb = token.text in phrase_group("auxiliaries") and self.peek(-1).text != "i"
        return is_verb or token.tag == "negation"

    def _restriction_follows(self) -> bool:
        ahead = NounPhraseReader(self.tokens, self.index + 1)
        while ahead.peek().tag == "negation" or ahead.peek().text in phrase_group("lead_ins"):
            if ahead.peek().tag == "relation" and ahead.restriction():
                return True
            ahead.index += 1
        return ahead._head_position() is None and ahead.restriction() is not None

    def _is_aside(self) -> bool:
        """Return whether a comma only sets off an exception, before or after it."""
        recent = self.tokens[max(self.index - 5, 0) : self.index + 2]
        return (
            self.peek().text == "," and not self._depth and any(t.tag == "except" for t in recent)
        )

    def _marks_after_head(self, mention: Mention) -> bool:
        token = self.peek()
        superlative = token.tag == "extreme" and (token.text.endswith("est") or not mention.labels)
        floating = token.text in ("all", "both") and mention.plural and mention.definite
        ranks = token.tag in ("rank", "ordinal") and token.text != "last"  # which may be a verb
        return ranks or superlative or floating
