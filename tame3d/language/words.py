"""Splits a text into lower-case words, numbers and punctuation marks."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from typing import TypeAlias

import yaml

from tame3d.programs.labels import singular
from tame3d.text import clean_text

Span: TypeAlias = frozenset[int]  # positions among a sentence's words

MAX_WORDS = 120  # later words are not read
MAX_CHARACTERS = 40 * MAX_WORDS
LONGEST_PHRASE = 4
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
_FRACTION = re.compile(r"(?<![\d./])(?:(\d{1,4})[ -]?)??(?:([¼-¾⅐-⅞])|\b(\d)/([1-9]\d?)(?![\d/]))")


@cache
def respellings() -> dict[str, str]:
    return dict(
        yaml.load(Path(__file__).with_name("respellings.yaml").read_bytes(), yaml.CSafeLoader)
    )


def split_words(text: str) -> list[str]:
    """Split a text into words, spelling out notations such as `5'3\"` and `1½`."""
    text = _FRACTION.sub(_decimal, clean_text(text[:MAX_CHARACTERS]).casefold())
    if _ANY_NOTATION.search(text):
        for pattern, replacement in _NOTATIONS.items():
            text = re.sub(pattern, replacement, text)
    words = [word.removesuffix("'s") for word in _WORD.findall(text)[:MAX_WORDS]]
    return [part for w in words for part in respellings().get(w, w).split()]


def is_cut_short(text: str) -> bool:
    """Return whether `split_words` may have left words out."""
    return len(text) > MAX_CHARACTERS or len(_WORD.findall(text)) >= MAX_WORDS


@lru_cache(maxsize=16_384)
def stems(phrase: str) -> str:
    return " ".join(map(singular, split_words(phrase))) or phrase


def phrases_in(words: Sequence[str]) -> dict[str, Span]:
    """Map every short run of words to its positions."""
    spans: dict[str, Span] = {}
    for start, end, span in _runs(len(words)):
        phrase = " ".join(words[start:end])
        spans[phrase] = spans[phrase] | span if phrase in spans else span
    return spans


@lru_cache(maxsize=64)
def _runs(length: int) -> list[tuple[int, int, Span]]:
    starts_and_ends = combinations(range(length + 1), 2)
    return [(a, b, frozenset(range(a, b))) for a, b in starts_and_ends if b - a <= LONGEST_PHRASE]


def _decimal(fraction: re.Match[str]) -> str:
    whole, sign, numerator, denominator = fraction.groups()
    share = unicodedata.numeric(sign) if sign else int(numerator) / int(denominator)
    return f"{int(whole or 0) + share:.6f}" if share < 1 else fraction[0]
