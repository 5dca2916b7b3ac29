"""Sending one request: retries, timeouts, and errors that name their cause and never a key."""

import json
import re
import time
import warnings
import weakref
from collections.abc import Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_random_exponential,
)

from tame3d.backends.http.exchange import Choice, Exchange, read_completion
from tame3d.backends.http.halt import Halt
from tame3d.backends.http.options import Endpoint
from tame3d.errors import InputError, RunStoppedError, Tame3DWarning
from tame3d.records.record import JsonObject

LONGEST_WAIT_S = 900.0  # a server that asks for more has run out of quota; resuming is better
BACK_OFF = wait_random_exponential(multiplier=0.5, max=60)

_PATIENT_ATTEMPTS = 4  # before we say that we are waiting, or give up on a URL that never answered
_SHORTEST_SECRET = 8  # shorter keys are placeholders, which a model's reply may hold by chance
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt")
_ADVICE = {
    401: "Check the key, and that backend.api_key_env names its variable",
    403: "Check that the key may use this model",
    404: "Check the model's name, and that the URL ends in the API's root, usually /v1",
}
_ADVICE_ON_REJECTION = (
    "If it names a field, choose the server's backend/profile or set backend.profile.omit; "
    "if the images, set backend.profile.max_images=1; if the length, serve a longer context"
)


_tls_context = cache(httpx.create_ssl_context)  # loading certificates takes 60 ms


class RejectedError(RunStoppedError):
    """The server will not take this request as it is written."""


class _TransientError(Exception):
    def __init__(self, cause: str, wait_s: float = 0.0, connected: bool = True) -> None:
        super().__init__(cause)
        self.wait_s = wait_s
        self.connected = connected


class Transport:
    def __init__(
        self, endpoints: Iterable[Endpoint], halt: Halt, timeout_s: float, retries: int
    ) -> None:
        self._halt = halt
        self._timeout_s = timeout_s
        self._retries = retries
        self._keys: dict[str, str | None] = {}
        for endpoint in endpoints:
            if endpoint.base_url is None:
                raise InputError(
                    f"the {endpoint.role} role has no server: "
                    "give backend=http backend.base_url=URL, such as http://localhost:8000/v1"
                )
            self._keys[endpoint.role] = endpoint.read_key()
        self._reached: set[str | None] = set()
        self._client = httpx.Client(
            timeout=httpx.Timeout(timeout_s, connect=min(timeout_s, 10.0)),
            verify=_tls_context(),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            # A cluster's HTTP_PROXY must not swallow requests to a server on the same node.
            mounts={"all://localhost": None, "all://127.0.0.1": None},
        )
        # Requests in flight outlive a stopped run, so that what was paid for is still recorded.
        weakref.finalize(self, self._client.close)

    def send(self, endpoint: Endpoint, role: str, body: JsonObject) -> Exchange:
        """Raises `RunStoppedError` for whatever a retry cannot mend."""
        content = json.dumps(body).encode()
        retrying = Retrying(
            retry=retry_if_exception_type(_TransientError),
            stop=stop_after_attempt(self._retries + 1),
            wait=lambda state: _fault(state).wait_s + BACK_OFF(state),
            before_sleep=lambda state: self._before_waiting(endpoint, state),
            sleep=self._halt.sleep,
            reraise=True,
        )
        try:
            exchange = retrying(self._attempt, endpoint, role, content)
        except _TransientError as error:
            raise _given_up(endpoint, error, self._retries + 1) from None
        return exchange.model_copy(update={"attempts": retrying.statistics["attempt_number"]})

    def _before_waiting(self, endpoint: Endpoint, state: RetryCallState) -> None:
        fault = _fault(state)
        if fault.wait_s > LONGEST_WAIT_S:
            raise RunStoppedError(
                f"{endpoint.base_url} asks to wait {fault.wait_s:.0f} s ({fault}); resume then"
            )
        if state.attempt_number == _PATIENT_ATTEMPTS:
            if not fault.connected and endpoint.base_url not in self._reached:
                raise _given_up(endpoint, fault, state.attempt_number) from None
            message = f"{endpoint.base_url} is busy or down; waiting and trying again"
            warnings.warn(message, Tame3DWarning, stacklevel=1)

    def _attempt(self, endpoint: Endpoint, role: str, content: bytes) -> Exchange:
        started = time.monotonic()
        response, text = self._post(endpoint, content, started + self._timeout_s)
        self._reached.add(endpoint.base_url)
        latency_s = round(time.monotonic() - started, 4)
        known: JsonObject = {"role": role, "model": endpoint.model, "latency_s": latency_s}
        status = response.status_code
        if status == 200:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                body = json.loads(self._redact(text, _SHORTEST_SECRET))
                return Exchange(**known, **read_completion(body))
            raise _TransientError(f"HTTP 200, but no chat completion: {self._quote(text)}")
        cause = f"HTTP {status}: {self._quote(text)}"
        if status in (408, 429) or status >= 500:
            raise _TransientError(cause, _retry_after_s(response.headers))
        if status == 400 and _FILTERED.search(text):
            # Stopping for one question that a filter dislikes would block the run for good.
            return Exchange(**known, choices=(Choice(refusal=cause),))
        refusal = f"{endpoint.base_url} refused a request for {endpoint.model} ({role}), {cause}"
        if status in (400, 413, 422):
            raise RejectedError(f"{refusal}. {_ADVICE_ON_REJECTION}")
        raise RunStoppedError(f"{refusal}. {_ADVICE.get(status, 'Check backend.base_url')}")

    def _post(
        self, endpoint: Endpoint, content: bytes, deadline: float
    ) -> tuple[httpx.Response, str]:
        headers = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        if key := self._keys[endpoint.role]:
            headers["Authorization"] = f"Bearer {key}"
        url = f"{endpoint.base_url}/chat/completions"
        # A response is part of a reference cycle, which would keep plain bytes alive for long.
        once = iter([content])
        try:
            with self._client.stream("POST", url, content=once, headers=headers) as response:
                pieces = []
                for piece in response.iter_text():
                    # httpx times each read, so a server that trickles would never time out.
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("timed out")
                    pieces.append(piece)
        except httpx.RequestError as error:
            cause = f"{type(error).__name__}: {self._quote(str(error))}"
            connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise _TransientError(cause, connected=connected) from None
        return response, "".join(pieces)

    def _redact(self, text: str, shortest: int = 1) -> str:
        for key in self._keys.values():
            if key and len(key) >= shortest:
                text = re.sub(re.escape(key).replace("/", r"\\*/"), "[key]", text)
        return text

    def _quote(self, text: str) -> str:
        """A server's words as one short line. Bodies come in many shapes, so none is parsed."""
        printable = "".join(c if c.isprintable() else " " for c in self._redact(text)[:2000])
        return " ".join(printable.split())[:400]


def _fault(state: RetryCallState) -> _TransientError:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, _TransientError)
    return fault


def _given_up(endpoint: Endpoint, fault: _TransientError, attempts: int) -> RunStoppedError:
    return RunStoppedError(
        f"{endpoint.base_url} gave no answer in {attempts} attempts ({fault}). "
        "Resume once it is up; backend.base_url and backend.timeout_s may change"
    )


def _retry_after_s(headers: httpx.Headers) -> float:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit_s
    date = parsedate_tz(headers.get("retry-after"))
    return max(0.0, mktime_tz(date) - time.time()) if date else 0.0
