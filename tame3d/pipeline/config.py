"""Everything that a run is told, as one checked object."""

from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field, SerializeAsAny, ValidationError, model_validator

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Policy
from tame3d.backends.http.source import HttpSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.source import BackendSource, NoBackend
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.datasets.dataset import Dataset, DataSource, Regime
from tame3d.datasets.files import UserFiles
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import InputError, MismatchError, invalid
from tame3d.geometry.camera import Camera
from tame3d.records.hashes import without_operational
from tame3d.records.matching import Matching
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.regimes.instances import DegradedInstances, OracleInstances, PredictedInstances
from tame3d.regimes.poses import NoisyPose, OraclePose, PredictedPose
from tame3d.regimes.text_pose import TextPose
from tame3d.settings import InputPath, Settings
from tame3d.simulation.study import Simulation

S = TypeVar("S", bound=Settings)


def by_name(*options: type[Settings]) -> dict[str, type[Settings]]:
    return {option.model_fields["name"].default: option for option in options}


# The groups whose options are classes, default first. A stored config names its options, and is
# opened through this table: a run's folder never gets to say which code is imported.
OPTIONS = {
    "data": by_name(GeneratedRooms, Sqa3d, UserFiles, ScoredQuestions, Simulation),
    "backend": by_name(OfflineSource, HttpSource, NoBackend),
    "pose": by_name(OraclePose, NoisyPose, PredictedPose, TextPose),
    "instances": by_name(OracleInstances, DegradedInstances, PredictedInstances),
}
# What only acts on scores, and so may change in a reuse or between jobs that share episodes.
DECIDING = ("rule", "fusion", "withhold", "acquisition.give_up")
# What a reuse has in its own config. The rest of its settings are its source's.
REUSE_KEYS = ("fusion", "rule", "withhold", "acquisition", "workers", "report")


class Agents(Settings):
    """The settings that decide how episodes go, whatever data they meet."""

    backend: SerializeAsAny[BackendSource] = Field(default_factory=OfflineSource)
    critic: Critic = Field(default_factory=Critic)
    acquisition: Acquisition = Field(default_factory=Acquisition)
    camera: Camera = Field(default_factory=Camera)

    def policy(self, matching: Matching) -> Policy:
        voting = (self.backend.samples, self.backend.smoothing, self.backend.experts)
        return Policy(self.camera, self.acquisition, self.critic, matching, *voting)


class Config(Agents):
    """A run's settings. Its fields are the keys and groups of docs/configuration.md."""

    seed: int = 17
    data: SerializeAsAny[DataSource] = Field(default_factory=GeneratedRooms)
    pose: SerializeAsAny[Regime] = Field(default_factory=OraclePose)
    instances: SerializeAsAny[Regime] = Field(default_factory=OracleInstances)
    outside: tuple[InputPath, ...] = ()
    fusion: Fusion = Field(default_factory=Fusion)
    rule: SerializeAsAny[Rule] = Field(default_factory=Rule)
    withhold: bool = False
    calibration: InputPath | None = None
    replay: InputPath | None = Field(None, exclude=True)  # the run whose responses alone serve
    responses: tuple[InputPath, ...] = ()
    stop_at_acceptance: bool = False
    allow_uncertified: bool = False
    workers: int | None = Field(None, ge=1)
    report: bool = True

    @model_validator(mode="after")
    def _settings_go_together(self) -> Self:
        if self.responses and not self.backend.remote:
            raise ValueError("responses= saves a server's requests; offline, use reuse=")
        if self.stop_at_acceptance and getattr(self.backend, "baselines", False):
            raise ValueError("baselines are compared at the last round; drop stop_at_acceptance")
        if self.stop_at_acceptance and self.data.leaves_one_out:
            raise ValueError("leave_one_out calibrates on every round; drop stop_at_acceptance")
        if self.calibration and (self.backend.checkpoint or self.data.leaves_one_out):
            raise ValueError("calibration= brings its own checkpoint and thresholds")
        if self.source and without_operational(self.settings()) != without_operational(
            settings_of(self.source)
        ):
            require_every_round(self.source)
        scored = isinstance(self.data, Simulation | ScoredQuestions)
        if not (scored or self.backend.experts or self.outside):
            raise ValueError("backend=none needs outside=[FILE], or there is no expert")
        if scored or not self.backend.experts:
            idle = ["critic", "camera", "pose", "instances", "stop_at_acceptance"]
            idle += ["backend"] * (scored and bool(self.backend.experts))
            idle += ["calibration" if isinstance(self.data, Simulation) else "acquisition"]
            fields = Config.model_fields
            for name in idle:
                if getattr(self, name) != fields[name].get_default(call_default_factory=True):
                    raise ValueError(f"this run has no episodes, so {name} has no effect")
            if self.acquisition.policy != Acquisition().policy:
                raise ValueError("this run has no headings, so acquisition.policy has no effect")
        return self

    @classmethod
    def reusing(cls, run: str | Path, **changes: object) -> "Config":
        """The config that decides a finished run's scores anew, with `changes` such as `rule`."""
        stored = settings_of(RunFolder.finished(run))
        kept = {key: stored[key] for key in ("seed", *REUSE_KEYS)}
        return checked(cls, kept | {"data": StoredRun(path=run)} | changes)

    @property
    def source(self) -> RunFolder | None:
        """The run whose data this one takes over."""
        return self.data.folder if isinstance(self.data, StoredRun) else None

    @property
    def calls_server(self) -> bool:
        return self.backend.remote and not self.replay

    def needs_episodes(self, dataset: Dataset) -> bool:
        """Whether our own experts are to be asked, as they are not where the data comes scored."""
        return dataset.scores is None and bool(self.backend.experts)

    def settings(self) -> JsonObject:
        """The config as a manifest holds it. A reuse's is that of the run that it stands for."""
        values = self.model_dump(mode="json")
        if not isinstance(self.data, StoredRun):
            return values
        stored = settings_of(self.data.folder)
        split = self.data.model_dump(include={"split_seed", "protocol"}, exclude_none=True)
        own = {key: values[key] for key in REUSE_KEYS}
        outside = stored["outside"] + values["outside"]
        return stored | own | {"data": stored["data"] | split, "outside": outside}


def settings_of(run: RunFolder) -> JsonObject:
    """A run's stored config, with the keys that its format lacked as it behaved."""
    stored = run.manifest().config
    return (
        {"outside": [], "withhold": False}
        | stored
        | {
            "fusion": {"ties": "first"} | stored["fusion"],
            "acquisition": {"give_up": False} | stored["acquisition"],
        }
    )


def require_every_round(run: RunFolder) -> None:
    """Refuse to decide anew a run whose episodes stopped under its own thresholds."""
    if run.manifest().config["stop_at_acceptance"]:
        raise MismatchError(
            f"{run.path} stopped its test episodes at acceptance, so they cannot be decided "
            f"anew; run without stop_at_acceptance and with responses=[{run.path}]"
        )


def checked(kind: type[S], values: JsonObject, group: str = "") -> S:
    """Settings from plain values, or an error that names the config key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise invalid("bad setting", error, group) from None


def option(group: str, values: JsonObject) -> Settings:
    """The built-in option of `group` that `values` name."""
    if (kind := OPTIONS[group].get(values["name"])) is None:
        raise InputError(f"{group}={values['name']} is not built in; select it yourself")
    return checked(kind, values, group)
