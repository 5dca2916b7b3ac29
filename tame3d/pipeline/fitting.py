"""The second stage: learn from the development and training rooms, or take a checkpoint."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console

from tame3d.backends.source import Development
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError, collect_warnings, warn
from tame3d.pipeline.applicability import check_run
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import development_digest, fingerprint_parts
from tame3d.pipeline.rollout import map_scenes
from tame3d.pipeline.stored_inputs import StoredInputs, open_stored_inputs
from tame3d.records.checkpoint import Checkpoint, Provenance
from tame3d.records.hashes import config_hash, differences, without_operational
from tame3d.regimes.photographs import with_photographs
from tame3d.workers import in_processes, worker_count


def fit(
    config: Config, dataset: Dataset, stored: StoredInputs | None = None
) -> tuple[Dataset, Checkpoint]:
    """Fit the regimes and the backend, unless the config names a checkpoint or a calibration.

    Args:
        config: The run's settings.
        dataset: The dataset from `load_dataset`.
        stored: What the config takes from earlier runs, if that is open already.

    Returns:
        The dataset as the episodes are to see it, under its regimes, and what was fitted.

    Raises:
        Tame3DError: The settings contradict those of the checkpoint or the calibration.

    Example:
        >>> dataset, checkpoint = fit(config, load_dataset(config))  # doctest: +SKIP
    """
    if not config.needs_episodes(dataset):
        return dataset, Checkpoint()
    stored = stored or open_stored_inputs(config)
    with in_processes(worker_count(config.workers)):
        if not stored.checkpoint:
            with Console(stderr=True).status("Fitting"):
                return _train(config, dataset)
        seen = _restore(config, dataset, stored.checkpoint)
    for reason in check_run(config, seen, stored):  # now, before any request is paid for
        warn(f"Uncertified. {reason}")
    return seen, stored.checkpoint


def _restore(config: Config, dataset: Dataset, checkpoint: Checkpoint) -> Dataset:
    """Apply the regimes as a stored checkpoint fitted them."""
    dataset = replace(dataset, training=(), training_texts=(), training_situations=())
    if config.backend.checkpoint:
        _check_settings(config, dataset, checkpoint.provenance)
    if config.pose.learns and not checkpoint.path:
        # The calibration has no localiser that can be used. The true pose must not stand in.
        questions = tuple(each.model_copy(update={"pose": None}) for each in dataset.questions)
        dataset = config.instances.apply(replace(dataset, questions=questions), config.seed)
        return with_photographs(dataset)
    return _apply_regimes(config, dataset, checkpoint.path, learn=False)


def _apply_regimes(config: Config, dataset: Dataset, folder: Path | None, learn: bool) -> Dataset:
    """Apply the regimes: objects first, since a localiser must see the episodes' boxes."""
    for regime in () if config.source else (config.instances, config.pose):
        if regime.learns and folder:
            if learn:
                regime.fit(dataset, config.seed, folder)
            regime = regime.fitted(folder)
        dataset = regime.apply(dataset, config.seed)
    return with_photographs(dataset)


def _train(config: Config, dataset: Dataset) -> tuple[Dataset, Checkpoint]:
    """Fit the regimes and then the backend into a new checkpoint, and record its training rooms."""
    checkpoint, settings = Checkpoint.scratch(), config.settings()
    assert checkpoint.path
    with collect_warnings() as warnings:
        seen = _apply_regimes(config, dataset, checkpoint.path, learn=True)
        regime_files = checkpoint.checksums()
        development = _development_set(config, seen, dataset)
        if config.backend.learns and development.questions:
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
            caveats=[*seen.caveats, *warnings],
            files=files,
        )
    return seen, checkpoint


def _development_set(config: Config, dataset: Dataset, true: Dataset) -> Development:
    """Collect what a backend may learn from. `true` is the dataset before its regimes."""
    key, workers = dataset.answer_key, worker_count(config.workers)
    questions = [*dataset.answered_in("development"), *dataset.training]
    question_ids = [each.question_id for each in (*questions, *dataset.training_texts)]
    true_questions = [*true.answered_in("development"), *true.training]
    regimes = ((config.pose, dataset.scenes), (config.instances, true.scenes))
    stores = [scenes for regime, scenes in regimes if regime.name != "oracle"]
    return Development(
        questions=questions,
        answers={question_id: key.answers[question_id] for question_id in question_ids},
        matching=key.matching,
        policy=config.policy(key.matching),
        seed=config.seed,
        workers=workers,
        map_scenes=partial(map_scenes, dataset.scenes, questions, workers),
        training_rooms=frozenset(dataset.splits.room_of(q.scene_id) for q in dataset.training),
        texts=dataset.training_texts,
        room_of=dataset.splits.room_of,
        map_true_scenes=[partial(map_scenes, each, true_questions, workers) for each in stores],
    )


def _check_settings(config: Config, dataset: Dataset, fitted: Provenance) -> None:
    """Refuse a checkpoint that lacks a fitted regime, and warn of other differences.

    Those may cost accuracy. They leave the guarantee intact, since this run calibrates itself.
    """
    where, wanted = config.backend.checkpoint, config.settings()
    for group, regime in (("pose", config.pose), ("instances", config.instances)):
        if regime.learns and fitted.config[group]["name"] != regime.name:
            raise MismatchError(f"{where} was not fitted with {group}={regime.name}; train it so")
    groups = ("pose", "instances", "map", "camera")
    theirs, ours = (
        {group: each[group].get("name", each[group]) for group in groups}
        for each in (fitted.config, wanted)
    )
    if differing := differences(theirs, ours):
        warn(f"The checkpoint was fitted under other settings: {', '.join(differing)}.")
    in_sample = set(fitted.scenes) - set(fitted.held_out_scenes)
    if in_sample.intersection(dataset.splits.scenes["development"]):
        warn(
            "The checkpoint was trained on development rooms, so the fusion will be overconfident."
        )
