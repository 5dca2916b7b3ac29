"""`backend=http`: its settings, and how its parts are put together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from tame3d.agents.backend import Plan, PlanRequest
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.settings import (
    BASELINES,
    Role,
    RoleOverride,
)
from tame3d.backends.http.roles.backend import HttpBackend
from tame3d.backends.http.roles.ballot import BallotMonitor, Scoring
from tame3d.backends.http.roles.baselines import Baselines
from tame3d.backends.http.roles.manager import ModelManager
from tame3d.backends.http.roles.phrasings import fit_phrasings, read_phrasings
from tame3d.backends.http.roles.scoring import BallotScorer
from tame3d.backends.http.server import ServerSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS

_ROLES: tuple[Role, ...] = ("manager", "critic", "egocentric", "global")


class HttpSource(ServerSource):
    """A backend in which models behind OpenAI-compatible chat servers play every role.

    The arguments are the `backend.` keys of the command line. docs/models.md explains them all.

    Args:
        base_url: The API's root, such as `http://localhost:8000/v1`.
        text_model: The model of the manager and the critic.
        vision_model: The model of both experts and the baselines.
        api_key_env: The name of the environment variable that holds the key, if one is needed.
        profile: How this kind of server differs from OpenAI's.
        scoring: `samples` counts sampled votes; `logprobs` reads the options' probabilities.
        max_requests: The run stops, resumably, after this many requests.
        max_tokens_total: The same limit for tokens; 10 million by default, and None for no limit.

    Raises:
        pydantic.ValidationError: If a model is not named, or a URL may contain a key.

    Example:
        >>> server = HttpSource(base_url=url, text_model=name, vision_model=name)
        >>> Room("kitchen.json", agents=Agents(backend=server)).ask("Is there a fridge?")
    """

    version: ClassVar[int | None] = 2
    role_names: ClassVar[tuple[Role, ...]] = _ROLES

    name: Literal["http"] = "http"
    samples: int = Field(16, ge=1, le=1024)
    roles: dict[Role, RoleOverride] = Field(
        default_factory=lambda: dict.fromkeys(_ROLES, RoleOverride())
    )
    scoring: Scoring = "samples"
    learn: bool = True  # how the development answers phrase each meaning
    baselines: bool = False

    @property
    def learns(self) -> bool:
        return self.learn

    def fingerprint(self) -> JsonObject:
        deciding = {"name", "samples", "smoothing", "scoring", "learn"}
        parts = self.model_dump(mode="json", include=deciding) | self.server_fingerprint()
        if self.manager == "offline":
            parts["offline_manager"] = OfflineSource.version
        return parts

    def describe(self) -> str:
        manager = " with the offline manager" if self.manager == "offline" else ""
        return f"model server ({self.model_names()}){manager}"

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        """Count how the development answers phrase each meaning. This makes no request."""
        if self.learn:
            fit_phrasings(development, policy_dir, config_hash)

    @contextmanager
    def open_on(self, chat: Chat, policy_dir: Path | None) -> Iterator[HttpBackend]:
        failures = self.failure_monitor(chat, "experts' turns")
        # One each, or the many samples of self-consistency would hide the others' failures.
        baseline_failures = {
            name: self.failure_monitor(chat, f"{name} answers") for name in BASELINES
        }
        baselines = Baselines(chat, baseline_failures) if self.baselines else None
        phrasings = read_phrasings(policy_dir if self.learn else None)
        monitors = {expert: BallotMonitor(expert) for expert in EXPERTS}
        scorer = BallotScorer(chat, phrasings, self.scoring, self.samples, monitors)
        manager = _plan_offline if self.manager == "offline" else ModelManager(chat).plan
        yield HttpBackend(chat, manager, scorer, failures, baselines)
        for monitor in monitors.values():
            monitor.check()
        for counted in (failures, *baseline_failures.values()):
            counted.check()


def _plan_offline(request: PlanRequest) -> Plan:
    """Plan with a new offline backend, since one cannot be shared between threads."""
    with OfflineSource().open(None, Responses()) as offline:
        return offline.plan(request)
