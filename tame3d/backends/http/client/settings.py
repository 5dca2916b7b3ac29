"""Which model plays a role, where it is served, and what that server accepts."""

import os
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field

from tame3d.errors import InputError
from tame3d.settings import Settings

Role: TypeAlias = Literal["manager", "critic", "egocentric", "global", "model"]
MODEL_ROLE: Role = "model"  # the expert of `backend=hybrid`
BASELINES = ("model_blind", "single_vlm", "self_consistency")
BASELINES_ROLE: Role = "egocentric"  # whose model answers them

_OWN_FIELDS = frozenset(
    {"model", "messages", "n", "seed", "stream", "response_format", "logprobs", "top_logprobs"}
)
_SECRET_PARAMETER = re.compile(r"key|token|secret|sig|code|auth|pass", re.IGNORECASE)
_MAX_PARAMETER_LENGTH = 20  # holds `2025-04-01-preview`, but hardly a key


# The checks of a URL and of a key's name never quote the value, which may hold a key.
def _check_url(url: str) -> str:
    parts = urlsplit(url.strip())
    secret = any(
        _SECRET_PARAMETER.search(name) or max(len(name), len(value)) > _MAX_PARAMETER_LENGTH
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
    )
    if "@" in parts.netloc or secret or parts.fragment:
        raise ValueError(
            "a URL is stored with the run, so it may hold no user, password or key; "
            "put a key in an environment variable and name that in backend.api_key_env"
        )
    try:
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # the port is no number
        usable = False
    if not usable:
        raise ValueError("must look like http://HOST:PORT/v1")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()


def _check_variable_name(name: str) -> str:
    # Some keys are valid identifiers too, but those are long and not in capitals.
    if not (name.isidentifier() and (name.isupper() or len(name) <= 20)):
        raise ValueError(
            "takes the name of an environment variable, such as OPENAI_API_KEY, never the key"
        )
    return name


def _check_extra_body(body: dict[str, Any]) -> dict[str, Any]:
    if taken := sorted(_OWN_FIELDS & body.keys()):
        raise ValueError(f"Tame3D sets {', '.join(taken)} itself")
    return body


BaseUrl = Annotated[str, AfterValidator(_check_url)]
VariableName = Annotated[str, AfterValidator(_check_variable_name)]


class Profile(Settings):
    """How one kind of server differs from the others."""

    name: str = "generic"
    max_n: int = Field(8, ge=1, le=128)  # choices asked for in one request; 1 never sends `n`
    max_images: int | None = Field(None, ge=1)  # more pictures than this are tiled into one
    omit: tuple[Literal["seed", "temperature", "top_p", "max_tokens"], ...] = ()
    token_limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    system_role: Literal["system", "developer", "user"] = "system"  # user: opens the one message
    top_logprobs: int = Field(20, ge=2, le=100)  # alternatives asked for with each token
    reasoning_tokens: int = Field(0, ge=0)  # added to each limit, for models that think first
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    schema_bounds: bool = False  # whether a schema may limit lengths and ranges
    context_check: Literal["usage", "padding", "none"] = "usage"  # see `TruncationMonitor`
    extra_body: Annotated[dict[str, Any], AfterValidator(_check_extra_body)] = Field(
        default_factory=dict
    )


class Sampling(Settings):
    """Sampling settings. All are sent, since servers' defaults differ and some are greedy."""

    vote_temperature: float = Field(1.0, ge=0, le=2)
    reply_temperature: float = Field(0.2, ge=0, le=2)  # plans, claims and reviews
    top_p: float = Field(1.0, gt=0, le=1)
    vote_tokens: int = Field(64, ge=1)
    reply_tokens: int = Field(2048, ge=1)
    rotations: int = Field(8, ge=1)  # at most this many orders of the options on a ballot
    logprob_rotations: int = Field(3, ge=1)  # the same, where probabilities are read
    repairs: int = Field(2, ge=0, le=5)  # further requests after a reply that cannot be used


class RoleOverride(Settings):
    """Settings of one role that differ from the shared ones."""

    model: str | None = None
    base_url: BaseUrl | None = None
    api_key_env: VariableName | None = None
    profile: Profile | None = None


@dataclass(frozen=True)
class Endpoint:
    """One role's settings, with its overrides applied."""

    role: Role
    model: str
    base_url: str | None
    api_key_env: str | None
    profile: Profile

    @property
    def completions_url(self) -> str:
        parts = urlsplit(self.base_url or "")
        return parts._replace(path=f"{parts.path}/chat/completions").geturl()

    def key_headers(self, key: str) -> dict[str, str]:
        """Return the headers that carry a key. Azure, known by `api-version`, reads `api-key`."""
        azure = {"api-key": key} if "api-version=" in self.completions_url else {}
        return {"Authorization": f"Bearer {key}", **azure}

    def read_key(self) -> str | None:
        if self.api_key_env is None:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not key:
            raise InputError(
                f"the environment variable {self.api_key_env} (api_key_env) is not set"
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"the key in {self.api_key_env} holds a character that no key has")
        return key
