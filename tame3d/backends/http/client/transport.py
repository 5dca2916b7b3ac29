"""Send one request, with retries and timeouts. Error messages never contain the API key."""

import json
import math
import re
import time
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_random_exponential,
)

from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.errors import (
    MAX_WAIT_S,
    ErrorKind,
    ServerError,
    default_advice,
    diagnose_connection,
    diagnose_response,
)
from tame3d.backends.http.client.exchange import Choice, Exchange, read_completion
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.prompts import count_tokens
from tame3d.backends.http.client.schemas import R
from tame3d.backends.http.client.settings import Endpoint
from tame3d.errors import InputError, RunStoppedError, warn
from tame3d.records.record import JsonObject

BACK_OFF = wait_random_exponential(multiplier=0.5, max=60)

_QUIET_ATTEMPTS = 4  # before we say that we are waiting, or give up on a URL that never answered
_MIN_SECRET_LENGTH = 8  # shorter keys are placeholders, which a model's reply may hold by chance
_TRANSIENT = (ErrorKind.LIMITED, ErrorKind.BUSY, ErrorKind.BROKEN, ErrorKind.UNREACHABLE)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")

_tls_context = cache(httpx.create_ssl_context)  # loading certificates takes 60 ms


class RequestFailedError(Exception):
    """The server fails on this one request, while it answers others."""

    def __init__(self, error: ServerError, attempts: int) -> None:
        super().__init__(f"{error}. {error.advice}" if error.advice else str(error))
        self.rejected = error.kind is ErrorKind.REJECTED
        self.attempts = attempts


class Transport:
    """Posts chat requests. Safe to share between threads."""

    def __init__(
        self, endpoints: Iterable[Endpoint], halt: Halt, timeout_s: float, retries: int
    ) -> None:
        self._halt = halt
        self._timeout_s = timeout_s
        self._retries = retries
        # The attempt from which we ask whether the request itself is what the server fails on.
        self._suspect_from = {ErrorKind.BROKEN: min(6, retries), ErrorKind.BUSY: retries}
        self._keys: dict[str, str | None] = {}
        self._clients: dict[str | None, httpx.Client] = {}
        self._reached: set[str | None] = set()
        for endpoint in endpoints:
            if endpoint.base_url is None:
                raise InputError(
                    f"the {endpoint.role} role has no server: "
                    "give backend.base_url=URL, such as http://localhost:8000/v1"
                )
            self._keys[endpoint.role] = endpoint.read_key()
            if endpoint.base_url not in self._clients:
                self._clients[endpoint.base_url] = client = _client(endpoint.base_url, timeout_s)
                # Requests in flight outlive a stopped run, so that what was paid for is recorded.
                weakref.finalize(self, client.close)

    def send(self, call: Call[R], n: int, has_fallback: bool) -> Exchange:
        """Request `n` choices, and retry transient errors.

        Raises `RequestFailedError` if the request fails while its control is answered, or is
        rejected and `has_fallback`. Raises `RunStoppedError` for other errors that no retry fixes.
        """
        endpoint, role, body = call.endpoint, call.role, call.body(n)
        controls: list[bool] = []

        def blame_the_request(state: RetryCallState) -> None:
            error, attempt = _last_error(state), state.attempt_number
            if attempt >= self._suspect_from.get(error.kind, math.inf):
                controls.append(self._answers(call.control(attempt)))
                # Between two answered controls, the failure was not the end of an outage.
                if all(controls[-2:]) and (len(controls) > 1 or not self._retries):
                    raise RequestFailedError(error, attempt)

        retrying = Retrying(
            retry=retry_if_exception(lambda e: isinstance(e, ServerError) and e.kind in _TRANSIENT),
            after=blame_the_request,
            stop=stop_after_attempt(self._retries + 1),
            wait=lambda state: _last_error(state).wait_s + BACK_OFF(state),
            before_sleep=lambda state: self._before_waiting(endpoint, state),
            sleep=self._halt.sleep,
            reraise=True,
        )
        try:
            exchange = retrying(self._attempt, endpoint, role, body)
        except ServerError as error:
            attempts = retrying.statistics["attempt_number"]
            if error.kind in _TRANSIENT:
                raise _out_of_attempts(endpoint, error, attempts) from None
            # A simpler request that follows serves as the control.
            if error.kind is ErrorKind.REJECTED and (
                has_fallback or self._answers(call.control(attempts))
            ):
                raise RequestFailedError(error, attempts) from None
            raise RunStoppedError(
                f"{endpoint.base_url} refused a request for {endpoint.model} ({role}), "
                f"{error}. {error.advice or default_advice(error.kind)}"
            ) from None
        written = sum(count_tokens(choice.content) for choice in exchange.choices)
        tokens = call.prompt.estimated_tokens + written
        attempts = retrying.statistics["attempt_number"]
        return exchange.model_copy(update={"attempts": attempts, "estimated_tokens": tokens})

    def _answers(self, control: Call[R]) -> bool:
        try:
            self._attempt(control.endpoint, control.role, control.body())
        except ServerError:
            return False
        return True

    def _before_waiting(self, endpoint: Endpoint, state: RetryCallState) -> None:
        error = _last_error(state)
        if error.wait_s > MAX_WAIT_S:
            raise RunStoppedError(
                f"{endpoint.base_url} asks to wait {error.wait_s:.0f} s ({error}); resume then"
            )
        if state.attempt_number == _QUIET_ATTEMPTS:
            if error.kind is ErrorKind.UNREACHABLE and endpoint.base_url not in self._reached:
                raise _out_of_attempts(endpoint, error, state.attempt_number) from None
            trouble = "limits the rate" if error.kind is ErrorKind.LIMITED else "is busy or down"
            warn(f"{endpoint.base_url} {trouble}; waiting and trying again")

    def _attempt(self, endpoint: Endpoint, role: str, body: JsonObject) -> Exchange:
        started = time.monotonic()
        response, text = self._post(endpoint, json.dumps(body).encode(), started + self._timeout_s)
        self._reached.add(endpoint.base_url)
        latency_s = round(time.monotonic() - started, 4)
        known: JsonObject = {"role": role, "model": endpoint.model, "latency_s": latency_s}
        if response.status_code == 200:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                completion = json.loads(self._redact(text, _MIN_SECRET_LENGTH))
                return Exchange(**known, **read_completion(completion))
        error = diagnose_response(response, text, self._quote(text))
        if error.kind is ErrorKind.FILTERED:
            return Exchange(**known, choices=(Choice(refusal=str(error)),))
        raise error

    def _post(
        self, endpoint: Endpoint, content: bytes, deadline: float
    ) -> tuple[httpx.Response, str]:
        headers = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        if key := self._keys[endpoint.role]:
            headers |= endpoint.key_headers(key)
        client, url = self._clients[endpoint.base_url], endpoint.completions_url
        # A response is part of a reference cycle, which would keep plain bytes alive for long.
        once = iter([content])
        try:
            with client.stream("POST", url, content=once, headers=headers) as response:
                pieces = []
                for piece in response.iter_text():
                    # httpx times each read, so a server that trickles would never time out.
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("timed out")
                    pieces.append(piece)
        except httpx.RequestError as error:
            raise diagnose_connection(error, self._quote(str(error))) from None
        return response, "".join(pieces)

    def _redact(self, text: str, shortest: int = 1) -> str:
        for key in self._keys.values():
            if key and len(key) >= shortest:
                text = re.sub(re.escape(key).replace("/", r"\\*/"), "[key]", text)
        return text

    def _quote(self, text: str) -> str:
        """Shorten a server's message to one printable line, without a key."""
        printable = "".join(c if c.isprintable() else " " for c in self._redact(text)[:2000])
        return " ".join(printable.split())[:400]


def _client(base_url: str, timeout_s: float) -> httpx.Client:
    try:
        return httpx.Client(
            timeout=httpx.Timeout(timeout_s, connect=min(timeout_s, 10.0)),
            verify=_tls_context(),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            # A cluster's proxy must not swallow requests to a server on the same node.
            trust_env=urlsplit(base_url).hostname not in _THIS_MACHINE,
        )
    except ImportError:
        raise InputError(
            "the environment names a SOCKS proxy: pip install 'httpx[socks]', or unset ALL_PROXY"
        ) from None
    except (ValueError, httpx.InvalidURL):  # not quoted, since a proxy's URL may hold a password
        raise InputError(
            "ALL_PROXY, HTTP_PROXY, HTTPS_PROXY or NO_PROXY cannot be read; "
            "a proxy's URL starts with http://, https:// or socks5://"
        ) from None
    except OSError as error:
        raise InputError(f"cannot load the certificates in SSL_CERT_FILE: {error}") from None


def _last_error(state: RetryCallState) -> ServerError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, ServerError)
    return error


def _out_of_attempts(endpoint: Endpoint, error: ServerError, attempts: int) -> RunStoppedError:
    return RunStoppedError(
        f"{endpoint.base_url} gave no answer in {attempts} attempts ({error}). "
        f"{error.advice or default_advice(error.kind)}"
    )
