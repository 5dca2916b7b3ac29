"""Makes object tables, `oracle/` and `predicted/`, from Transcrib3D's files or ScanNet's."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tame3d.errors import InputError
from tame3d.geometry.scene import SceneObject
from tame3d.readers.scenes.files import require_instances
from tame3d.readers.scenes.masks import LabelIds, read_label_table, read_mask_list
from tame3d.readers.scenes.point_clouds import Vertices
from tame3d.readers.scenes.scan_frame import ScanFrame
from tame3d.readers.scenes.scannet import read_scan, scan_files
from tame3d.readers.scenes.transcrib3d import Transcrib3d
from tame3d.records.storage import write_text


@dataclass(frozen=True)
class Masks:
    """A detector's output in the ScanNet benchmark's format, and what its label ids mean."""

    folder: Path
    labels: Path
    label_ids: LabelIds


@dataclass(frozen=True)
class _Tables:
    frame: ScanFrame
    oracle: Sequence[SceneObject]
    predicted: Sequence[SceneObject] | None


def prepare_tables(
    source: Path,
    output: Path,
    masks: Masks | None = None,
    progress: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> Counter[str]:
    """Write a table for each scene of `source`, and count those of each kind.

    `source` is a clone of Transcrib3D, or a folder of ScanNet scans. `progress` wraps the scenes'
    ids. A table that is already there is left as it is, and refused if it differs.
    """
    clone = Transcrib3d.at(source)
    if clone and masks:
        raise InputError("task.masks needs the scans themselves as task.source")
    scans = {mesh.parent.name: mesh.parent for mesh in source.glob("*/*_vh_clean_2.ply")}
    scene_ids = clone.scene_ids() if clone else sorted(scans)
    if not scene_ids:
        raise InputError(
            f"{source} is neither a clone of Transcrib3D, with data/scannet_object_info, "
            "nor a folder of ScanNet scans, each with <id>/<id>_vh_clean_2.ply"
        )
    if masks and not any((masks.folder / f"{name}.txt").is_file() for name in scene_ids):
        raise InputError(f"{masks.folder} has no list of masks, such as {scene_ids[0]}.txt")
    written = Counter[str]()
    for name in progress(scene_ids):
        tables = _from_clone(clone, name) if clone else _from_scan(scans[name], masks)
        for kind, objects in (("oracle", tables.oracle), ("predicted", tables.predicted)):
            if objects is not None:
                _write(output / kind / f"{name}.json", objects, tables.frame)
                written[kind] += 1
    return written


def _from_clone(clone: Transcrib3d, scene_id: str) -> _Tables:
    annotated, frame = clone.annotated(scene_id)
    return _Tables(frame, annotated, clone.detected(scene_id))


def _from_scan(folder: Path, masks: Masks | None) -> _Tables:
    scan = read_scan(scan_files(folder)[0])
    require_instances(scan.scene)
    assert scan.frame
    assert scan.scene.points
    detected = None
    if masks and (listing := masks.folder / f"{folder.name}.txt").is_file():
        vertices = Vertices(scan.scene.points.xyz_world, scan.scene.points.rgb)
        labels = read_label_table(masks.labels, masks.label_ids)
        detected = [
            vertices.box(members, str(number), mask.label, mask.score)
            for number, mask in enumerate(read_mask_list(listing, labels))
            if len(members := mask.members(len(vertices.xyz)))
        ]
    return _Tables(scan.frame, scan.scene.objects, detected)


def _write(path: Path, objects: Sequence[SceneObject], frame: ScanFrame) -> None:
    """Write one object a line, rounded to millimetres so that every platform agrees."""
    head = {
        "scene_id": path.stem,
        "axis_alignment": frame.axis_alignment,
        "mesh_center": _rounded(frame.mesh_center),
        "mesh_center_source": frame.mesh_center_source,
    }
    rows = (
        {"id": item.id, "label": item.label, "center": _rounded(item.center)}
        | {"size": _rounded(item.size), "color": item.color}
        | ({} if item.score is None else {"score": round(item.score, 4)})
        for item in objects
    )
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    text = f'{json.dumps(head).removesuffix("}")}, "objects": [\n{lines}\n]}}\n'
    if not path.exists():
        write_text(path, text)
    elif path.read_bytes() != text.encode():
        raise InputError(f"{path} exists, and holds something else; choose another task.output")


def _rounded(values_m: Iterable[float]) -> list[float]:
    return [round(value, 3) + 0.0 for value in values_m]  # adding zero turns −0.0 into 0.0
