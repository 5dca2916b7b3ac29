"""Caps on the requests and tokens that a run, or a whole sweep, pays for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from tame3d.backends.recording import SweepLedger
from tame3d.errors import RunStoppedError
from tame3d.records.storage import locked, read_json, write_json


@dataclass(frozen=True)
class Cost:
    """A number of requests, and their prompt and completion tokens together."""

    requests: int = 0
    tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.requests + other.requests, self.tokens + other.tokens)

    def __mul__(self, factor: float) -> "Cost":
        return Cost(round(self.requests * factor), round(self.tokens * factor))

    def __str__(self) -> str:
        return f"{self.requests:,} requests and {self.tokens:,} tokens"


class Budget:
    """Enforces the caps over all of a run's resumes and, with a `ledger`, over its whole sweep."""

    def __init__(
        self,
        max_requests: int | None,
        max_tokens: int | None,
        ledger: SweepLedger | None = None,
        job: str = "",
    ) -> None:
        self._max_requests = max_requests
        self._max_tokens = max_tokens
        self._ledger = ledger
        self._job = job
        self._spent: dict[str, Cost] = {}  # by job
        self._lock = threading.Lock()

    def restore(self, recorded: Cost) -> None:
        """Count what the run's records show, unless the ledger already shows more."""
        with self._accounts() as spent:
            if recorded.requests > spent.get(self._job, Cost()).requests:
                spent[self._job] = recorded

    def admit(self) -> None:
        """Count one more request, or stop the run if a cap has been reached."""
        with self._accounts() as spent:
            total = sum(spent.values(), Cost())
            if cap := self._exceeded_cap(total + Cost(1, 1)):
                whose = "the sweep" if self._ledger else "the run"
                raise RunStoppedError(
                    f"{whose} reached {cap} with {total}; resume with a higher cap"
                )
            spent[self._job] = spent.get(self._job, Cost()) + Cost(requests=1)

    def spend(self, cost: Cost) -> None:
        with self._accounts() as spent:
            spent[self._job] = spent.get(self._job, Cost()) + cost

    def require_room(self, estimate: Cost) -> None:
        """Stop unless this job, and as much for each job yet to start, fits under the caps."""
        with self._accounts() as spent:
            waiting = self._ledger.paid_jobs - len({*spent, self._job}) if self._ledger else 0
            total = sum(spent.values(), estimate * (1 + max(waiting, 0)))
        if estimate.requests and (cap := self._exceeded_cap(total)):
            whose = "the sweep" if self._ledger else "the run"
            key = cap.partition("=")[0]
            needed = total.requests if key == "backend.max_requests" else total.tokens
            raise RunStoppedError(
                f"{whose} needs about {total} in all, which exceeds {cap}. No further request "
                f"was made. To go on, add {key}={int(float(f'{needed * 1.5:.1e}'))}"
            )

    def _exceeded_cap(self, total: Cost) -> str | None:
        if self._max_requests is not None and total.requests > self._max_requests:
            return f"backend.max_requests={self._max_requests}"
        if self._max_tokens is not None and total.tokens > self._max_tokens:
            return f"backend.max_tokens_total={self._max_tokens}"
        return None

    @contextmanager
    def _accounts(self) -> Iterator[dict[str, Cost]]:
        """Yield each job's spending for reading and changing, locked against all other users."""
        with self._lock:
            if self._ledger is None:
                yield self._spent
                return
            path = self._ledger.path
            with locked(path.with_suffix(".lock")):
                stored = read_json(path) if path.exists() else {}
                spent = {job: Cost(*amounts) for job, amounts in stored.items()}
                yield spent
                write_json(path, {job: astuple(cost) for job, cost in spent.items()})
