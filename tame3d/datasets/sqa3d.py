"""SQA3D's official question files, on object tables or ScanNet scans."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

from pydantic import Field

from tame3d.datasets.cells import Id, Name, Text
from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.scan_frame import Position, Rotation
from tame3d.datasets.scene_files import SceneFolder, warn_of
from tame3d.datasets.tables import Row, numbered, parse_json, parse_rows, read_text
from tame3d.errors import InputError
from tame3d.records.hashes import file_checksum
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits, require_disjoint_rooms, room_of
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath

TEST_SPLIT_QUESTIONS = 3519


class _Asked(Row):
    key = "question_id"
    question_id: Id
    scene_id: Name
    question: Text
    situation: Text = ""


class _Answer(Row):
    answer: Text


class _Annotation(Row):
    key = "question_id"
    question_id: Id
    scene_id: Name | None = None
    answers: list[_Answer] = Field(min_length=1)
    position: Position
    rotation: Rotation


@dataclass(frozen=True)
class _Entry:
    asked: _Asked
    annotation: _Annotation


_ByScene: TypeAlias = dict[str, list[_Entry]]
R = TypeVar("R", bound=Row)


class Sqa3d(DataSource):
    name: Literal["sqa3d"] = "sqa3d"
    root: InputPath
    scenes: InputPath
    protocol: Literal["halves", "official"] = "halves"
    train_scenes: int | None = Field(None, ge=1)  # of the official protocol's development split
    max_scenes: int | None = Field(None, ge=1)  # in each split
    max_questions: int | None = Field(None, ge=1)  # in each scene
    cache_dir: Path | None = None

    def load(self, seed: int) -> Dataset:
        if self.train_scenes and self.protocol == "halves":
            raise InputError(
                "data.train_scenes needs data.protocol=official; halves reads no train"
            )
        names = ("val", "test") if self.protocol == "halves" else ("train", "val", "test")
        files = {name: self._files(name) for name in names}
        whole = {name: _read_split(*files[name]) for name in names}
        require_disjoint_rooms({f"SQA3D's {name} split": whole[name] for name in names})
        used = {name: self._sample(name, whole[name]) for name in names}
        entries = {scene_id: each for split in used.values() for scene_id, each in split.items()}
        folder = SceneFolder.open(self.scenes, entries, self.cache_dir)
        questions = _placed(entries, folder)
        annotations = [entry.annotation for each in entries.values() for entry in each]
        answers = {each.question_id: each.answers[0].answer for each in annotations}
        if len(answers) < len(questions):
            raise InputError(f"{self.root}: a question_id is used in two splits")
        checksums = {path.name: file_checksum(path) for pair in files.values() for path in pair}
        return Dataset(
            questions=questions,
            answer_key=AnswerKey(
                matching="sqa3d",
                answers=answers,
                kinds={each.question_id: question_type(each.text) for each in questions},
                benchmark_splits=("test",) if "train" in names else ("calibration", "test"),
            ),
            splits=self._splits(used),
            scenes=folder,
            checksums=checksums | folder.checksums(),
            caveats=tuple(self._caveats(whole, used)),
        )

    def _files(self, split: str) -> tuple[Path, Path]:
        folder = self.root / "balanced" if (self.root / "balanced").is_dir() else self.root
        questions = folder / f"v1_balanced_questions_{split}_scannetv2.json"
        annotations = folder / f"v1_balanced_sqa_annotations_{split}_scannetv2.json"
        for path in (questions, annotations):
            if not path.is_file():
                raise InputError(
                    f"{path} is missing; data.root must be SQA3D's sqa_task folder, "
                    f"and data.protocol={self.protocol} needs its {split} split"
                )
        return questions, annotations

    def _sample(self, split: str, by_scene: _ByScene) -> _ByScene:
        """The same under every seed, and a smaller sample lies within a larger."""
        shares = 2 if (split, self.protocol) == ("test", "halves") else 1
        limits = [
            self.max_scenes and self.max_scenes * shares,
            self.train_scenes if split == "train" else None,
        ]
        scene_ids = sorted(by_scene, key=_lot)[: min(filter(None, limits), default=None)]
        sample = {}
        for scene_id in sorted(scene_ids):
            entries = sorted(by_scene[scene_id], key=lambda entry: _lot(entry.asked.question_id))
            kept = entries[: self.max_questions]
            sample[scene_id] = sorted(kept, key=lambda entry: entry.asked.question_id)
        return sample

    def _splits(self, used: dict[str, _ByScene]) -> Splits:
        if self.protocol == "official":
            train, val, test = (list(used[name]) for name in ("train", "val", "test"))
            return Splits(scenes={"development": train, "calibration": val, "test": test})
        rooms = len({room_of(scene_id) for scene_id in used["test"]})
        if rooms < 2:
            raise InputError("data.protocol=halves needs two or more rooms in the test split")
        return Splits.draw(used["val"], used["test"], (rooms + 1) // 2, self.split_seed)

    def _caveats(self, whole: dict[str, _ByScene], used: dict[str, _ByScene]) -> Iterator[str]:
        if (count := _count(whole["test"])) != TEST_SPLIT_QUESTIONS:
            yield (
                f"These files hold {count:,} test questions where SQA3D has "
                f"{TEST_SPLIT_QUESTIONS:,}, so figures are not those of its whole test split."
            )
        samples = [
            f"{_count(used[name]):,} of {_count(whole[name]):,} {name} questions "
            f"in {len(used[name])} of {len(whole[name])} scenes"
            for name in whole
            if _count(used[name]) < _count(whole[name])
        ]
        if samples:
            yield f"Only a sample was run: {'; '.join(samples)}."
        if self.protocol == "official":
            yield (
                "The official protocol calibrates on the validation split, so the guarantee is "
                "void for anything tuned on it, the offline backend's grammar included."
            )


def _read_split(questions_path: Path, annotations_path: Path) -> _ByScene:
    rows = _read_list(annotations_path, "annotations", _Annotation)
    annotations = {row.question_id: row for row in rows}
    by_scene = defaultdict(list)
    for asked in _read_list(questions_path, "questions", _Asked):
        annotation = annotations.get(asked.question_id)
        if annotation is None or annotation.scene_id not in (None, asked.scene_id):
            raise InputError(
                f"{annotations_path} has no annotation for question_id {asked.question_id} "
                f"in {asked.scene_id}"
            )
        by_scene[asked.scene_id].append(_Entry(asked, annotation))
    return dict(by_scene)


def _read_list(path: Path, key: str, kind: type[R]) -> list[R]:
    content = parse_json(path, read_text(path))
    if not (isinstance(content, dict) and isinstance(content.get(key), list) and content[key]):
        raise InputError(f"{path} holds no list of {key}")
    return parse_rows(path, numbered(content[key]), kind)


def _placed(entries: _ByScene, folder: SceneFolder) -> tuple[Question, ...]:
    questions: list[Question] = []
    notes: list[str] = []
    for scene_id, of_scene in entries.items():
        reading = folder.read(scene_id)
        frame = folder.frame_of(reading)
        notes += reading.notes
        questions += (
            Question(
                question_id=entry.asked.question_id,
                scene_id=scene_id,
                text=entry.asked.question,
                situation=entry.asked.situation,
                pose=frame.pose(entry.annotation.position, entry.annotation.rotation),
            )
            for entry in of_scene
        )
    warn_of(notes)
    return tuple(questions)


def _lot(name: str) -> int:
    return derive_seed(0, "sample", name)


def _count(by_scene: _ByScene) -> int:
    return sum(map(len, by_scene.values()))
