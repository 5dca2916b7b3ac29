"""One stop signal for all the threads of a run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tame3d.errors import RunStoppedError


class Halt:
    """Admits a bounded number of requests at once, and none after the run has stopped.

    Every thread then raises the first reason given, so any of them reports the true cause.
    """

    def __init__(self, concurrency: int) -> None:
        self.in_flight = 0
        self._concurrency = concurrency
        self._reason: str | None = None
        self._stopped = threading.Event()
        self._slots = threading.Condition()

    def stop(self, reason: str) -> None:
        with self._slots:
            self._reason = self._reason or reason
            self._stopped.set()
            self._slots.notify_all()

    def check(self) -> None:
        if self._reason is not None:
            raise RunStoppedError(self._reason)

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)
        self.check()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._slots:
            self._slots.wait_for(lambda: self.in_flight < self._concurrency or self._reason)
            self.check()
            self.in_flight += 1
        try:
            yield
        finally:
            with self._slots:
                self.in_flight -= 1
                self._slots.notify()

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Stop the other threads too, if this block raises `RunStoppedError`."""
        try:
            yield
        except RunStoppedError as error:
            self.stop(str(error))
            raise
