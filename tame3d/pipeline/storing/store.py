"""The method inside a run's folder: what it reads from other runs, and what it leaves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tame3d.analysis.report.page import write_report
from tame3d.backends.recording import Responses
from tame3d.calibration.scene_sizes import require_labels
from tame3d.datasets.dataset import Dataset
from tame3d.errors import InputError, MismatchError, collect_warnings
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import VERSIONS, code_versions, fingerprint_parts
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.method import RunOutcome, run
from tame3d.pipeline.stored_inputs import StoredInputs, open_stored_inputs, origin_of
from tame3d.pipeline.storing.lifecycle import amend, new_manifest, running
from tame3d.pipeline.storing.reporting import add_report, write_annotations
from tame3d.pipeline.storing.sharing import shared_episodes, sweep_ledger, take_over
from tame3d.pipeline.storing.writing import evidence_label, write_episodes, write_results
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import fingerprint, require_same
from tame3d.records.manifest import Manifest
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder, runs_with_responses
from tame3d.records.storage import duplicate
from tame3d.workers import worker_count


def store_run(
    config: Config, path: str | Path, overrides: Sequence[str] = (), sweep_dir: Path | None = None
) -> RunFolder:
    """Run the method into a folder, or resume there. A finished run gains at most its report.

    Args:
        config: The run's settings.
        path: The run's folder.
        overrides: The command line that gave `config`, for the manifest.
        sweep_dir: The folder of a sweep, whose jobs share identical episodes.

    Returns:
        The finished run's folder.

    Raises:
        Tame3DError: An input cannot be used, or the folder holds another run.

    Example:
        >>> store_run(Config(seed=29), "outputs/second").metrics()  # doctest: +SKIP
    """
    folder = RunFolder(Path(path).expanduser().resolve())
    with collect_warnings():  # so that each is emitted once
        stored = open_stored_inputs(config)
        dataset = load_dataset(config, stored)
        if config.needs_episodes(dataset):
            parts = {"code": code_versions(config.backend), "backend": config.backend.fingerprint()}
        else:
            parts = _final_parts(config, dataset, Checkpoint(), stored)
        manifest = new_manifest(config.settings(), overrides, parts, dataset.checksums)
        # A sweep's next job may take over the episodes only once this one is sealed.
        with (
            shared_episodes(sweep_dir, config, dataset, folder) as builder,
            running(folder, manifest) as unfinished,
        ):
            if not unfinished:
                add_report(folder, config, dataset)
                return folder
            if builder:
                dataset, stored = _with_episodes_of(builder, dataset, stored)
            _run_into(folder, config, dataset, stored, sweep_dir)
    return folder


def _with_episodes_of(
    builder: RunFolder, dataset: Dataset, stored: StoredInputs
) -> tuple[Dataset, StoredInputs]:
    """Use the episodes of another job of the sweep."""
    built = builder.manifest()
    dataset = replace(
        dataset,
        scores=builder.score_parts()[0],
        caveats=(*dataset.caveats, *built.caveats),
        measurements=built.measurements,
    )
    return dataset, replace(stored, episodes=builder, origin=origin_of("sweep", builder))


def _run_into(
    folder: RunFolder,
    config: Config,
    dataset: Dataset,
    stored: StoredInputs,
    sweep_dir: Path | None,
) -> None:
    """Run the method and write its files."""
    earlier = _earlier_responses(config, dataset, folder, sweep_dir)
    stamp, is_replay = folder.manifest().config_hash, config.replay is not None
    responses = partial(
        Responses, folder.replay_dir, stamp, earlier, is_replay, sweep_ledger(sweep_dir, config)
    )
    outcome = run(config, dataset, responses, stored)
    seen, measurements = outcome.dataset, outcome.dataset.measurements
    if config.source and stored.calibration:  # an earlier release did not check this
        calibrating = outcome.graded.in_scenes(stored.calibration.scenes["calibration"])
        require_labels(config.rule, calibrating)
    if stored.episodes:
        take_over(stored.episodes, folder, seen.splits)
    else:
        write_episodes(folder, outcome)
        write_annotations(folder, dataset, seen)
        measurements = measurements | config.backend.measurements(folder.replay_dir)
    # `metrics.json` keeps the warnings about the results apart, as `notices`.
    caveats = [each for each in outcome.warnings if each not in outcome.metrics["notices"]]
    if config.replay:
        caveats = _require_same_scores(RunFolder(config.replay), outcome).caveats
    parts = _final_parts(config, seen, outcome.checkpoint, stored)
    amend(
        folder,
        fingerprint=fingerprint(parts),
        fingerprint_parts=parts,
        evidence=evidence_label(config, stored.episodes or config.source, measurements),
        caveats=caveats,
        measurements=measurements,
        origin=stored.origin,
    )
    write_results(folder, outcome, stored.outside_runs)
    if stored.calibrated_by and outcome.calibration == stored.calibration:
        duplicate(stored.calibrated_by.calibration_path, folder.calibration_path)  # with its hash
    if config.report:
        load_scene = None if stored.episodes else seen.scenes.load
        write_report(folder, load_scene, worker_count(config.workers))


def _final_parts(
    config: Config, dataset: Dataset, checkpoint: Checkpoint, stored: StoredInputs
) -> JsonObject:
    """Return the fingerprint's parts. Reused episodes keep their versions, but a new fusion not."""
    parts = fingerprint_parts(config, dataset, checkpoint, stored.episodes)
    if stored.calibration:
        return parts
    return parts | {"code": parts["code"] | {"fusion": VERSIONS["fusion"]}}


def _earlier_responses(
    config: Config, dataset: Dataset, folder: RunFolder, sweep_dir: Path | None
) -> list[Path]:
    """Find the responses that may serve identical requests: those named, and the sweep's."""
    if config.replay:
        runs = [RunFolder.finished(config.replay)]
        stored = runs[0].manifest().inputs
        shared = stored.keys() & dataset.checksums.keys()
        old, new = (
            {"input": {name: each[name] for name in shared}} for each in (stored, dataset.checksums)
        )
        require_same(old, new, f"cannot replay {config.replay}: its data has changed")
    else:
        if empty := [path for path in config.responses if not runs_with_responses(path)]:
            raise InputError(f"responses: {empty[0]} holds no run with recorded responses")
        places = list(config.responses)
        if config.backend.remote:  # a calibration's also show which model it was made with
            places += filter(None, (sweep_dir, config.calibration))
        runs = list({run: None for place in places for run in runs_with_responses(place)})
    for each in runs:
        if each.manifest().status == "complete":
            each.require_intact("replay/")
    return [each.replay_dir for each in runs if each != folder]


def _require_same_scores(source: RunFolder, outcome: RunOutcome) -> Manifest:
    """Refuse a replay that departs from its source, and return the source's manifest."""
    old, new = source.score_parts()[0], outcome.rollouts.scores
    served = (old.baselines.keys() | new.baselines.keys()) - {"blind"}
    pairs: list[tuple[Any, Any]] = [
        (old.labels, new.labels),
        (old.probabilities, new.probabilities),
    ]
    pairs += [(old.baselines.get(name, []), new.baselines.get(name, [])) for name in served]
    if not all(np.array_equal(*pair) for pair in pairs):
        raise MismatchError(
            f"replaying gives other scores than {source.path} holds, so the policy or the records "
            "have changed; reuse= decides its stored scores again"
        )
    return source.manifest()
