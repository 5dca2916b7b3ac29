"""Limits on the requests and tokens that a run pays for."""

import threading

from tame3d.backends.http.client.exchange import Exchange
from tame3d.errors import RunStoppedError


class Budget:
    """Enforces the caps over a whole run, including what it spent before it was resumed."""

    UNCOUNTED_GRACE = 5  # Ollama counts nothing for a reply that it ends for repeating itself

    def __init__(self, max_requests: int | None, max_tokens: int | None) -> None:
        self._max_requests = max_requests
        self._max_tokens = max_tokens
        self._requests = 0
        self._tokens = 0
        self._counted = 0
        self._uncounted = 0
        self._lock = threading.Lock()

    def restore(self, exchange: Exchange) -> None:
        self._requests += exchange.attempts > 0
        self._tokens += exchange.tokens
        self._counted += exchange.tokens > 0

    def admit(self) -> None:
        with self._lock:
            if self._max_requests is not None and self._requests >= self._max_requests:
                raise RunStoppedError(
                    f"reached backend.max_requests={self._max_requests}; resume with a higher cap"
                )
            if self._max_tokens is not None and self._tokens >= self._max_tokens:
                raise RunStoppedError(
                    f"reached backend.max_tokens_total={self._max_tokens} with {self._tokens} "
                    "tokens; resume with a higher cap"
                )
            uncounted = self._uncounted > self.UNCOUNTED_GRACE + self._counted // 4
            if self._max_tokens is not None and uncounted:
                raise RunStoppedError(
                    "the server reports no token counts, so backend.max_tokens_total cannot be "
                    "kept; use backend.max_requests instead"
                )
            self._requests += 1

    def spend(self, exchange: Exchange) -> None:
        with self._lock:
            self._tokens += exchange.tokens
            self._counted += exchange.tokens > 0
            self._uncounted += not exchange.tokens and any(c.content for c in exchange.choices)
