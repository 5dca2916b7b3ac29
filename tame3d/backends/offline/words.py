"""From text to tagged tokens, by the phrases of `vocabulary.yaml`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from tame3d.programs.colors import color_word
from tame3d.programs.labels import SUBKIND, affinity, kind_of, known_names, singular

MAX_WORDS = 120  # later words are not read
_LONGEST_PHRASE = 4
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[,;.?:]|(?<= )-(?= )")


@dataclass(frozen=True)
class Token:
    tag: str  # "word" if the vocabulary does not know it
    value: str
    text: str  # as written, in lower case


@cache
def vocabulary() -> dict[str, Any]:
    content: dict[str, Any] = yaml.safe_load(
        Path(__file__).with_name("vocabulary.yaml").read_bytes()
    )
    return content


def split_words(text: str) -> list[str]:
    respellings = vocabulary()["respellings"]
    words = _WORD.findall(text.casefold().replace("’", "'"))[:MAX_WORDS]
    return [part for w in words for part in respellings.get(w, w.removesuffix("'s")).split()]


@lru_cache(maxsize=16_384)
def stems(phrase: str) -> str:
    return " ".join(map(singular, split_words(phrase))) or phrase


def phrases_in(words: Sequence[str]) -> frozenset[str]:
    """Every short run of words, in the form that `stems` gives."""
    stemmed = [singular(word) for word in words]
    return frozenset(
        " ".join(stemmed[start : start + length])
        for start in range(len(stemmed))
        for length in range(1, _LONGEST_PHRASE + 1)
    )


@cache
def stemmed_table(name: str) -> dict[str, frozenset[str]]:
    return {key: frozenset(map(stems, phrases)) for key, phrases in vocabulary()[name].items()}


def is_one_of(group: str, labels: Sequence[str]) -> bool:
    """Whether the first of `labels` names a kind that the vocabulary lists under `group`."""
    return any(
        affinity(kind, label) >= SUBKIND for kind in vocabulary()[group] for label in labels[:1]
    )


def is_known_label(label: str) -> bool:
    """Whether an object's label is, or ends in, a noun of the vocabulary."""
    return kind_of(label).rpartition(" ")[2] in _noun_words()


def is_unknown(token: Token) -> bool:
    return token.tag == "word" and token.value not in _known_words()


def tokenise(words: Sequence[str]) -> list[Token]:
    tokens = list(_longest_matches([_mended(words, index) for index in range(len(words))], words))
    return _with_compounds(_with_hours(tokens))


@cache
def _lexicon() -> dict[str, tuple[str, str]]:
    """A stemmed phrase's tag and value. Later entries win."""
    words = vocabulary()

    def grouped(tag: str, table: Mapping[str, Iterable[str]]) -> list[tuple[str, str, str]]:
        return [(phrase, tag, value) for value, phrases in table.items() for phrase in phrases]

    entries = [
        *((word, "filler", word) for word in words["fillers"]),
        *((name, "noun", kind_of(name)) for name in [*sorted(known_names()), *words["nouns"]]),
        *((name, "noun", label) for name, label in words["stand_ins"].items()),
        *((word, "number", str(number)) for number, word in enumerate(words["numbers"])),
        *((phrase, tag, phrase) for tag, phrases in words["tags"].items() for phrase in phrases),
        *grouped("direction", words["directions"]),
        *grouped("relation", words["relations"]),
        *grouped("extreme", words["extremes"]),
        *grouped("rank", words["ranks"]),
    ]
    return {stems(phrase): (tag, value) for phrase, tag, value in entries}


@cache
def _known_words() -> frozenset[str]:
    tables = (stemmed_table(name).values() for name in ("cues", "comparatives", "answers"))
    uses = (stems(phrase) for use in vocabulary()["uses"] for phrase in use["for"])
    phrases = [*_lexicon(), *uses, *(p for table in tables for group in table for p in group)]
    return frozenset(word for phrase in phrases for word in phrase.split())


@cache
def _noun_words() -> list[str]:
    nouns = (phrase for phrase, (tag, _) in _lexicon().items() if tag == "noun")
    return sorted({word for noun in nouns for word in noun.split()})


def _mended(words: Sequence[str], index: int) -> str:
    """The word's stem, or that of the noun which it misspells."""
    word = singular(words[index])
    if len(word) < 5 or word in _known_words() or word.endswith(("ed", "ing")) or color_word(word):
        return word
    return _nearest_noun_word(word)


@lru_cache(maxsize=4096)
def _nearest_noun_word(word: str) -> str:
    alike = [known for known in _noun_words() if known[0] == word[0]]
    jumbled = [known for known in alike if sorted(known) == sorted(word)]
    return (jumbled or get_close_matches(word, alike, n=1, cutoff=0.85) or [word])[0]


def _longest_matches(stemmed: Sequence[str], words: Sequence[str]) -> Iterator[Token]:
    start = 0
    while start < len(words):
        ends = range(min(start + _LONGEST_PHRASE, len(words)), start, -1)
        end = next((e for e in ends if " ".join(stemmed[start:e]) in _lexicon()), start + 1)
        phrase, text = " ".join(stemmed[start:end]), " ".join(words[start:end])
        if phrase in _lexicon():
            yield Token(*_lexicon()[phrase], text)
        elif color := color_word(text):
            yield Token("color", color, text)
        elif text.isascii() and text.isdigit() and len(text) <= 4:
            yield Token("number", str(int(text)), text)
        else:
            yield Token("word", phrase, text)
        start = end


def _with_hours(tokens: Sequence[Token]) -> list[Token]:
    """`7 o'clock`, also as `7 clock`, becomes one token."""
    merged: list[Token] = []
    for token in tokens:
        before = merged[-1] if merged else token
        hour = {"one": "1", "number": before.value}.get(before.tag, "0")
        if (token.tag == "hour" or token.text == "clock") and 1 <= int(hour) <= 12:
            merged[-1] = Token("hour", hour, f"{before.text} {token.text}")
        else:
            merged.append(Token("word", token.value, token.text) if token.tag == "hour" else token)
    return merged


def _with_compounds(tokens: Sequence[Token]) -> list[Token]:
    """Two nouns in a row, such as `shower mat`, name one object."""
    merged: list[Token] = []
    for token in tokens:
        if merged and merged[-1].tag == token.tag == "noun":
            first = merged.pop()
            merged.append(
                Token("noun", f"{first.value} {token.value}", f"{first.text} {token.text}")
            )
        else:
            merged.append(token)
    return merged
