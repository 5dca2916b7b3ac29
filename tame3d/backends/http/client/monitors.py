"""What stops a run that costs too much, or whose numbers would not mean what they seem to."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Mapping

from tame3d.backends.http.client.exchange import Exchange
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.settings import BASELINES, BASELINES_ROLE, Endpoint, Role
from tame3d.errors import RunStoppedError, warn


class Budget:
    """Caps on a whole run: what it paid for before a stop counts, so a requeue gets no more."""

    UNCOUNTED_GRACE = 5  # Ollama counts nothing for a reply that it ends for repeating itself

    def __init__(self, max_requests: int | None, max_tokens: int | None) -> None:
        self._max_requests = max_requests
        self._max_tokens = max_tokens
        self._requests = 0
        self._tokens = 0
        self._counted = 0
        self._uncounted = 0
        self._lock = threading.Lock()

    def recall(self, exchange: Exchange) -> None:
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
            blind = self._uncounted > self.UNCOUNTED_GRACE + self._counted // 4
            if self._max_tokens is not None and blind:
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


class ModelWatch:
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
    """Tell whether two names are one model's, though servers add a date, a tag or a folder."""
    return (
        requested.casefold() in reported.casefold() or reported.casefold() in requested.casefold()
    )


class ContextWatch:
    """Notices, from its token count, a prompt that the server cut without saying so.

    Fewer tokens than words prove a cut. A smaller cut shows when the prompt is sent again behind
    some padding and its count does not grow. That costs a request, so it is tried only on a prompt
    longer than any cleared so far: always under `context_check: padding`, and under `usage` when
    the count looks like a ceiling.
    """

    PADDING_WORDS = 128

    def __init__(self) -> None:
        self._cleared_words: dict[tuple[object, ...], int] = {}
        self._highest: dict[Role, tuple[int, int]] = {}  # tokens, and that prompt's words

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
        doubtful = mode == "padding" or self._looks_like_a_ceiling(endpoint.role, prompt, tokens)
        if not cut and doubtful and prompt.words > self._cleared_words.get(kind, 0):
            cut = self._stays_level(prompt, tokens, count)
            if not cut:
                self._cleared_words[kind] = prompt.words + self.PADDING_WORDS // 4
        if cut:
            raise RunStoppedError(
                f"{endpoint.base_url} silently cuts prompts: it counted {tokens} tokens for "
                f"{prompt.words} words and {len(prompt.pictures)} pictures ({endpoint.role}). "
                "Serve a longer context (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx) and resume. "
                "If its counts are merely wrong, set backend.profile.context_check=none"
            )

    def _looks_like_a_ceiling(self, role: Role, prompt: Prompt, tokens: int) -> bool:
        """Tell whether a count is about a power of two, or the highest again for other words."""
        highest, its_words = self._highest.get(role, (0, 0))
        if tokens > highest:
            self._highest[role] = tokens, prompt.words
        repeated = tokens == highest and prompt.words != its_words
        # A template adds a few tokens to a context that is full, as in Ollama's 2,050.
        off = abs(tokens - 2 ** round(math.log2(tokens)))
        return repeated or (tokens > 500 and off <= (5 if tokens > 2000 else 1))

    def _stays_level(
        self, prompt: Prompt, tokens: int, count: Callable[[Prompt], int | None]
    ) -> bool:
        padded = count(prompt.padded(self.PADDING_WORDS))
        least_growth = self.PADDING_WORDS // 2
        if padded is None or padded - tokens >= least_growth:
            return False
        # Ollama counts a model's thoughts as prompt. Asked for as short a reply, it has none.
        plain = count(prompt)
        return plain is not None and padded - plain < least_growth


class BallotWatch:
    """Warns when an expert's ballots carry no doubt, or no opinion."""

    LEAST_BALLOTS = 8
    EARLY_BALLOTS = 200  # a long run hears of it here, as well as at its end
    LIMIT = 0.98

    def __init__(self, expert: str) -> None:
        self._expert = expert
        self._ballots = 0
        self._unanimous: Counter[bool] = Counter()
        self._favourites: Counter[str] = Counter()
        self._lock = threading.Lock()

    def count(self, weights: Mapping[str, float], unanimous: bool | None) -> None:
        """Note one order's weight for each letter. `unanimous` is None if it cannot be told."""
        most = max(weights.values())
        favourite, *level = (letter for letter, weight in weights.items() if weight == most)
        with self._lock:
            self._ballots += 1
            self._favourites[favourite] += not level
            if unanimous is not None:
                self._unanimous[unanimous] += 1
            if self._ballots == self.EARLY_BALLOTS:
                self.check()

    def check(self) -> None:
        if self._dominates(self._unanimous[True], self._unanimous.total()):
            self._warn(
                "is unanimous, so the scores say little about doubt. The server may be greedy: "
                "check its top_k, speculative decoding, and backend.sampling.vote_temperature"
            )
        for letter, count in self._favourites.most_common(1):
            if self._dominates(count, self._ballots):
                self._warn(f"goes to the letter {letter}, whatever it stands for")

    def _dominates(self, count: int, total: int) -> bool:
        return total >= self.LEAST_BALLOTS and count >= self.LIMIT * total

    def _warn(self, fault: str) -> None:
        warn(f"nearly every ballot of the {self._expert} expert {fault}")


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
