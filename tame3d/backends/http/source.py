"""`backend=http`."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tame3d.backends.http.backend import HttpBackend
from tame3d.backends.http.baselines import Baselines
from tame3d.backends.http.cast import Cast
from tame3d.backends.http.chat import Chat
from tame3d.backends.http.guards import Budget, FailureShare
from tame3d.backends.http.halt import Halt
from tame3d.backends.http.options import (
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
from tame3d.backends.http.prompts import TEMPLATES
from tame3d.backends.http.transport import Transport
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource
from tame3d.errors import Tame3DWarning
from tame3d.records.hashes import code_digest
from tame3d.records.record import JsonObject

_OFFLINE_PACKAGE = Path(__file__).parents[1] / "offline"


class HttpSource(BackendSource):
    remote: ClassVar[bool] = True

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
    baselines: bool = False

    concurrency: int = Field(8, ge=1, le=1024)
    timeout_s: float = Field(300.0, gt=0, le=86_400)
    retries: int = Field(10, ge=0, le=1000)
    max_requests: int | None = Field(None, ge=0)
    max_tokens_total: int | None = Field(None, ge=0)
    max_failure_share: float = Field(0.2, ge=0, le=1)

    @model_validator(mode="after")
    def _models_are_named(self) -> Self:
        unnamed = {_model_key(role) for role, e in self.endpoints().items() if not e.model}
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
    def episodes_at_once(self) -> int:
        """A few more than may ask at once, so that no slot is idle while pictures are drawn."""
        return self.concurrency + self.concurrency // 4

    def endpoints(self) -> dict[Role, Endpoint]:
        """Of the roles that a model plays."""
        played = (role for role in ROLES if role != "manager" or self.manager == "model")
        return {role: self._endpoint(role) for role in played}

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
        parts = self.model_dump(
            mode="json", include={"name", "samples", "smoothing", "sampling", "manager"}
        )
        parts["prompts"] = code_digest([TEMPLATES])
        parts["roles"] = {
            role: {"model": endpoint.model, "profile": endpoint.profile.model_dump(mode="json")}
            for role, endpoint in self.endpoints().items()
        }
        if self.manager == "offline":
            parts["offline_manager"] = code_digest([_OFFLINE_PACKAGE])
        return parts

    @contextmanager
    def connect(self, responses: Responses) -> Iterator[Chat]:
        """Leaving it wakes the threads that wait, and lets the requests in flight be recorded."""
        halt = Halt(self.concurrency)
        transport = None
        if not responses.replaying:
            transport = Transport(self.endpoints().values(), halt, self.timeout_s, self.retries)
        budget = Budget(self.max_requests, self.max_tokens_total)
        try:
            yield Chat(transport, responses, halt, budget, self.sampling.repairs)
        except KeyboardInterrupt:
            if count := halt.in_flight:
                message = f"waiting to record {count} request(s) in flight; Ctrl-C gives them up"
                warnings.warn(message, Tame3DWarning, stacklevel=1)
            raise
        finally:
            halt.stop("the run was stopped")

    @contextmanager
    def open(self, policy_dir: Path | None, responses: Responses) -> Iterator[HttpBackend]:
        # A replay pays for nothing, and one question alone has no share to speak of.
        watched = responses.folder is not None and not responses.replaying
        limit = self.max_failure_share if watched else 1.0
        cast = Cast(self.endpoints(), self.sampling)
        with ExitStack() as stack:
            chat = stack.enter_context(self.connect(responses))
            failures = FailureShare(limit, "experts' turns", chat.halt)
            # One each, or the many samples of self-consistency would hide the others' failures.
            baseline_failures = {
                name: FailureShare(limit, f"{name} answers", chat.halt) for name in BASELINES
            }
            baselines = Baselines(chat, cast, baseline_failures) if self.baselines else None
            stand_in = None
            if self.manager == "offline":
                stand_in = stack.enter_context(OfflineSource().open(None, Responses())).plan
            yield HttpBackend(chat, cast, self.samples, failures, stand_in, baselines)
            for share in (failures, *baseline_failures.values()):
                share.check()


def _model_key(role: Role) -> str:
    return "text_model" if role in ("manager", "critic") else "vision_model"
