"""Reads predicted poses, keyed by question id or, as in SQA3D's localisation task, by situation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tame3d.datasets.dataset import SceneStore
from tame3d.datasets.sqa3d.files import Situation, read_list
from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.readers.pose_rows import PoseRow, warn_of_radians
from tame3d.readers.scenes.scan_frame import Position, Rotation, ScanFrame
from tame3d.readers.tables import read_rows, read_text
from tame3d.records.questions import Question
from tame3d.regimes.instances import source_folder

_LISTS_ANNOTATIONS = re.compile(r'"annotations"\s*:\s*\[\s*\{')


class _Prediction(PoseRow):
    position: Position | None = None
    rotation: Rotation | None = None


def read_guesses(
    path: Path, questions: Sequence[Question], scenes: SceneStore
) -> dict[str, list[Pose]]:
    """Read each question's guesses, best first. A question with none is left out."""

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
