"""What stops a run that costs too much, or whose numbers would not mean what they seem to."""

import threading
import warnings
from collections.abc import Callable

from tame3d.backends.http.exchange import Exchange
from tame3d.backends.http.halt import Halt
from tame3d.backends.http.options import BASELINES, BASELINES_ROLE, Endpoint
from tame3d.backends.http.prompts import Prompt
from tame3d.errors import RunStoppedError, Tame3DWarning


class Budget:
    """Caps on a whole run: what it paid for before a stop counts, so a requeue gets no more."""

    def __init__(self, max_requests: int | None, max_tokens: int | None) -> None:
        self._max_requests = max_requests
        self._max_tokens = max_tokens
        self._requests = 0
        self._tokens = 0
        self._uncounted = False
        self._lock = threading.Lock()

    def recall(self, exchange: Exchange) -> None:
        self._requests += exchange.attempts > 0
        self._tokens += exchange.tokens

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
            if self._max_tokens is not None and self._uncounted:
                raise RunStoppedError(
                    "the server reports no token counts, so backend.max_tokens_total cannot be "
                    "kept; use backend.max_requests instead"
                )
            self._requests += 1

    def spend(self, exchange: Exchange) -> None:
        with self._lock:
            self._tokens += exchange.tokens
            self._uncounted |= not exchange.tokens and any(c.content for c in exchange.choices)


class ModelWatch:
    """Calibration holds for one frozen policy, so a role's model must never change."""

    def __init__(self) -> None:
        self._reported: dict[tuple[str, str], str] = {}

    def check(self, exchange: Exchange) -> None:
        if (reported := exchange.reported_model) is None:
            return
        # A baseline is a fair comparison only if the method's own model answers it.
        role = BASELINES_ROLE if exchange.role in BASELINES else exchange.role
        first = self._reported.setdefault((role, exchange.model), reported)
        if reported != first:
            raise RunStoppedError(
                f"the server now reports the model {reported!r} for {exchange.role}, but earlier "
                f"responses came from {first!r}, so the policy is no longer frozen. "
                "Serve that model again and resume, or start a run without those responses"
            )
        if not names_agree(exchange.model, reported):
            message = f"asked for the model {exchange.model!r}, but the server reports {reported!r}"
            warnings.warn(message, Tame3DWarning, stacklevel=1)


def names_agree(requested: str, reported: str) -> bool:
    """Servers add a date, a tag or a folder to the name."""
    return (
        requested.casefold() in reported.casefold() or reported.casefold() in requested.casefold()
    )


class ContextWatch:
    """Notices, from its token count, a prompt that the server cut without saying so.

    Fewer tokens than words prove a cut. A smaller cut shows when the prompt is sent again behind
    some padding and its count does not grow. That costs a request, so it is tried only on a prompt
    longer than any cleared so far: always under `context_check: padding`, and under `usage` when
    the count looks like a context size.
    """

    PADDING_WORDS = 128

    def __init__(self) -> None:
        self._cleared_words: dict[tuple[object, ...], int] = {}

    def check(
        self, endpoint: Endpoint, prompt: Prompt, tokens: int, count: Callable[[Prompt], int]
    ) -> None:
        mode = endpoint.profile.context_check
        # Words compare only beside pictures of the same sizes: a larger sheet takes more tokens.
        kind = (endpoint.role, *(picture.png.size for picture in prompt.pictures))
        if mode == "none":
            return
        cut = tokens < 0.8 * prompt.words
        doubtful = mode == "padding" or _is_context_size(tokens)
        if not cut and doubtful and prompt.words > self._cleared_words.get(kind, 0):
            cut = count(prompt.padded(self.PADDING_WORDS)) - tokens < self.PADDING_WORDS // 2
            if not cut:
                self._cleared_words[kind] = prompt.words + self.PADDING_WORDS // 4
        if cut:
            raise RunStoppedError(
                f"{endpoint.base_url} silently cuts prompts: it counted {tokens} tokens for "
                f"{prompt.words} words and {len(prompt.pictures)} pictures ({endpoint.role}). "
                "Serve a longer context (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx) and resume. "
                "If its counts are merely wrong, set backend.profile.context_check=none"
            )


def _is_context_size(tokens: int) -> bool:
    return tokens > 500 and 1 in (tokens.bit_count(), (tokens + 1).bit_count())


class FailureShare:
    """Stops a run in which too many turns fail: it would measure the failures, not the model."""

    GRACE_TURNS = 50  # until the run ends, the share is of at least this many

    def __init__(self, limit: float, what: str, halt: Halt) -> None:
        self._halt = halt
        self._limit = limit
        self._what = what
        self._turns = 0
        self._failures = 0
        self._latest = ""
        self._lock = threading.Lock()

    def count(self, failure: str | None) -> None:
        with self._lock, self._halt.shared():
            self._turns += 1
            if failure is not None:
                self._failures += 1
                self._latest = failure
            self.check(self.GRACE_TURNS)

    def check(self, grace_turns: int = 1) -> None:
        if self._failures / max(self._turns, grace_turns) > self._limit:
            raise RunStoppedError(
                f"{self._failures} of {self._turns} {self._what} failed, more than "
                f"backend.max_failure_share={self._limit}. The latest: {self._latest}. "
                "Try task=probe, or resume with a higher limit"
            )
