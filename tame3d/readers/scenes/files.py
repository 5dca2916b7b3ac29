"""Read a scene of any format by its path, or a folder of scenes by their ids."""

import difflib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tame3d.errors import InputError
from tame3d.geometry.rasters import GeometryKind, scan_geometry
from tame3d.geometry.scene import Scene
from tame3d.readers.scenes.cache import cached
from tame3d.readers.scenes.object_tables import TABLE_SUFFIXES, read_object_table
from tame3d.readers.scenes.point_clouds import cloud_files, declared_counts, read_cloud
from tame3d.readers.scenes.reading import SceneReading, shift_floor_to_zero
from tame3d.readers.scenes.scan_frame import ScanFrame
from tame3d.readers.scenes.scannet import read_scan, scan_files
from tame3d.readers.tables import read_text
from tame3d.records.hashes import digest, file_checksum
from tame3d.text import clean_text


@dataclass(frozen=True)
class SceneFile:
    """The files of one scene, found and checksummed but not yet read."""

    kind: Literal["table", "cloud", "scan"]
    paths: tuple[Path, ...]
    checksum: str
    has_faces: bool = False

    @classmethod
    def at(cls, path: Path) -> "SceneFile":
        try:
            return cls._at(path)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error

    @classmethod
    def _at(cls, path: Path) -> "SceneFile":
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if path.suffix.lower() in TABLE_SUFFIXES:
            return cls("table", (path,), digest(read_text(path)))
        if not path.is_dir() and path.suffix.lower() != ".ply":
            raise InputError(
                f"{path} is not a scene: give an object table (.json, .csv), RoomPlan's JSON, "
                "a labelled point cloud (.ply) or a ScanNet scan's folder"
            )
        paths = scan_files(path) if path.is_dir() else cloud_files(path)
        _, faces = declared_counts(paths[0])
        checksum = digest([file_checksum(file) for file in paths])  # a renamed copy's is the same
        return cls("scan" if path.is_dir() else "cloud", tuple(paths), checksum, faces > 0)

    def read(self, cache_dir: Path | None) -> SceneReading:
        first = self.paths[0]
        if self.kind == "table":
            if not (reading := read_object_table(first)).scene.objects:
                raise InputError(f"{first} lists no objects")
            return shift_floor_to_zero(reading)

        def convert() -> SceneReading:
            is_scan = self.kind == "scan"
            return shift_floor_to_zero(read_scan(first) if is_scan else read_cloud(*self.paths))

        return cached(cache_dir, [self.checksum, *(path.name for path in self.paths)], convert)


@dataclass(frozen=True)
class SceneFolder:
    """A `SceneStore` that reads each scene from a folder when it is needed."""

    files: dict[str, SceneFile]
    cache_dir: Path | None = None

    @classmethod
    def open(
        cls, folder: Path, scene_ids: Iterable[str], cache_dir: Path | None = None
    ) -> "SceneFolder":
        paths = find_scenes(folder, scene_ids)
        files = {scene_id: SceneFile.at(path) for scene_id, path in paths.items()}
        examples = {file.kind == "table": file.paths[0].name for file in files.values()}
        if len(examples) > 1:
            raise InputError(
                f"{folder} mixes boxes ({examples[True]}) and points ({examples[False]}), "
                "which one calibration cannot cover; use one kind"
            )
        return cls(files, cache_dir and cache_dir.expanduser().resolve())

    @property
    def geometry(self) -> GeometryKind:
        if all(file.kind == "table" for file in self.files.values()):
            return "boxes"
        return scan_geometry(self._all_have_faces)

    @property
    def _all_have_faces(self) -> bool:
        return all(file.has_faces for file in self.files.values())

    def checksums(self, prefix: str = "scenes") -> dict[str, str]:
        return {f"{prefix}/{scene_id}": file.checksum for scene_id, file in self.files.items()}

    def read(self, scene_id: str) -> SceneReading:
        reading = self.files[scene_id].read(self.cache_dir)
        points = reading.scene.points
        if points and not self._all_have_faces:  # one calibration needs all drawn alike
            points = replace(points, faces=None)
        return replace(reading, scene=replace(reading.scene, scene_id=scene_id, points=points))

    def load(self, scene_id: str) -> Scene:
        return self.read(scene_id).scene

    def frame_of(self, reading: SceneReading) -> ScanFrame:
        if reading.frame is None:
            raise InputError(
                f"{self.files[reading.scene.scene_id].paths[0]} lacks mesh_center or "
                "axis_alignment, without which SQA3D's poses cannot be placed in it"
            )
        return reading.frame


def read_scene(path: Path, cache_dir: Path | None = None) -> Scene:
    """Read an object table, RoomPlan export, labelled point cloud or scan folder."""
    scene = SceneFile.at(path).read(cache_dir).scene
    require_instances(scene)
    return scene


def require_instances(scene: Scene) -> None:
    if not scene.objects:
        name = scene.scene_id
        raise InputError(
            f"{name} has no instances, and Tame3D detects none itself. A ScanNet folder needs "
            f"{name}.aggregation.json and {name}_vh_clean_2.0.010000.segs.json; a point cloud "
            f"needs a vertex property instance_id and, beside it, {name}.csv with id and label. "
            "Or give a detector's objects: as the scene, or by instances=predicted in a run"
        )


def find_scenes(folder: Path, scene_ids: Iterable[str]) -> dict[str, Path]:
    """Find each scene's file or folder, which is named after it."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} must be a folder, with a file or a scan's folder for each scene"
        )
    entries = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (*TABLE_SUFFIXES, ".ply"):
            entries[clean_text(path.stem)].append(path)
        elif path.is_dir():
            entries[clean_text(path.name)].append(path)
    wanted = sorted(set(scene_ids))
    if missing := [scene_id for scene_id in wanted if scene_id not in entries]:
        others = f" (nor {len(missing) - 1} other scenes)" if missing[1:] else ""
        names = {name.casefold(): name for name in entries}
        alike = difflib.get_close_matches(missing[0].casefold(), names, n=1)
        hint = f"; the closest name is {names[alike[0]]}" if alike else ""
        raise InputError(f"{folder} has no table, cloud or scan named {missing[0]}{others}{hint}")
    paths = {}
    for scene_id in wanted:
        # A table beside a cloud holds its labels.
        clouds = [path for path in entries[scene_id] if path.suffix.lower() == ".ply"]
        paths[scene_id], *duplicates = clouds or entries[scene_id]
        if duplicates:
            raise InputError(
                f"both {paths[scene_id]} and {duplicates[0].name} are {scene_id}; keep one"
            )
    return paths
