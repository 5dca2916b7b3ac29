"""The dataset that every source gives the pipeline, and the regimes that alter it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tame3d.errors import InputError
from tame3d.geometry.rasters import GeometryKind
from tame3d.geometry.scene import Scene
from tame3d.readers.frames.placing import SceneFrames
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject
from tame3d.records.scores import Scores
from tame3d.records.splits import Split, Splits
from tame3d.settings import Settings


class SceneStore(Protocol):
    """Loads scenes on demand, also in worker processes, so that few are in memory at a time."""

    @property
    def geometry(self) -> GeometryKind: ...

    def load(self, scene_id: str) -> Scene: ...


class NoScenes:
    """The scenes of data that has none."""

    geometry: GeometryKind = "boxes"

    def load(self, scene_id: str) -> Scene:
        raise InputError(
            "this data has no scenes for episodes to look at; "
            "name them with data.scenes=DIR, or use backend=none outside=[FILE]"
        )


@dataclass(frozen=True)
class Dataset:
    """Questions, their answers, their scenes, and how they are split, grouped and scored."""

    questions: tuple[Question, ...]  # in an order that the split seed does not affect
    answer_key: AnswerKey
    splits: Splits  # it also groups scenes into rooms
    scenes: SceneStore = field(default_factory=NoScenes)
    # Of input files, under names that survive moving their folder.
    checksums: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()  # what to say beside any figure from this data
    measurements: JsonObject = field(default_factory=dict)  # such as a localiser's accuracy
    # Whether an answer is correct, given the true ones. By default, the answer key's matching says.
    scorer: Callable[[str, Sequence[str]], bool] | None = None
    scores: Scores | None = None  # where the data comes scored, so that no episode is needed
    outside: tuple[Scores, ...] = ()  # other models' scores on the same questions
    # Whether a question counts as not understood if an outside run says so. Format 2 ignored that.
    outside_withholds: bool = True
    frames: Mapping[str, SceneFrames] = field(default_factory=dict)  # by scene, from `data.frames`
    signatures: JsonObject = field(default_factory=dict)  # of the scenes before any regime
    # Questions that are only trained on: they are in the answer key, and in no split.
    training: tuple[Question, ...] = ()  # those whose scenes `scenes` can load
    training_texts: tuple[Question, ...] = ()  # those whose rooms have no table
    training_situations: tuple[Question, ...] = ()  # described poses, for a localiser; no answers

    @property
    def scene_ids(self) -> list[str]:
        return sorted({question.scene_id for question in self.questions})

    def questions_in(self, split: Split) -> list[Question]:
        scene_ids = set(self.splits.scenes[split])
        return [question for question in self.questions if question.scene_id in scene_ids]

    def answered_in(self, split: Split) -> list[Question]:
        """Return the split's questions that have a true answer."""
        return [q for q in self.questions_in(split) if q.question_id in self.answer_key.answers]

    def answer_key_for(self, scores: Scores) -> AnswerKey:
        """Return the answer key, with the dataset's own scorer's verdict on each answer."""
        key, scorer = self.answer_key, self.scorer
        if scorer is None:
            return key
        accepted = {}
        for q, question_id in enumerate(scores.question_ids):
            given = {*scores.labels[q].flat, *(each[q] for each in scores.baselines.values())}
            if truths := key.truths(question_id):
                accepted[question_id] = [
                    a for a in sorted(given - {None, OTHER}) if scorer(a, truths)
                ]
        return key.model_copy(update={"accepted": accepted})


class DataSource(Settings):
    """The base class of the `data` group's options. Subclass it to add a dataset.

    Args:
        name: The option's name, which stored runs record.
        split_seed: The seed that splits the held-out rooms into calibration and test.

    Example:
        See "Adding a dataset" in docs/extending.md.
    """

    name: str
    split_seed: int = 17

    @property
    def leaves_one_out(self) -> bool:
        """Whether it has a `protocol` that asks for each test room to be left out in turn."""
        return getattr(self, "protocol", None) == "leave_one_out" or self.cross_fits

    @property
    def cross_fits(self) -> bool:
        """Whether its `protocol` asks for the test rooms to fit one another's fusion."""
        return getattr(self, "protocol", None) == "cross_fit"

    def apply_protocol(self, splits: Splits) -> Splits:
        """Return the splits that `load` gave as the `protocol` uses them."""
        if self.cross_fits:
            return splits.cross_fitting(self.split_seed)
        return splits.leaving_one_out() if self.leaves_one_out else splits

    @abstractmethod
    def load(self, seed: int) -> Dataset:
        """Read the data, and check all that can be checked before the episodes start.

        Args:
            seed: The run's seed, for data that is generated.

        Returns:
            The questions with their answers, scenes and splits.

        Raises:
            InputError: A file or a setting cannot be used.
        """


class Regime(Settings):
    """An option of the `pose` or `instances` group. Its settings, less paths, are fingerprinted."""

    name: str

    @property
    def learns(self) -> bool:
        """Whether `fit` writes anything."""
        return False

    def fit(self, dataset: Dataset, seed: int, policy_dir: Path) -> None:
        """Learn from the development split and `dataset.training`, and write it to `policy_dir`."""

    def fitted(self, policy_dir: Path) -> "Regime":
        """Return this regime, ready to apply what `fit` wrote."""
        return self

    @abstractmethod
    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        """Return the dataset as episodes are to see it, its training questions included."""
