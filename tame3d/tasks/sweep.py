"""Write a sweep's plan before its first job, and its summary after the last."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from hydra.core.utils import JobReturn, JobStatus
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from tame3d.analysis.jobs import PLAN_NAME, SweepPlan, failure_path, find_jobs
from tame3d.errors import InputError, RunStoppedError, Tame3DError
from tame3d.records.storage import read_record, write_json, write_text
from tame3d.tasks.dispatch import explain
from tame3d.tasks.planning import job_folder, plan_sweep
from tame3d.tasks.resume import announce_resume_command, note_folder

USER_ERRORS = (Tame3DError, OSError, HydraException, OmegaConfBaseException)
_LAUNCHER_PACKAGES = ("joblib", "ray", "submitit")

# The sweep that this process started. Hydra builds the callback, so it cannot be handed over.
_started: list[Path] = []


class SweepWatcher(Callback):
    """Named in conf/config.yaml. Hydra sends it to each launcher's workers with the job."""

    def on_multirun_start(self, config: DictConfig, **kwargs: object) -> None:
        # Hydra turns a callback's Exception into a warning and sweeps on, over what is there.
        try:
            _begin(config)
        except USER_ERRORS as error:
            sys.exit(explain(error))
        except Exception as error:
            sys.exit(f"error: cannot plan the sweep: {error!r}")

    def on_job_end(self, config: DictConfig, job_return: JobReturn, **kwargs: object) -> None:
        """Note each job's error, since Hydra raises only the first."""
        sweep_dir = Path(config.hydra.runtime.cwd, config.hydra.sweep.dir)
        sweeping = config.hydra.mode == RunMode.MULTIRUN and (sweep_dir / PLAN_NAME).exists()
        if sweeping and job_return.status == JobStatus.FAILED:
            try:
                with redirect_stderr(io.StringIO()):  # Hydra would announce the error here too
                    _ = job_return.return_value
            except Exception as error:
                message = str(error) if isinstance(error, USER_ERRORS) else repr(error)
                write_text(failure_path(sweep_dir, job_folder(config)), message)


@contextmanager
def summarising() -> Iterator[None]:
    """Summarise a sweep that starts in this block, however it ends, and fail if any job did.

    Hydra's `on_multirun_end` would not do: it is skipped when a job fails.
    """
    try:
        yield
    except Exception as error:
        # A cancelled or killed job comes as its launcher's error. Any other is a bug to be traced.
        lost_job = type(error).__module__.partition(".")[0] in _LAUNCHER_PACKAGES
        if not _started or not (lost_job or isinstance(error, USER_ERRORS)):
            raise
        causes = [f"the launcher reports: {error}".splitlines()[0]] if lost_job else []
        if errors := _job_errors(_started[0]):
            raise _unfinished_error([*errors, *causes]) from None
        raise
    else:
        # A launcher that only submits its jobs returns before they end.
        if _started and (errors := _job_errors(_started[0])):
            raise _unfinished_error(errors)
    finally:
        if _started:
            from tame3d.tasks.summarize import summarize_folder  # matplotlib is slow to import

            sweep_dir = _started.pop()
            summarize_folder(sweep_dir, sweep_dir)


def _begin(config: DictConfig) -> None:
    named = {override.partition("=")[0] for override in config.hydra.overrides.hydra}
    if "hydra.run.dir" in named and "hydra.sweep.dir" not in named:
        raise InputError("a sweep ignores hydra.run.dir; name its folder with hydra.sweep.dir")
    sweep_dir = Path(config.hydra.sweep.dir).resolve()
    plan, remote = plan_sweep(config, sweep_dir)
    if not plan.jobs:
        return
    write_json(sweep_dir / PLAN_NAME, plan.model_dump(mode="json"))
    for job in plan.jobs:
        failure_path(sweep_dir, job.folder).unlink(missing_ok=True)
    _started.append(sweep_dir)
    note_folder("hydra.sweep.dir", sweep_dir)
    if remote:
        announce_resume_command()  # now, since nothing can be printed after `kill -9`


def _job_errors(sweep_dir: Path) -> list[str]:
    status = {job.name: job.status for job in find_jobs(sweep_dir)}
    errors = []
    for job in read_record(sweep_dir / PLAN_NAME, SweepPlan).jobs:
        noted = failure_path(sweep_dir, job.folder)
        cause = noted.read_text(encoding="utf-8") if noted.exists() else status[job.folder]
        if cause != "complete":
            errors.append(f"job {job.folder}: {cause}")
    return errors


def _unfinished_error(errors: list[str]) -> RunStoppedError:
    return RunStoppedError("\n  ".join(["the sweep did not finish:", *errors]))
