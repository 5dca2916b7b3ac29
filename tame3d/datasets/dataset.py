"""What every source of data gives the pipeline, and how regimes alter it."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tame3d.geometry.rasters import GeometryKind
from tame3d.geometry.scene import Scene
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject
from tame3d.records.splits import Splits
from tame3d.settings import Settings


class SceneStore(Protocol):
    """Loads scenes on demand, also in worker processes, so that few are in memory at a time."""

    @property
    def geometry(self) -> GeometryKind: ...

    def load(self, scene_id: str) -> Scene: ...


@dataclass(frozen=True)
class Dataset:
    questions: tuple[Question, ...]  # in an order that the split seed does not affect
    answer_key: AnswerKey
    splits: Splits
    scenes: SceneStore
    checksums: dict[str, str]  # of input files, under names that survive moving their folder
    caveats: tuple[str, ...] = ()  # what to say beside any figure from this data
    measurements: JsonObject = field(default_factory=dict)  # such as a localiser's accuracy
    # Questions that only teach: they are in the answer key, and in no split.
    training: tuple[Question, ...] = ()  # those whose scenes `scenes` can load
    training_texts: tuple[Question, ...] = ()  # those whose rooms have no table
    training_situations: tuple[Question, ...] = ()  # described poses, for a localiser; no answers

    @property
    def scene_ids(self) -> list[str]:
        return sorted({question.scene_id for question in self.questions})


class DataSource(Settings):
    """An option of the `data` group."""

    name: str
    split_seed: int = 17

    @abstractmethod
    def load(self, seed: int) -> Dataset:
        """Read and check everything that can be checked before the episodes start."""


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
        """This regime, ready to apply what `fit` wrote."""
        return self

    @abstractmethod
    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        """The dataset as episodes are to see it, its training questions included."""
