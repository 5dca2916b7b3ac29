"""Read PLY files, and fit boxes around their labelled points."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tame3d.errors import InputError, warn
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.readers.limits import MAX_FACES, MAX_POINTS, require_at_most
from tame3d.readers.scenes.checks import check_scene
from tame3d.readers.scenes.object_tables import (
    TABLE_SUFFIXES,
    LabelledRow,
    parse_objects,
    round_color,
)
from tame3d.readers.scenes.reading import SceneReading
from tame3d.readers.tables import read_records

UNLABELLED = -1

_HEADER_BYTES = 65_536
_ELEMENT = re.compile(rb"^element\s+(vertex|face)\s+(\d{1,30})", re.MULTILINE)
_GREY = 170
_LARGEST_COORDINATE_M = 50_000  # single precision resolves 4 mm there


@dataclass(frozen=True, eq=False)
class Vertices:
    """A PLY file's points in its own order, to which faces, segments and masks refer."""

    xyz: NDArray[np.float32]  # (P, 3)
    rgb: NDArray[np.uint8] | None  # (P, 3)
    instance_ids: NDArray[Any] | None = None  # (P,)
    faces: NDArray[np.int32] | None = None  # (F, 3)

    def box(
        self, members: NDArray[np.intp], object_id: str, label: str, score: float | None = None
    ) -> SceneObject:
        xyz = self.xyz[members].astype(float)
        low, high = xyz.min(axis=0), xyz.max(axis=0)
        x, y, z = ((low + high) / 2).round(4).tolist()
        size_x, size_y, size_z = (high - low).round(4).tolist()
        color = None if self.rgb is None else round_color(self.rgb[members].mean(axis=0).tolist())
        return SceneObject(object_id, label, (x, y, z), (size_x, size_y, size_z), color, score)

    def cloud(self, object_index: NDArray[np.int32]) -> PointCloud:
        rgb = np.full(self.xyz.shape, _GREY, np.uint8) if self.rgb is None else self.rgb
        return PointCloud(self.xyz, rgb, object_index, self.faces)


class _Instance(LabelledRow):
    id: int


def read_ply(path: Path) -> Vertices:
    count, face_count = declared_counts(path)
    try:
        from trimesh.exchange.ply import load_ply
        from trimesh.geometry import triangulate_quads
    except ImportError as error:
        raise InputError(
            f'reading {path.name} needs the scannet extra: pip install "tame3d[scannet]"'
        ) from error
    try:
        with path.open("rb") as file:
            loaded = load_ply(file, fix_texture=False, skip_materials=True)
        element = loaded["metadata"]["_ply_raw"]["vertex"]
        # CloudCompare saves a property of the user's as scalar_NAME.
        names = {name.lower().removeprefix("scalar_"): name for name in element["properties"]}
        columns = {
            column: np.asarray(element["data"][names[column]]).reshape(count)
            for column in names.keys() & {"x", "y", "z", "red", "green", "blue", "instance_id"}
        }
        xyz = np.column_stack([columns[axis] for axis in "xyz"]).astype(np.float32)
        faces = np.asarray(triangulate_quads(loaded.get("faces", []))).reshape(-1, 3)
    except Exception as error:  # trimesh has no error of its own, and raises any
        if _has_mixed_polygons(path):
            raise InputError(
                f"{path} mixes triangles with quads or larger faces, which cannot be read from a "
                "binary PLY; triangulate the mesh, or save it as ASCII"
            ) from error
        raise InputError(
            f"{path} is cut off or damaged: x, y, z of its {count:,} vertices cannot be read "
            f"({error})"
        ) from error
    if ragged := sorted(name for name, values in columns.items() if values.dtype == object):
        raise InputError(f"{path} is cut off or damaged: some vertices lack {ragged[0]}")
    if not (sane := np.abs(xyz) <= _LARGEST_COORDINATE_M).all():
        vertex, axis = np.argwhere(~sane)[0]
        raise InputError(
            f"{path}, vertex {vertex}: {'xyz'[axis]} is {xyz[vertex, axis]}; coordinates must be "
            f"in metres (not millimetres), within {_LARGEST_COORDINATE_M:,} of the origin"
        )
    if faces.size and not 0 <= faces.min() <= faces.max() < count:
        raise InputError(f"{path} is damaged: a face names a vertex that it does not have")
    if face_count and not faces.size:
        raise InputError(f"{path} is cut off or damaged: its faces cannot be read")
    triangles = faces.astype(np.int32) if faces.size else None
    return Vertices(xyz, _colors(columns), columns.get("instance_id"), triangles)


def _has_mixed_polygons(path: Path) -> bool:
    """Return whether a binary mesh is longer than it would be if every face were a triangle."""
    from trimesh.exchange.ply import _parse_header

    with path.open("rb") as file, suppress(Exception):  # the header itself may be damaged
        elements, is_ascii, _ = _parse_header(file)  # type: ignore[no-untyped-call]
        size = file.tell()
        for element in elements.values():
            row = ",".join(element["properties"].values()).replace("$LIST", "3")
            size += element["length"] * np.dtype(row).itemsize
        return not is_ascii and "face" in elements and path.stat().st_size > size
    return False


def declared_counts(path: Path) -> tuple[int, int]:
    """Read the numbers of vertices and faces from the header, and check them against the limits."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    declared = {name: int(count) for name, count in reversed(_ELEMENT.findall(header))}
    vertices, faces = declared.get(b"vertex", 0), declared.get(b"face", 0)
    if not (header.startswith(b"ply") and vertices):
        raise InputError(f"{path} is not a PLY file with vertices")
    require_at_most(MAX_POINTS, vertices, "points", path)
    require_at_most(MAX_FACES, faces, "faces", path)
    return vertices, faces


def _colors(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8] | None:
    if not {"red", "green", "blue"} <= columns.keys():
        return None
    rgb = np.column_stack([columns["red"], columns["green"], columns["blue"]])
    brightest = rgb.max()
    if rgb.dtype.kind == "f" and brightest <= 1:
        rgb = np.rint(rgb * 255)
    elif brightest > 255:  # 16 bits
        rgb = rgb // 257
    return rgb.astype(np.uint8)


def members_by_value(values: NDArray[Any]) -> dict[int, NDArray[np.intp]]:
    """Return the indices at which each distinct value occurs."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))


def cloud_files(path: Path) -> list[Path]:
    """Return a cloud's path and, if there is one, that of the table of labels beside it."""
    names = {
        f"{path.stem}{infix}{suffix}".lower()
        for infix in ("", ".labels", "_labels")
        for suffix in (*TABLE_SUFFIXES, ".jsonl")
    }
    tables = sorted(other for other in path.parent.iterdir() if other.name.lower() in names)
    if len(tables) > 1:
        raise InputError(f"both {tables[0]} and {tables[1].name} could label {path.name}; keep one")
    return [path, *tables]


def read_cloud(path: Path, label_table: Path | None = None) -> SceneReading:
    """Read and check a cloud. Without instances it has no objects, which a detector may fill."""
    vertices = read_ply(path)
    object_index = np.full(len(vertices.xyz), UNLABELLED, np.int32)
    objects: list[SceneObject] = []
    if vertices.instance_ids is not None and label_table:
        labels = parse_objects(label_table, read_records(label_table, _Instance), _Instance)
        members = members_by_value(vertices.instance_ids)
        for row in labels:
            if row.id in members:
                object_index[members[row.id]] = len(objects)
                objects.append(row.annotate(vertices.box(members[row.id], str(row.id), row.label)))
        listed = {row.id for row in labels}
        if empty := sorted(listed - members.keys()):
            warn(f"{label_table.name}: ids {empty!s:.80} have no points and are left out.")
        if unnamed := sorted(members.keys() - listed - {0, UNLABELLED}):
            warn(f"{path.name}: instance ids {unnamed!s:.80} have no label and are left out.")
    scene = Scene(path.stem, tuple(objects), vertices.cloud(object_index))
    check_scene(scene, path)
    return SceneReading(scene)
