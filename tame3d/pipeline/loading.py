"""The first stage: read the data, and check all that can be checked before anything is paid for."""

from dataclasses import replace
from pathlib import Path

from tame3d.datasets.benchmarks import with_subset
from tame3d.datasets.copies import room_signature
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.outside import with_outside
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError, MismatchError, collect_warnings, warn
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.applicability import find_used_rooms
from tame3d.pipeline.config import Config
from tame3d.pipeline.stored_inputs import StoredInputs, open_stored_inputs
from tame3d.readers.scenes.checks import warn_unknown_labels
from tame3d.records.hashes import digest, path_checksum
from tame3d.records.history import UsedScenes
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import Splits
from tame3d.records.sqa3d_scoring import question_type
from tame3d.regimes.photographs import open_frames
from tame3d.simulation.study import Simulation


def load_dataset(config: Config, stored: StoredInputs | None = None) -> Dataset:
    """Read the configured data, and add its outside experts.

    Args:
        config: The run's settings.
        stored: What the config takes from earlier runs, if that is open already.

    Returns:
        The dataset. Its `caveats` include every warning about the input.

    Raises:
        Tame3DError: An input cannot be used, or a held-out room is not new to a stored run.

    Example:
        >>> len(load_dataset(Config()).questions_in("test"))
        80
    """
    stored = stored or open_stored_inputs(config)
    with collect_warnings() as warnings:
        dataset = _read(config)
        dataset = replace(dataset, splits=config.data.apply_protocol(dataset.splits))
        if config.backend.independent_experts and config.data.name == "rooms":
            dataset = _with_kinds_from_text(dataset)
        if subset := getattr(config.data, "subset", None):
            dataset = with_subset(dataset, subset)
        if config.needs_episodes(dataset) and not config.source:
            dataset = _add_signatures_and_checksums(config, dataset, stored)
            if frames := getattr(config.data, "frames", None):
                dataset = open_frames(dataset, frames)
        if stored.calibrated_by:
            dataset = _keep_test_split(dataset, stored.calibrated_by)
        asked = (*config.backend.experts, *config.backend.independent_experts)
        own = asked if dataset.scores is None else dataset.scores.experts
        if config.outside:
            questions = config.source.questions() if config.source else dataset.questions
            options = {each.question_id: each.options for each in questions if each.options}
            dataset = with_outside(dataset, config.outside, list(own), options)
        _require_new_rooms(dataset, stored)
        if config.settings()["map"]["name"] == "explored":
            _require_unknown_rooms(config, dataset)
        _require_enough_calibration(config, dataset)
        if dataset.scorer:  # no fingerprint can compare two scorers
            warn(f"{config.data.name}'s own scorer decides which answers the guarantee counts.")
    if stored.calibration and stored.episodes:  # the decisions must stay as they were stored
        has_fusion_version = "fusion" in stored.episodes.manifest().fingerprint_parts["code"]
        dataset = replace(dataset, outside_withholds=has_fusion_version)
    caveats = dict.fromkeys((*dataset.caveats, *warnings, *stored.warnings))
    return replace(dataset, caveats=tuple(caveats))


def _read(config: Config) -> Dataset:
    data = config.data
    if isinstance(data, Simulation):
        return data.load(config.seed, config.acquisition.budget)
    if config.calibration and isinstance(data, SplitByRoom):
        data = data.model_copy(update={"test_only": True})
    return data.load(config.seed)


def _with_kinds_from_text(dataset: Dataset) -> Dataset:
    """Replace the generator's kinds. A model is weighed by kind, and `Room` has only the text."""
    kinds = {question.question_id: question_type(question.text) for question in dataset.questions}
    return replace(dataset, answer_key=dataset.answer_key.model_copy(update={"kinds": kinds}))


def _add_signatures_and_checksums(
    config: Config, dataset: Dataset, stored: StoredInputs
) -> Dataset:
    """Add room signatures and input checksums to the dataset."""
    signatures, labels = {}, list[str]()
    training = (*dataset.training, *dataset.training_situations)
    for scene_id in sorted({question.scene_id for question in (*dataset.questions, *training)}):
        scene = dataset.scenes.load(scene_id)
        signatures[scene_id] = room_signature(scene)
        labels += (item.label for item in scene.objects)
    if (config.backend.local_part or config.backend).name == "offline":
        warn_unknown_labels(labels, is_known_label)
        if config.critic.name == "none":
            warn("An offline claim only repeats its evidence, so critic=none changes nothing.")
    checksums = {
        f"{group}.{key}": path_checksum(value)
        for group, regime in (("pose", config.pose), ("instances", config.instances))
        for key, value in regime
        if isinstance(value, Path)
    }
    if config.backend.checkpoint and stored.checkpoint:
        checksums["checkpoint"] = digest(stored.checkpoint.provenance.files)
    return replace(dataset, signatures=signatures, checksums=dataset.checksums | checksums)


def _keep_test_split(dataset: Dataset, calibrated: RunFolder) -> Dataset:
    """Keep the part of the dataset that is decided under another run's calibration."""
    manifest, test = calibrated.manifest(), dataset.splits.scenes["test"]
    questions, scores = dataset.questions_in("test"), dataset.scores
    scores = None if scores is None else scores.subset(scores.in_scenes(test))
    ids = {q.question_id for q in questions} if scores is None else set(scores.question_ids)
    key = dataset.answer_key.only(ids)
    # With no answers to match, the calibration's own matching is as good as any.
    matching = key.matching if key.answers else manifest.fingerprint_parts["matching"]
    benchmark_splits = ("test",) if key.benchmark_splits else ()
    same_models = ", answered by the same models" if "outside" in manifest.fingerprint_parts else ""
    warn(
        "Only the test split was run, under another run's calibration. "
        f"The guarantee covers only scenes like that run's calibration scenes{same_models}."
    )
    scenes = {"development": [], "calibration": [], "test": test}
    return replace(
        dataset,
        questions=tuple(questions),
        scores=scores,
        splits=Splits(scenes=scenes, groups=dataset.splits.groups),
        answer_key=key.model_copy(
            update={"matching": matching, "benchmark_splits": benchmark_splits}
        ),
        checksums=dataset.checksums | {"calibration": manifest.files["calibration.json"]},
    )


def _require_new_rooms(dataset: Dataset, stored: StoredInputs) -> None:
    """Refuse to calibrate on, or to score, a room that anything is or was fitted on."""
    splits = dataset.splits
    held_out = splits.scenes["calibration"] + splits.scenes["test"]
    training = (*dataset.training, *dataset.training_texts, *dataset.training_situations)
    own = UsedScenes(
        description="the data's own training rooms",
        scene_ids=sorted({question.scene_id for question in training}),
        signatures=dataset.signatures,
    )
    for used in (own, *stored.used_scenes):
        for found in find_used_rooms(used, held_out, dataset.signatures, splits.room_of):
            raise MismatchError(f"the held-out scene {found}, which would void the guarantee")


def _require_unknown_rooms(config: Config, dataset: Dataset) -> None:
    """Refuse what would tell an exploring episode about parts of the room that it has not seen."""
    if dataset.outside:
        raise InputError("an outside expert may have seen the whole room; drop it or map=explored")
    without_pose = [each.question_id for each in dataset.questions if each.pose is None]
    if without_pose and config.pose.name != "predicted":
        raise InputError(
            f"question {without_pose[0]} has no pose, and choosing one would take the "
            "whole room; map=explored needs x, y and heading_deg for every question"
        )


def _require_enough_calibration(config: Config, dataset: Dataset) -> None:
    """Refuse to call a server in vain. Offline, the run goes on and says so at its end."""
    if not config.backend.remote or config.calibration or config.allow_uncertified:
        return
    splits = dataset.splits
    have = len({splits.room_of(q.scene_id) for q in dataset.answered_in(splits.calibrating)})
    needed = config.rule.terms(config.acquisition.budget + 1).scenes_needed + splits.leave_one_out
    if splits.cross_fit_seed is not None:
        needed *= 2
    if have < needed:
        raise InputError(
            f"{have} calibration scenes can certify nothing under rule={config.rule.name}: "
            f"{needed} are needed, or every question is abstained on. No request was made. "
            "Add scenes, loosen the rule, or go on with allow_uncertified=true"
        )
