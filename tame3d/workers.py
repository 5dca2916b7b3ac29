"""Work spread over processes, which end when their parent does."""

import gc
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each worker holds its own copy of the fitted experts, so many cost more than they save.
_MAX_DEFAULT_WORKERS = 8


def worker_count(requested: int | None) -> int:
    """The number asked for, or else one for each core."""
    return requested or min(int(joblib.cpu_count()), _MAX_DEFAULT_WORKERS)


def map_in_processes(
    job: Callable[[Item], Outcome], items: Iterable[Item], workers: int
) -> Iterator[Outcome]:
    """`map(job, items)` over `workers` processes; with one, in this process."""
    with in_processes(workers):
        parallel = joblib.Parallel(return_as="generator")
    yield from parallel(map(joblib.delayed(job), items))


def in_processes(workers: int) -> AbstractContextManager[object]:
    """Within this context, `joblib.Parallel` uses `workers` such processes."""
    # loky renews a worker that has grown, as one does by loading the experts, and loses no job.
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
    """Watch for the parent's end, since one that is killed outright cannot stop its workers."""
    gc.set_threshold(100_000)  # episodes make many small objects, and hardly any cycles

    def watch() -> None:
        while os.getppid() == first_parent_id:
            time.sleep(0.5)
        os._exit(1)

    # On Windows a launcher may stand between the two.
    first_parent_id = os.getppid() if os.name == "nt" else parent_id
    threading.Thread(target=watch, daemon=True).start()
