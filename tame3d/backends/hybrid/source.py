"""The settings of `backend=hybrid`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from tame3d.agents.backend import Backend
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.settings import MODEL_ROLE, Role, RoleOverride
from tame3d.backends.http.roles.phrasings import fit_phrasings, read_phrasings
from tame3d.backends.http.server import ServerSource
from tame3d.backends.hybrid.backend import HybridBackend
from tame3d.backends.hybrid.expert import AnswerScoring, ModelExpert
from tame3d.backends.offline.backend import OfflineBackend
from tame3d.backends.offline.experts.fits import Fits
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.source import Development
from tame3d.records.record import JsonObject

_ROLES: tuple[Role, ...] = (MODEL_ROLE, "manager")


class HybridSource(ServerSource, OfflineSource):
    """The offline experts, joined by a model that answers in at most three requests a question.

    It takes the settings of `OfflineSource`, and the server settings of `HttpSource`.

    Args:
        base_url: The API's root, such as `http://localhost:8000/v1`.
        vision_model: The model that answers.
        text_model: The model that writes a program where the grammar cannot read a question.
            It is `vision_model` unless given.
        manager: With `offline`, no model ever writes a program.
        scoring: `logprobs`, `samples` or `answer`. `auto` takes the first that the server offers.
        model_samples: How many answers to sample, where they are sampled.

    Raises:
        InputError: If the model is not named, or a URL may contain a key.

    Example:
        >>> server = HybridSource(base_url=url, vision_model=name)
        >>> Room("kitchen.json", agents=Agents(backend=server)).ask("Is there a fridge?")
    """

    version: ClassVar[int | None] = 1
    role_names: ClassVar[tuple[Role, ...]] = _ROLES

    name: Literal["hybrid"] = "hybrid"
    roles: dict[Role, RoleOverride] = Field(
        default_factory=lambda: dict.fromkeys(_ROLES, RoleOverride())
    )
    scoring: AnswerScoring = "auto"
    model_samples: int = Field(4, ge=2, le=128)

    @property
    def independent_experts(self) -> tuple[str, ...]:
        return (MODEL_ROLE,)

    @property
    def local_part(self) -> OfflineSource:
        names = OfflineSource.model_fields.keys() - {"name"}
        return OfflineSource(**{name: getattr(self, name) for name in names})

    def fingerprint(self) -> JsonObject:
        own = self.model_dump(mode="json", include={"name", "scoring", "model_samples"})
        return (
            self.local_part.fingerprint()
            | self.server_fingerprint()
            | own
            | {"version": self.version}
        )

    def describe(self) -> str:
        return f"offline experts with a model server ({self.model_names()})"

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        """Fit the offline experts, and count the answers' phrasings. This makes no request."""
        self.local_part.fit(development, policy_dir, config_hash)
        if self.learn:
            fit_phrasings(development, policy_dir, config_hash)

    @contextmanager
    def open_on(self, chat: Chat, policy_dir: Path | None) -> Iterator[Backend]:
        failures = self.failure_monitor(chat, "answers of the model")
        phrasings = read_phrasings(policy_dir if self.learn else None)
        model = ModelExpert(chat, phrasings, self.scoring, self.model_samples)
        fits = Fits(policy_dir if self.learn else None)
        new_offline = partial(OfflineBackend, fits, chat.responses.local, self.samples)
        yield HybridBackend(new_offline, model, failures)
        failures.check()

    def _model_key(self, role: Role) -> str:
        return super()._model_key(role) if self.text_model else "vision_model"
