"""`data=files`: a user's own scenes and questions, split by room."""

from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Literal

from tame3d.datasets.copies import Signature, find_copies, room_signature
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.question_tables import QuestionRow, read_questions
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError
from tame3d.readers.pose_rows import warn_of_radians
from tame3d.readers.scenes.checks import check_poses
from tame3d.readers.scenes.files import SceneFolder
from tame3d.records.hashes import file_checksum
from tame3d.records.questions import AnswerKey
from tame3d.records.splits import room_of
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath


class UserFiles(SplitByRoom):
    name: Literal["files"] = "files"
    scenes: InputPath
    questions: InputPath
    frames: InputPath | None = None  # a folder of posed RGB-D frames for each scene
    cache_dir: Path | None = None

    def load(self, seed: int) -> Dataset:
        rows = read_questions(self.questions)
        by_scene = defaultdict(list)
        for row in rows:
            by_scene[row.scene_id].append(row)
        folder = SceneFolder.open(self.scenes, by_scene, self.cache_dir)
        questions, truths, signatures = {}, {}, {}
        for scene_id, of_scene in by_scene.items():
            reading = folder.read(scene_id)
            where = f"{self.questions.name}, question_id"
            poses = {f"{where} {row.question_id}": row.pose for row in of_scene if row.pose}
            check_poses(reading.scene, poses)
            signatures[scene_id] = room_signature(reading.scene)
            for row in of_scene:
                questions[row.question_id], truths[row.question_id] = row.to_question(reading.scene)

        answered = {row.scene_id for row in rows if truths[row.question_id]}
        splits = self.split(sorted(by_scene), answered, self.questions)
        if not self.test_only:
            _require_no_copies(folder, signatures)
        self.warn_of_undecided(splits, {r.question_id: r.scene_id for r in rows if not r.truths})
        warn_of_radians([row.heading_deg for row in rows], self.questions.name)
        return Dataset(
            questions=tuple(questions[row.question_id] for row in rows),
            answer_key=_answer_key(rows, truths),
            splits=splits,
            scenes=folder,
            checksums={"questions": file_checksum(self.questions)} | folder.checksums(),
        )


def _answer_key(rows: list[QuestionRow], truths: dict[str, list[str]]) -> AnswerKey:
    answered = [row.question_id for row in rows if truths[row.question_id]]
    return AnswerKey(
        matching="plain",
        answers={name: truths[name][0] for name in answered},
        further_answers={name: truths[name][1:] for name in answered if truths[name][1:]},
        tolerances={row.question_id: row.tolerance for row in rows if row.tolerance is not None},
        kinds={row.question_id: row.kind or question_type(row.question) for row in rows},
    )


def _require_no_copies(folder: SceneFolder, signatures: dict[str, Signature]) -> None:
    """Refuse copies even within one split, where they would count twice."""
    first_with: dict[str, str] = {}
    same_files = (
        (name, first_with.setdefault(file.checksum, name)) for name, file in folder.files.items()
    )
    for name, other in chain(find_copies(signatures, signatures), same_files):
        if room_of(name) != room_of(other):
            raise InputError(
                f"{name} and {other} are copies of one room, which "
                "would void the guarantee; give its questions one scene_id"
            )
