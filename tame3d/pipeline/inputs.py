"""A run's data under its regimes, checked before any work, and its copy in `data/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.files import UserFiles, boxes_digest
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.fingerprints import policy_parts, regime_part
from tame3d.pipeline.job import Job
from tame3d.records.hashes import digest, require_same
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject, Record
from tame3d.records.run_folder import RunFolder, StoredScene
from tame3d.records.splits import Split, Splits, require_disjoint_rooms, room_of
from tame3d.records.storage import write_json, write_lines


@dataclass(frozen=True)
class Inputs:
    dataset: Dataset
    tables: dict[str, StoredScene]
    calibrated: RunFolder | None  # the run whose policy and calibration are applied

    @classmethod
    def load(cls, job: Job) -> "Inputs":
        if not isinstance(source := job.data, DataSource):
            raise InputError("data=synthetic has no scenes to look at; choose other data")
        calibrated = open_calibrated(job.calibration) if job.calibration else None
        if calibrated and isinstance(source, UserFiles):
            source = source.model_copy(update={"test_only": True})
        dataset = source.load(job.seed)
        if calibrated:
            dataset = _test_split_only(dataset, calibrated)
        dataset = job.instances.apply(job.pose.apply(dataset, job.seed), job.seed)
        scene_ids = sorted({question.scene_id for question in dataset.questions})
        tables = {
            scene_id: StoredScene(scene_id=scene_id, objects=dataset.scenes.load(scene_id).objects)
            for scene_id in scene_ids
        }
        return cls(dataset, tables, calibrated)

    def questions(self, split: Split) -> list[Question]:
        scene_ids = set(self.dataset.splits.scenes[split])
        return [question for question in self.dataset.questions if question.scene_id in scene_ids]

    def answered(self, split: Split) -> list[Question]:
        answers = self.dataset.answer_key.answers
        return [question for question in self.questions(split) if question.question_id in answers]

    def calibration_rooms(self) -> int:
        return len({room_of(question.scene_id) for question in self.answered("calibration")})

    def content_digest(self, questions: Sequence[Question]) -> str:
        """Of these questions and their scenes' boxes."""
        scene_ids = sorted({question.scene_id for question in questions})
        records: list[Record] = [*questions, *(self.tables[scene_id] for scene_id in scene_ids)]
        return digest([record.model_dump_json() for record in records])[:16]

    def development_digest(self) -> str:
        questions, answers = self.answered("development"), self.dataset.answer_key.answers
        truths = [answers[question.question_id] for question in questions]
        return digest([self.content_digest(questions), truths])[:16]

    def fingerprint_parts(self, job: Job) -> JsonObject:
        """Refuses a stored calibration that was made under other parts."""
        parts = policy_parts(job, self.dataset.answer_key.matching, self.dataset.scenes.geometry)
        parts |= {"pose": regime_part(job.pose), "instances": regime_part(job.instances)}
        if self.calibrated:
            return under_calibration(parts, self.calibrated)
        return parts | {"development": self.development_digest() if job.backend.learns else None}

    def store(self, folder: RunFolder, config_hash: str) -> None:
        dataset = self.dataset
        store_data(folder, config_hash, dataset.splits, dataset.answer_key, dataset.questions)
        for scene_id, table in self.tables.items():
            write_json(folder.scene_path(scene_id), stamped(table, config_hash))


def open_calibrated(path: object) -> RunFolder:
    """A finished run whose calibration and fitted experts are as it left them."""
    folder = RunFolder.finished(str(path))
    folder.require_intact("calibration.json", "policy/", "data/splits.json")
    if "simulation" in folder.manifest().fingerprint_parts:
        raise InputError(f"{path} is a simulation, whose calibration applies to no real episode")
    return folder


def under_calibration(parts: JsonObject, calibrated: RunFolder) -> JsonObject:
    """The parts once that run's fitted experts are taken over, if its calibration holds."""
    stored = calibrated.manifest().fingerprint_parts
    parts = parts | {"development": stored["development"]}
    refusal = f"the calibration in {calibrated.path} has another fingerprint, so it does not apply"
    require_same(stored, parts, refusal)
    return parts


def _test_split_only(dataset: Dataset, calibrated: RunFolder) -> Dataset:
    test, key, manifest = dataset.splits.scenes["test"], dataset.answer_key, calibrated.manifest()
    if manifest.config["calibration"]:
        raise InputError(
            f"{calibrated.path} only applied a calibration; name the run that made it, "
            f"{manifest.config['calibration']}"
        )
    used = calibrated.splits().scenes
    require_disjoint_rooms(
        {
            f"the development split of {calibrated.path}": used["development"],
            f"the calibration split of {calibrated.path}": used["calibration"],
            "this run's test split": test,
        }
    )
    _require_no_copies(dataset, calibrated)
    tested = set(test)
    questions = tuple(question for question in dataset.questions if question.scene_id in tested)
    ids = {question.question_id for question in questions}
    answers = {name: answer for name, answer in key.answers.items() if name in ids}
    caveat = (
        "Only the test split was run, under another run's calibration. "
        "The guarantee covers only scenes like that run's calibration scenes."
    )
    return replace(
        dataset,
        questions=questions,
        splits=Splits(scenes={"development": [], "calibration": [], "test": test}),
        answer_key=AnswerKey(
            # With no answers to match, the calibration's own matching is as good as any.
            matching=key.matching if answers else manifest.fingerprint_parts["matching"],
            answers=answers,
            kinds={name: kind for name, kind in key.kinds.items() if name in ids},
            benchmark_splits=("test",) if key.benchmark_splits else (),
        ),
        checksums=dataset.checksums | {"calibration": manifest.files["calibration.json"]},
        caveats=(*dataset.caveats, caveat, *calibration_caveats(calibrated)),
    )


def _require_no_copies(dataset: Dataset, calibrated: RunFolder) -> None:
    """A room is the same room under another name: by its file, or by its boxes."""
    used, stored = calibrated.splits().scenes, calibrated.manifest().inputs
    originals = {
        content: scene_id
        for scene_id in used["development"] + used["calibration"]
        for content in (stored.get(f"scenes/{scene_id}"), boxes_digest(calibrated.scene(scene_id)))
        if content
    }
    for scene_id in dataset.splits.scenes["test"]:
        checksum = dataset.checksums.get(f"scenes/{scene_id}", "")
        boxes = boxes_digest(dataset.scenes.load(scene_id)) or ""
        if original := originals.get(checksum) or originals.get(boxes):
            raise MismatchError(
                f"test scene {scene_id} is a copy of {original}, which served to calibrate "
                f"{calibrated.path}; that would void the guarantee"
            )


def calibration_caveats(calibrated: RunFolder) -> list[str]:
    return [f"Of the calibration: {caveat}" for caveat in calibrated.manifest().caveats]


def stamped(content: Record | Mapping[str, object], config_hash: str) -> JsonObject:
    values = content.model_dump(mode="json") if isinstance(content, Record) else content
    return {"config_hash": config_hash, **values}


def store_data(
    folder: RunFolder,
    config_hash: str,
    splits: Splits,
    answer_key: AnswerKey,
    questions: Sequence[Question] = (),
) -> None:
    write_json(folder.splits_path, stamped(splits, config_hash))
    write_json(folder.answers_path, stamped(answer_key, config_hash))
    write_lines(folder.questions_path, questions, config_hash)
