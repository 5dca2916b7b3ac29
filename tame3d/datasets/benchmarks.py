"""Benchmarks that only measure, and are never trained on: ScanQA, VSI-Bench and Real-3DQA."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.question_tables import QuestionRow
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.errors import InputError, warn
from tame3d.readers.cells import Text
from tame3d.readers.scenes.files import SceneFolder
from tame3d.readers.tables import by_column, load_json, parse_rows, stream_records
from tame3d.records.hashes import file_checksum
from tame3d.records.matching import Matching
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.splits import Splits, room_of
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath


class _Row(QuestionRow):
    answers: tuple[Text, ...] = ()  # taken literally, since one of ScanQA's is "na"


class _Benchmark(DataSource):
    """Questions without poses. Every room is tested, under a fusion fitted on other rooms."""

    matching: ClassVar[Matching]
    columns: ClassVar[Mapping[str, str]] = {}  # our name for each column that is named otherwise

    name: Literal["scanqa", "vsibench"]
    questions: InputPath
    scenes: InputPath | None = None  # only backend=none does without
    sqa3d: InputPath | None = None  # the sqa_task folder, to train the experts in other rooms
    protocol: Literal["cross_fit"] = "cross_fit"
    max_questions: int | None = Field(None, ge=1)  # in each scene, the first
    cache_dir: Path | None = None

    def load(self, seed: int) -> Dataset:
        every_row = self._read_rows()
        rows = self._with_scenes(every_row)
        scene_ids = sorted({row.scene_id for row in rows})
        dataset = Dataset(
            questions=tuple(map(_question, rows)),
            answer_key=self._answer_key(rows),
            splits=Splits(scenes={"development": [], "calibration": [], "test": scene_ids}),
            checksums={"questions": file_checksum(self.questions)},
        )
        if len(rows) < len(every_row):
            caveat = (
                f"Only {len(rows):,} of the file's {len(every_row):,} questions were run, "
                f"in {len(scene_ids)} of its {len({row.scene_id for row in every_row})} scenes."
            )
            dataset = replace(dataset, caveats=(caveat,))
        if self.sqa3d:
            dataset = self._add_training(dataset, self.sqa3d, seed)
        if not self.scenes:
            return dataset
        scene_ids += (question.scene_id for question in dataset.training)
        folder = SceneFolder.open(self.scenes, scene_ids, self.cache_dir)
        return replace(dataset, scenes=folder, checksums=dataset.checksums | folder.checksums())

    def _read_rows(self) -> list[_Row]:
        records = []
        for place, record in stream_records(self.questions, _Row):
            cells = by_column(f"{self.questions}, {place}", record)
            records.append((place, {self.columns.get(k, k): v for k, v in cells.items()}))
        rows = parse_rows(self.questions, records, _Row)
        if unanswered := [row.question_id for row in rows if not row.truths]:
            raise InputError(f"{self.questions}: question {unanswered[0]} has no true answer")
        return rows

    def _with_scenes(self, rows: list[_Row]) -> list[_Row]:
        """Keep the rows whose scene is given, up to `max_questions` in each."""
        by_scene: dict[str, list[_Row]] = {}
        given = {path.stem for path in self.scenes.glob("*")} if self.scenes else None
        for row in rows:
            if given is None or row.scene_id in given:
                by_scene.setdefault(row.scene_id, []).append(row)
        if not by_scene:
            raise InputError(f"{self.scenes} has no scene that {self.questions} asks about")
        return [row for each in by_scene.values() for row in each[: self.max_questions]]

    def _answer_key(self, rows: list[_Row]) -> AnswerKey:
        return AnswerKey(
            matching=self.matching,
            answers={row.question_id: row.truths[0] for row in rows},
            further_answers={row.question_id: row.truths[1:] for row in rows if row.truths[1:]},
            kinds={row.question_id: row.kind or question_type(row.question) for row in rows},
            benchmark=self.name,
            benchmark_splits=("test",),
        )

    def _add_training(self, dataset: Dataset, root: Path, seed: int) -> Dataset:
        """Add SQA3D's training and validation questions, except those in the benchmark's rooms."""
        if not self.scenes:
            raise InputError("data.sqa3d trains the experts, which need data.scenes")
        sqa3d = Sqa3d(root=root, scenes=self.scenes, train=True, cache_dir=self.cache_dir).load(
            seed
        )
        tested = dataset.splits.rooms("test")
        posed = (*sqa3d.questions_in("development"), *sqa3d.training)
        training = tuple(q for q in posed if room_of(q.scene_id) not in tested)
        texts = tuple(q for q in sqa3d.training_texts if room_of(q.scene_id) not in tested)
        key = dataset.answer_key
        answers = sqa3d.answer_key.only({q.question_id for q in (*training, *texts)}).answers
        if shared := answers.keys() & key.answers.keys():
            raise InputError(f"question_id {min(shared)} is in both {self.questions} and SQA3D")
        return replace(
            dataset,
            answer_key=key.model_copy(update={"answers": key.answers | answers}),
            checksums=sqa3d.checksums | dataset.checksums,
            caveats=(*dataset.caveats, *sqa3d.caveats),
            training=training,
            training_texts=texts,
        )


class ScanQa(_Benchmark):
    """ScanQA's validation split, scored by exact match with any of a question's answers."""

    matching: ClassVar[Matching] = "sqa3d"

    name: Literal["scanqa"] = "scanqa"


class VsiBench(_Benchmark):
    """VSI-Bench, scored by accuracy on options and by mean relative accuracy on numbers."""

    matching: ClassVar[Matching] = "plain"
    columns: ClassVar[Mapping[str, str]] = {
        "id": "question_id",
        "scene_name": "scene_id",
        "question_type": "kind",
        "ground_truth": "answer",
    }

    name: Literal["vsibench"] = "vsibench"
    # The official metric gives partial credit, but a guarantee needs each answer correct or not.
    tolerance: float = Field(0.2, ge=0, le=1)  # of a measure, as a share of the truth

    def _answer_key(self, rows: list[_Row]) -> AnswerKey:
        measures = (r.question_id for r in rows if not r.options and r.kind != "object_counting")
        tolerances = dict.fromkeys(measures, self.tolerance)
        return super()._answer_key(rows).model_copy(update={"tolerances": tolerances})


def with_subset(dataset: Dataset, path: Path) -> Dataset:
    """Mark the questions that a JSON file lists, such as Real-3DQA's, for figures of their own."""
    listed = load_json(path)
    if not (isinstance(listed, list) and all(isinstance(each, int | str) for each in listed)):
        raise InputError(f"{path} must hold a JSON list of question ids")
    key, splits, scores = dataset.answer_key, dataset.splits, dataset.scores
    if not key.benchmark_splits:
        raise InputError("data.subset is for runs on a benchmark, such as SQA3D")
    scene_of = {q.question_id: q.scene_id for q in dataset.questions}
    if scores is not None:
        scene_of = dict(zip(scores.question_ids, scores.scene_ids, strict=True))
    scored = {scene_id for split in key.benchmark_splits for scene_id in splits.scenes[split]}
    wanted = set(map(str, listed))
    subset = tuple(sorted(each for each in wanted if scene_of.get(each) in scored))
    if not subset:
        raise InputError(f"{path} lists none of this run's test questions")
    if len(subset) < len(wanted):
        warn(f"Only {len(subset):,} of the {len(wanted):,} questions in {path.name} were run.")
    return replace(
        dataset,
        answer_key=key.model_copy(update={"subset": subset}),
        checksums=dataset.checksums | {"subset": file_checksum(path)},
    )


def _question(row: _Row) -> Question:
    return Question(
        question_id=row.question_id, scene_id=row.scene_id, text=row.question, options=row.options
    )
