"""The kinds of object and room defined in `catalogue.yaml`."""

import functools
from pathlib import Path
from typing import Literal, TypeAlias

import yaml
from pydantic import Field

from tame3d.settings import Settings

Counts: TypeAlias = dict[str, tuple[int, int]]  # by label: the fewest and the most


class ThingKind(Settings):
    size: tuple[float, float, float]
    colors: list[str]
    place: Literal["wall", "hung", "open"] = "wall"
    bottom: float = 0.0
    clearance: float = 0.45  # kept free in front of it
    distance: float = 0.05  # from what it stands before
    at_back: bool = False  # of what carries it
    carries: Counts = Field(default_factory=dict)
    beside: Counts = Field(default_factory=dict)
    before: Counts = Field(default_factory=dict)
    around: Counts = Field(default_factory=dict)
    above: Counts = Field(default_factory=dict)


class RoomKind(Settings):
    side_m: tuple[float, float]
    holds: Counts


class Catalogue(Settings):
    colors: dict[str, tuple[int, int, int]]
    things: dict[str, ThingKind]
    rooms: dict[str, RoomKind]


@functools.cache
def catalogue() -> Catalogue:
    text = Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
    return Catalogue.model_validate(yaml.safe_load(text))
