"""Hydra's task function: run the chosen task, and turn its errors into messages."""

import importlib
import re
import sys
from contextlib import chdir, nullcontext, suppress

from hydra.core.hydra_config import HydraConfig
from hydra.errors import OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from tame3d.errors import RunStoppedError, Tame3DError
from tame3d.tasks.command import Command, target_of
from tame3d.tasks.resume import note_folder, resume_command

_QUOTING = (
    "Put text in single quotes inside double quotes, and write an apostrophe as \\', "
    "as in \"task.question='Where\\'s the sofa?'\""
)


def dispatch(config: DictConfig) -> None:
    command, hydra = Command.of(config), HydraConfig.get()
    name = command.values["task"]["name"]
    if command.sweep_dir is None and name == "run":
        note_folder("hydra.run.dir", command.output_dir)
    try:
        # Relative inputs mean what they meant where the command was typed.
        with chdir(hydra.runtime.cwd) if hydra.job.chdir else nullcontext():
            command.settings(target_of(command.values["task"]), "task")
            # Imported only now: `ask` must not wait for the libraries that draw a sweep's figures.
            getattr(importlib.import_module(f"tame3d.tasks.{name}"), name)(command)
    except (Tame3DError, OSError) as error:
        if command.sweep_dir is not None:
            raise  # the sweep's other jobs go on
        sys.exit(explain(error))
    finally:
        with suppress(OSError):
            command.output_dir.rmdir()  # Hydra made it; if it is empty, it was not needed


def explain(error: Exception) -> str:
    """Format an error for the user, with the command to resume if there is one."""
    message = f"error: {error if isinstance(error, Tame3DError) else _in_one_line(error)}"
    if isinstance(error, RunStoppedError | OSError) and (command := resume_command()):
        message += f"\nTo resume:\n  {command}"
    return message


def _in_one_line(error: BaseException) -> str:
    """Shorten one of Hydra's errors to its cause and its advice."""
    first, _, rest = (str(error).strip() or type(error).__name__).partition("\n")
    if isinstance(error.__cause__, OmegaConfBaseException):
        return f"{first.removesuffix('.')}: {_in_one_line(error.__cause__)}"
    if isinstance(error, OverrideParseException):
        return f"cannot read the override {error.override}. {_QUOTING}"
    if "--multirun" in rest:
        return f"{first}: add -m to sweep over it, or quote it if it is text"
    if options := re.search(r"Available options.*(\n\t.+)+", rest):
        return f"{first}. {' '.join(options[0].split())}"
    return first
