"""The second stage: learn from the development and training rooms, or take a checkpoint."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console

from tame3d.backends.source import Development
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError, collect_warnings, warn
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import code_versions, development_digest, fingerprint_parts
from tame3d.pipeline.rollout import map_scenes
from tame3d.pipeline.transfer import is_current, open_calibrated, require_applicable, require_new
from tame3d.records.checkpoint import Checkpoint, Provenance
from tame3d.records.hashes import config_hash, differences, without_operational
from tame3d.records.run_folder import RunFolder
from tame3d.workers import in_processes, worker_count


def fit(config: Config, dataset: Dataset) -> tuple[Dataset, Checkpoint]:
    """Fit the regimes and the backend, unless the config names where they are stored.

    Returns the dataset as the episodes are to see it, under its regimes, and what was fitted.
    """
    if not config.needs_episodes(dataset):
        return dataset, Checkpoint()
    with collect_warnings() as caveats, in_processes(worker_count(config.workers)):
        if checkpoint := _stored_checkpoint(config, dataset):
            without_training = replace(
                dataset, training=(), training_texts=(), training_situations=()
            )
            seen = _under_regimes(config, without_training, checkpoint.path, learn=False)
        else:
            with Console(stderr=True).status("Fitting"):
                seen, checkpoint = _train(config, dataset, caveats)
        if config.calibration:
            parts = fingerprint_parts(config, seen, checkpoint)
            require_applicable(open_calibrated(config.calibration), parts, seen.measurements)
    return replace(seen, caveats=tuple(dict.fromkeys((*seen.caveats, *caveats)))), checkpoint


def _under_regimes(config: Config, dataset: Dataset, folder: Path | None, learn: bool) -> Dataset:
    """Apply the regimes: objects first, since a localiser must see the episodes' boxes."""
    for regime in () if config.source else (config.instances, config.pose):
        if regime.learns and folder:
            if learn:
                regime.fit(dataset, config.seed, folder)
            regime = regime.fitted(folder)
        dataset = regime.apply(dataset, config.seed)
    return dataset


def _train(config: Config, dataset: Dataset, caveats: list[str]) -> tuple[Dataset, Checkpoint]:
    """Fit the regimes and then the backend into a new checkpoint, and record what taught it."""
    checkpoint, settings = Checkpoint.scratch(), config.settings()
    assert checkpoint.path
    seen = _under_regimes(config, dataset, checkpoint.path, learn=True)
    regime_files = checkpoint.checksums()
    key, workers = seen.answer_key, worker_count(config.workers)
    questions = [*seen.answered_in("development"), *seen.training]
    if config.backend.learns and questions:
        answered = (*questions, *seen.training_texts)
        development = Development(
            questions=questions,
            answers={
                question.question_id: key.answers[question.question_id] for question in answered
            },
            matching=key.matching,
            policy=config.policy(key.matching),
            seed=config.seed,
            workers=workers,
            map_scenes=partial(map_scenes, seen.scenes, questions, workers),
            training_rooms=frozenset(seen.splits.room_of(q.scene_id) for q in seen.training),
            texts=seen.training_texts,
            room_of=seen.splits.room_of,
        )
        config.backend.fit(development, checkpoint.path, config_hash(settings))
    if files := checkpoint.checksums():
        others = (*dataset.training, *dataset.training_texts, *dataset.training_situations)
        scenes = sorted({*seen.splits.scenes["development"], *(q.scene_id for q in others)})
        parts = fingerprint_parts(config, seen, checkpoint)
        checkpoint.provenance = Provenance(
            config_hash=config_hash(settings),
            config=without_operational(settings),
            fingerprint_parts=parts | {"development": development_digest(seen)},
            backend_fitted=files != regime_files,
            scenes=scenes,
            held_out_scenes=seen.splits.scenes["development"],
            signatures={name: seen.signatures[name] for name in scenes if name in seen.signatures},
            caveats=[*seen.caveats, *caveats],
            files=files,
        )
    return seen, checkpoint


def _stored_checkpoint(config: Config, dataset: Dataset) -> Checkpoint | None:
    """The checkpoint that the config names, in one way or another, once it is known to suit."""
    if config.replay:
        return Checkpoint.of_run(RunFolder.finished(config.replay))
    if config.calibration:
        run = open_calibrated(config.calibration)
        checkpoint = Checkpoint.of_run(run) if is_current(run, config.backend) else Checkpoint()
    elif config.backend.checkpoint:
        checkpoint = Checkpoint.open(config.backend.checkpoint)
        _check_settings(config, dataset, checkpoint.provenance)
    else:
        return None
    where = f"the training rooms of {config.calibration or config.backend.checkpoint}"
    require_new(dataset, checkpoint.scenes, checkpoint.provenance.signatures, where)
    return checkpoint


def _check_settings(config: Config, dataset: Dataset, fitted: Provenance) -> None:
    """Refuse a checkpoint that cannot be read as it was meant, and tell of any other difference."""
    where, wanted = config.backend.checkpoint, config.settings()
    if fitted.fingerprint_parts.get("code") != code_versions(config.backend):
        raise MismatchError(f"{where} was fitted by another backend or version; train it again")
    for group, regime in (("pose", config.pose), ("instances", config.instances)):
        if regime.learns and fitted.config[group]["name"] != regime.name:
            raise MismatchError(f"{where} was not fitted with {group}={regime.name}; train it so")
    groups = ("pose", "instances", "camera")
    theirs, ours = (
        {g: each[g].get("name", each[g]) for g in groups} for each in (fitted.config, wanted)
    )
    if differing := differences(theirs, ours):
        warn(f"The checkpoint was fitted under other settings: {', '.join(differing)}.")
    in_sample = set(fitted.scenes) - set(fitted.held_out_scenes)
    if in_sample.intersection(dataset.splits.scenes["development"]):
        warn("The checkpoint was trained on development rooms, so the fusion will be too sure.")
    for caveat in fitted.caveats:
        if caveat not in dataset.caveats:
            warn(f"Of the checkpoint: {caveat}")
