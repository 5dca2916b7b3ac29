"""Reads a thing that a question supposes, with its sizes: `my robot is 50 cm wide`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.language.tokens import Token, span_of
from tame3d.language.vocabulary import phrase_group, vocabulary
from tame3d.language.words import Span

_SIDES = {
    **dict.fromkeys(("wide", "width", "across", "diameter", "w"), "width_m"),
    **dict.fromkeys(("long", "length", "l"), "length_m"),
    **dict.fromkeys(("deep", "depth", "d"), "depth_m"),
    **dict.fromkeys(("tall", "high", "height", "h"), "height_m"),
}
_DESCRIBING = ("noun", "word", "thing", "determiner", "filler", "color", "me")
_MOST_UNKNOWN_WORDS = 3
_SCREEN_WIDTH_SHARE = 16 / math.hypot(16, 9)  # of the diagonal, by which screens are sold


@dataclass(frozen=True)
class StatedSize:
    side: str | None  # such as "width_m"; None if the question does not say
    size_m: float
    start: int  # among the tokens
    end: int


def find_sizes(tokens: Sequence[Token]) -> list[StatedSize]:
    """Find each length, with the word before or after it that says which side it is."""
    sizes: list[StatedSize] = []
    for index in (i for i, token in enumerate(tokens) if token.tag == "length"):
        at, start = Cursor(tokens, index + 1), index
        at.take_text(("in",))
        side, end = _SIDES.get(at.peek().text), at.index + 1
        if side is None:
            at.index, end = index - 1, index + 1
            at.index -= at.peek().text in ("of", "is")
            if at.index >= (sizes[-1].end if sizes else 0) and (side := _SIDES.get(at.peek().text)):
                start = at.index
        size_m, following = float(tokens[index].value), Cursor(tokens, index + 1).peek()
        if following.value in ("tv", "monitor") and tokens[index].text.endswith(("inch", "inches")):
            side, size_m = "width_m", size_m * _SCREEN_WIDTH_SHARE
        sizes.append(StatedSize(side, size_m, start, end))
    return sizes


def describing_span(tokens: Sequence[Token], sizes: Sequence[StatedSize], *ends: int) -> Span:
    """Return the sizes' words, and those around them and before `ends` that only name the thing.

    These may be any words, since its size is all that matters. They count as read only if they can
    be the name of one thing.
    """
    stated = {index for size in sizes for index in range(size.start, size.end)}
    for first, second in pairwise(sizes):
        joining = range(first.end, second.start)
        if all(tokens[index].text in ("x", "×", "by", "and", ",") for index in joining):
            stated.update(joining)
    naming: set[int] = set()
    lefts = (size.start - 1 - (Cursor(tokens, size.start).peek(-1).text == ",") for size in sizes)
    starts = [(left, -1) for left in lefts] + [(size.end, 1) for size in sizes]
    for index, step in [*starts, *((end - 1, -1) for end in ends)]:
        while 0 <= index < len(tokens) and index not in ends and _may_describe(tokens[index]):
            naming.add(index)
            index += step
    names = [tokens[index] for index in naming - stated]
    nouns = {token.value for token in names if token.tag == "noun" and not token.coined}
    unknown = {t.text for t in names if t.tag == "word"} - phrase_group("acquiring")
    # "Struggle to fit" and "have to duck to fit" ask something else than "fit".
    governing = {tokens[end - 2].text for end in ends if end > 1 and tokens[end - 1].text == "to"}
    is_plain = governing <= {"able", "going", "possible", "want", "need", "like"}
    is_plain = is_plain and unknown.isdisjoint(vocabulary()["hindering"])
    is_one_name = is_plain and len(nouns) <= 1 and len(unknown) <= _MOST_UNKNOWN_WORDS
    return span_of([*(tokens[index] for index in stated), *(names if is_one_name else ())])


def _may_describe(token: Token) -> bool:
    if token.text in ("(", ")", "with") or token.text in phrase_group("acquiring"):
        return True
    decisive = any(token.text in words for words in vocabulary()["decisive"].values())
    return token.tag in _DESCRIBING and not decisive and token.text != "for"
