"""Everything that a run is told, as checked settings."""

from collections.abc import Mapping
from typing import Self, TypeVar

from pydantic import Field, SerializeAsAny, ValidationError, model_validator

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Policy
from tame3d.backends.http.source import HttpSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.source import BackendSource
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.datasets.dataset import DataSource, Regime
from tame3d.datasets.files import UserFiles
from tame3d.datasets.instances import DegradedInstances, OracleInstances, PredictedInstances
from tame3d.datasets.poses import NoisyPose, OraclePose, PredictedPose
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.sqa3d import Sqa3d
from tame3d.errors import InputError, invalid
from tame3d.geometry.camera import Camera
from tame3d.records.matching import Matching
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import replay_dirs_in
from tame3d.settings import InputPath, Settings
from tame3d.simulation.study import Simulation

S = TypeVar("S", bound=Settings)

# The groups whose options are classes, default first. A stored config names its options, and is
# opened through this table: a run's folder never gets to say which code is imported.
OPTIONS: dict[str, dict[str, type[Settings]]] = {
    "data": {"rooms": GeneratedRooms, "sqa3d": Sqa3d, "files": UserFiles, "synthetic": Simulation},
    "backend": {"offline": OfflineSource, "http": HttpSource},
    "pose": {"oracle": OraclePose, "noisy": NoisyPose, "predicted": PredictedPose},
    "instances": {
        "oracle": OracleInstances,
        "degraded": DegradedInstances,
        "predicted": PredictedInstances,
    },
}


class Agents(Settings):
    """The settings that decide how episodes go, whatever data they meet."""

    backend: SerializeAsAny[BackendSource] = Field(default_factory=OfflineSource)
    critic: Critic = Field(default_factory=Critic)
    acquisition: Acquisition = Field(default_factory=Acquisition)
    camera: Camera = Field(default_factory=Camera)

    def policy(self, matching: Matching) -> Policy:
        samples, smoothing = self.backend.samples, self.backend.smoothing
        return Policy(self.camera, self.acquisition, self.critic, matching, samples, smoothing)


class Conclusion(Settings):
    """The settings to the right of the trajectories, which is all that a reuse needs."""

    seed: int = 17
    fusion: Fusion = Field(default_factory=Fusion)
    rule: Rule = Field(default_factory=Rule)
    workers: int | None = Field(None, ge=1)
    report: bool = True

    @staticmethod
    def of(config: JsonObject) -> "Conclusion":
        """Its part of a stored config."""
        return checked(Conclusion, {key: config[key] for key in Conclusion.model_fields})


class Job(Agents, Conclusion):
    data: SerializeAsAny[DataSource] | Simulation = Field(default_factory=GeneratedRooms)
    pose: SerializeAsAny[Regime] = Field(default_factory=OraclePose)
    instances: SerializeAsAny[Regime] = Field(default_factory=OracleInstances)
    calibration: InputPath | None = None
    responses: tuple[InputPath, ...] = ()
    stop_at_acceptance: bool = False
    allow_uncertified: bool = False

    @model_validator(mode="after")
    def _responses_can_serve(self) -> Self:
        if self.responses and not self.backend.remote:
            raise ValueError("responses= saves a server's requests; offline, use reuse=")
        for path in self.responses:
            if not replay_dirs_in(path):
                raise ValueError(f"responses: {path} holds no run with recorded responses")
        return self

    @model_validator(mode="after")
    def _baselines_have_every_round(self) -> Self:
        compares = isinstance(self.backend, HttpSource) and self.backend.baselines
        if compares and self.stop_at_acceptance:
            raise ValueError("baselines are compared at the last round; drop stop_at_acceptance")
        return self

    @property
    def rounds(self) -> int:
        return self.acquisition.budget + 1


def checked(kind: type[S], values: Mapping[str, object], group: str = "") -> S:
    """Settings from plain values, or an error that names the config key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise invalid("bad setting", error, group) from None


def option(group: str, values: JsonObject) -> Settings:
    """The option of `group` that `values` name."""
    kind = OPTIONS[group].get(values["name"])
    if kind is None:
        raise InputError(f"{group}={values['name']} is not built in; select it yourself")
    return checked(kind, values, group)
