"""The language. A model that writes programs is shown these docstrings and descriptions."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

OBSERVER = "observer"
ANYTHING = "*"
MAX_NAME_LENGTH = 60

Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Direction: TypeAlias = Literal[
    "front", "left", "behind", "right", "front_left", "front_right", "back_left", "back_right"
]
Relation: TypeAlias = Literal[
    Direction, "clock", "on", "above", "under", "near", "between", "within_reach", "in_path"
]
Extreme: TypeAlias = Literal["largest", "smallest", "tallest", "shortest", "longest", "highest"]
Attribute: TypeAlias = Literal["label", "color", "shape", "direction", "clock", "distance"]
Comparison: TypeAlias = Literal[
    "nearer", "larger", "taller", "longer", "higher", "more", "same_color", "same_size"
]
CountTest: TypeAlias = Literal["equal_to", "more_than", "fewer_than", "divisible_by"]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Node(_Data):
    id: Name


class Detect(_Node):
    """Objects with any of these labels. None, or "*": all but walls, floor and ceiling."""

    op: Literal["detect"] = "detect"
    labels: tuple[Name, ...] = Field((), max_length=16)
    or_similar: bool = Field(False, description="if there is none, take the most similar kind")


class Select(_Node):
    """Objects of `source` that have a colour, are not in `without`, or are the most extreme."""

    op: Literal["select"] = "select"
    source: Name
    color: Name | None = None
    without: Name | None = None
    extreme: Extreme | None = None


class Transform(_Node):
    """A new frame: move to the objects `stand_at`, face the objects `face`, then turn."""

    op: Literal["transform"] = "transform"
    frame: Name = OBSERVER
    stand_at: Name | None = None
    face: Name | None = None
    turn_left_deg: float = Field(0.0, ge=-360, le=360, description="180 around, -90 right")


class Visible(_Node):
    """Objects of `source` in view from `frame`."""

    op: Literal["visible"] = "visible"
    source: Name
    frame: Name = OBSERVER


class Relate(_Node):
    """Objects of `source` in a relation to the objects `anchor`, or else to the observer."""

    op: Literal["relate"] = "relate"
    source: Name
    relation: Relation
    anchor: Name | None = None
    second_anchor: Name | None = Field(None, description="only for between")
    hour: int | None = Field(None, ge=1, le=12, description="only for clock")
    best: bool = Field(False, description="keep only the one that fits best")
    frame: Name = OBSERVER


class Count(_Node):
    """The number of objects in `source`."""

    op: Literal["count"] = "count"
    source: Name


class Nearest(_Node):
    """The object of `source` nearest to, or farthest from, `anchor` or else the observer."""

    op: Literal["nearest"] = "nearest"
    source: Name
    anchor: Name | None = None
    farthest: bool = False
    frame: Name = OBSERVER


class Describe(_Node):
    """An attribute of the nearest object of `source`, as text."""

    op: Literal["describe"] = "describe"
    source: Name
    attribute: Attribute
    directions: tuple[Direction, ...] = Field(
        (), max_length=8, description="to choose among; by default front, left, behind, right"
    )
    frame: Name = OBSERVER


class Exists(_Node):
    """Yes if `source` has any object, else no."""

    op: Literal["exists"] = "exists"
    source: Name


class Parity(_Node):
    """Odd or even, of the count `source`."""

    op: Literal["parity"] = "parity"
    source: Name


class CheckCount(_Node):
    """Yes or no: a test of the count `source`."""

    op: Literal["check_count"] = "check_count"
    source: Name
    test: CountTest
    number: int = Field(ge=0, le=10_000)


class Compare(_Node):
    """Yes or no: are the objects `source` nearer, larger, ... than the objects `other`?"""

    op: Literal["compare"] = "compare"
    source: Name
    other: Name
    by: Comparison
    frame: Name = OBSERVER


class Choose(_Node):
    """One of two texts, by the yes or no of `source`."""

    op: Literal["choose"] = "choose"
    source: Name
    if_yes: Name
    if_no: Name


Node: TypeAlias = (
    Detect
    | Select
    | Transform
    | Visible
    | Relate
    | Count
    | Nearest
    | Describe
    | Exists
    | Parity
    | CheckCount
    | Compare
    | Choose
)


class Program(_Data):
    """Nodes refer to earlier nodes by id, and the last gives the result.

    A `frame` is "observer" or the id of a transform.
    """

    nodes: tuple[Annotated[Node, Field(discriminator="op")], ...]
