"""Read Apple RoomPlan's `CapturedRoom` JSON as a scene of rotated boxes.

RoomPlan has y up. Its (x, y, z) is (x, −z, y) here, and the floor is put at z = 0.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import BeforeValidator, Field, ValidationError

from tame3d.errors import InputError, invalid
from tame3d.geometry.boxes import prepare_boxes, rotate_about_z
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import MAX_CORNERS, Outline, Scene, SceneObject
from tame3d.readers.cells import Extent, Label, Metres, Name
from tame3d.readers.limits import MAX_OBJECTS, MAX_SECTIONS, MAX_WALLS, require_at_most
from tame3d.readers.scenes.reading import SceneReading, floor_height, lower_scene
from tame3d.readers.scenes.scan_frame import flatten_matrix
from tame3d.records.record import Record
from tame3d.text import clean_label, clean_name

_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_IN_WALL_M = 0.1  # a door, a window or a wall belongs to the section on either side
_LABELS = {"washer dryer": "washing machine", "opening": "doorway"}
_LABELS_BY_ATTRIBUTE = {
    ("StorageType", "cabinet"): "cabinet",
    ("StorageType", "shelf"): "shelf",
    ("ChairType", "stool"): "stool",
    ("TableType", "coffee"): "coffee table",
    ("TableType", "dining"): "dining table",
}
# RoomPlan reports every object of these kinds that it sees, and no others.
_CATEGORIES = (
    *("bathtub", "bed", "chair", "dishwasher", "fireplace", "oven", "refrigerator", "sink", "sofa"),
    *("stairs", "storage", "stove", "table", "television", "toilet", "washing machine", "dryer"),
    *("door", "doorway", "floor", "wall", "window"),
)
_JOINT_M = 0.1  # the widest gap between the two parts of an L-shaped sofa


class _Details(Record):
    is_open: bool | None = Field(None, alias="isOpen")


class _Item(Record):
    category: dict[Label, _Details] = Field(min_length=1, max_length=1)
    dimensions: tuple[Extent, Extent, Extent]
    transform: Annotated[
        list[Metres], Field(min_length=16, max_length=16), BeforeValidator(flatten_matrix)
    ]
    attributes: Any = None
    story: int = 0
    identifier: str | None = None
    parent: str | None = Field(None, alias="parentIdentifier")
    corners: list[tuple[Metres, Metres, Metres]] | None = Field(
        None, alias="polygonCorners", max_length=MAX_CORNERS
    )

    @property
    def is_sofa_extension(self) -> bool:
        return isinstance(self.attributes, dict) and "lShapedExtension" in self.attributes.values()

    @property
    def label(self) -> str:
        given = self.attributes.items() if isinstance(self.attributes, dict) else ()
        finer = (_LABELS_BY_ATTRIBUTE.get((key, clean_label(str(value)))) for key, value in given)
        (category,) = self.category
        return next(filter(None, finer), _LABELS.get(category, category))


class _Section(Record):
    label: Name
    center: tuple[Metres, Metres, Metres]
    story: int = 0


class _CapturedRoom(Record):
    objects: list[_Item] = []
    walls: list[_Item] = Field(max_length=MAX_WALLS)
    doors: list[_Item] = []
    windows: list[_Item] = []
    openings: list[_Item] = []
    floors: list[_Item] = []
    sections: list[_Section] = Field([], max_length=MAX_SECTIONS)


def is_roomplan(content: object) -> bool:
    """Return whether parsed JSON is RoomPlan's, whose walls and objects each have a transform."""
    if not (isinstance(content, dict) and isinstance(walls := content.get("walls"), list)):
        return False
    items = objects if isinstance(objects := content.get("objects"), list) and objects else walls
    return any(isinstance(item, dict) and "transform" in item for item in items)


def read_roomplan(path: Path, content: object) -> SceneReading:
    """Convert parsed JSON. Confidences are no detector's scores, and are not kept."""
    try:
        room = _CapturedRoom.model_validate(content)
    except ValidationError as error:
        raise invalid(str(path), error) from error
    items = [*room.objects, *room.doors, *room.windows, *room.openings, *room.walls, *room.floors]
    require_at_most(MAX_OBJECTS, len(items), "objects", path)
    boxes = _join_sofas(items, [_box(path, str(number), item) for number, item in enumerate(items)])
    sections = _sections(boxes, room.sections)
    objects = (replace(box, section=name) for box, name in zip(boxes, sections, strict=True))
    listed = dict.fromkeys((*_CATEGORIES, *_LABELS_BY_ATTRIBUTE.values()))
    scene = Scene(path.stem, tuple(objects), listed_labels=tuple(listed))
    floor_z = floor_height(scene)  # the origin is where the phone was held
    return SceneReading(lower_scene(scene, floor_z), floor_z=floor_z)


def _box(path: Path, object_id: str, item: _Item) -> SceneObject:
    local_to_y_up = np.reshape(item.transform, (4, 4)).T
    local_to_world = _Y_UP_TO_Z_UP @ local_to_y_up[:3]
    up = int(np.abs(local_to_world[2, :3]).argmax())  # y, but z for a floor
    if not np.allclose(local_to_y_up[3], (0, 0, 0, 1), atol=0.01) or (
        abs(abs(local_to_world[2, up]) - 1) > 0.1
    ):
        raise InputError(
            f"{path}: the transform of a {item.label} is not an upright box's, "
            "written column by column"
        )
    along, across = (axis for axis in range(3) if axis != up)
    x, y, z = local_to_world[:, 3].round(4).tolist()
    length, width, height = (round(item.dimensions[axis], 4) for axis in (along, across, up))
    yaw_deg = np.degrees(np.arctan2(local_to_world[1, along], local_to_world[0, along]))
    outline = None
    if item.label == "floor" and item.corners and len(item.corners) >= 3:
        outline = _outline(item.corners @ local_to_world[:2, :3].T + local_to_world[:2, 3])
    (details,) = item.category.values()
    return SceneObject(
        object_id,
        item.label,
        (x, y, z),
        (length, width, height),
        yaw_deg=round(float(yaw_deg), 2),
        is_open=details.is_open,
        outline=outline,
        storey=item.story,
        is_oriented=item.label != "floor",
    )


def _outline(corners_world: Floats) -> Outline:
    return tuple((x, y) for x, y in corners_world.round(4).tolist())


def _join_sofas(items: list[_Item], boxes: list[SceneObject]) -> list[SceneObject]:
    """Merge the extension of each L-shaped sofa into its parent, which gets both footprints."""
    index_of = {item.identifier: index for index, item in enumerate(items) if item.identifier}
    kept = dict(enumerate(boxes))
    for index, item in enumerate(items):
        parent = index_of.get(item.parent or "")
        if item.is_sofa_extension and parent in kept and parent != index:
            kept[parent] = _merge_boxes(kept[parent], kept.pop(index))
    return list(kept.values())


def _merge_boxes(main: SceneObject, part: SceneObject) -> SceneObject:
    """Return the box around both, along the axes of `main`."""
    corners = prepare_boxes(Scene("", (main, part))).corners_world  # (2, 8, 3)
    yaw_rad = np.radians(main.yaw_deg)
    local = rotate_about_z(corners.reshape(-1, 3), -yaw_rad)
    center = rotate_about_z((local.min(axis=0) + local.max(axis=0)) / 2, yaw_rad)
    footprints = shapely.convex_hull(shapely.multipoints(corners[..., :2]))
    grown = shapely.union_all(shapely.buffer(footprints, _JOINT_M, join_style="mitre"))
    shape = grown.buffer(-_JOINT_M, join_style="mitre")
    shape = shape if isinstance(shape, shapely.Polygon) else shape.convex_hull
    return replace(
        main,
        center=tuple(center.round(4).tolist()),
        size=tuple(np.ptp(local, axis=0).round(4).tolist()),
        outline=_outline(shapely.get_coordinates(shape.simplify(0.01))[:-1]),
    )


def _sections(boxes: list[SceneObject], sections: list[_Section]) -> list[str | None]:
    """Give each box the nearest section of its story that the fewest walls hide.

    RoomPlan gives a section only a centre. A floor spans them all, and gets none.
    """
    if not sections:
        return [None] * len(boxes)
    places = np.array([box.center[:2] for box in boxes])
    costs = []
    for section in sections:
        center = (_Y_UP_TO_Z_UP @ section.center)[:2]
        level = np.array([box.storey == section.story for box in boxes])
        walls = [box for box, on in zip(boxes, level, strict=True) if on and box.label == "wall"]
        hidden = sum(_crosses(wall, center, places) for wall in walls)
        costs.append(np.linalg.norm(places - center, axis=1) + 1e3 * hidden + 1e7 * ~level)
    names = [clean_name(sections[index].label) for index in np.argmin(costs, axis=0)]
    return [
        None if name == "unidentified" or box.label == "floor" else name
        for box, name in zip(boxes, names, strict=True)
    ]


def _crosses(wall: SceneObject, start: Floats, ends: Floats) -> Floats:
    """Return 1 for each segment from `start` that crosses the wall in plan view, else 0."""
    cos, sin = np.cos(np.radians(wall.yaw_deg)), np.sin(np.radians(wall.yaw_deg))
    world_to_wall = np.array([[cos, sin], [-sin, cos]])
    start_along, start_across = world_to_wall @ (start - wall.center[:2])
    along, across = world_to_wall @ (ends - wall.center[:2]).T
    beyond = (start_across * across < 0) & (np.abs(across) > _IN_WALL_M)
    share = start_across / np.where(beyond, start_across - across, 1)
    within = np.abs(start_along + share * (along - start_along)) <= wall.size[0] / 2
    return np.asarray(beyond & within, dtype=float)
