"""Classify a failed request, and advise the user how to fix it."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto

import httpx

MAX_WAIT_S = 900.0  # a server that asks for more has run out of quota; resuming is better


class ErrorKind(Enum):
    FILTERED = auto()  # a content filter blocked the prompt
    REJECTED = auto()  # the request as it is written; its content or its settings may be the cause
    DENIED = auto()  # the key, the quota or the URL: no request can succeed
    LIMITED = auto()  # too many requests for now
    BUSY = auto()
    BROKEN = auto()  # an error, a hang or a lost connection, which the request may have caused
    UNREACHABLE = auto()


class ServerError(Exception):
    """One attempt failed. The message quotes the server."""

    def __init__(self, kind: ErrorKind, cause: str, advice: str = "", wait_s: float = 0.0) -> None:
        super().__init__(cause)
        self.kind = kind
        self.advice = advice  # if the status or the words point to a remedy
        self.wait_s = wait_s


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Bodies come in many shapes, so they are searched and never parsed.
_FILTERED = _any_of(
    "content_?filter", "content_policy_violation", "invalid_prompt", "data_?inspection_?failed"
)
# Not "quota" or "billing" alone: Gemini says both of a limit by the minute.
_OUT_OF_QUOTA = _any_of(
    "insufficient[_ ](?:quota|balance|credits?|funds)",
    "exceeded_current_quota",
    "billing_(?:hard_limit|not_active)",
    "credit balance",
)
_OUT_FOR_LONG = _any_of("per[ _-]?(?:day|month)", "daily", "monthly")
_SHORT_TERM = _any_of("per[ _-]?(?:min|sec)", r"\b[RT]PM\b")
_RATE_LIMIT = _any_of("rate[ _-]?limit")
_NEVER_FITS = _any_of("request too large")  # for a limit of tokens a minute
_WAIT = re.compile(r"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[hms]+)+)")
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)")
_UNITS_S = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}

_KEY_ADVICE = "Check the key, and that backend.api_key_env names its variable"
_NEW_RUN = "in a new run, to which responses=[RUN] gives what is paid for"
_ADVICE_BY_WORDS = {
    _any_of("api[ _]key"): _KEY_ADVICE,
    _any_of("logprob"): (
        "It gives no log-probabilities, or fewer than backend.profile.top_logprobs. "
        "Lower that, or use backend.scoring=samples"
    ),
    _any_of("schema", "grammar", "response_format"): (
        f"Set backend.profile.response_format=json_object, or else none, {_NEW_RUN}"
    ),
    _any_of("context[ _](?:length|size|window)", "too long", "KV cache"): (
        "Serve a longer context, or lower backend.concurrency if requests share it, and resume"
    ),
    _any_of(
        "system (?:role|message|prompt)", "role'.{0,40}'system", "alternate", "developer instr"
    ): (f"Set backend.profile.system_role=user {_NEW_RUN}"),
    _any_of("output limit was reached"): f"Raise backend.profile.reasoning_tokens {_NEW_RUN}",
    _any_of("out of memory", "more system memory"): "Free the server's memory, and resume",
    _any_of("certificate"): "Name the authority's certificate in SSL_CERT_FILE, and resume",
    _any_of("wrong_version_number"): "The server speaks http, not https: correct backend.base_url",
}
_ADVICE_BY_STATUS = {
    401: _KEY_ADVICE,
    403: "Check that the key may use this model",
    404: "Check the model's name, and that the URL ends in the API's root, usually /v1",
    407: "Check the proxy's user and password",
}
_ADVICE_BY_KIND = {
    ErrorKind.REJECTED: (
        "If it names a field, choose the server's backend/profile or set backend.profile.omit; "
        "if the images, set backend.profile.max_images=1; otherwise it may dislike the schema, so "
        f"set backend.profile.response_format=json_object. Do so {_NEW_RUN}"
    ),
    ErrorKind.DENIED: "Check backend.base_url",
    ErrorKind.LIMITED: "Resume with a lower backend.concurrency, or more backend.retries",
}
_ADVICE_WHEN_DOWN = "Resume once it is up; backend.base_url and backend.timeout_s may change"


def diagnose_response(response: httpx.Response, text: str, quoted: str) -> ServerError:
    """Diagnose a response that is no chat completion. `quoted` is its `text`, made safe to show."""
    status = response.status_code
    cause = f"HTTP {status}{', but no chat completion' if status == 200 else ''}: {quoted}"
    # Another status may quote the question, in which "per day" means nothing.
    quota = _OUT_OF_QUOTA.search(text) or (_OUT_FOR_LONG.search(text) if status == 429 else None)
    wait_s = _wait_s(response.headers, text)
    # Some servers report a limit by the minute in the words of a spent quota.
    short_term = status == 429 and (
        0 < wait_s <= MAX_WAIT_S or (_SHORT_TERM.search(text) and not _OUT_FOR_LONG.search(text))
    )
    if status == 402 or (quota and not short_term):
        named = f" ({quota[0]})" if quota else ""
        advice = f"The key's quota or credit is used up{named}; resume once it is renewed"
        return ServerError(ErrorKind.DENIED, cause, advice)
    kind = _kind(status, text)
    advice = _ADVICE_BY_STATUS.get(status) or _advice(quoted)
    return ServerError(kind, cause, advice, wait_s)


def diagnose_connection(error: httpx.RequestError, quoted: str) -> ServerError:
    """Diagnose a request that got no response."""
    unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
    kind = ErrorKind.UNREACHABLE if unreachable else ErrorKind.BROKEN
    return ServerError(kind, f"{type(error).__name__}: {quoted}", _advice(quoted))


def default_advice(kind: ErrorKind) -> str:
    """Return the advice for an error whose status and text suggest nothing more specific."""
    return _ADVICE_BY_KIND.get(kind, _ADVICE_WHEN_DOWN)


def _kind(status: int, text: str) -> ErrorKind:
    if status == 403 and _RATE_LIMIT.search(text):
        return ErrorKind.LIMITED
    if status in (400, 403, 413, 422, 424, 451):
        return ErrorKind.FILTERED if _FILTERED.search(text) else ErrorKind.REJECTED
    if status == 429:
        return ErrorKind.REJECTED if _NEVER_FITS.search(text) else ErrorKind.LIMITED
    if status in (503, 529):
        return ErrorKind.BUSY
    return ErrorKind.BROKEN if status in (200, 408, 409) or status >= 500 else ErrorKind.DENIED


def _advice(text: str) -> str:
    return next((advice for words, advice in _ADVICE_BY_WORDS.items() if words.search(text)), "")


def _wait_s(headers: httpx.Headers, text: str) -> float:
    """Read how long the server asks us to wait, from a header or else from the body."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit_s
    if date := parsedate_tz(headers.get("retry-after")):
        return max(0.0, mktime_tz(date) - time.time())
    parts = _DURATION.findall(stated[1]) if (stated := _WAIT.search(text)) else []
    return sum(float(amount) * _UNITS_S[unit] for amount, unit in parts)
