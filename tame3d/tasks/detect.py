"""`task=detect`: from posed RGB-D frames to a scored object table and its floor plan."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from tame3d.errors import InputError, warn
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.perception.detections import detect_frames, read_detections
from tame3d.perception.detector import Detector
from tame3d.perception.layout import Layout, find_layout
from tame3d.perception.mapping import find_objects
from tame3d.readers.frames.files import FrameFolder
from tame3d.tasks.command import Command
from tame3d.tasks.schema import DetectTask

_COLUMNS = ("id", "label", "score", "center", "size", "yaw_deg", "color")


def detect(command: Command) -> None:
    task = command.settings(DetectTask, "task")
    output = task.output.expanduser()
    if output.suffix.lower() != ".json":
        raise InputError(f"task.output must name a .json file, not {output}")
    if output.exists():
        raise InputError(f"{output} exists, and is never overwritten; choose another task.output")
    output.parent.mkdir(parents=True, exist_ok=True)
    progress = partial(track, console=Console(stderr=True))

    # The frames are checked first, since the detector may take long.
    folder = FrameFolder.open(task.frames)
    photographs = folder.read_checked()
    layout = find_layout(photographs, _stated_up(task, folder))
    if task.detections:
        size_px = photographs[0].color_intrinsics.size_px
        detections = read_detections(task.detections, folder, size_px)
    else:
        stored = output.with_suffix(".detections.jsonl")
        detecting = partial(progress, description="Detecting")
        detections = detect_frames(folder, photographs, task.model, Detector, stored, detecting)
    if 0 < (best := max((row.score for row in detections.rows), default=0)) < task.min_score:
        raise InputError(
            f"no 2D box scores task.min_score={task.min_score:g}, so the table would be empty. "
            f"The best scores {best:g}; lower task.min_score to suit your detector"
        )
    covered = [each for each in photographs if each.name in detections.frames]
    if len(covered) < len(photographs):
        warn(f"The detections cover {len(covered)} of {len(photographs)} frames; only those count.")
    lifting = progress(covered, description="Lifting")
    objects = find_objects(lifting, detections.rows, layout, task.min_score)

    _write_table(output, objects, sorted({*detections.classes, *task.classes}), layout)
    plan = output.with_suffix(".floor_plan.png")
    draw_floor_plan(Scene(output.stem, objects)).save(plan)
    counts = Counter(item.label for item in objects[1:])
    found = ", ".join(f"{label} {count}" for label, count in counts.most_common()) or "nothing"
    print(f"Found in {len(covered):,} frames: {found}\nTable: {output}\nFloor plan: {plan}")


def _stated_up(task: DetectTask, folder: FrameFolder) -> Floats | None:
    if isinstance(task.up, str):
        sign = -1.0 if task.up.startswith("-") else 1.0
        return np.array([sign * (axis == task.up[-1]) for axis in "xyz"])
    if task.up is not None:
        if not any(task.up):
            raise InputError("task.up must be a direction, not [0,0,0]")
        return np.array(task.up)
    gravity = folder.read_gravity()
    return None if gravity is None else -gravity


def _write_table(
    path: Path, objects: Sequence[SceneObject], classes: list[str], layout: Layout
) -> None:
    """Write one object a line, so that the table is easy to correct by hand."""
    header = {"classes": classes, "axis_alignment": layout.world_to_table.round(6).tolist()}
    fields = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in header.items()]
    rows = (json.dumps({key: getattr(item, key) for key in _COLUMNS}) for item in objects)
    fields.append('"objects": [\n  ' + ",\n  ".join(rows) + "\n ]")
    with path.open("x", encoding="utf-8") as file:  # another job may have written it meanwhile
        file.write("{\n " + ",\n ".join(fields) + "\n}\n")
