"""From text to tagged tokens, by the phrases of `vocabulary.yaml`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from tame3d.language.numerals import (
    NUMBER_WORDS,
    may_start_a_number,
    read_length_m,
    read_number,
    without_fractions,
)
from tame3d.language.spelling import correction
from tame3d.programs.colors import COLOR_NAMES, color_word
from tame3d.programs.graph import MAX_LENGTH_M
from tame3d.programs.labels import (
    SUBKIND,
    affinity,
    is_near_synonym,
    kind_of,
    known_names,
    room_names,
    singular,
)
from tame3d.text import clean_text
from tame3d.units import UNIT_NAMES

Span: TypeAlias = frozenset[int]  # positions among a sentence's words

MAX_WORDS = 120  # later words are not read
MAX_CHARACTERS = 40 * MAX_WORDS
_LONGEST_PHRASE = 4
_INTENSIFIED = ("front", "behind", "near", "above", "under", "on", "between", "here", "there")
_WORD = re.compile(
    r"\d+(?:st|nd|rd|th)\b|\d*\.\d+|\d+|[^\W\d_]+(?:'[^\W\d_]+)?|(?<= )-(?= )|[^\w\s'\"*`-]"
)
_NOTATIONS = {
    r"\(e?s\)": "s",
    r"(?<=\d),(?=\d{3}\b)": "",
    r"(?<=\d),(?=\d\d? ?[a-z]+\b)(?!\d+ ?(or|and)\b)": ".",
    r"(?<=\d) ?(\"|'')": " inches ",
    r"(?<=\d)'(?! ?[a-z]*clock|o\b|s\b)": " ft ",
    r"(?<![\w.])-(?=\d)": " minus ",
    r"(?<=\d)\+(?= [a-z])": " or more",
    r"(\d[\d.]*)(?:-| to )(?=\d[\d.]* ?(?:c?m|ft|feet|inches|met\w+)\b)": r"between \1 and ",
    r"\bhalf a dozen\b": "6",
    r"\ba dozen\b": "12",
    r"\b(can't|cannot)": "can n't",
    r"\bwon't": "will n't",
    r"(?<=[a-z])n't\b": " n't",
    r"\b(what|where|there|how|it|that|who)'s\b": r"\1 is",
    r"'s (left|right|front|back)\b": r" own \1",  # no box says which way its object faces
    r"\b(?:out of|beyond) (?:my )?(reach|sight|view)\b": r"not in \1",
    r"<=": "≤",
    r">=": "≥",
}
_ANY_NOTATION = re.compile(r"[(\d'<>]|cannot|dozen|out of|beyond")


@dataclass(frozen=True)
class Token:
    tag: str  # "word" if the vocabulary gives it no role
    value: str
    text: str  # as written, in lower case and with typos mended
    span: Span = frozenset()
    coined: bool = False  # a noun only by its place in the sentence

    @property
    def sense(self) -> str:
        """Its value, but `pillow` and `cushion` stay apart, as they must among alternatives."""
        return singular(self.text) if is_near_synonym(self.text) else self.value


END = Token("boundary", "", "")


@cache
def vocabulary() -> dict[str, Any]:
    content: dict[str, Any] = yaml.safe_load(
        Path(__file__).with_name("vocabulary.yaml").read_bytes()
    )
    return content


def span_of(tokens: Iterable[Token]) -> Span:
    return frozenset().union(*(token.span for token in tokens))


def split_words(text: str) -> list[str]:
    """The text's words, numbers and marks, in lower case and with notations spelt out."""
    text = without_fractions(clean_text(text[:MAX_CHARACTERS]).casefold())
    if _ANY_NOTATION.search(text):
        for pattern, replacement in _NOTATIONS.items():
            text = re.sub(pattern, replacement, text)
    respellings = vocabulary()["respellings"]
    words = [word.removesuffix("'s") for word in _WORD.findall(text)[:MAX_WORDS]]
    return [part for w in words for part in respellings.get(w, w).split()]


def is_cut_short(text: str) -> bool:
    """Whether `split_words` may have left words out."""
    return len(text) > MAX_CHARACTERS or len(_WORD.findall(text)) >= MAX_WORDS


def mend_typos(words: Iterable[str]) -> list[str]:
    return [part for word in words for part in _mended(word)]


@lru_cache(maxsize=16_384)
def stems(phrase: str) -> str:
    return " ".join(map(singular, split_words(phrase))) or phrase


def phrases_in(words: Sequence[str]) -> dict[str, Span]:
    """Every short run of words, and where it stands."""
    spans: dict[str, Span] = {}
    for start, end, span in _runs(len(words)):
        phrase = " ".join(words[start:end])
        spans[phrase] = spans[phrase] | span if phrase in spans else span
    return spans


@lru_cache(maxsize=64)
def _runs(length: int) -> list[tuple[int, int, Span]]:
    starts_and_ends = combinations(range(length + 1), 2)
    return [(a, b, frozenset(range(a, b))) for a, b in starts_and_ends if b - a <= _LONGEST_PHRASE]


@cache
def stemmed_table(name: str) -> dict[str, frozenset[str]]:
    return {key: frozenset(map(stems, phrases)) for key, phrases in vocabulary()[name].items()}


@cache
def phrase_group(name: str) -> frozenset[str]:
    """One of the vocabulary's `phrases`, which are matched as written, or the keys of a table."""
    return frozenset(vocabulary()["phrases"].get(name) or vocabulary()[name])


def is_one_of(group: str, labels: Sequence[str]) -> bool:
    """Whether the first of `labels` names a kind that the vocabulary lists under `group`."""
    return bool(labels) and _is_one_of(group, labels[0])


def is_known_label(label: str) -> bool:
    """Whether an object's label is, or ends in, a noun of the vocabulary."""
    return kind_of(label).rpartition(" ")[2] in _noun_words()


def is_unknown(token: Token) -> bool:
    return token.tag == "word" and token.value not in _known_stems()


def tokenise(words: Sequence[str]) -> list[Token]:
    """Mend and tag words. Each token's span is into the mended words."""
    tokens = list(_longest_matches(mend_typos(words)))
    tokens = _with_just_as_only(_without_false_sides(_with_intensifiers(tokens)))
    return _with_compounds(_with_hours(_with_diagonals(tokens)))


@lru_cache(maxsize=4096)
def _is_one_of(group: str, label: str) -> bool:
    return any(affinity(kind, label) >= SUBKIND for kind in vocabulary()[group])


@cache
def _entries() -> list[tuple[str, str, str]]:
    """Each phrase as written, with its tag and value."""
    words = vocabulary()

    def grouped(tag: str, table: Mapping[str, Iterable[str]]) -> list[tuple[str, str, str]]:
        return [(phrase, tag, str(value)) for value, group in table.items() for phrase in group]

    units: dict[str, list[str]] = {
        unit: [n for n in names if n.isalpha() and n != "in"] for unit, names in UNIT_NAMES.items()
    }
    return [
        *((word, "filler", word) for word in words["fillers"]),
        *((name, "room", kind) for name, kind in room_names().items()),
        *((name, "noun", kind_of(name)) for name in [*sorted(known_names()), *words["nouns"]]),
        *((name, "noun", label) for name, label in words["stand_ins"].items()),
        *((phrase, tag, phrase) for tag, phrases in words["tags"].items() for phrase in phrases),
        *grouped("unit", units),
        *(entry for tag, table in words["valued_tags"].items() for entry in grouped(tag, table)),
    ]


@cache
def _lexicon() -> dict[str, tuple[str, str]]:
    """A stemmed phrase's tag and value. Later entries win."""
    return {stems(phrase): (tag, value) for phrase, tag, value in _entries()}


@cache
def _grammar_words() -> dict[str, object]:
    """The words, as written, for which a typo may stand, each with what it means."""
    words = vocabulary()
    tables = [words[name] for name in ("cues", "comparatives", "answers", "phrases", "bounds")]
    phrases = [
        *(phrase for phrase, _, _ in _entries()),
        *(phrase for table in tables for group in table.values() for phrase in group),
        *(*words["dimensions"], *words["graded"], *words["respellings"]),
        *(word for group in words["decisive"].values() for word in group),
        *(*COLOR_NAMES, *NUMBER_WORDS),
    ]
    plurals = (noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s") for noun in _noun_words())
    written = [*(word for phrase in phrases for word in phrase.split()), *plurals]
    return {word: _lexicon().get(stems(word), stems(word)) for word in written}


@cache
def _known_stems() -> frozenset[str]:
    uses = (word for use in vocabulary()["uses"] for p in use["for"] for word in p.split())
    return frozenset(map(singular, [*_grammar_words(), *uses]))


@cache
def _noun_words() -> frozenset[str]:
    nouns = (phrase for phrase, (tag, _) in _lexicon().items() if tag == "noun")
    return frozenset(word for noun in nouns for word in noun.split())


@lru_cache(maxsize=16_384)
def _mended(word: str) -> tuple[str, ...]:
    if singular(word) in _known_stems() or color_word(word):
        return (word,)
    mended = correction(word, _grammar_words())
    return (word,) if mended == word else tuple(split_words(mended))


def _longest_matches(words: list[str]) -> Iterator[Token]:
    stemmed = [singular(word) for word in words]
    start = 0
    while start < len(words):
        tag, value, end = _numeral(words, start) or _phrase(stemmed, start)
        yield Token(tag, value, " ".join(words[start:end]), frozenset(range(start, end)))
        start = end


def _numeral(words: list[str], start: int) -> tuple[str, str, int] | None:
    if not may_start_a_number(words[start]):
        return None
    if (length := read_length_m(words, start)) and length[0] <= MAX_LENGTH_M:
        return "length", repr(length[0]), length[1]
    number, end = read_number(words, start) or (0.5, start)
    if number == int(number) and words[end : end + 1] in (["step"], ["steps"], ["paces"]):
        return "word", "step", end + 1  # of no known length, and no stairs
    if number == int(number) and words[start:end] != ["one"]:  # which may be an object
        return "number", str(int(number)), end
    return None


def _phrase(stemmed: Sequence[str], start: int) -> tuple[str, str, int]:
    for end in range(min(start + _LONGEST_PHRASE, len(stemmed)), start, -1):
        if entry := _lexicon().get(" ".join(stemmed[start:end])):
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
