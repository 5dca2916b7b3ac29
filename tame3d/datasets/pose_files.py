"""Poses in users' files: by question id, or by situation as SQA3D's localisation task has them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import model_validator

from tame3d.datasets.cells import Id
from tame3d.datasets.dataset import SceneStore
from tame3d.datasets.instances import source_folder
from tame3d.datasets.scan_frame import Position, Rotation, ScanFrame
from tame3d.datasets.scene_files import warn_of
from tame3d.datasets.sqa3d_files import Situation, read_list
from tame3d.datasets.tables import Row, read_rows, read_text
from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.records.questions import Question

_LISTS_ANNOTATIONS = re.compile(r'"annotations"\s*:\s*\[\s*\{')


class PoseRow(Row):
    """A question's pose in the scene's aligned frame, whole or absent."""

    key = "question_id"
    question_id: Id
    x: float | None = None
    y: float | None = None
    heading_deg: float | None = None

    @model_validator(mode="after")
    def _whole_pose(self) -> Self:
        missing = [name for name in ("x", "y", "heading_deg") if getattr(self, name) is None]
        if len(missing) in (1, 2):
            raise ValueError(f"the pose lacks {' and '.join(missing)}")
        return self

    @property
    def pose(self) -> Pose | None:
        if self.x is None or self.y is None or self.heading_deg is None:
            return None
        return Pose(self.x, self.y, self.heading_deg % 360)


class _Prediction(PoseRow):
    position: Position | None = None
    rotation: Rotation | None = None


def read_guesses(
    path: Path, questions: Sequence[Question], scenes: SceneStore
) -> dict[str, list[Pose]]:
    """A localiser's guesses, best first, by question id. A question with none is left out."""

    @cache
    def frame_of(scene_id: str) -> ScanFrame:
        if not (folder := source_folder(scenes)):
            raise InputError(f"{path}: these scenes are no scans; give x, y, heading_deg")
        return folder.frame_of(folder.read(scene_id))

    if path.suffix.lower() == ".json" and _LISTS_ANNOTATIONS.search(read_text(path)):
        records = defaultdict(list)
        for record in read_list(path, "annotations", Situation):
            records[record.scene_id, record.situation].append(record)
        return {
            q.question_id: [frame_of(q.scene_id).pose(r.position, r.rotation) for r in given]
            for q in questions
            if (given := records.get((q.scene_id, q.situation)))
        }

    rows = {row.question_id: row for row in read_rows(path, _Prediction)}
    warn_of_radians([row.heading_deg for row in rows.values()], path.name)
    guesses = {}
    for question in questions:
        if not (row := rows.get(question.question_id)):
            continue
        if row.pose and not (row.position or row.rotation):
            pose = row.pose
        elif row.position and row.rotation and not row.pose:
            pose = frame_of(question.scene_id).pose(row.position, row.rotation)
        else:
            raise InputError(
                f"{path}, question_id {row.question_id}: "
                "give either x, y, heading_deg or position, rotation"
            )
        guesses[row.question_id] = [pose]
    return guesses


def warn_of_radians(headings_deg: Sequence[float | None], file_name: str) -> None:
    turns = {abs(heading) for heading in headings_deg if heading}
    if len(turns) > 1 and max(turns) < math.tau + 0.02:
        warn_of([f"{file_name}: every heading_deg is within 2π of zero. Are they in radians?"])
