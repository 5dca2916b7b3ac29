"""The language. A model that writes programs is shown these docstrings and descriptions."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from tame3d.units import Unit

OBSERVER = "observer"
ANYTHING = "*"
MAX_NAME_LENGTH = 60
MAX_OPTIONS = 32
MAX_LENGTH_M = 10_000
BODY_WIDTH_M = 0.5

Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Size: TypeAlias = Annotated[float, Field(gt=0, le=MAX_LENGTH_M)]
Direction: TypeAlias = Literal[
    "front", "left", "behind", "right", "front_left", "front_right", "back_left", "back_right"
]
Relation: TypeAlias = Literal[
    Direction, "clock", "on", "above", "under", "near", "between", "within_reach", "in_path"
]
Extreme: TypeAlias = Literal[
    "largest",
    "smallest",
    "tallest",
    "shortest",
    "longest",
    "highest",
    "lowest",
    "widest",
    "narrowest",
]
Attribute: TypeAlias = Literal[
    "label", "color", "shape", "direction", "clock", "distance", "state", "room", "support"
]
Comparison: TypeAlias = Literal[
    "nearer",
    "larger",
    "taller",
    "longer",
    "wider",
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
    "width",
    "depth",
    "elevation",
    "diagonal",
    "perimeter",
]
FreeSpace: TypeAlias = Literal["above", "below", "in_front", "behind"]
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
    or_any: bool = Field(False, description="if the colour or `without` leaves none, keep all")


class Join(_Node):
    """Objects that are in `source` or in `other`."""

    op: Literal["join"] = "join"
    source: Name
    other: Name


class InRoom(_Node):
    """Objects of `source` in a named `room`, or else in the room where `frame` is."""

    op: Literal["in_room"] = "in_room"
    source: Name
    room: Name | None = None
    fittings: tuple[Name, ...] = Field((), max_length=16, description="as in located")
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
    unique: bool = Field(False, description='for "the chair": no answer if the choice matters')
    between: Between | None = Field(None, description="if the question says; else centers")
    frame: Name = OBSERVER


class Describe(_Node):
    """An attribute of the nearest object of `source`, as text.
    Its state is open or closed, and its support is what it stands or hangs on.
    """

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
    Width and depth are the object's own. Elevation is the bottom of a raised object, else the top.
    """

    op: Literal["measure"] = "measure"
    source: Name
    quantity: Literal[Quantity, "dimensions"]
    unit: Unit = "m"
    anchor: Name | None = None
    between: Between | None = Field(None, description="if the question says; else centers")
    minus: Name | None = Field(None, description="an object whose same quantity is taken off")
    frame: Name = OBSERVER


class MeasureRoom(_Node):
    """A size of the whole floor or of a named `room`, as text such as "36.0 square m"."""

    op: Literal["measure_room"] = "measure_room"
    quantity: Literal["length", "width", "height", "area", "perimeter", "volume", "dimensions"]
    unit: Unit = "m"
    room: Name | None = None
    fittings: tuple[Name, ...] = Field((), max_length=16, description="as in located")


class Clearance(_Node):
    """The free space on one `side` of the object `source`, as text such as "0.3 m"."""

    op: Literal["clearance"] = "clearance"
    source: Name
    side: FreeSpace
    unit: Unit = "m"


class ListObjects(_Node):
    """All objects of `source` with their counts, as text such as "2 books, lamp"."""

    op: Literal["list"] = "list"
    source: Name
    skip_resting: bool = Field(False, description="leave out what rests on another of them")


class Locate(_Node):
    """What the objects `source` are on or beside, and in which room, as text."""

    op: Literal["locate"] = "locate"
    source: Name


class Fit(_Node):
    """Yes or no: does the object `item`, or a thing of the stated size, fit `where` the `place` is?
    State only the sizes that the question gives. Use `size_m` where it does not say which they are.
    """

    op: Literal["fit"] = "fit"
    where: Literal["through", "between", "under", "on", "in", "beside", "floor"]
    place: Name | None = Field(None, description="for floor, the objects of one room or null")
    second_anchor: Name | None = Field(None, description="only for between")
    item: Name | None = None
    size_m: tuple[Size, ...] = Field((), max_length=3)
    width_m: Size | None = None
    length_m: Size | None = None
    height_m: Size | None = None
    upright: bool = Field(False, description="it may not be tipped over")
    any_place: bool = Field(False, description="one of `place` is enough; else each must do")


class Blocking(_Node):
    """Objects, walls too, in the way of going straight to the object `target`, or else ahead."""

    op: Literal["blocking"] = "blocking"
    target: Name | None = None
    width_m: Size = BODY_WIDTH_M
    length_m: Size | None = Field(None, description="how far ahead; null for no limit")
    first: bool = Field(False, description="keep only the one that is hit first")
    frame: Name = OBSERVER


class Travel(_Node):
    """How far one can go straight ahead before hitting something, as text such as "1.8 m"."""

    op: Literal["travel"] = "travel"
    width_m: Size = BODY_WIDTH_M
    unit: Unit = "m"
    frame: Name = OBSERVER


class Route(_Node):
    """Yes or no: is there any way to the object `target`, around obstacles and through doors?"""

    op: Literal["route"] = "route"
    target: Name
    width_m: Size = BODY_WIDTH_M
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
    | MeasureRoom
    | Clearance
    | ListObjects
    | Locate
    | Fit
    | Blocking
    | Travel
    | Route
)


class Program(_Data):
    """Nodes refer to earlier nodes by id, and the last gives the result, unless it gives objects.

    A `frame` is "observer" or the id of a transform.

    Args:
        nodes: The operations in order, as node objects or as dicts with an `id` and an `op`.

    Raises:
        pydantic.ValidationError: A node has an unknown operation or field, or a bad value.

    Example:
        >>> Program(nodes=[{"id": "a", "op": "detect"}, {"id": "n", "op": "count", "source": "a"}])
    """

    nodes: tuple[Annotated[Node, Field(discriminator="op")], ...]
