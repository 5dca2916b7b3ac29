"""Read a table of boxes from JSON or CSV."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AliasChoices, Field, ValidationError, model_validator

from tame3d.errors import InputError, invalid
from tame3d.geometry.scene import MAX_CORNERS, Scene, SceneObject
from tame3d.readers.cells import Extent, Id, IsOpen, Label, Metres, Name, Section, Share
from tame3d.readers.limits import MAX_OBJECTS, MAX_SCENE_BYTES, require_at_most
from tame3d.readers.scenes.checks import check_scene
from tame3d.readers.scenes.reading import SceneReading
from tame3d.readers.scenes.roomplan import is_roomplan, read_roomplan
from tame3d.readers.scenes.scan_frame import RigidTransform, ScanFrame
from tame3d.readers.tables import (
    Placed,
    Row,
    by_column,
    load_json,
    numbered,
    parse_rows,
    read_records,
    warn_of_ignored_columns,
)

TABLE_SUFFIXES = (".json", ".csv", ".tsv")

# Ignoring one of these columns would give wrong boxes, or treat detections as annotations.
_MISNAMED = {
    "yaw_deg": {"yaw", "yaw_rad", "angle", "heading", "orientation", "rot", "rotation", "theta"},
    "score": {"conf", "confidence", "prob", "probability"},
}

Channel = Annotated[float, Field(ge=0, le=255)]


class LabelledRow(Row):
    """The columns shared by tables of boxes and by the label tables of point clouds."""

    lookalikes: ClassVar = {
        "is_open": ("open",),
        "room": ("region", "zone"),
    }
    max_rows = MAX_OBJECTS
    label: Label
    score: Share | None = None
    room: Section | None = None
    section: Section | None = None  # another name for the same
    is_open: IsOpen = None

    def annotate(self, box: SceneObject) -> SceneObject:
        """Return the box with this row's score, room and state."""
        return replace(
            box, score=self.score, section=self.room or self.section, is_open=self.is_open
        )


_R = TypeVar("_R", bound=LabelledRow)


class _Object(LabelledRow):
    id: Id
    yaw_deg: float = 0.0
    storey: int = Field(0, validation_alias=AliasChoices("storey", "story"))


class _JsonObject(_Object):
    lookalikes: ClassVar = LabelledRow.lookalikes | {"color": ("rgb", "red")}
    center: tuple[Metres, Metres, Metres]
    size: tuple[Extent, Extent, Extent]
    color: tuple[Channel, Channel, Channel] | None = None
    outline: tuple[tuple[Metres, Metres], ...] | None = Field(
        None, min_length=3, max_length=MAX_CORNERS
    )
    is_oriented: bool = False


class _CsvObject(_Object):
    lookalikes: ClassVar = LabelledRow.lookalikes | {"red": ("r", "rgb", "color")}
    x: Metres
    y: Metres
    z: Metres
    size_x: Extent
    size_y: Extent
    size_z: Extent
    red: Channel | None = None
    green: Channel | None = None
    blue: Channel | None = None

    @model_validator(mode="after")
    def _require_whole_color(self) -> Self:
        if (self.red, self.green, self.blue).count(None) in (1, 2):
            raise ValueError("give all of red, green and blue, or none")
        return self

    @property
    def center(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z

    @property
    def size(self) -> tuple[float, float, float]:
        return self.size_x, self.size_y, self.size_z

    @property
    def color(self) -> tuple[float, float, float] | None:
        if self.red is None or self.green is None or self.blue is None:
            return None
        return self.red, self.green, self.blue


class _JsonTable(Row):
    key = None
    objects: list[Any]  # a detector may have found none
    classes: tuple[Label, ...] | None = None  # all that its detector can name
    axis_alignment: RigidTransform | None = None
    mesh_center: tuple[float, float, float] | None = None
    mesh_center_source: Name = "mesh"


def read_object_table(path: Path) -> SceneReading:
    """Read and check an object table or a RoomPlan export. The file's stem is the scene's id."""
    if path.suffix.lower() != ".json":
        rows = parse_objects(path, read_records(path, _CsvObject), _CsvObject)
        reading = SceneReading(Scene(path.stem, _objects_from_rows(path, rows)))
    elif is_roomplan(content := load_json(path, MAX_SCENE_BYTES)):
        reading = read_roomplan(path, content)
    else:
        reading = _read_json(path, {"objects": content} if isinstance(content, list) else content)
    check_scene(reading.scene, path)
    return reading


def scene_from_dicts(name: str, objects: Iterable[object]) -> Scene:
    """Validate objects given as in a JSON table. `name` is the scene's id, also in messages."""
    return _read_json(Path(name), {"objects": list(map(_as_plain_values, objects))}).scene


def _as_plain_values(row: object) -> object:
    """Convert the arrays, tensors and NumPy numbers that a detector gives."""
    if not isinstance(row, Mapping):
        return row
    return {
        key: value.tolist() if hasattr(value, "tolist") else value for key, value in row.items()
    }


def parse_objects(path: Path, records: list[Placed], kind: type[_R]) -> list[_R]:
    """Validate the rows of a table of objects, and check for misnamed columns."""
    rows = parse_rows(path, records, kind)
    columns = {column for place, record in records for column in by_column(place, record)}
    for field, names in _MISNAMED.items():
        if field in kind.model_fields.keys() - columns and (found := names & columns):
            raise InputError(f"{path}: rename {min(found)} to {field} if it is that, or remove it")
    warn_of_ignored_columns(path, records, kind)
    return rows


def _read_json(path: Path, content: object) -> SceneReading:
    table = _JsonTable.parse(str(path), content)
    require_at_most(MAX_OBJECTS, len(table.objects), "objects", path)
    rows = parse_objects(path, numbered(table.objects, "object"), _JsonObject)
    has_frame = table.mesh_center and table.axis_alignment
    try:
        frame = ScanFrame.model_validate(vars(table)) if has_frame else None
    except ValidationError as error:
        raise invalid(str(path), error) from error
    scene = Scene(path.stem, _objects_from_rows(path, rows), listed_labels=table.classes)
    return SceneReading(scene, frame, axis_alignment=table.axis_alignment)


def _objects_from_rows(
    path: Path, rows: list[_JsonObject] | list[_CsvObject]
) -> tuple[SceneObject, ...]:
    if 0 < max((channel for row in rows for channel in row.color or ()), default=0) <= 1:
        raise InputError(
            f"{path}: no colour is above 1; colours run from 0 to 255, so multiply by 255"
        )
    distinct: dict[object, SceneObject] = {}
    for row in rows:
        color = row.color and round_color(row.color)
        details = row.model_dump(include={"yaw_deg", "storey", "outline", "is_oriented"})
        box = SceneObject(row.id, row.label, row.center, row.size, color, **details)
        # A repeated annotation is one object. A detector's are left to `instances.duplicate_iou`.
        key = (row.label, row.center, row.size, row.yaw_deg) if row.score is None else row.id
        distinct.setdefault(key, row.annotate(box))
    return tuple(distinct.values())


def round_color(channels: Sequence[float]) -> tuple[int, int, int]:
    return round(channels[0]), round(channels[1]), round(channels[2])
