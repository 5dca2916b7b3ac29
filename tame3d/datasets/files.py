"""`data=files`: a user's own scenes and questions, split by room."""

from collections import defaultdict
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from tame3d.datasets.cells import Answer, Name, Text
from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.poses import PoseRow, notes_on_poses, warn_of_radians
from tame3d.datasets.scene_files import SceneFolder, warn_of
from tame3d.datasets.tables import notes_on_columns, parse_rows, read_records
from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits, room_of
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath

_NO_POSE = Pose(0.0, 0.0, 0.0)


class _QuestionRow(PoseRow):
    lookalikes: ClassVar = {"answer": ("gt", "truth"), "situation": ("context",)}
    scene_id: Name
    question: Text
    situation: Text = ""
    answer: Answer | None = None
    kind: Name | None = None


class UserFiles(DataSource):
    name: Literal["files"] = "files"
    scenes: InputPath
    questions: InputPath
    development_share: float = Field(0.3, gt=0, lt=1)  # of the rooms that have answers
    calibration_share: float = Field(0.45, gt=0, lt=1)
    test_only: bool = False  # set when a stored calibration is applied
    cache_dir: Path | None = None

    def load(self, seed: int) -> Dataset:
        by_scene = defaultdict(list)
        records = read_records(self.questions, _QuestionRow)
        rows = parse_rows(self.questions, records, _QuestionRow)
        for row in rows:
            by_scene[row.scene_id].append(row)
        folder = SceneFolder.open(self.scenes, by_scene, self.cache_dir)
        notes = notes_on_columns(self.questions, records, _QuestionRow)
        contents = {}
        for scene_id, of_scene in by_scene.items():
            reading = folder.read(scene_id)
            where = f"{self.questions.name}, question_id"
            poses = {f"{where} {row.question_id}": row.pose for row in of_scene if row.pose}
            notes += (*reading.notes, *notes_on_poses(reading.scene, poses))
            contents[scene_id] = boxes_digest(reading.scene) or folder.files[scene_id].checksum
        warn_of(notes)
        warn_of_radians([row.heading_deg for row in rows], self.questions.name)

        answered = {room_of(row.scene_id) for row in rows if row.answer}
        splits = self._splits(sorted(by_scene), answered)
        if not self.test_only:
            _require_no_copies(contents)
        questions = (
            Question(
                question_id=row.question_id,
                scene_id=row.scene_id,
                text=row.question,
                situation=row.situation,
                pose=row.pose or _NO_POSE,
            )
            for row in rows
        )
        return Dataset(
            questions=tuple(questions),
            answer_key=AnswerKey(
                matching="plain",
                answers={row.question_id: row.answer for row in rows if row.answer},
                kinds={row.question_id: row.kind or question_type(row.question) for row in rows},
            ),
            splits=splits,
            scenes=folder,
            checksums={"questions": file_checksum(self.questions)} | folder.checksums(),
            unposed=tuple(row.question_id for row in rows if not row.pose),
        )

    def _splits(self, scene_ids: list[str], answered: set[str]) -> Splits:
        if self.test_only:
            return Splits(scenes={"development": [], "calibration": [], "test": scene_ids})
        if self.development_share + self.calibration_share > 1:
            raise InputError("data.development_share and data.calibration_share add up to over 1")
        unanswered = [scene_id for scene_id in scene_ids if room_of(scene_id) not in answered]
        spare = len(answered) - (0 if unanswered else 1)  # the test split needs a room
        if spare < 2:
            raise InputError(
                f"{self.questions} has answers for {len(answered)} room(s), but development and "
                "calibration need one each, and test a third room. To decide these questions "
                "under a finished run's calibration, add calibration=RUN_DIR"
            )
        developing = min(max(round(self.development_share * len(answered)), 1), spare - 1)
        calibrating = min(max(round(self.calibration_share * len(answered)), 1), spare - developing)
        rooms = sorted(answered, key=lambda room: derive_seed(0, "development", room))
        development, held_out = (
            [scene_id for scene_id in scene_ids if room_of(scene_id) in chosen]
            for chosen in (set(rooms[:developing]), set(rooms[developing:]))
        )
        drawn = Splits.draw(development, held_out, calibrating, self.split_seed)
        if not unanswered:
            return drawn
        # Not redrawable: another draw could deal a room without answers to calibration.
        return Splits(scenes=drawn.scenes | {"test": sorted(drawn.scenes["test"] + unanswered)})


def _require_no_copies(contents: dict[str, str]) -> None:
    """Even within one split, since copies would count twice and a redrawn split may part them."""
    first_with: dict[str, str] = {}
    for scene_id, content in contents.items():
        other = first_with.setdefault(content, scene_id)
        if room_of(other) != room_of(scene_id):
            raise InputError(
                f"{other} and {scene_id} are copies of one room, which "
                "would void the guarantee; give its questions one scene_id"
            )


def boxes_digest(scene: Scene) -> str | None:
    """The same for a room saved again under another name, in another format or order."""
    boxes = sorted((item.center, item.size) for item in scene.objects)
    return digest(boxes) if boxes else None
