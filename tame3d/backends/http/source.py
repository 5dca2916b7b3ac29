"""`backend=http`: its settings, and how its parts are put together."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.monitors import BallotWatch, Budget, FailureShare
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
from tame3d.backends.http.roles.ballot import Scoring
from tame3d.backends.http.roles.baselines import Baselines
from tame3d.backends.http.roles.manager import ModelManager, system_prompt
from tame3d.backends.http.roles.phrasings import count_wordings, read_wordings, write_wordings
from tame3d.backends.http.roles.role_models import RoleModels
from tame3d.backends.http.roles.scoring import BallotScorer
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource, Development
from tame3d.errors import warn
from tame3d.records.hashes import digest, source_digest
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS


class HttpSource(BackendSource):
    """Models behind OpenAI-compatible chat servers. docs/models.md explains every key."""

    remote: ClassVar[bool] = True
    version: ClassVar[int | None] = 1

    name: Literal["http"] = "http"
    samples: int = Field(16, ge=1, le=1024)
    base_url: BaseUrl | None = None
    api_key_env: VariableName | None = None
    text_model: str | None = None  # the manager and the critic
    vision_model: str | None = None  # both experts, and the baselines
    profile: Profile = Field(default_factory=Profile)
    roles: dict[Role, RoleOverride] = Field(
        default_factory=lambda: dict.fromkeys(ROLES, RoleOverride())
    )
    sampling: Sampling = Field(default_factory=Sampling)
    manager: Literal["model", "offline"] = "model"
    scoring: Scoring = "samples"
    learn: bool = True  # how the development answers word each meaning
    baselines: bool = False

    concurrency: int = Field(8, ge=1, le=1024)
    timeout_s: float = Field(300.0, gt=0, le=86_400)
    retries: int = Field(10, ge=0, le=1000)
    max_requests: int | None = Field(None, ge=0)
    max_tokens_total: int | None = Field(None, ge=0)
    max_failure_share: float = Field(0.2, ge=0, le=1)

    @model_validator(mode="after")
    def _models_are_named(self) -> Self:
        unnamed = {_model_key(e.role) for e in self.endpoints().values() if not e.model}
        if unnamed:
            wanted = " ".join(f"backend.{key}=NAME" for key in sorted(unnamed))
            raise ValueError(
                f"the model identifiers are not filled in: add {wanted} as your server names "
                "them (one vision model can be both), and backend.base_url=URL if you have not"
            )
        return self

    @model_validator(mode="after")
    def _no_url_holds_a_key(self) -> Self:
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
        stand_in = " with the offline manager" if self.manager == "offline" else ""
        return f"model server ({', '.join(names)}){stand_in}"

    def measurements(self, replay_dir: Path) -> JsonObject:
        """Tally what a run asked of its servers, for its metrics."""
        return {"usage": usage(replay_dir)}

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        """Count how the development answers word each meaning. This makes no request."""
        if self.learn:
            write_wordings(policy_dir, count_wordings(development), config_hash)

    @contextmanager
    def connect(self, responses: Responses) -> Iterator[Chat]:
        """Open a chat. Leaving wakes waiting threads, and lets requests in flight be recorded."""
        halt = Halt(self.concurrency)
        transport = None
        if not responses.replaying:
            transport = Transport(self.endpoints().values(), halt, self.timeout_s, self.retries)
        budget = Budget(self.max_requests, self.max_tokens_total)
        try:
            yield Chat(transport, responses, halt, budget, self.sampling.repairs)
        except KeyboardInterrupt:
            if count := halt.in_flight:
                warn(f"waiting to record {count} request(s) in flight; Ctrl-C gives them up")
            raise
        finally:
            halt.stop("the run was stopped")

    @contextmanager
    def open(self, policy_dir: Path | None, responses: Responses) -> Iterator[HttpBackend]:
        # A replay pays for nothing, and one question alone has no share to speak of.
        watched = responses.folder is not None and not responses.replaying
        limit = self.max_failure_share if watched else 1.0
        models = RoleModels(self.endpoints(), self.sampling)
        with ExitStack() as stack:
            chat = stack.enter_context(self.connect(responses))
            failures = FailureShare(limit, "experts' turns", chat.halt)
            # One each, or the many samples of self-consistency would hide the others' failures.
            baseline_failures = {
                name: FailureShare(limit, f"{name} answers", chat.halt) for name in BASELINES
            }
            baselines = Baselines(chat, models, baseline_failures) if self.baselines else None
            manager = ModelManager(chat, models).plan
            if self.manager == "offline":
                manager = stack.enter_context(OfflineSource().open(None, Responses())).plan
            wordings = read_wordings(policy_dir if self.learn else None)
            watches = {expert: BallotWatch(expert) for expert in EXPERTS}
            scorer = BallotScorer(chat, models, wordings, self.scoring, self.samples, watches)
            yield HttpBackend(chat, models, manager, scorer, failures, baselines)
            for watch in watches.values():
                watch.check()
            for share in (failures, *baseline_failures.values()):
                share.check()


def _model_key(role: Role) -> str:
    return "text_model" if role in ("manager", "critic") else "vision_model"
