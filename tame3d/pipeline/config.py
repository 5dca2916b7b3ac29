"""A run's settings, as one validated object."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, SerializeAsAny, model_validator

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Policy
from tame3d.agents.exploring import Map
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.source import BackendSource
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.datasets.dataset import Dataset, DataSource, Regime
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import MismatchError
from tame3d.geometry.camera import Camera
from tame3d.pipeline.defaults import (
    REUSE_KEYS,
    complete_agents,
    complete_config,
    complete_reuse,
    stored_settings,
)
from tame3d.programs.world import Conventions
from tame3d.readers.predictions.settings import OutsideEntry
from tame3d.records.hashes import without_operational
from tame3d.records.matching import Matching
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.regimes.instances import OracleInstances
from tame3d.regimes.poses import OraclePose
from tame3d.settings import InputPath, Settings, validate_settings
from tame3d.simulation.study import Simulation


class Agents(Settings):
    """The settings of an episode, whatever data it meets.

    Each group takes an option's name, a dict of its keys or a settings object.

    Args:
        backend: Who plays the roles.
        critic: Whether the experts' claims are checked.
        acquisition: How many further looks an episode may take, and how it chooses them.
        map: `known`, or `explored` if every role knows only what the looks so far have shown.
        camera: The picture size, field of view, eye height and pitch.
        conventions: `everyday` or `sqa3d`: what words such as "the chair" and "on" mean. A run's
            default is `sqa3d` for SQA3D and ScanQA.

    Raises:
        Tame3DError: An option is unknown, or its values are invalid.

    Example:
        >>> Agents(acquisition="four").acquisition.budget
        4
    """

    backend: SerializeAsAny[BackendSource] = Field(default_factory=OfflineSource)
    critic: Critic = Field(default_factory=Critic)
    acquisition: Acquisition = Field(default_factory=Acquisition)
    map: Map = Field(default_factory=Map)
    camera: Camera = Field(default_factory=Camera)
    conventions: Conventions = "everyday"

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: Mapping[str, object]) -> JsonObject:
        return {**given, **complete_agents(given)}

    def policy(self, matching: Matching) -> Policy:
        """Return everything but the backend that decides an episode's course."""
        voting = (self.backend.samples, self.backend.smoothing, self.backend.experts)
        return Policy(
            self.camera,
            self.acquisition,
            self.critic,
            matching,
            *voting,
            independent_experts=self.backend.independent_experts,
            conventions=self.conventions,
            explored=self.map.name == "explored",
        )


class Config(Agents):
    """A run's settings. They have the same names and defaults as on the command line.

    Each group takes an option's name, a dict of its keys or a settings object. See `Agents` for
    `backend`, `critic`, `acquisition`, `map`, `camera` and `conventions`.

    Args:
        seed: The source of all randomness. `data.split_seed` follows it unless it is set.
        data: The questions, their answers and their rooms.
        pose: Where the observer's pose comes from.
        instances: Where a room's objects come from.
        outside: Other models' answers, each of which joins as an expert: a file, a DataFrame,
            a finished run, or a dict with its `path` and a `preset`, `columns` or `model`.
        fusion: How the experts' scores are combined. The default depends on the data.
        rule: The stopping rule and its levels. The default depends on the data.
        withhold: Answer no question that was not understood. The default depends on the data.
        calibration: A finished run, whose experts and thresholds are applied to new questions.
        assume_exchangeable: State that the data may be treated like the calibration's, although
            it is of another kind.
        replay: A finished run, whose recorded responses are the only ones used.
        responses: Earlier runs, whose recorded responses serve identical requests to a server.
        stop_at_acceptance: End each test episode once it is decided.
        allow_uncertified: Call a server although there are too few scenes to calibrate.
        workers: The number of processes. The default is one for each core, up to 8.
        report: Whether a stored run gets `report.html`.

    Raises:
        Tame3DError: An option is unknown, or conflicts with the run named by `calibration`.
        ValueError: A value is invalid, or two settings do not go together.

    Example:
        >>> config = Config(rule="question_risk", acquisition="none", fusion="log_pool")
        >>> config.acquisition.budget
        0
    """

    seed: int = 17
    data: SerializeAsAny[DataSource] = Field(default_factory=GeneratedRooms)
    pose: SerializeAsAny[Regime] = Field(default_factory=OraclePose)
    instances: SerializeAsAny[Regime] = Field(default_factory=OracleInstances)
    outside: tuple[OutsideEntry, ...] = ()
    fusion: Fusion = Field(default_factory=Fusion)
    rule: SerializeAsAny[Rule] = Field(default_factory=Rule)
    withhold: bool = False
    calibration: InputPath | None = None
    assume_exchangeable: bool = False
    replay: InputPath | None = Field(None, exclude=True)
    responses: tuple[InputPath, ...] = ()
    stop_at_acceptance: bool = False
    allow_uncertified: bool = False
    workers: int | None = Field(None, ge=1)
    report: bool = True

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: Mapping[str, object]) -> JsonObject:
        return complete_config(given)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.responses and not self.backend.remote:
            raise ValueError("responses= saves a server's requests; offline, use reuse=")
        if self.stop_at_acceptance and getattr(self.backend, "baselines", False):
            raise ValueError("baselines are compared at the last round; drop stop_at_acceptance")
        if self.stop_at_acceptance and self.data.leaves_one_out:
            raise ValueError("this protocol calibrates on every round; drop stop_at_acceptance")
        if self.acquisition.give_up and self.data.cross_fits:
            raise ValueError("cross_fit has no development split for acquisition.give_up")
        if self.stop_at_acceptance and self.outside:
            raise ValueError("outside experts join after the episodes; drop stop_at_acceptance")
        if self.calibration and (self.backend.checkpoint or self.data.leaves_one_out):
            raise ValueError("calibration= brings its own checkpoint and thresholds")
        if isinstance(self.data, StoredRun) and self.data.scored and not self.repeats_source:
            require_every_round(self.data.folder)
        if self.map.name == "explored" and self.pose.name == "text":
            raise ValueError("pose=text reads every box, so it would leak the room to map=explored")
        if self.map.name == "explored" and self.instances.name == "degraded":
            raise ValueError("instances=degraded would leak unseen objects' labels to map=explored")
        comes_scored = isinstance(self.data, Simulation | ScoredQuestions)
        if not (comes_scored or self.backend.experts or self.outside):
            raise ValueError("backend=none needs outside=[FILE], or there is no expert")
        if comes_scored or not self.backend.experts:
            self._refuse_episode_settings()
        return self

    def _refuse_episode_settings(self) -> None:
        """Refuse the settings that a run without episodes would ignore."""
        unused = ["critic", "map", "camera", "pose", "instances", "stop_at_acceptance"]
        unused.append("calibration" if isinstance(self.data, Simulation) else "acquisition")
        if self.backend.experts:
            unused.append("backend")
        for name in unused:
            default = Config.model_fields[name].get_default(call_default_factory=True)
            if getattr(self, name) != default:
                raise ValueError(f"this run has no episodes, so {name} has no effect")
        if self.acquisition.policy != Acquisition().policy:
            raise ValueError("this run has no headings, so acquisition.policy has no effect")

    @classmethod
    def reusing(cls, run: str | Path, **changes: object) -> "Config":
        """Build the config that decides a finished run's scores again, as `reuse=` does.

        Args:
            run: The finished run's folder.
            **changes: The settings to change, such as `rule`, `fusion`, `outside` or
                `data={"protocol": "cross_fit"}`.

        Returns:
            A config with the run's own settings wherever `changes` is silent.

        Raises:
            Tame3DError: The folder holds no finished run, or a change would need new episodes.

        Example:
            >>> Config.reusing("outputs/first", rule="scene_risk")  # doctest: +SKIP
        """
        return validate_settings(cls, complete_reuse(RunFolder.finished(run), changes))

    @property
    def source(self) -> RunFolder | None:
        """The run whose data this one reuses."""
        return self.data.folder if isinstance(self.data, StoredRun) else None

    @property
    def repeats_source(self) -> bool:
        """Whether it reuses a run's scores, and changes nothing that could change a result."""
        if not (isinstance(self.data, StoredRun) and self.data.scored):
            return False
        ours, theirs = self.settings(), stored_settings(self.data.folder)
        return without_operational(ours) == without_operational(theirs)

    @property
    def calls_server(self) -> bool:
        return self.backend.remote and not self.replay

    def needs_episodes(self, dataset: Dataset) -> bool:
        """Return whether our own experts are to be asked. They are not if the data comes scored."""
        return dataset.scores is None and bool(self.backend.experts)

    def settings(self) -> JsonObject:
        """Return the config as a manifest holds it. A reuse keeps its source's other settings."""
        values = self.model_dump(mode="json")
        if not isinstance(self.data, StoredRun):
            return values
        stored = stored_settings(self.data.folder)
        split = self.data.model_dump(
            mode="json", include={"split_seed", "protocol", "subset"}, exclude_none=True
        )
        own = {key: values[key] for key in REUSE_KEYS}
        if not self.data.scored:  # its episodes are run again
            own["conventions"] = self.conventions
        outside = stored["outside"] + values["outside"]
        return stored | own | {"data": stored["data"] | split, "outside": outside}


def require_every_round(run: RunFolder) -> None:
    """Refuse to decide a run again if its episodes stopped under its own thresholds."""
    if run.manifest().config["stop_at_acceptance"]:
        raise MismatchError(
            f"{run.path} stopped its test episodes at acceptance, so they cannot be decided "
            f"again; run without stop_at_acceptance and with responses=[{run.path}]"
        )
