"""Lengths as people write them, in metric and imperial units."""

import re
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

_NUMBER = r"(\d{1,12}(?:\.\d{1,20})?|\.\d{1,20})"
_NAME = r"([^\d\s.]{1,12})\.?"
_MEASURE = re.compile(rf"{_NUMBER}(?: ?{_NAME}(?: ?{_NUMBER}(?: ?{_NAME})?)?)?")
_NEXT_SMALLER: dict[Unit, Unit] = {"ft": "in", "m": "cm"}


@dataclass(frozen=True)
class Measurement:
    """A number and, if one was written, its unit."""

    value: float
    unit: Unit | None = None

    def to(self, unit: Unit) -> float:
        """The value in `unit`. A bare number is taken to be in that unit already."""
        return self.value * METRES_PER_UNIT[self.unit or unit] / METRES_PER_UNIT[unit]


def unit_named(name: str) -> Unit | None:
    """The unit that a word or symbol names, as `ft` for `Feet`."""
    return _UNIT_BY_NAME.get(name.casefold())


def read_measure(text: str) -> Measurement | None:
    """Read a text that is one number or length: `62`, `1.8 m`, `5 ft 3 in`, `5'3"`.

    Two parts are summed in the unit of the first. Any other text gives None.
    """
    if not (match := _MEASURE.fullmatch(" ".join(text.split()))):
        return None
    number, name, minor_number, minor_name = match.groups()
    if name is None:
        return Measurement(float(number))
    if (unit := unit_named(name)) is None:
        return None
    if minor_number is None:
        return Measurement(float(number), unit)
    minor_unit = unit_named(minor_name) if minor_name else _NEXT_SMALLER.get(unit)
    if minor_unit is None or METRES_PER_UNIT[minor_unit] >= METRES_PER_UNIT[unit]:
        return None
    return Measurement(float(number) + Measurement(float(minor_number), minor_unit).to(unit), unit)


def write_measure(length_m: float, unit: Unit = "m", power: int = 1) -> str:
    """Write a length to about a centimetre, as `1.8 m`, `2.0 m` or `5.91 ft`.

    With `power` 2 or 3, the value is an area in m² or a volume in m³.
    """
    number = f"{length_m / METRES_PER_UNIT[unit] ** power:.{_DECIMALS[unit]}f}"
    number = re.sub(r"(\.\d+?)0+$", r"\1", number)
    return f"{number} {('', 'square ', 'cubic ')[power - 1]}{unit}"
