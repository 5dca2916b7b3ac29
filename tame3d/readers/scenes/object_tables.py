"""A scene as a table of boxes, in JSON or CSV, or as RoomPlan exports it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from tame3d.errors import InputError
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.cells import Extent, Id, IsOpen, Label, Metres, Name, Section, Share
from tame3d.readers.limits import MAX_OBJECTS, require_at_most
from tame3d.readers.scenes.reading import SceneReading, checked
from tame3d.readers.scenes.roomplan import is_roomplan, read_roomplan
from tame3d.readers.scenes.scan_frame import IDENTITY, Alignment, ScanFrame
from tame3d.readers.tables import (
    Row,
    notes_on_columns,
    numbered,
    parse_json,
    parse_rows,
    read_records,
    read_text,
)
from tame3d.text import clean_text

TABLE_SUFFIXES = (".json", ".csv", ".tsv")

Channel = Annotated[float, Field(ge=0, le=255)]


class Labelled(Row):
    """What every table of objects has, be they boxes or a cloud's instances."""

    lookalikes: ClassVar = {
        "score": ("conf", "confidence", "prob", "probability"),
        "is_open": ("open",),
        "room": ("region", "zone"),
    }
    max_rows = MAX_OBJECTS
    label: Label
    score: Share | None = None
    room: Section | None = None
    section: Section | None = None  # another name for the same
    is_open: IsOpen = None

    def describing(self, box: SceneObject) -> SceneObject:
        """Return the box with this row's score, room and state."""
        return replace(
            box, score=self.score, section=self.room or self.section, is_open=self.is_open
        )


class _Object(Labelled):
    lookalikes: ClassVar = Labelled.lookalikes | {
        "yaw_deg": ("yaw", "angle", "heading", "orientation", "rot", "rotation", "theta")
    }
    id: Id
    yaw_deg: float = 0.0


class _JsonObject(_Object):
    lookalikes: ClassVar = _Object.lookalikes | {"color": ("rgb", "red")}
    center: tuple[Metres, Metres, Metres]
    size: tuple[Extent, Extent, Extent]
    color: tuple[Channel, Channel, Channel] | None = None


class _CsvObject(_Object):
    lookalikes: ClassVar = _Object.lookalikes | {"red": ("r", "rgb", "color")}
    x: Metres
    y: Metres
    z: Metres
    size_x: Extent
    size_y: Extent
    size_z: Extent
    red: float | None = Field(None, ge=0, le=255)
    green: float | None = Field(None, ge=0, le=255)
    blue: float | None = Field(None, ge=0, le=255)

    @model_validator(mode="after")
    def _whole_color(self) -> Self:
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
    scene_id: Id | None = None
    objects: list[Any]  # a detector may have found none
    axis_alignment: Alignment | None = None
    mesh_center: tuple[float, float, float] | None = None
    mesh_center_source: Name = "mesh"


def read_object_table(path: Path) -> SceneReading:
    """Read and check the boxes. The file's name is the scene's id."""
    if path.suffix.lower() != ".json":
        records = read_records(path, _CsvObject)
        scene = _scene(path, parse_rows(path, records, _CsvObject))
        reading = SceneReading(scene, notes=tuple(notes_on_columns(path, records, _CsvObject)))
    elif is_roomplan(content := parse_json(path, read_text(path), MAX_OBJECTS)):
        reading = read_roomplan(path, content)
    else:
        reading = _json_table(path, {"objects": content} if isinstance(content, list) else content)
    return checked(reading, path)


def _json_table(path: Path, content: object) -> SceneReading:
    table = _JsonTable.parse(str(path), content)
    require_at_most(MAX_OBJECTS, len(table.objects), "objects", path)
    records = numbered(table.objects, "object")
    scene = _scene(path, parse_rows(path, records, _JsonObject))
    frame, notes = None, notes_on_columns(path, records, _JsonObject)
    if table.scene_id not in (None, clean_text(path.stem)):
        notes.append(f"{path.name}: it calls itself {table.scene_id}, but its file's name is used.")
    if table.mesh_center:
        alignment = table.axis_alignment or IDENTITY
        frame = ScanFrame(
            axis_alignment=alignment,
            mesh_center=table.mesh_center,
            mesh_center_source=table.mesh_center_source,
        )
        if not table.axis_alignment:
            notes.append(f"{path.name}: it has no axis_alignment; the identity is used.")
    return SceneReading(scene, frame, notes=tuple(notes))


def _scene(path: Path, rows: list[_JsonObject] | list[_CsvObject]) -> Scene:
    channels = [channel for row in rows for channel in row.color or ()]
    if 0 < max(channels, default=0) <= 1:
        raise InputError(
            f"{path}: no colour is above 1; colours run from 0 to 255, so multiply by 255"
        )
    objects = (
        row.describing(
            SceneObject(row.id, row.label, row.center, row.size, _rgb(row), yaw_deg=row.yaw_deg)
        )
        for row in rows
    )
    return Scene(path.stem, tuple(objects))


def _rgb(row: _JsonObject | _CsvObject) -> tuple[int, int, int] | None:
    if row.color is None:
        return None
    red, green, blue = map(round, row.color)
    return red, green, blue
