"""Read a ScanNet scan's folder, as downloaded."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field

from tame3d.errors import InputError, warn
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.cells import Label
from tame3d.readers.limits import MAX_OBJECTS, require_at_most
from tame3d.readers.scenes.checks import check_scene
from tame3d.readers.scenes.point_clouds import UNLABELLED, members_by_value, read_ply
from tame3d.readers.scenes.reading import SceneReading
from tame3d.readers.scenes.scan_frame import IDENTITY, ScanFrame, read_alignment
from tame3d.records.record import Record
from tame3d.records.storage import read_record

# The folder's high-resolution `_vh_clean` files have other vertices, and are never read.
_MESH = "_vh_clean_2.ply"
_SEGMENTS = "_vh_clean_2.0.010000.segs.json"
_AGGREGATION = ".aggregation.json"
_INFO = ".txt"


class _Segments(Record):
    of_vertices: list[int] = Field(alias="segIndices")


class _Group(Record):
    object_id: int = Field(alias="objectId")
    segments: list[int]
    label: Label


class _Aggregation(Record):
    groups: list[_Group] = Field(alias="segGroups")


def scan_files(folder: Path) -> list[Path]:
    """Return the scan's files that exist, the mesh first."""
    meshes = sorted(folder.glob(f"[!.]*{_MESH}"))
    if len(meshes) != 1:
        raise InputError(f"{folder} is not one scan's folder: it needs one file named <id>{_MESH}")
    others = (_sibling(meshes[0], ending) for ending in (_SEGMENTS, _AGGREGATION, _INFO))
    return [*meshes, *filter(Path.is_file, others)]


def read_scan(mesh: Path) -> SceneReading:
    """Read, align and check a scan. Without annotations it has no objects."""
    raw = read_ply(mesh)
    info = _sibling(mesh, _INFO)
    if not (alignment := read_alignment(info) if info.is_file() else None):
        warn("A scan has no axisAlignment in its <id>.txt; its mesh and poses stay unaligned.")
    center = (raw.xyz.min(axis=0).astype(float) + raw.xyz.max(axis=0)) / 2
    frame = ScanFrame(axis_alignment=alignment or IDENTITY, mesh_center=center.tolist())
    raw_to_aligned = np.reshape(frame.axis_alignment, (4, 4))
    aligned = raw.xyz @ raw_to_aligned[:3, :3].T + raw_to_aligned[:3, 3]
    vertices = replace(raw, xyz=aligned.astype(np.float32))

    objects: list[SceneObject] = []
    object_index = np.full(len(aligned), UNLABELLED, np.int32)
    if (aggregation := _sibling(mesh, _AGGREGATION)).is_file():
        segments = read_record(_sibling(mesh, _SEGMENTS), _Segments).of_vertices
        if len(segments) != len(aligned):
            raise InputError(
                f"{_sibling(mesh, _SEGMENTS)}: segIndices has {len(segments):,} entries, "
                f"but {mesh.name} has {len(aligned):,} vertices"
            )
        members_of = members_by_value(np.array(segments))
        for group in _distinct_groups(aggregation):
            if unknown := set(group.segments) - members_of.keys():
                raise InputError(
                    f"{aggregation}, objectId {group.object_id}: segments lists {min(unknown)}, "
                    "which no vertex has; the files do not belong together"
                )
            members = np.concatenate([members_of[segment] for segment in group.segments])
            object_index[members] = len(objects)
            objects.append(vertices.box(members, str(group.object_id), group.label))
    scene = Scene(mesh.name.removesuffix(_MESH), tuple(objects), vertices.cloud(object_index))
    check_scene(scene, mesh)
    return SceneReading(scene, frame)


def _sibling(mesh: Path, ending: str) -> Path:
    return mesh.with_name(mesh.name.removesuffix(_MESH) + ending)


def _distinct_groups(path: Path) -> list[_Group]:
    """Read each object once, though some of ScanNet's scans list them all twice."""
    groups = [group for group in read_record(path, _Aggregation).groups if group.segments]
    require_at_most(MAX_OBJECTS, len(groups), "objects", path)
    by_segments: dict[frozenset[int], _Group] = {}
    by_id: dict[int, _Group] = {}
    for group in groups:
        is_new = by_segments.setdefault(frozenset(group.segments), group) is group
        if is_new and by_id.setdefault(group.object_id, group) is not group:
            raise InputError(f"{path}, segGroups: objectId {group.object_id} is given twice")
    return list(by_id.values())
