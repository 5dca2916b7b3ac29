"""`calibration=`: when a finished run's thresholds hold for new questions."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tame3d.backends.source import BackendSource
from tame3d.calibration.calibrate import Calibration
from tame3d.datasets.copies import find_copies
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.stored_run import signatures_of
from tame3d.errors import InputError, MismatchError, warn
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import UNNAMED, code_versions, fingerprint_parts
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import require_same
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import Splits, require_disjoint_rooms
from tame3d.records.storage import read_record

_MOST_POSE_DRIFT = 0.3  # in any share of poses within a limit; more means another localiser
_LEAST_POSES = 20


def open_calibrated(path: str | Path) -> RunFolder:
    """A finished run whose calibration can apply to new questions."""
    run = RunFolder.finished(path)
    if "simulation" in run.manifest().fingerprint_parts:
        raise InputError(f"{path} is a simulation, whose calibration applies to no real episode")
    return run


def is_current(run: RunFolder, backend: BackendSource) -> bool:
    """Whether today's code would give that run's scores. A run without episodes needs less."""
    stored, current = run.manifest().fingerprint_parts["code"], code_versions(backend)
    if run.manifest().config["backend"]["name"] != backend.name and "backend" in stored:
        return True  # another backend altogether is for the fingerprint to refuse
    return all(current.get(part) == version for part, version in stored.items())


def calibration_of(run: RunFolder, backend: BackendSource | None = None) -> Calibration:
    """A run's calibration. If `backend`'s policy has changed since, it certifies nothing."""
    calibration = read_record(run.checked(run.calibration_path), Calibration)
    return calibration if backend is None or is_current(run, backend) else calibration.void()


def renewal_advice(run: RunFolder) -> str:
    """Why an earlier release's run certifies nothing, and the command that makes it again."""
    manifest = run.manifest()
    paid = [f"responses=[{run.path}]"] * (manifest.config["backend"]["name"] == "http")
    kept = [word for word in manifest.overrides if not word.startswith("responses=")]
    first = " First renew the run that it names." if manifest.origin else ""
    return (
        f"The policy has changed since {run.path} was calibrated, so nothing is certified. "
        f"To renew it: {shlex.join(['python', 'run.py', *kept, *paid])}{first}"
    )


def taken_calibration(config: Config, dataset: Dataset) -> Calibration | None:
    """The calibration that this run, or the run that it reuses, takes over from another."""
    if config.source and config.source.manifest().config["calibration"]:
        return calibration_of(config.source)
    if not config.calibration:
        return None
    run = open_calibrated(config.calibration)
    if dataset.scores is not None or not config.backend.experts:  # otherwise `fit` has checked
        require_applicable(run, fingerprint_parts(config, dataset, Checkpoint()))
        return calibration_of(run)
    return calibration_of(run, config.backend)


def require_applicable(
    run: RunFolder, parts: JsonObject, measured: JsonObject | None = None
) -> None:
    """Refuse a calibration that was made under other `parts`, or with another localiser."""
    manifest = run.manifest()
    stored = manifest.fingerprint_parts
    refusal = f"the calibration in {run.path} has another fingerprint, so it does not apply"
    theirs, ours = (each.get("backend", {}).get("name") for each in (stored, parts))
    if ours and theirs == ours and stored["code"] != parts["code"]:
        warn(renewal_advice(run))
        return
    for group, tool in (("pose", "localiser"), ("instances", "detector")):
        theirs, ours = (each.get(group, {}).get("identity", "") for each in (stored, parts))
        if theirs and ours != theirs and (ours.startswith(UNNAMED) or theirs.startswith(UNNAMED)):
            parts = parts | {group: parts[group] | {"identity": theirs}}
            warn(
                f"The guarantee holds only if the calibration's {tool} ({theirs}) is this run's, "
                f"which the files do not show. If it is, say so with {group}.identity={theirs}."
            )
    require_same(stored, parts, refusal)
    theirs, ours = (each.get("pose", {}) for each in (manifest.measurements, measured or {}))
    if min(theirs.get("questions", 0), ours.get("questions", 0)) >= _LEAST_POSES:
        for name in (name for name in theirs.keys() & ours.keys() if name.startswith("acc@")):
            if abs(theirs[name] - ours[name]) > _MOST_POSE_DRIFT:
                raise MismatchError(
                    f"the calibration in {run.path} was made with another localiser, or other "
                    f"conventions: {name} is {theirs[name]:.0%} there and {ours[name]:.0%} here"
                )


def require_new(dataset: Dataset, used: Iterable[str], signatures: JsonObject, where: str) -> None:
    """Refuse a held-out room that is among the `used` scenes, by its name or by its boxes."""
    splits, used = dataset.splits, set(used)
    held_out = splits.scenes["calibration"] + splits.scenes["test"]
    require_disjoint_rooms({where: used, "this run's held-out rooms": held_out}, splits.room_of)
    rooms = {name: dataset.signatures[name] for name in held_out if name in dataset.signatures}
    for room, original in find_copies(rooms, {n: s for n, s in signatures.items() if n in used}):
        raise MismatchError(
            f"scene {room} is a copy of {original}, one of {where}; that would void the guarantee"
        )


def only_test_split(dataset: Dataset, run: RunFolder) -> Dataset:
    """The part of a dataset that is decided under `run`'s calibration."""
    manifest, key, test = run.manifest(), dataset.answer_key, dataset.splits.scenes["test"]
    if made_by := manifest.config["calibration"]:
        raise InputError(f"{run.path} only applied a calibration; name its maker, {made_by}")
    splits = Splits(
        scenes={"development": [], "calibration": [], "test": test}, groups=dataset.splits.groups
    )
    questions, scores = dataset.questions_in("test"), dataset.scores
    used = run.splits()
    where = f"the development and calibration rooms of {run.path}"
    scenes = used.scenes["development"] + used.scenes[used.calibrating]
    require_new(replace(dataset, splits=splits), scenes, signatures_of(run), where)
    scores = None if scores is None else scores.subset(scores.in_scenes(test))
    ids = {q.question_id for q in questions} if scores is None else set(scores.question_ids)
    key = key.only(ids)
    _warn_of_new_kinds(key, run)
    # With no answers to match, the calibration's own matching is as good as any.
    matching = key.matching if key.answers else manifest.fingerprint_parts["matching"]
    benchmark = {"matching": matching, "benchmark_splits": ("test",) * bool(key.benchmark_splits)}
    caveat = (
        "Only the test split was run, under another run's calibration. "
        "The guarantee covers only scenes like that run's calibration scenes"
        f"{', answered by the same models' * ('outside' in manifest.fingerprint_parts)}."
    )
    return replace(
        dataset,
        questions=tuple(questions),
        scores=scores,
        splits=splits,
        answer_key=key.model_copy(update=benchmark),
        checksums=dataset.checksums | {"calibration": manifest.files["calibration.json"]},
        caveats=(*dataset.caveats, caveat, *calibration_caveats(run)),
    )


def _warn_of_new_kinds(key: AnswerKey, run: RunFolder) -> None:
    if not calibration_of(run).kinds:
        return
    known = set(run.answer_key().kinds.values())
    if new := [kind for kind in key.kinds.values() if kind not in known]:
        warn(
            f"The calibration scores a question by its kind, and has not met that of {len(new):,} "
            f"question(s), such as {new[0]!r}. Its own include {', '.join(sorted(known)[:5])}."
        )


def calibration_caveats(run: RunFolder) -> list[str]:
    return [f"Of the calibration: {caveat}" for caveat in run.manifest().caveats]
