"""Opens what a run or a `Room` takes from earlier runs, once, together with its history."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tame3d.backends.source import BackendSource
from tame3d.calibration.calibrate import Calibration
from tame3d.datasets.stored_run import signatures_of
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import VERSIONS, code_versions, is_current
from tame3d.pipeline.migration import migrate_calibration
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.history import (
    OutsideRun,
    UsedScenes,
    as_outside_runs,
    outside_runs_of,
    training_scenes,
)
from tame3d.records.manifest import Origin
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_record


@dataclass(frozen=True)
class StoredInputs:
    """What stands in for the work of a stage. A stage that finds None here does the work itself."""

    checkpoint: Checkpoint | None = None  # in place of fitting
    episodes: RunFolder | None = None  # the run whose scores stand in for rolling out
    calibration: Calibration | None = None  # in place of calibrating
    # The run named by `calibration=`. `applicability` decides whether it certifies new questions.
    calibrated_by: RunFolder | None = None
    outside_runs: list[OutsideRun] = field(default_factory=list)
    # Every scene that any of the above was trained or calibrated on.
    used_scenes: list[UsedScenes] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # those of the runs above
    origin: Origin | None = None


def open_stored_inputs(config: Config) -> StoredInputs:
    """Open the runs and the checkpoint that a config names."""
    if config.calibration:
        stored = open_calibration(config.calibration, config.backend)
    elif config.source:
        stored = _open_reused(config.source, config)
    elif config.backend.checkpoint:
        stored = open_checkpoint(config.backend.checkpoint, config.backend)
    else:
        stored = StoredInputs()
    if config.replay:
        replayed = RunFolder.finished(config.replay)
        checkpoint, origin = Checkpoint.of_run(replayed), origin_of("replay", replayed)
        stored = replace(stored, checkpoint=checkpoint, origin=origin)
    folders = [RunFolder.finished(each.path) for each in config.outside if each.run_folder]
    joined = [each for folder in folders for each in as_outside_runs(folder)]
    return replace(
        stored,
        outside_runs=stored.outside_runs + joined,
        used_scenes=stored.used_scenes + [each.training for each in joined],
    )


def open_checkpoint(path: str | Path, backend: BackendSource) -> StoredInputs:
    """Open fitted experts that come without a calibration."""
    checkpoint = Checkpoint.open(path)
    if checkpoint.provenance.fingerprint_parts.get("code") != code_versions(backend):
        raise MismatchError(f"{path} was fitted by another backend or version; train it again")
    return StoredInputs(
        checkpoint=checkpoint,
        used_scenes=[training_scenes(checkpoint, path)],
        warnings=[f"Of the checkpoint: {each}" for each in checkpoint.provenance.caveats],
    )


def open_calibration(path: str | Path, backend: BackendSource) -> StoredInputs:
    """Open a finished run's experts and thresholds, to apply them to new questions."""
    run = RunFolder.finished(path)
    if "simulation" in run.manifest().fingerprint_parts:
        raise InputError(f"{path} is a simulation, whose calibration applies to no real episode")
    if made_by := run.manifest().config["calibration"]:
        raise InputError(f"{path} only applied a calibration; name the run that made it, {made_by}")
    run = migrate_calibration(run)
    checkpoint, splits = Checkpoint.of_run(run), run.splits()
    calibrated_on = UsedScenes(
        description=f"the development and calibration rooms of {path}",
        scene_ids=splits.scenes["development"] + splits.scenes[splits.calibrating],
        signatures=signatures_of(run),
    )
    trained_on = [training_scenes(checkpoint, path), *(r.training for r in outside_runs_of(run))]
    # Weights and thresholds of an older policy are never applied to this one.
    is_usable = is_current(run, backend)
    return StoredInputs(
        checkpoint=checkpoint if is_usable else Checkpoint(),
        calibration=read_calibration(run) if is_usable else None,
        calibrated_by=run,
        used_scenes=[calibrated_on, *trained_on],
        warnings=[f"Of the calibration: {each}" for each in run.manifest().caveats],
        origin=origin_of("calibration", run),
    )


def read_calibration(run: RunFolder) -> Calibration:
    return read_record(run.checked(run.calibration_path), Calibration)


def origin_of(kind: str, run: RunFolder) -> Origin:
    """Return the manifest's record of the run whose files are taken over."""
    return Origin(kind=kind, folder=str(run.path), config_hash=run.manifest().config_hash)


def _open_reused(run: RunFolder, config: Config) -> StoredInputs:
    try:
        outside_runs = outside_runs_of(run)
    except MismatchError:
        if config.outside:
            raise
        # A plain reuse holds out the same rooms as its source, so it can do without their history.
        outside_runs = []
    is_older = run.manifest().fingerprint_parts["code"].get("fusion") != VERSIONS["fusion"]
    # An older fusion cannot be fitted again, and a run that applied a calibration cannot make one.
    keeps_calibration = config.settings()["calibration"] or (config.repeats_source and is_older)
    return StoredInputs(
        episodes=run if getattr(config.data, "scored", True) else None,
        calibration=read_calibration(run) if keeps_calibration else None,
        outside_runs=outside_runs,
        origin=origin_of("reuse", run),
    )
