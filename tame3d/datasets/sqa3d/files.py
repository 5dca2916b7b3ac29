"""Reads the files of SQA3D's `sqa_task` and `localization_task` folders, as downloaded."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from pydantic import Field

from tame3d.errors import InputError
from tame3d.readers.cells import Id, Name, Text
from tame3d.readers.scenes.scan_frame import Position, Rotation
from tame3d.readers.tables import Row, load_json, numbered, parse_rows


class _Asked(Row):
    key = "question_id"
    question_id: Id
    scene_id: Name
    question: Text
    situation: Text = ""
    alternative_situation: list[Text] = []


class _Answer(Row):
    answer: Text


class _Annotation(Row):
    key = "question_id"
    question_id: Id
    scene_id: Name | None = None
    answers: list[_Answer] = Field(min_length=1)
    position: Position
    rotation: Rotation


class Situation(Row):
    """A pose and its descriptions: a record of the localisation task."""

    key = None
    scene_id: Name
    situation: Text
    alternative_situation: list[Text] = []
    position: Position
    rotation: Rotation


@dataclass(frozen=True)
class Entry:
    """A question, joined to its annotation."""

    asked: _Asked
    annotation: _Annotation

    @property
    def answers(self) -> list[str]:
        return [each.answer for each in self.annotation.answers]

    @property
    def situation(self) -> Situation:
        return Situation.model_construct(
            scene_id=self.asked.scene_id,
            situation=self.asked.situation,
            alternative_situation=self.asked.alternative_situation,
            position=self.annotation.position,
            rotation=self.annotation.rotation,
        )


ByScene: TypeAlias = dict[str, list[Entry]]
R = TypeVar("R", bound=Row)


def split_files(root: Path, split: str) -> tuple[Path, Path]:
    """Find the questions and the annotations of `train`, `val` or `test`."""
    advice = f"data.root must be SQA3D's sqa_task folder, with its {split} split"
    return (
        _file(root, f"v1_balanced_questions_{split}_scannetv2.json", advice),
        _file(root, f"v1_balanced_sqa_annotations_{split}_scannetv2.json", advice),
    )


def training_situations_file(root: Path) -> Path:
    advice = "data.situations must be SQA3D's localization_task folder"
    return _file(root, "v1_balanced_localization_train_scannetv2.json", advice)


def read_split(questions_path: Path, annotations_path: Path) -> ByScene:
    rows = read_list(annotations_path, "annotations", _Annotation)
    annotations = {row.question_id: row for row in rows}
    by_scene = defaultdict(list)
    for asked in read_list(questions_path, "questions", _Asked):
        annotation = annotations.get(asked.question_id)
        if annotation is None or annotation.scene_id not in (None, asked.scene_id):
            raise InputError(
                f"{annotations_path} has no annotation for question_id {asked.question_id} "
                f"in {asked.scene_id}"
            )
        by_scene[asked.scene_id].append(Entry(asked, annotation))
    return dict(by_scene)


def read_list(path: Path, key: str, kind: type[R]) -> list[R]:
    """Read the records that a JSON object lists under `key`."""
    content = load_json(path)
    if not (isinstance(content, dict) and isinstance(content.get(key), list) and content[key]):
        raise InputError(f"{path} holds no list of {key}")
    return parse_rows(path, numbered(content[key]), kind)


def _file(root: Path, name: str, advice: str) -> Path:
    path = (root / "balanced" if (root / "balanced").is_dir() else root) / name
    if not path.is_file():
        raise InputError(f"{path} is missing; {advice}")
    return path
