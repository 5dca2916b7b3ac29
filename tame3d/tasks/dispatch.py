"""Hydra's task function: hand the config to the chosen task."""

import importlib
import re
import sys
from contextlib import suppress

from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from tame3d.errors import RunStoppedError, Tame3DError
from tame3d.tasks.request import Request, build_group
from tame3d.tasks.resume import note_folder, resume_command


def dispatch(config: DictConfig) -> None:
    request = Request.of(config)
    name = request.values["task"]["name"]
    if request.sweep_dir is None and name == "run":
        note_folder("hydra.run.dir", request.output_dir)
    try:
        build_group("task", request.values["task"])
        # Imported only now: `ask` must not wait for the libraries that draw a sweep's figures.
        importlib.import_module(f"tame3d.tasks.{name}").main(request)
    except (Tame3DError, OSError) as error:
        if request.sweep_dir is not None:
            raise  # the sweep's other jobs go on
        sys.exit(explain(error))
    finally:
        with suppress(OSError):
            request.output_dir.rmdir()  # Hydra made it; if it is empty, it was not needed


def explain(error: Exception) -> str:
    """One message for the user, and how to go on where the run can."""
    message = f"error: {error if isinstance(error, Tame3DError) else _in_one_line(error)}"
    if isinstance(error, RunStoppedError | OSError) and (command := resume_command()):
        message += f"\nTo resume:\n  {command}"
    return message


def _in_one_line(error: BaseException) -> str:
    """Hydra gives the cause in a chained error, and its advice amid much else."""
    first, _, rest = (str(error).strip() or type(error).__name__).partition("\n")
    if isinstance(error.__cause__, OmegaConfBaseException):
        return f"{first.removesuffix('.')}: {_in_one_line(error.__cause__)}"
    if "--multirun" in rest:
        return f"{first}: add -m to sweep over it, or quote it if it is text"
    if options := re.search(r"Available options.*(\n\t.+)+", rest):
        return f"{first}. {' '.join(options[0].split())}"
    return first
