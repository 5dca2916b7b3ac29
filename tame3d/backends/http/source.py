"""`backend=http`: its settings, and how its parts are put together."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tame3d.backends.http.client.budget import Budget
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.monitors import FailureMonitor, ModelMonitor
from tame3d.backends.http.client.prompts import TEMPLATES
from tame3d.backends.http.client.settings import (
    BASELINES,
    ROLES,
    BaseUrl,
    Endpoint,
    Profile,
    Role,
    RoleOverride,
    Sampling,
    VariableName,
)
from tame3d.backends.http.client.transport import Transport
from tame3d.backends.http.client.usage import usage
from tame3d.backends.http.roles.backend import HttpBackend
from tame3d.backends.http.roles.ballot import BallotMonitor, Scoring
from tame3d.backends.http.roles.baselines import Baselines
from tame3d.backends.http.roles.manager import ModelManager, system_prompt
from tame3d.backends.http.roles.phrasings import FILE_NAME, count_phrasings, read_phrasings
from tame3d.backends.http.roles.scoring import BallotScorer
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource, Development
from tame3d.errors import warn
from tame3d.records.hashes import digest, source_digest
from tame3d.records.record import JsonObject
from tame3d.records.storage import stamped, write_json
from tame3d.records.trajectory import EXPERTS


class HttpSource(BackendSource):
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
        max_tokens_total: The same limit for tokens.

    Raises:
        pydantic.ValidationError: If a model is not named, or a URL may contain a key.

    Example:
        >>> server = HttpSource(base_url=url, text_model=name, vision_model=name)
        >>> Room("kitchen.json", agents=Agents(backend=server)).ask("Is there a fridge?")
    """

    remote: ClassVar[bool] = True
    version: ClassVar[int | None] = 1

    name: Literal["http"] = "http"
    samples: int = Field(16, ge=1, le=1024)
    base_url: BaseUrl | None = None
    api_key_env: VariableName | None = None
    text_model: str | None = None
    vision_model: str | None = None
    reported_models: tuple[str, ...] = ()  # what the server may call a model that has an alias
    profile: Profile = Field(default_factory=Profile)
    roles: dict[Role, RoleOverride] = Field(
        default_factory=lambda: dict.fromkeys(ROLES, RoleOverride())
    )
    sampling: Sampling = Field(default_factory=Sampling)
    manager: Literal["model", "offline"] = "model"
    scoring: Scoring = "samples"
    learn: bool = True  # how the development answers phrase each meaning
    baselines: bool = False

    concurrency: int = Field(8, ge=1, le=1024)
    timeout_s: float = Field(300.0, gt=0, le=86_400)
    retries: int = Field(10, ge=0, le=1000)
    max_requests: int | None = Field(None, ge=0)
    max_tokens_total: int | None = Field(None, ge=0)
    max_failure_share: float = Field(0.2, ge=0, le=1)

    @model_validator(mode="after")
    def _check_model_names(self) -> Self:
        unnamed = {_model_key(e.role) for e in self.endpoints().values() if not e.model}
        if unnamed:
            wanted = " ".join(f"backend.{key}=NAME" for key in sorted(unnamed))
            raise ValueError(
                f"the model identifiers are not filled in: add {wanted} as your server names "
                "them (one vision model can be both), and backend.base_url=URL if you have not"
            )
        return self

    @model_validator(mode="after")
    def _check_urls_for_keys(self) -> Self:
        places: list[HttpSource | RoleOverride] = [self, *self.roles.values()]
        for name in filter(None, (place.api_key_env for place in places)):
            key = os.environ.get(name, "").strip()
            if len(key) >= 8 and any(key in (place.base_url or "") for place in places):
                raise ValueError(f"a base_url holds the key in {name}, and would be stored")
        return self

    @property
    def learns(self) -> bool:
        return self.learn

    @property
    def episodes_at_once(self) -> int:
        """Run a few more than may ask at once, so that no slot idles while pictures are drawn."""
        return self.concurrency + self.concurrency // 4

    def endpoints(self) -> dict[str, Endpoint]:
        """Return the endpoint of each role that a model plays."""
        roles = (role for role in ROLES if role != "manager" or self.manager == "model")
        return {role: self._endpoint(role) for role in roles}

    def _endpoint(self, role: Role) -> Endpoint:
        own = self.roles.get(role, RoleOverride())
        elsewhere = own.base_url not in (None, self.base_url)
        return Endpoint(
            role=role,
            model=(own.model or getattr(self, _model_key(role)) or "").strip(),
            base_url=own.base_url or self.base_url,
            # One server's key is never sent to another.
            api_key_env=own.api_key_env or (None if elsewhere else self.api_key_env),
            profile=own.profile or self.profile,
        )

    def fingerprint(self) -> JsonObject:
        deciding = {"name", "samples", "smoothing", "sampling", "manager", "scoring", "learn"}
        parts = self.model_dump(mode="json", include=deciding)
        if self.reported_models:
            parts["reported_models"] = list(self.reported_models)
        parts["prompts"] = source_digest(TEMPLATES.glob("*.j2"))[:16]
        parts["roles"] = {
            role: {
                "model": endpoint.model,
                "profile": endpoint.profile.model_dump(mode="json", exclude={"context_check"}),
            }
            for role, endpoint in self.endpoints().items()
        }
        if self.manager == "offline":
            parts["offline_manager"] = OfflineSource.version
        else:
            parts["manager_prompt"] = digest(system_prompt())[:16]  # it follows the language
        return parts

    def describe(self) -> str:
        """Name the models, for the label that is quoted beside a run's figures."""
        names = dict.fromkeys(endpoint.model for endpoint in self.endpoints().values())
        manager = " with the offline manager" if self.manager == "offline" else ""
        return f"model server ({', '.join(names)}){manager}"

    def measurements(self, replay_dir: Path) -> JsonObject:
        return {"usage": usage(replay_dir)}

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        """Count how the development answers phrase each meaning. This makes no request."""
        if self.learn:
            write_json(policy_dir / FILE_NAME, stamped(count_phrasings(development), config_hash))

    @contextmanager
    def connect(self, responses: Responses) -> Iterator[Chat]:
        """Open a chat. Leaving wakes waiting threads, and lets requests in flight be recorded."""
        endpoints, halt, transport = self.endpoints(), Halt(self.concurrency), None
        if not responses.replaying:
            transport = Transport(endpoints.values(), halt, self.timeout_s, self.retries)
        budget = Budget(self.max_requests, self.max_tokens_total)
        models = ModelMonitor(self.reported_models)
        try:
            yield Chat(endpoints, self.sampling, transport, responses, halt, budget, models)
        except KeyboardInterrupt:
            if count := halt.in_flight:
                warn(f"waiting to record {count} request(s) in flight; Ctrl-C gives them up")
            raise
        finally:
            halt.stop("the run was stopped")

    @contextmanager
    def open(self, policy_dir: Path | None, responses: Responses) -> Iterator[HttpBackend]:
        # A replay pays for nothing, and a single question has no meaningful failure rate.
        monitored = responses.folder is not None and not responses.replaying
        limit = self.max_failure_share if monitored else 1.0
        with ExitStack() as stack:
            chat = stack.enter_context(self.connect(responses))
            failures = FailureMonitor(limit, "experts' turns", chat.halt)
            # One each, or the many samples of self-consistency would hide the others' failures.
            baseline_failures = {
                name: FailureMonitor(limit, f"{name} answers", chat.halt) for name in BASELINES
            }
            baselines = Baselines(chat, baseline_failures) if self.baselines else None
            manager = ModelManager(chat).plan
            if self.manager == "offline":
                manager = stack.enter_context(OfflineSource().open(None, Responses())).plan
            phrasings = read_phrasings(policy_dir if self.learn else None)
            monitors = {expert: BallotMonitor(expert) for expert in EXPERTS}
            scorer = BallotScorer(chat, phrasings, self.scoring, self.samples, monitors)
            yield HttpBackend(chat, manager, scorer, failures, baselines)
            for monitor in monitors.values():
                monitor.check()
            for counted in (failures, *baseline_failures.values()):
                counted.check()


def _model_key(role: Role) -> str:
    return "text_model" if role in ("manager", "critic") else "vision_model"
