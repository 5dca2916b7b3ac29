"""The settings and the connection that every backend with a model server shares."""

import os
import sys
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal, Self
from weakref import WeakKeyDictionary

from pydantic import Field, model_validator

from tame3d.agents.backend import Backend
from tame3d.backends.http.client.budget import Budget, Cost
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.dry_run import DryRunTransport
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.monitors import FailureMonitor
from tame3d.backends.http.client.prompts import TEMPLATES
from tame3d.backends.http.client.settings import (
    BaseUrl,
    Endpoint,
    Profile,
    Role,
    RoleOverride,
    Sampling,
    VariableName,
)
from tame3d.backends.http.client.state import ServerState
from tame3d.backends.http.client.transport import Transport
from tame3d.backends.http.client.usage import usage
from tame3d.backends.http.roles.manager import system_prompt
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource, PlaySample
from tame3d.errors import warn
from tame3d.records.hashes import digest, source_digest
from tame3d.records.record import JsonObject

# A `Room` connects anew for each question, with the same `Responses`.
_STATES: WeakKeyDictionary[Responses, tuple["ServerSource", ServerState]] = WeakKeyDictionary()


class ServerSource(BackendSource):
    """A backend that asks OpenAI-compatible chat servers. `HttpSource` documents the settings."""

    remote: ClassVar[bool] = True
    role_names: ClassVar[tuple[Role, ...]]

    base_url: BaseUrl | None = None
    api_key_env: VariableName | None = None
    text_model: str | None = None
    vision_model: str | None = None
    profile: Profile = Field(default_factory=Profile)
    roles: dict[Role, RoleOverride] = Field(default_factory=dict)
    sampling: Sampling = Field(default_factory=Sampling)
    manager: Literal["model", "offline"] = "model"
    scoring: str

    concurrency: int = Field(8, ge=1, le=1024)
    timeout_s: float = Field(300.0, gt=0, le=86_400)
    retries: int = Field(10, ge=0, le=1000)
    max_requests: int | None = Field(None, ge=0)
    max_tokens_total: int | None = Field(10_000_000, ge=0)
    max_failure_share: float = Field(0.2, ge=0, le=1)

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        if unknown := sorted(self.roles.keys() - set(self.role_names)):
            raise ValueError(f"it has no role {unknown[0]}, only {', '.join(self.role_names)}")
        unnamed = {self._model_key(e.role) for e in self.endpoints().values() if not e.model}
        if unnamed:
            wanted = " ".join(f"backend.{key}=NAME" for key in sorted(unnamed))
            raise ValueError(
                f"the model identifiers are not filled in: add {wanted} as your server names "
                "them (one vision model can be both), and backend.base_url=URL if you have not"
            )
        return self

    @model_validator(mode="after")
    def _check_urls_for_keys(self) -> Self:
        places: list[ServerSource | RoleOverride] = [self, *self.roles.values()]
        for name in filter(None, (place.api_key_env for place in places)):
            key = os.environ.get(name, "").strip()
            if len(key) >= 8 and any(key in (place.base_url or "") for place in places):
                raise ValueError(f"a base_url holds the key in {name}, and would be stored")
        return self

    @property
    def episodes_at_once(self) -> int:
        """Run a few more than may ask at once, so that no slot idles while pictures are drawn."""
        return self.concurrency + self.concurrency // 4

    def endpoints(self) -> dict[str, Endpoint]:
        """Return the endpoint of each role that a model plays."""
        roles = (role for role in self.role_names if role != "manager" or self.manager == "model")
        return {role: self._endpoint(role) for role in roles}

    def model_names(self) -> str:
        return ", ".join(dict.fromkeys(endpoint.model for endpoint in self.endpoints().values()))

    def server_fingerprint(self) -> JsonObject:
        """Return the models, prompts and sampling settings that decide the servers' replies."""
        parts = self.model_dump(mode="json", include={"sampling", "manager"})
        parts["prompts"] = source_digest(TEMPLATES.glob("*.j2"))[:16]
        parts["roles"] = {
            role: {
                "model": endpoint.model,
                "profile": endpoint.profile.model_dump(mode="json", exclude={"context_check"}),
            }
            for role, endpoint in self.endpoints().items()
        }
        if self.manager == "model":
            parts["manager_prompt"] = digest(system_prompt())[:16]  # it follows the language
        return parts

    def measurements(self, replay_dir: Path) -> JsonObject:
        return {"usage": usage(replay_dir)}

    @contextmanager
    def open(self, policy_dir: Path | None, responses: Responses) -> Iterator[Backend]:
        with self.connect(responses) as chat, self.open_on(chat, policy_dir) as backend:
            yield backend

    @abstractmethod
    def open_on(self, chat: Chat, policy_dir: Path | None) -> AbstractContextManager[Backend]:
        """Open the backend on a connection."""

    @contextmanager
    def connect(self, responses: Responses) -> Iterator[Chat]:
        """Open a chat. Leaving wakes waiting threads, and lets requests in flight be recorded."""
        halt, transport = Halt(self.concurrency), None
        if not responses.replaying:
            transport = Transport(self.endpoints().values(), halt, self.timeout_s, self.retries)
        try:
            yield Chat(
                self.endpoints(), self.sampling, transport, responses, halt, self._state(responses)
            )
        except KeyboardInterrupt:
            if count := halt.in_flight:
                warn(f"waiting to record {count} request(s) in flight; Ctrl-C gives them up")
            raise
        finally:
            halt.stop("the run was stopped")

    def estimate_cost(
        self, policy_dir: Path | None, responses: Responses, sample: PlaySample
    ) -> Cost:
        """Estimate the requests that are not recorded yet, by a dry run of a sample of episodes."""
        transport, records = DryRunTransport(), replace(responses, dry_run=True)
        state = ServerState(Budget(None, None))
        chat = Chat(self.endpoints(), self.sampling, transport, records, Halt(1), state)
        with self.open_on(chat, policy_dir) as backend:
            scale = sample(backend)
        return transport.cost * scale

    def check_cost(self, policy_dir: Path | None, responses: Responses, sample: PlaySample) -> None:
        if responses.replaying:
            return
        with self.connect(responses) as chat:  # which also checks the URL and the key
            estimate = self.estimate_cost(policy_dir, responses, sample)
            cap = (
                f"{self.max_tokens_total:,} tokens" if self.max_tokens_total is not None else "off"
            )
            print(
                f"Estimate for {self.model_names()}: about {estimate}. "
                f"The cap is {cap} (backend.max_tokens_total).",
                file=sys.stderr,
            )
            chat.state.budget.require_room(estimate)

    def failure_monitor(self, chat: Chat, what: str) -> FailureMonitor:
        # A replay pays for nothing, and a single question has no meaningful failure rate.
        responses = chat.responses
        paying = responses.folder is not None and not (responses.replaying or responses.dry_run)
        return FailureMonitor(self.max_failure_share if paying else 1.0, what, chat.halt)

    def _state(self, responses: Responses) -> ServerState:
        source, state = _STATES.get(responses, (None, None))
        if state is None or source is not self:
            caps = self.max_requests, self.max_tokens_total
            state = ServerState(Budget(*caps, responses.ledger, responses.config_hash))
            if not responses.replaying:
                state.restore(responses)
            _STATES[responses] = self, state
        return state

    def _model_key(self, role: Role) -> str:
        return "text_model" if role in ("manager", "critic") else "vision_model"

    def _endpoint(self, role: Role) -> Endpoint:
        own = self.roles.get(role, RoleOverride())
        elsewhere = own.base_url not in (None, self.base_url)
        return Endpoint(
            role=role,
            model=(own.model or getattr(self, self._model_key(role)) or "").strip(),
            base_url=own.base_url or self.base_url,
            # One server's key is never sent to another.
            api_key_env=own.api_key_env or (None if elsewhere else self.api_key_env),
            profile=own.profile or self.profile,
        )
