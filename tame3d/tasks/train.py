"""`task=train`: fit the experts and any localiser, and write them as a checkpoint."""

from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.tasks.command import Command
from tame3d.tasks.configuring import config_of


def train(command: Command) -> None:
    config, folder = config_of(command), command.output_dir
    if config.calibration or config.backend.checkpoint or config.source or config.replay:
        raise InputError(
            "task=train fits from scratch; drop reuse=, calibration= and backend.checkpoint"
        )
    if any(folder.iterdir()):
        raise MismatchError(f"{folder} is not empty; choose another folder for the checkpoint")
    _, checkpoint = fit(config, load_dataset(config))
    if not checkpoint.provenance.files:
        raise InputError("nothing in this config learns, so there is no checkpoint to write")
    checkpoint.save(folder)
    print(f"Checkpoint, fitted on {len(checkpoint.scenes)} scenes: {folder}")
