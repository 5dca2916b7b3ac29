"""The language. A model that writes programs is shown these docstrings and descriptions."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from tame3d.units import Unit

OBSERVER = "observer"
ANYTHING = "*"
MAX_NAME_LENGTH = 60
MAX_OPTIONS = 32
MAX_LENGTH_M = 10_000

Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Direction: TypeAlias = Literal[
    "front", "left", "behind", "right", "front_left", "front_right", "back_left", "back_right"
]
Relation: TypeAlias = Literal[
    Direction, "clock", "on", "above", "under", "near", "between", "within_reach", "in_path"
]
Extreme: TypeAlias = Literal[
    "largest", "smallest", "tallest", "shortest", "longest", "highest", "lowest"
]
Attribute: TypeAlias = Literal[
    "label", "color", "shape", "direction", "clock", "distance", "state", "room"
]
Comparison: TypeAlias = Literal[
    "nearer",
    "larger",
    "taller",
    "longer",
    "higher",
    "more",
    "same_count",
    "same_color",
    "same_size",
]
CountTest: TypeAlias = Literal["equal_to", "more_than", "fewer_than", "divisible_by"]
Quantity: TypeAlias = Literal[
    "distance",
    "height",
    "longer_side",
    "shorter_side",
    "longest_dimension",
    "shortest_dimension",
    "bottom",
    "top",
    "area",
    "volume",
]
LengthTest: TypeAlias = Literal[
    "more_than", "less_than", "at_least", "at_most", "equal_to", "about"
]
Between: TypeAlias = Literal["centers", "closest_points"]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Node(_Data):
    id: Name


class Detect(_Node):
    """Objects with any of these labels. None, or "*": all but walls, floor and ceiling."""

    op: Literal["detect"] = "detect"
    labels: tuple[Name, ...] = Field((), max_length=16)
    or_similar: bool = Field(False, description="if there is none, take the most similar kind")
    preferred: Name | None = Field(None, description="if any has this narrower label, only those")


class Select(_Node):
    """Objects of `source` that are not in `without`, have a colour or state, or are extreme."""

    op: Literal["select"] = "select"
    source: Name
    color: Name | None = None
    without: Name | None = None
    extreme: Extreme | None = None
    rank: int = Field(1, ge=1, le=20, description="2 for the second most extreme")
    is_open: bool | None = Field(None, description="of doors and windows, where the table says")
    or_any: bool = Field(False, description="if none has the colour, keep them all")


class Join(_Node):
    """Objects that are in `source` or in `other`."""

    op: Literal["join"] = "join"
    source: Name
    other: Name


class InRoom(_Node):
    """Objects of `source` in a named `room`, or else in the room where `frame` is.
    If the table names no rooms, all are kept.
    """

    op: Literal["in_room"] = "in_room"
    source: Name
    room: Name | None = None
    frame: Name = OBSERVER


class Limit(_Node):
    """Objects of `source` whose `quantity`, as in measure, passes a test.
    It is tested against either `metres` or the same quantity of each object of `than`.
    """

    op: Literal["limit"] = "limit"
    source: Name
    quantity: Quantity
    test: LengthTest
    metres: float | None = Field(None, ge=0, le=MAX_LENGTH_M)
    than: Name | None = None
    anchor: Name | None = Field(None, description="a distance is to the closest of these")
    between: Between | None = Field(None, description="if the question says; else centers")
    frame: Name = OBSERVER


class Transform(_Node):
    """A new frame: move to the objects `stand_at`, face the objects `face`, turn, then walk."""

    op: Literal["transform"] = "transform"
    frame: Name = OBSERVER
    stand_at: Name | None = None
    face: Name | None = None
    turn_left_deg: float = Field(0.0, ge=-360, le=360, description="180 around, -90 right")
    forward_m: float = Field(0.0, ge=-MAX_LENGTH_M, le=MAX_LENGTH_M, description="negative: back")
    left_m: float = Field(0.0, ge=-MAX_LENGTH_M, le=MAX_LENGTH_M, description="negative: right")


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
    minus: Name | None = Field(None, description="objects whose number is taken off")


class Nearest(_Node):
    """The object of `source` nearest to, or farthest from, `anchor` or else the observer."""

    op: Literal["nearest"] = "nearest"
    source: Name
    anchor: Name | None = None
    farthest: bool = False
    rank: int = Field(1, ge=1, le=20, description="2 for the second nearest or farthest")
    between: Between | None = Field(None, description="if the question says; else centers")
    frame: Name = OBSERVER


class Describe(_Node):
    """An attribute of the nearest object of `source`, as text. Its state is open or closed."""

    op: Literal["describe"] = "describe"
    source: Name
    attribute: Attribute
    directions: tuple[Direction, ...] = Field(
        (), max_length=8, description="to choose among; by default front, left, behind, right"
    )
    frame: Name = OBSERVER


class Measure(_Node):
    """A size or distance of the nearest object of `source`, as text such as "1.8 m".
    A distance is to the closest `anchor`, or else to the observer. The sides and area are the
    footprint's, the dimensions include the height, and bottom and top are heights above the floor.
    """

    op: Literal["measure"] = "measure"
    source: Name
    quantity: Quantity
    unit: Unit = "m"
    anchor: Name | None = None
    between: Between | None = Field(None, description="if the question says; else centers")
    minus: Name | None = Field(None, description="an object whose same quantity is taken off")
    frame: Name = OBSERVER


class Exists(_Node):
    """Yes if `source` has any object, else no."""

    op: Literal["exists"] = "exists"
    source: Name


class Every(_Node):
    """Yes if all objects of `source` are among the objects `other`. No result if there are none."""

    op: Literal["every"] = "every"
    source: Name
    other: Name
    expected: int | None = Field(None, ge=1, description='how many are spoken of: 2 for "both"')


class Located(_Node):
    """Yes or no: is `frame` in the named `room`?"""

    op: Literal["located"] = "located"
    room: Name
    fittings: tuple[Name, ...] = Field(
        (), max_length=16, description="labels that mark such a room, if the table names no rooms"
    )
    frame: Name = OBSERVER


class Not(_Node):
    """The opposite of the yes or no of `source`."""

    op: Literal["not"] = "not"
    source: Name


class Connect(_Node):
    """Yes or no: do both, or does either, of the yes or no of `source` and `second` hold?"""

    op: Literal["connect"] = "connect"
    source: Name
    second: Name
    by: Literal["and", "or"]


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
    each: bool = Field(False, description="same_color, same_size: as all of `other`")
    frame: Name = OBSERVER


class Choose(_Node):
    """One of two texts, by the yes or no of `source`."""

    op: Literal["choose"] = "choose"
    source: Name
    if_yes: Name
    if_no: Name


class MatchOption(_Node):
    """The option that says the same as the count, yes or no, or text of `source`.
    Of options that are lengths, the closest is taken.
    """

    op: Literal["match_option"] = "match_option"
    source: Name
    options: tuple[Name, ...] = Field(min_length=1, max_length=MAX_OPTIONS)
    meanings: tuple[Name, ...] = Field(
        (),
        max_length=MAX_OPTIONS,
        description="the result for which each option stands, if not itself",
    )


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
    | Join
    | InRoom
    | Limit
    | Measure
    | Every
    | Located
    | Not
    | Connect
    | MatchOption
)


class Program(_Data):
    """Nodes refer to earlier nodes by id, and the last gives the result.

    A `frame` is "observer" or the id of a transform.

    Args:
        nodes: The operations in order, as node objects or as dicts with an `id` and an `op`.

    Raises:
        pydantic.ValidationError: A node has an unknown operation or field, or a bad value.

    Example:
        >>> Program(nodes=[{"id": "a", "op": "detect"}, {"id": "n", "op": "count", "source": "a"}])
    """

    nodes: tuple[Annotated[Node, Field(discriminator="op")], ...]
