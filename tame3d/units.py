"""Reads and writes numbers and lengths, in metric and imperial units.

Example:
    >>> round(read_measure("5 ft 3 in").to("cm"))
    160
    >>> write_measure(1.8, "ft")
    '5.91 ft'
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Unit: TypeAlias = Literal["m", "cm", "mm", "km", "ft", "in", "yd"]

METRES_PER_UNIT: dict[Unit, float] = {
    "m": 1.0,
    "cm": 0.01,
    "mm": 0.001,
    "km": 1000.0,
    "ft": 0.3048,
    "in": 0.0254,
    "yd": 0.9144,
}
UNIT_NAMES: dict[Unit, tuple[str, ...]] = {
    "m": ("m", "meter", "meters", "metre", "metres"),
    "cm": ("cm", "cms", "centimeter", "centimeters", "centimetre", "centimetres"),
    "mm": ("mm", "millimeter", "millimeters", "millimetre", "millimetres"),
    "km": ("km", "kilometer", "kilometers", "kilometre", "kilometres"),
    "ft": ("ft", "foot", "feet", "'", "\N{PRIME}", "’"),
    "in": ("in", "inch", "inches", '"', "\N{DOUBLE PRIME}", "”"),
    "yd": ("yd", "yds", "yard", "yards"),
}
_UNIT_BY_NAME = {name: unit for unit, names in UNIT_NAMES.items() for name in names}
_DECIMALS: dict[Unit, int] = {"m": 2, "cm": 0, "mm": 0, "km": 5, "ft": 2, "in": 1, "yd": 2}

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
_DIGITS = re.compile(r"[0-9]{1,12}(?:\.[0-9]{1,20})?|\.[0-9]{1,20}")
_NUMBER_OR_NAME = re.compile(r"([\d.]*\d)|([^\d\s.]+)\.?|(\S)")
_NOT_AFTER_INCHES = ("the", "this", "my", "a", "front", "back", "total", "all")
_NEXT_SMALLER: dict[Unit, Unit] = {"ft": "in", "m": "cm"}


@dataclass(frozen=True)
class Measurement:
    """A number and, if one was written, its unit."""

    value: float
    unit: Unit | None = None

    def to(self, unit: Unit) -> float:
        """Convert to `unit`. A bare number is taken to be in that unit already."""
        return self.value * METRES_PER_UNIT[self.unit or unit] / METRES_PER_UNIT[unit]


def unit_named(name: str) -> Unit | None:
    """Return the unit that a word or symbol names, as `ft` for `Feet`."""
    return _UNIT_BY_NAME.get(name.casefold())


def read_measure(text: str) -> Measurement | None:
    """Read a text that is one number or length.

    Args:
        text: Such as `62`, `1.8 m`, `5 ft 3 in`, `5'3"` or `half a metre`.

    Returns:
        The measurement, with two parts summed in the unit of the first. None for any other text.
    """
    words = ["".join(groups) for groups in _NUMBER_OR_NAME.findall(text.casefold())]
    if length := read_length(words, 0):
        return length[0] if length[1] == len(words) else None
    number = read_number(words, 0)
    return Measurement(float(number[0])) if number and number[1] == len(words) else None


def write_measure(length_m: float, unit: Unit = "m", power: int = 1) -> str:
    """Write a length, rounded to about a centimetre.

    Args:
        length_m: The length in metres, or an area in m² or a volume in m³.
        unit: The unit to write it in.
        power: 1 for a length, 2 for an area, 3 for a volume.

    Returns:
        A text such as `1.8 m`, `5.91 ft` or `36.0 square m`.
    """
    number = f"{length_m / METRES_PER_UNIT[unit] ** power:.{_DECIMALS[unit]}f}"
    number = re.sub(r"(\.\d+?)0+$", r"\1", number)
    return f"{number} {('', 'square ', 'cubic ')[power - 1]}{unit}"


def write_dimensions(sizes_m: Sequence[float], unit: Unit = "m") -> str:
    """Write several lengths in one unit, as `2.0 x 1.6 m`."""
    numbers = (write_measure(size_m, unit).split()[0] for size_m in sizes_m)
    return f"{' x '.join(numbers)} {unit}"


def may_start_a_number(word: str) -> bool:
    return word in NUMBER_WORDS or word in _SHARES or word[-1].isdigit()


def read_number(words: Sequence[str], start: int) -> tuple[float, int] | None:
    """Read the number that begins at `start`, and return it with the index of the next word."""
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


def read_length(words: Sequence[str], start: int) -> tuple[Measurement, int] | None:
    """Read the length that begins at `start`, and return it with the index of the next word."""
    if not (amount := read_number(words, start) or _read_share(words, start)):
        return None
    value, end = _with_half(words, *amount)
    if value < 1 and _padded(words, end, 2) in (["of", "a"], ["of", "an"]):
        end += 2
    if not (unit := _unit_at(words, end)):
        return None
    value, end = _with_half(words, value, end + 1)
    joined = _padded(words, end, 1) == ["and"]
    if minor := read_number(words, end + joined):
        named = _unit_at(words, minor[1])
        smaller = named or (None if joined else _NEXT_SMALLER.get(unit))
        if smaller and METRES_PER_UNIT[smaller] < METRES_PER_UNIT[unit]:
            value, end = value + Measurement(minor[0], smaller).to(unit), minor[1] + bool(named)
    return Measurement(value, unit), end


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
