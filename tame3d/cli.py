"""The command line: Hydra, with users' errors as one message and no traceback."""

import gc
import io
import os
import signal
import sys
import warnings

import hydra
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from tame3d.errors import Tame3DWarning
from tame3d.pipeline.threads import episodes_running
from tame3d.settings import config_dir
from tame3d.tasks.aliases import expand_alias
from tame3d.tasks.dispatch import dispatch, explain
from tame3d.tasks.resume import announce_resume_command
from tame3d.tasks.schema import register_schemas
from tame3d.tasks.sweep import USER_ERRORS, summarising


def main() -> None:
    sys.argv[1:] = expand_alias(sys.argv[1:])
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and leaves the printing to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is a Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a code page may lack ε
    _prepare_process()
    register_schemas()
    try:
        with summarising():
            hydra.main(str(config_dir()), "config", version_base="1.3")(_job)()
    except USER_ERRORS as error:
        sys.exit(explain(error))
    except KeyboardInterrupt:
        announce_resume_command()
        if episodes_running():  # a second Ctrl-C gave their requests up, but Python would wait
            os._exit(130)
        sys.exit(130)


def _job(config: DictConfig) -> None:
    _prepare_process()  # again, since a launcher's workers never run `main`
    dispatch(config)


def _prepare_process() -> None:
    warnings.formatwarning = _format_warning
    # Trajectories are many small objects without cycles. At Python's default of 700, searching
    # them for cycles takes a third of a study's time.
    gc.set_threshold(100_000)
    # Our matrices are small, and BLAS threads that wait for the next one keep a core busy.
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's copy, which is loaded later
        threadpool_limits(1, "blas")


def _format_warning(
    message: Warning | str, category: type[Warning], *_: object, **__: object
) -> str:
    return f"{'warning' if category is Tame3DWarning else category.__name__}: {message}\n"
