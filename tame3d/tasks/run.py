"""`task=run`, the whole method into one folder, and `task=train`, which only fits."""

from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.storing import store_run
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of
from tame3d.tasks.console import print_results
from tame3d.tasks.resume import announce_resume_command


def run(command: Command) -> None:
    config, in_sweep = config_of(command), command.sweep_dir is not None
    if config.backend.remote and not (in_sweep or config.replay):
        announce_resume_command()  # now, since nothing can be printed after `kill -9`
    folder = store_run(config, command.output_dir, command.overrides, command.sweep_dir)
    print_results(folder, briefly=in_sweep)


def train(command: Command) -> None:
    config, folder = config_of(command), command.output_dir
    if config.calibration or config.backend.checkpoint or config.source or config.replay:
        raise InputError("task=train fits anew; drop reuse=, calibration= and backend.checkpoint")
    if any(folder.iterdir()):
        raise MismatchError(f"{folder} is not empty; choose another folder for the checkpoint")
    _, checkpoint = fit(config, load_dataset(config))
    if not checkpoint.provenance.files:
        raise InputError("nothing in this config learns, so there is no checkpoint to write")
    checkpoint.save(folder)
    print(f"Checkpoint, fitted on {len(checkpoint.scenes)} scenes: {folder}")
