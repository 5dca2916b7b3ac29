"""Checks that stop a run whose results would be misleading."""

import math
import threading
from collections.abc import Callable

from tame3d.backends.http.client.exchange import Exchange
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.settings import (
    BASELINES,
    BASELINES_ROLE,
    Endpoint,
    Role,
)
from tame3d.errors import RunStoppedError, warn


class ModelMonitor:
    """Stops a run in which a role's model changes, since calibration holds for one policy."""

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
            warn(f"asked for the model {exchange.model!r}, but the server reports {reported!r}")


def names_agree(requested: str, reported: str) -> bool:
    """Return whether two names refer to one model. Servers may add a date, tag or folder."""
    return (
        requested.casefold() in reported.casefold() or reported.casefold() in requested.casefold()
    )


class FormMonitor:
    """Stops a run in which the server starts or stops giving log-probabilities or samples.

    A calibration holds only if every answer is scored in the same way.
    """

    def __init__(self) -> None:
        self._forms: dict[tuple[str, int], str] = {}

    def check(self, exchange: Exchange) -> None:
        if not (exchange.negotiated_n and exchange.attempts and exchange.has_content):
            return
        first = self._forms.setdefault((exchange.model, exchange.negotiated_n), exchange.form)
        if exchange.form != first:
            raise RunStoppedError(
                f"{exchange.model} has been scored by {first}, but would now be scored by "
                f"{exchange.form}, so the policy is no longer frozen. Serve it as before and "
                "resume, or start a run with a fixed backend.scoring"
            )


class TruncationMonitor:
    """Detects from the token count that the server silently truncated a prompt.

    Far fewer tokens than words prove it. Otherwise the prompt is sent again with padding, and the
    count must grow. That costs a request, so only a prompt longer than any checked before is
    tested: always with `context_check: padding`, and with `usage` if the count looks like a limit.
    """

    PADDING_WORDS = 128

    def __init__(self) -> None:
        self._cleared_words: dict[tuple[object, ...], int] = {}
        self._highest: dict[Role, tuple[int, int]] = {}  # tokens, and that prompt's words
        self._testing = threading.Lock()  # one test may clear the prompts that wait for it

    def check(
        self, endpoint: Endpoint, prompt: Prompt, tokens: int, count: Callable[[Prompt], int | None]
    ) -> None:
        """Stop if `prompt`, counted as `tokens`, was cut. `count` has the server count another."""
        mode = endpoint.profile.context_check
        if mode == "none":
            return
        # Words compare only beside pictures of the same sizes: a larger sheet takes more tokens.
        kind = (endpoint.role, *(picture.png.size for picture in prompt.pictures))
        cut = tokens < 0.8 * prompt.words
        suspect = mode == "padding" or self._looks_like_a_limit(endpoint.role, prompt, tokens)

        def is_cleared() -> bool:
            return prompt.words <= self._cleared_words.get(kind, 0)

        if not cut and suspect and not is_cleared():
            with self._testing:
                if not is_cleared() and not (
                    cut := self._count_stays_constant(prompt, tokens, count)
                ):
                    self._cleared_words[kind] = prompt.words + self.PADDING_WORDS // 4
        if cut:
            raise RunStoppedError(
                f"{endpoint.base_url} silently cuts prompts: it counted {tokens} tokens for "
                f"{prompt.words} words and {len(prompt.pictures)} pictures ({endpoint.role}). "
                "Serve a longer context (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx) and resume. "
                "If its counts are merely wrong, set backend.profile.context_check=none"
            )

    def _looks_like_a_limit(self, role: Role, prompt: Prompt, tokens: int) -> bool:
        """Return whether a count is near a power of two, or repeats the maximum for a new text."""
        highest, its_words = self._highest.get(role, (0, 0))
        if tokens > highest:
            self._highest[role] = tokens, prompt.words
        repeated = tokens == highest and prompt.words != its_words
        # A template adds a few tokens to a context that is full, as in Ollama's 2,050.
        off = abs(tokens - 2 ** round(math.log2(tokens)))
        return repeated or (tokens > 500 and off <= (5 if tokens > 2000 else 1))

    def _count_stays_constant(
        self, prompt: Prompt, tokens: int, count: Callable[[Prompt], int | None]
    ) -> bool:
        padded = count(prompt.with_padding(self.PADDING_WORDS))
        least_growth = self.PADDING_WORDS // 2
        if padded is None or padded - tokens >= least_growth:
            return False
        # Ollama counts a model's thoughts as prompt. Asked for as short a reply, it has none.
        plain = count(prompt)
        return plain is not None and padded - plain < least_growth


class FailureMonitor:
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
