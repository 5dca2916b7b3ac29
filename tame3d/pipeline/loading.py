"""The first stage: read the data, and check all that can be checked before anything is paid for."""

from dataclasses import replace
from pathlib import Path

from tame3d.datasets.copies import room_signature
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.outside import with_outside
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError, collect_warnings, warn
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.config import Config
from tame3d.pipeline.transfer import only_test_split, open_calibrated
from tame3d.readers.scenes.checks import warn_unknown_labels
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import digest, path_checksum
from tame3d.simulation.study import Simulation


def load_dataset(config: Config) -> Dataset:
    """The configured data with its outside experts. Warnings about it join its caveats."""
    with collect_warnings() as doubts:
        dataset = _read(config)
        if config.data.leaves_one_out:
            dataset = replace(dataset, splits=dataset.splits.leaving_one_out())
        if dataset.scores is None and config.backend.experts and not config.source:
            dataset = _with_scenes_examined(config, dataset)
        if config.calibration:
            dataset = only_test_split(dataset, open_calibrated(config.calibration))
        own = config.backend.experts if dataset.scores is None else dataset.scores.experts
        dataset = with_outside(dataset, config.outside, list(own))
        _require_enough_calibration(config, dataset)
    return replace(dataset, caveats=tuple(dict.fromkeys((*dataset.caveats, *doubts))))


def _read(config: Config) -> Dataset:
    data = config.data
    if isinstance(data, Simulation):
        return data.load(config.seed, config.acquisition.budget)
    if config.calibration and isinstance(data, SplitByRoom):
        data = data.model_copy(update={"test_only": True})
    return data.load(config.seed)


def _with_scenes_examined(config: Config, dataset: Dataset) -> Dataset:
    """With each room's signature, and the checksums of what the regimes and the fit will read."""
    signatures, labels = {}, list[str]()
    taught = (*dataset.training, *dataset.training_situations)
    for scene_id in sorted({question.scene_id for question in (*dataset.questions, *taught)}):
        scene = dataset.scenes.load(scene_id)
        signatures[scene_id] = room_signature(scene)
        labels += (item.label for item in scene.objects)
    if config.backend.name == "offline":
        warn_unknown_labels(labels, is_known_label)
        if config.critic.name == "none":
            warn("An offline claim only repeats its evidence, so critic=none changes nothing.")
    checksums = {
        f"{group}.{key}": path_checksum(value)
        for group, regime in (("pose", config.pose), ("instances", config.instances))
        for key, value in regime
        if isinstance(value, Path)
    }
    if config.backend.checkpoint:
        checksums["checkpoint"] = digest(
            Checkpoint.open(config.backend.checkpoint).provenance.files
        )
    return replace(dataset, signatures=signatures, checksums=dataset.checksums | checksums)


def _require_enough_calibration(config: Config, dataset: Dataset) -> None:
    """Refuse to call a server in vain. Offline, the run goes on and says so at its end."""
    if not config.backend.remote or config.calibration or config.allow_uncertified:
        return
    splits = dataset.splits
    have = len({splits.room_of(q.scene_id) for q in dataset.answered_in(splits.calibrating)})
    needed = config.rule.terms(config.acquisition.budget + 1).scenes_needed + splits.leave_one_out
    if have < needed:
        raise InputError(
            f"{have} calibration scenes can certify nothing under rule={config.rule.name}: "
            f"{needed} are needed, or every question is abstained on. No request was made. "
            "Add scenes, loosen the rule, or go on with allow_uncertified=true"
        )
