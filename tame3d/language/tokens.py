"""The tokeniser: groups words into phrases, numbers and lengths, and tags each with its role."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from tame3d.language.vocabulary import correct_spelling, known_stems, lexicon, phrase_group
from tame3d.language.words import LONGEST_PHRASE, Span
from tame3d.programs.colors import color_word
from tame3d.programs.graph import MAX_LENGTH_M
from tame3d.programs.labels import is_near_synonym, kind_of, singular
from tame3d.units import may_start_a_number, read_length, read_number

_TOO_MANY = 10_000
_INTENSIFIED = ("front", "behind", "near", "above", "under", "on", "between", "here", "there")


@dataclass(frozen=True)
class Token:
    tag: str  # "word" if the vocabulary gives it no role
    value: str
    text: str  # as written, in lower case and with typos corrected
    span: Span = frozenset()
    coined: bool = False  # a noun only by its place in the sentence

    @property
    def sense(self) -> str:
        """Its value, but `pillow` and `cushion` stay apart, as they must among alternatives."""
        return singular(self.text) if is_near_synonym(self.text) else self.value


END = Token("boundary", "", "")


def span_of(tokens: Iterable[Token]) -> Span:
    return frozenset().union(*(token.span for token in tokens))


def is_unknown(token: Token) -> bool:
    return token.tag == "word" and token.value not in known_stems()


def tokenise(words: Sequence[str], labels: Set[str] = frozenset()) -> list[Token]:
    """Correct and tag words. Spans are positions among the corrected words.

    `labels` are nouns beyond the vocabulary's, spelt as `kind_of` spells them.
    """
    tokens = list(_longest_matches(correct_spelling(words, labels), labels))
    tokens = _with_just_as_only(_without_false_sides(_with_intensifiers(tokens)))
    return _with_compounds(_with_hours(_with_diagonals(tokens)))


def _longest_matches(words: list[str], labels: Set[str]) -> Iterator[Token]:
    stemmed = [singular(word) for word in words]
    start = 0
    while start < len(words):
        tag, value, end = _numeral(words, start) or _phrase(stemmed, start, labels)
        yield Token(tag, value, " ".join(words[start:end]), frozenset(range(start, end)))
        start = end


def _numeral(words: list[str], start: int) -> tuple[str, str, int] | None:
    if not may_start_a_number(words[start]):
        return None
    if (length := read_length(words, start)) and length[0].to("m") <= MAX_LENGTH_M:
        return "length", repr(length[0].to("m")), length[1]
    number, end = read_number(words, start) or (0.5, start)
    if number == int(number) and words[end : end + 1] in (["step"], ["steps"], ["paces"]):
        return "word", "step", end + 1  # of no known length, and no stairs
    if number == int(number) < _TOO_MANY and words[start:end] != ["one"]:  # "one" may be a pronoun
        return "number", str(int(number)), end
    return None


def _phrase(stemmed: Sequence[str], start: int, labels: Set[str]) -> tuple[str, str, int]:
    for end in range(min(start + LONGEST_PHRASE, len(stemmed)), start, -1):
        entry = lexicon().get(phrase := " ".join(stemmed[start:end]))
        may_be_label = labels and (
            entry[0] == "noun" if entry else phrase.replace(" ", "").isalpha()
        )
        if may_be_label and kind_of(phrase) in labels:
            return "noun", kind_of(phrase), end
        if entry:
            return *entry, end
    color = color_word(stemmed[start])
    return "color" if color else "word", color or stemmed[start], start + 1


def _with_intensifiers(tokens: Sequence[Token]) -> list[Token]:
    """Untag the `right` of `right behind me`, which is no side."""
    padded = [END, *tokens, END]
    return [
        replace(token, tag="filler", value="directly", text="directly")
        if token.text == "right"
        and before.text not in ("my", "the", "your", "to", "on", "or", "and")
        and before.text not in phrase_group("walking")
        and before.tag not in ("direction", "turn", "rank", "length")
        and (after.value in _INTENSIFIED)
        else token
        for before, token, after in zip(padded, tokens, padded[2:], strict=False)
    ]


def _without_false_sides(tokens: Sequence[Token]) -> list[Token]:
    """Untag the `left` of `how many chairs are left`, and the `back` of `is the sofa back`."""
    padded = [END, *tokens, END]
    return [
        replace(token, tag="word")
        if token.text in ("left", "right", "back", "straight")
        and (before.tag in ("noun", "thing") or before.text in ("is", "are", "there", "i"))
        and (after.text in ("", "?", ".", "over") or (token.text, after.value) == ("left", "on"))
        else token
        for before, token, after in zip(padded, tokens, padded[2:], strict=False)
    ]


def _with_just_as_only(tokens: Sequence[Token]) -> list[Token]:
    """Tag the `just` of `are there just chairs`, but not of `just behind me`."""
    return [
        replace(token, tag="quantifier", value="only", text="only")
        if token.text == "just" and after.tag in ("determiner", "noun", "color")
        else token
        for token, after in zip(tokens, [*tokens[1:], END], strict=False)
    ]


def _with_diagonals(tokens: Sequence[Token]) -> list[Token]:
    """Make one token of `front left`, or of `right rear`."""
    merged: list[Token] = []
    for token in tokens:
        texts = {merged[-1].text if merged else "", token.text}
        ends, sides = texts & {"front", "forward", "back", "rear"}, texts & {"left", "right"}
        if ends and sides:
            end = "back" if ends <= {"back", "rear"} else "front"
            merged[-1] = _joined("direction", f"{end}_{min(sides)}", merged[-1], token)
        else:
            merged.append(token)
    return merged


def _with_hours(tokens: Sequence[Token]) -> list[Token]:
    """Make one token of `7 o'clock`, also written `7 clock`."""
    merged: list[Token] = []
    for token in tokens:
        before = merged[-1] if merged else token
        hour = {"one": "1", "number": before.value}.get(before.tag, "0")
        if (token.tag == "hour" or token.text == "clock") and 1 <= int(hour) <= 12:
            merged[-1] = _joined("hour", hour, before, token)
        else:
            merged.append(replace(token, tag="word") if token.tag == "hour" else token)
    return merged


def _with_compounds(tokens: Sequence[Token]) -> list[Token]:
    """Make one token of a name of two words: `shower mat`, `guest room`, `bedroom 2`."""
    merged: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], END], strict=False):
        before = merged[-1] if merged else END
        named = before.tag in ("word", "noun") and before.text not in phrase_group("not_of_rooms")
        named = named and len(merged) > 1 and merged[-2].text == "the" and after.tag != "noun"
        numbered = before.tag == "room" and token.tag == "number" and after.tag != "noun"
        if before.tag == token.tag == "noun":
            merged[-1] = _joined("noun", f"{before.value} {token.value}", before, token)
        elif numbered or (named and (token.text == "room" or token.tag == "room")):
            merged[-1] = _joined("room", f"{before.text} {token.text}", before, token)
        else:
            merged.append(token)
    return merged


def _joined(tag: str, value: str, first: Token, second: Token) -> Token:
    return Token(tag, value, f"{first.text} {second.text}", first.span | second.span)
