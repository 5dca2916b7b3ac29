"""The method inside a run's folder: what it reads from other runs, and what it leaves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tame3d.analysis.report.page import write_report
from tame3d.backends.recording import Responses
from tame3d.datasets.dataset import Dataset
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import code_versions, fingerprint_parts
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.method import RunOutcome, run
from tame3d.pipeline.storing.lifecycle import amend, new_manifest, running
from tame3d.pipeline.storing.reporting import add_report
from tame3d.pipeline.storing.sharing import shared_episodes, take_over
from tame3d.pipeline.storing.writing import evidence_label, write_episodes, write_results
from tame3d.pipeline.transfer import calibration_of
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import fingerprint, require_same
from tame3d.records.manifest import Manifest, Origin
from tame3d.records.run_folder import RunFolder, runs_with_responses
from tame3d.records.storage import duplicate
from tame3d.workers import worker_count

_OWN_SCORER = "{}'s own scorer judged the answers, so only what it calls wrong is bounded."


def store_run(
    config: Config, path: str | Path, overrides: Sequence[str] = (), sweep_dir: Path | None = None
) -> RunFolder:
    """Run the method into a folder, or resume there. A finished run gains at most its report."""
    folder, dataset = RunFolder(Path(path).expanduser().resolve()), load_dataset(config)
    if config.needs_episodes(dataset):
        parts = {"code": code_versions(config.backend), "backend": config.backend.fingerprint()}
    else:
        parts = fingerprint_parts(config, dataset, Checkpoint())
    manifest = new_manifest(config.settings(), overrides, parts, dataset.checksums)
    # A sweep's next job may take over the episodes only once this one is sealed.
    with (
        shared_episodes(sweep_dir, config, dataset, folder) as builder,
        running(folder, manifest) as unfinished,
    ):
        if unfinished:
            _run_into(folder, config, dataset, builder, sweep_dir)
        else:
            add_report(folder, config, dataset)
    return folder


def _run_into(
    folder: RunFolder,
    config: Config,
    dataset: Dataset,
    builder: RunFolder | None,
    sweep_dir: Path | None,
) -> None:
    """Run the method and write its files. `builder` is a sweep's job with the same episodes."""
    source = builder or (config.source if dataset.scores is not None else None)
    if builder:
        built = builder.manifest()
        scores, noted = builder.score_parts()[0], (*dataset.caveats, *built.caveats)
        dataset = replace(dataset, scores=scores, caveats=noted, measurements=built.measurements)
    earlier, stamp = (
        _earlier_responses(config, dataset, folder, sweep_dir),
        folder.manifest().config_hash,
    )
    responses = partial(Responses, folder.replay_dir, stamp, earlier, config.replay is not None)
    outcome = run(config, dataset, responses)
    seen = outcome.dataset
    parts = fingerprint_parts(config, seen, outcome.checkpoint, source)
    if source:
        take_over(source, folder, seen.splits)
        measurements = seen.measurements
    else:
        write_episodes(folder, outcome)
        measurements = seen.measurements | config.backend.measurements(folder.replay_dir)
    # No fingerprint can compare scorers, so whoever takes this calibration over has to be told.
    of_scorer = [_OWN_SCORER.format(config.data.name)] if seen.scorer else []
    caveats = list(dict.fromkeys((*seen.caveats, *outcome.rollouts.caveats, *of_scorer)))
    if config.replay:
        caveats = _require_same_scores(RunFolder(config.replay), outcome).caveats
    origins = {
        "sweep": builder,
        "reuse": config.source,
        "replay": config.replay,
        "calibration": config.calibration,
    }
    amend(
        folder,
        fingerprint=fingerprint(parts),
        fingerprint_parts=parts,
        evidence=evidence_label(config, source or config.source),
        caveats=caveats,
        measurements=measurements,
        origin=next((_origin(kind, place) for kind, place in origins.items() if place), None),
    )
    write_results(folder, outcome)
    if (maker := config.calibration) and outcome.calibration == calibration_of(RunFolder(maker)):
        duplicate(RunFolder(maker).calibration_path, folder.calibration_path)  # with its own hash
    if config.report:
        write_report(folder, None if source else seen.scenes.load, worker_count(config.workers))


def _earlier_responses(
    config: Config, dataset: Dataset, folder: RunFolder, sweep_dir: Path | None
) -> list[Path]:
    """Other runs' responses that serve identical requests: those named, and the sweep's own."""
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
        places = (*config.responses, *([sweep_dir] if sweep_dir and config.backend.remote else []))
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
            "have changed; reuse= decides its stored scores anew"
        )
    return source.manifest()


def _origin(kind: str, place: RunFolder | Path) -> Origin:
    run = place if isinstance(place, RunFolder) else RunFolder(place)
    return Origin.model_validate(
        {"kind": kind, "folder": str(run.path), "config_hash": run.manifest().config_hash}
    )
