"""Work spread over processes, which end when their parent does."""

import gc
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

import joblib
import psutil

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each worker holds its own copy of the fitted experts, so many cost more than they save.
_MAX_DEFAULT_WORKERS = 8


def worker_count(requested: int | None) -> int:
    """Return the requested number of workers, or else one for each core."""
    return requested or min(int(joblib.cpu_count()), _MAX_DEFAULT_WORKERS)


def map_in_processes(
    job: Callable[[Item], Outcome], items: Iterable[Item], workers: int
) -> Iterator[Outcome]:
    """Map `job` over `items` in `workers` processes. One worker means this process."""
    with in_processes(workers):
        parallel = joblib.Parallel(return_as="generator")
    yield from parallel(map(joblib.delayed(job), items))


def in_processes(workers: int) -> AbstractContextManager[object]:
    """Make `joblib.Parallel` use `workers` processes that end with their parent."""
    # loky restarts a worker that has grown, as one does by loading the experts, and loses no job.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    context: AbstractContextManager[object] = joblib.parallel_config(
        "loky",
        n_jobs=workers,
        max_nbytes=None,
        initializer=_prepare_worker,
        initargs=(os.getpid(),),
    )
    return context


def _prepare_worker(parent_id: int) -> None:
    """End this worker when its parent ends, since a killed parent cannot stop it."""
    gc.set_threshold(100_000)  # episodes make many small objects, and hardly any cycles

    def watch() -> None:
        # Not `os.getppid()`, which on Windows stays the same after the parent has died.
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
