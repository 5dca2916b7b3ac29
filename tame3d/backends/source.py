"""How the pipeline gets a backend: fingerprint it, let it fit, then open it."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Protocol, TypeAlias, TypeVar

from pydantic import Field

from tame3d.agents.backend import Backend
from tame3d.agents.episode import USUAL_EXPERTS, Policy, Reach
from tame3d.backends.recording import Responses
from tame3d.errors import InputError
from tame3d.geometry.scene import Scene
from tame3d.records import splits
from tame3d.records.hashes import without_operational
from tame3d.records.matching import Matching
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.settings import InputPath, Settings

T = TypeVar("T")
# Plays a sample of the run's episodes, and returns how many questions each stands for.
PlaySample: TypeAlias = Callable[[Backend], float]


class SceneMap(Protocol):
    def __call__(self, job: Callable[[Scene, Sequence[Question]], T]) -> Iterator[T]:
        """Run `job` on each scene and its questions in worker processes; results keep order."""


@dataclass(frozen=True)
class Development:
    """The development and training data, which is all that a backend may learn from."""

    questions: Sequence[Question]  # only those with an answer
    answers: Mapping[str, str]
    matching: Matching
    policy: Policy
    seed: int
    workers: int
    map_scenes: SceneMap  # over `questions`
    # Rooms used only for training. No episode is scored in them, so every fit may use them.
    training_rooms: frozenset[str] = frozenset()
    texts: Sequence[Question] = ()  # further questions in `answers`, whose rooms have no table
    room_of: Callable[[str], str] = splits.room_of  # a scene's room, by the dataset's grouping
    # Each maps over the same questions with more of the truth than the regimes let episodes see.
    map_true_scenes: Sequence[SceneMap] = ()


class BackendSource(Settings):
    """The settings of a backend. Subclass it and implement `open` to add a `backend` option.

    Args:
        name: The option's name, which is stored with a run.
        samples: The number of votes that an expert spreads over the candidates.
        smoothing: The pseudo-count added to each candidate's votes.
        checkpoint: The output of `task=train` or of a run, to use instead of fitting.

    Raises:
        pydantic.ValidationError: If a setting is unknown or out of range.

    Example:
        >>> class MySource(BackendSource):
        ...     def open(self, policy_dir, responses):
        ...         return contextlib.nullcontext(MyBackend(responses))
    """

    # A remote backend is paid for and waits on a network: its episodes run in threads.
    remote: ClassVar[bool] = False
    # Raise it when the scores change. Unless the class sets its own, its file is hashed too.
    version: ClassVar[int | None] = None

    name: str
    samples: int = Field(256, ge=1, le=65_536)
    smoothing: float = Field(0.25, gt=0)
    checkpoint: InputPath | None = None

    @property
    def experts(self) -> dict[str, Reach]:
        """The experts' names, each with the part of the room that its world holds."""
        return dict(USUAL_EXPERTS)

    @property
    def independent_experts(self) -> tuple[str, ...]:
        """The names of further experts that give their own answers after each round."""
        return ()

    @property
    def local_part(self) -> "BackendSource | None":
        """The part of a remote backend that needs no server, and so can run ahead in processes."""
        return None

    @property
    def learns(self) -> bool:
        """Whether `fit` uses the development data, which then joins the fingerprint."""
        return False

    @property
    def episodes_at_once(self) -> int:
        """How many episodes of a remote backend to keep in flight."""
        return 1

    def fingerprint(self) -> JsonObject:
        """Return the settings that decide this backend's scores."""
        return without_operational(self.model_dump(mode="json", exclude={"checkpoint"}))

    def describe(self) -> str:
        """Return the backend's label, which is quoted beside a run's figures."""
        return self.name

    def measurements(self, replay_dir: Path) -> JsonObject:
        """Return what to add to `metrics.json`, given the run's recorded responses."""
        return {}

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        """Fit the backend, and write the result to `policy_dir`.

        A development room must later be scored by a fit that left it out, since its scores set
        the temperatures.
        """

    def check_cost(self, policy_dir: Path | None, responses: Responses, sample: PlaySample) -> None:
        """Print what the episodes will cost, and raise `RunStoppedError` if that is too much."""

    @abstractmethod
    def open(
        self, policy_dir: Path | None, responses: Responses
    ) -> AbstractContextManager[Backend]:
        """Open a backend that asks through `responses`. Without a policy it is unfitted."""


class NoBackend(BackendSource):
    """`backend=none`: no episodes, so that only outside experts answer."""

    version: ClassVar[int] = 1

    name: Literal["none"] = "none"

    @property
    def experts(self) -> dict[str, Reach]:
        return {}

    def open(
        self, policy_dir: Path | None, responses: Responses
    ) -> AbstractContextManager[Backend]:
        raise InputError("backend=none has no experts to ask; choose another backend")
