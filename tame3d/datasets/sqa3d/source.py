"""`data=sqa3d`: SQA3D's questions, on object tables, on ScanNet scans, or on no scenes at all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from tame3d.datasets.dataset import Dataset, DataSource, NoScenes
from tame3d.datasets.sqa3d.files import (
    ByScene,
    Entry,
    Situation,
    read_list,
    read_split,
    split_files,
    training_situations_file,
)
from tame3d.errors import InputError
from tame3d.readers.scenes.files import SceneFolder
from tame3d.readers.scenes.scan_frame import ScanFrame
from tame3d.records.hashes import file_checksum
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits, require_disjoint_rooms, room_of
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath

TEST_SPLIT_QUESTIONS = 3519
TRAINING_SPLIT_QUESTIONS = 26623


class Sqa3d(DataSource):
    name: Literal["sqa3d"] = "sqa3d"
    root: InputPath
    scenes: InputPath | None = None  # without them, no question has a pose
    protocol: Literal["halves", "leave_one_out", "cross_fit", "official"] = "halves"
    train: bool = False  # also learn from the training split
    situations: InputPath | None = None  # the localization_task folder, to train `pose=text`
    subset: InputPath | None = None  # a JSON list of question ids that get figures of their own
    train_scenes: int | None = Field(None, ge=1)  # of the training split, with their geometry
    max_scenes: int | None = Field(None, ge=1)  # in each split
    max_questions: int | None = Field(None, ge=1)  # in each scene
    frames: InputPath | None = None  # a folder of posed RGB-D frames for each scene
    cache_dir: Path | None = None

    def load(self, seed: int) -> Dataset:
        self._check_settings()
        official = self.protocol == "official"
        names = ["train", "val", "test"] if self.train or official else ["val", "test"]
        if self.cross_fits and not self.scenes:  # no expert of ours is there to learn
            names = names[-1:]
        files = {name: split_files(self.root, name) for name in names}
        whole = {name: read_split(*files[name]) for name in names}
        paths = [path for pair in files.values() for path in pair]
        described = []
        if self.situations:
            paths.append(training_situations_file(self.situations))
            described = read_list(paths[-1], "annotations", Situation)
        rooms = {name: list(whole.get(name, ())) for name in ("train", "val", "test")}
        rooms["train"] += (each.scene_id for each in described)
        require_disjoint_rooms({f"SQA3D's {name} split": ids for name, ids in rooms.items()})

        # Only training scenes may be missing: a held-out split is scored whole or not at all.
        absent = self._absent(rooms["train"])
        texts = {name: each for name, each in whole.get("train", {}).items() if name in absent}
        used = {name: self._sample(name, whole[name], absent) for name in names}
        splits = self._splits(used)
        in_splits = {scene_id for scene_ids in splits.scenes.values() for scene_id in scene_ids}
        entries = {scene_id: each for split in used.values() for scene_id, each in split.items()}
        described = [each for each in described if each.scene_id not in absent]

        folder, frames = None, dict[str, ScanFrame]()
        if self.scenes:
            scene_ids = [*entries, *(each.scene_id for each in described)]
            folder = SceneFolder.open(self.scenes, scene_ids, self.cache_dir)
            frames = _frames(folder)
        fitted_scenes = [*used.get("train", ()), *(() if official else used.get("val", ()))]
        described += (
            entry.situation for name in dict.fromkeys(fitted_scenes) for entry in entries[name]
        )

        known = _flat(entries) + (_flat(texts) if self.train else [])
        questions = [_question(entry, frames) for entry in known]
        answers = {each.asked.question_id: each.answers for each in known}
        if len(answers) < len(known):
            raise InputError(f"{self.root}: a question_id is used in two splits")
        training = [each for each in questions if each.scene_id not in in_splits]
        return Dataset(
            questions=tuple(each for each in questions if each.scene_id in in_splits),
            answer_key=AnswerKey(
                matching="sqa3d",
                answers={key: truths[0] for key, truths in answers.items()},
                further_answers={key: truths[1:] for key, truths in answers.items() if truths[1:]},
                kinds={each.question_id: question_type(each.text) for each in questions},
                benchmark_splits=("test",) if official else ("calibration", "test"),
            ),
            splits=splits,
            scenes=folder or NoScenes(),
            checksums={path.name: file_checksum(path) for path in paths}
            | (folder.checksums() if folder else {}),
            caveats=(*self._caveats(whole, used, texts), *_caveats_on_centers(frames.values())),
            training=tuple(each for each in training if each.pose),
            training_texts=tuple(each for each in training if not each.pose),
            training_situations=_descriptions(described, frames) if folder else (),
        )

    def _check_settings(self) -> None:
        if self.train_scenes and not (self.train or self.protocol == "official"):
            raise InputError(
                "data.train_scenes needs data.train=true or data.protocol=official; "
                "otherwise the training split is not read"
            )
        if self.situations and not self.scenes:
            raise InputError("data.situations needs data.scenes, in which its poses are placed")

    def _absent(self, scene_ids: Iterable[str]) -> set[str]:
        """Return those that `scenes` lacks, if it is given."""
        if not (self.scenes and self.scenes.is_dir()):
            return set()
        return set(scene_ids) - {path.stem for path in self.scenes.iterdir()}

    def _sample(self, split: str, by_scene: ByScene, absent: set[str]) -> ByScene:
        """Choose the scenes and questions to use: the same under every seed, and nested by size."""
        shares = 2 if split == "test" and self.protocol != "official" else 1
        limits = [
            self.max_scenes and self.max_scenes * shares,
            self.train_scenes if split == "train" else None,
        ]
        limit = min(filter(None, limits), default=None)
        sample = {}
        for scene_id in sorted(sorted(by_scene.keys() - absent, key=_sampling_hash)[:limit]):
            entries = sorted(
                by_scene[scene_id], key=lambda entry: _sampling_hash(entry.asked.question_id)
            )
            kept = entries[: self.max_questions]
            sample[scene_id] = sorted(kept, key=lambda entry: entry.asked.question_id)
        return sample

    def _splits(self, used: dict[str, ByScene]) -> Splits:
        if self.protocol == "official":
            train, val, test = (list(used[name]) for name in ("train", "val", "test"))
            if not train:
                raise InputError(
                    f"{self.scenes} has no scene of the training split, "
                    "on which data.protocol=official develops"
                )
            return Splits(scenes={"development": train, "calibration": val, "test": test})
        rooms = len({room_of(scene_id) for scene_id in used["test"]})
        if rooms < 2:
            raise InputError(
                f"data.protocol={self.protocol} needs two or more rooms in the test split"
            )
        # Under cross-fitting, the validation split only trains the experts.
        development = () if self.cross_fits else used["val"]
        return Splits.draw(development, used["test"], (rooms + 1) // 2, self.split_seed)

    def _caveats(
        self, whole: dict[str, ByScene], used: dict[str, ByScene], texts: ByScene
    ) -> Iterator[str]:
        if (count := _count(whole["test"])) != TEST_SPLIT_QUESTIONS:
            yield (
                f"These files hold {count:,} test questions where SQA3D has "
                f"{TEST_SPLIT_QUESTIONS:,}, so figures are not those of its whole test split."
            )
        samples = [
            f"{_count(used[name]):,} of {_count(whole[name]):,} {name} questions "
            f"in {len(used[name])} of {len(whole[name])} scenes"
            for name in whole
            if _count(used[name]) + (_count(texts) if name == "train" else 0) < _count(whole[name])
        ]
        if samples:
            yield f"Only a sample was run: {'; '.join(samples)}."
        if self.protocol == "official":
            yield (
                "The official protocol calibrates on the validation split, so the guarantee is "
                "void for anything tuned on it, the offline backend's grammar included."
            )
        if "train" in whole and (count := _count(whole["train"])) < TRAINING_SPLIT_QUESTIONS:
            yield (
                f"Fitted on part of the training split: these files hold {count:,} of its "
                f"{TRAINING_SPLIT_QUESTIONS:,} questions."
            )
        if texts:
            use = "only their words and answers are used" if self.train else "they are left out"
            yield f"{_count(texts):,} training questions name a scene that is not given; {use}."


def _frames(folder: SceneFolder) -> dict[str, ScanFrame]:
    return {scene_id: folder.frame_of(folder.read(scene_id)) for scene_id in folder.files}


def _caveats_on_centers(frames: Iterable[ScanFrame]) -> Iterator[str]:
    sources = Counter(frame.mesh_center_source for frame in frames)
    for source in sorted(sources.keys() - {"mesh"}):
        effect = (
            "fitted to the situations, which flatters any pose read from them"
            if "situation" in source
            else f"estimated (from: {source}), so their true poses are approximate"
        )
        yield f"The mesh centres of {sources[source]} of {sources.total()} scenes were {effect}."


def _question(entry: Entry, frames: Mapping[str, ScanFrame]) -> Question:
    asked, annotation = entry.asked, entry.annotation
    frame = frames.get(asked.scene_id)
    return Question(
        question_id=asked.question_id,
        scene_id=asked.scene_id,
        text=asked.question,
        situation=asked.situation,
        pose=frame.pose(annotation.position, annotation.rotation) if frame else None,
    )


def _descriptions(
    situations: Iterable[Situation], frames: Mapping[str, ScanFrame]
) -> tuple[Question, ...]:
    """Return each description of a pose once, as a question with no text."""
    distinct = {
        (each.scene_id, text): each
        for each in situations
        for text in (each.situation, *each.alternative_situation)
        if text
    }
    return tuple(
        Question(
            question_id=f"situation-{number}",
            scene_id=scene_id,
            text="",
            situation=text,
            pose=frames[scene_id].pose(each.position, each.rotation),
        )
        for number, ((scene_id, text), each) in enumerate(distinct.items())
    )


def _sampling_hash(name: str) -> int:
    return derive_seed(0, "sample", name)


def _flat(by_scene: ByScene) -> list[Entry]:
    return [entry for entries in by_scene.values() for entry in entries]


def _count(by_scene: ByScene) -> int:
    return sum(map(len, by_scene.values()))
