"""Numbers and lengths among words: `twenty five`, `half a metre`, `5 ft 3 in`.

Each function reads from `start`, and gives a value and the index of the word after it, or None.
"""

import re
import unicodedata
from collections.abc import Sequence

from tame3d.units import METRES_PER_UNIT, Unit, unit_named

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * index for index, word in enumerate(_TENS.split())
}
_SHARES = {
    "a quarter of a": 0.25,
    "half of a": 0.5,
    "half an": 0.5,
    "half a": 0.5,
    "a half": 0.5,
    "half": 0.5,
    "an": 1.0,
    "a": 1.0,
}
_DIGITS = re.compile(r"[0-9]{1,4}(\.[0-9]{1,9})?|\.[0-9]{1,9}")
_FRACTION = re.compile(r"(?<![\d./])(?:(\d{1,4})[ -]?)??(?:([¼-¾⅐-⅞])|\b(\d)/([1-9]\d?)(?![\d/]))")
_NOT_AFTER_INCHES = ("the", "this", "my", "a", "front", "back", "total", "all")


def without_fractions(text: str) -> str:
    """The text with `1½` and `1 1/2` as `1.5`."""

    def decimal(match: re.Match[str]) -> str:
        whole, sign, numerator, denominator = match.groups()
        share = unicodedata.numeric(sign) if sign else int(numerator) / int(denominator)
        return f"{int(whole or 0) + share:.6f}" if share < 1 else match[0]

    return _FRACTION.sub(decimal, text)


def may_start_a_number(word: str) -> bool:
    return word in NUMBER_WORDS or word in _SHARES or word[-1].isdigit()


def read_number(words: Sequence[str], start: int) -> tuple[float, int] | None:
    first, second, third = _padded(words, start, 3)
    if _DIGITS.fullmatch(first):
        return float(first), start + 1
    if second == "hundred" and 0 < (hundreds := NUMBER_WORDS.get(first, first == "a")) < 10:
        rest = read_number(words, start + 2 + (third == "and"))
        return (100 * hundreds + rest[0], rest[1]) if rest else (100 * hundreds, start + 2)
    if (value := NUMBER_WORDS.get(first)) is None:
        return None
    if value >= 20 and 0 < NUMBER_WORDS.get(second, 0) < 10:
        return value + NUMBER_WORDS[second], start + 2
    if second == "point" and NUMBER_WORDS.get(third, 10) < 10:
        return value + NUMBER_WORDS[third] / 10, start + 3
    return value, start + 1


def read_length_m(words: Sequence[str], start: int) -> tuple[float, int] | None:
    if not (amount := read_number(words, start) or _read_share(words, start)):
        return None
    value, end = _with_half(words, *amount)
    end += 2 * (value < 1 and _padded(words, end, 2) in (["of", "a"], ["of", "an"]))
    if not (unit := _unit_at(words, end)):
        return None
    value, end = _with_half(words, value, end + 1)
    length_m = value * METRES_PER_UNIT[unit]
    joined = _padded(words, end, 1) == ["and"]
    if unit in ("ft", "m") and (minor := read_number(words, end + joined)):
        smaller: Unit = "in" if unit == "ft" else "cm"
        named = _unit_at(words, minor[1])
        if named == smaller or not (named or joined):
            return length_m + minor[0] * METRES_PER_UNIT[smaller], minor[1] + bool(named)
    return length_m, end


def _read_share(words: Sequence[str], start: int) -> tuple[float, int] | None:
    for phrase, share in _SHARES.items():
        if list(words[start : start + len(parts := phrase.split())]) == parts:
            return share, start + len(parts)
    return None


def _with_half(words: Sequence[str], value: float, end: int) -> tuple[float, int]:
    halved = _padded(words, end, 3) == ["and", "a", "half"]
    return (value + 0.5, end + 3) if halved else (value, end)


def _unit_at(words: Sequence[str], index: int) -> Unit | None:
    word, following = _padded(words, index, 2)
    return None if word == "in" and following in _NOT_AFTER_INCHES else unit_named(word)


def _padded(words: Sequence[str], start: int, count: int) -> list[str]:
    return [*words[start : start + count], *[""] * count][:count]
