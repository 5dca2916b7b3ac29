"""The threads in which episodes wait for a server, and waits for them that Ctrl-C can end."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_THREAD_NAME = "episode"
# Python handles a signal that comes just as a wait begins only once that wait has ended.
_LONGEST_WAIT_S = 0.1


@contextmanager
def episode_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Leaving it waits for the episodes at work, until a second Ctrl-C."""
    started: list[threading.Thread] = []
    pool = ThreadPoolExecutor(
        count, _THREAD_NAME, initializer=lambda: started.append(threading.current_thread())
    )
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        # A quick second Ctrl-C comes while the first is still unwinding, before this wait.
        if not _interrupted_twice(sys.exception()):
            for thread in started:
                while thread.is_alive():
                    thread.join(_LONGEST_WAIT_S)


def map_in_threads(
    threads: ThreadPoolExecutor, job: Callable[..., T], calls: Iterable[tuple[Any, ...]], ahead: int
) -> Iterator[T]:
    """Yield `job`'s result for each call's arguments, in order, with at most `ahead` under way."""
    queued: deque[Future[T]] = deque()
    for arguments in calls:
        # In a copy of this context, so that a warning in a thread reaches the run.
        queued.append(threads.submit(copy_context().run, job, *arguments))
        if len(queued) >= ahead:
            yield result_of(queued.popleft())
    while queued:
        yield result_of(queued.popleft())


def result_of(future: Future[T]) -> T:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(_LONGEST_WAIT_S)
    return future.result()


def episodes_running() -> bool:
    """Whether an episode waits for a server, as it may after its run has stopped."""
    return any(thread.name.startswith(_THREAD_NAME) for thread in threading.enumerate())


def _interrupted_twice(error: BaseException | None) -> bool:
    return isinstance(error, KeyboardInterrupt) and isinstance(error.__context__, KeyboardInterrupt)
