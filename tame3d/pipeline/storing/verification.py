"""Checking a finished run against itself, without running an episode or writing anything."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from tame3d.calibration.rules import RULE_NAMES
from tame3d.errors import Tame3DError, Tame3DWarning, warn
from tame3d.pipeline.config import Config
from tame3d.pipeline.method import run
from tame3d.pipeline.storing.writing import documents_of
from tame3d.records.decision import Decision
from tame3d.records.hashes import config_hash, fingerprint
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import Scores
from tame3d.records.storage import read_json, read_lines

# Another machine's arithmetic may differ in the last digits. Checksums catch edits of any size.
_TOLERANCE = 1e-6
_PROSE = ("evidence", "notices", "reason")  # which a later release may word differently


def find_problems(folder: RunFolder) -> list[str]:
    """Verify a run, and return one line for each problem, which names its file."""
    try:
        return list(_integrity_problems(folder)) or list(_recomputation_problems(folder))
    except Tame3DError as error:
        return [str(error)]


def can_be_recomputed(folder: RunFolder) -> bool:
    """Tell whether the run's rule is built in. A run names no code that could be imported."""
    return folder.manifest().config["rule"]["name"] in RULE_NAMES


def _integrity_problems(folder: RunFolder) -> Iterator[str]:
    manifest = folder.manifest()
    config, parts = manifest.config, manifest.fingerprint_parts
    named = [group for group in ("backend", "pose", "instances") if group in parts]
    checks = {
        "config_hash is not its config's": (
            manifest.config_hash == config_hash(config, manifest.format_version)
        ),
        "fingerprint is not its parts'": manifest.fingerprint == fingerprint(parts),
        "its config and its fingerprint name different options": all(
            config[group]["name"] == parts[group].get("name", config[group]["name"])
            for group in named
        ),
        f"the run did not finish (status: {manifest.status})": manifest.status == "complete",
    }
    yield from (
        f"{folder.manifest_path}: {problem}" for problem, holds in checks.items() if not holds
    )
    for name in folder.changed_files() if manifest.status == "complete" else ():
        state = "is not as the manifest lists it" if (folder.path / name).exists() else "is gone"
        yield f"{folder.path / name} {state}"


def _recomputation_problems(folder: RunFolder) -> Iterator[str]:
    if not can_be_recomputed(folder):
        warn(f"{folder.path}: its rule is not built in, so only checksums were verified.")
        return
    with warnings.catch_warnings(action="ignore", category=Tame3DWarning):  # the run gave them
        outcome = run(Config.reusing(folder.path))
    for path, content in documents_of(folder, folder.manifest(), outcome).items():
        stored = {
            k: v
            for k, v in read_json(path).items()
            if k not in (*_PROSE, "config_hash", "fingerprint")
        }
        if place := first_difference(stored, content):
            yield f"{path}: {place} does not follow from the scores"
    for split, decisions in outcome.decisions.items():
        path = folder.predictions_path(split)
        old, new = (
            [d.model_dump(exclude={*_PROSE}) for d in each]
            for each in (read_lines(path, Decision), decisions)
        )
        if place := first_difference(old, new):
            yield f"{path}: record {place} does not follow from the scores"
    own = outcome.rollouts.scores
    for split, scene_ids in outcome.dataset.splits.scenes.items() if own.experts else ():
        arrays = own.subset(own.in_scenes(scene_ids))
        traced = Scores.from_trajectories([*folder.trajectories(split)], own.rounds, own.experts)
        width = traced.labels.shape[-1]
        pairs = ((traced.labels, arrays.labels), (traced.probabilities, arrays.probabilities))
        if not all(np.array_equal(one, other[..., :width]) for one, other in pairs):
            yield f"{folder.trajectories_path(split)} does not hold the scores in scores/"


def first_difference(stored: object, fresh: object, place: str = "") -> str | None:
    """Return the first dotted key at which stored JSON differs from its recomputation.

    Keys that only the recomputation has are ignored, since later releases add metrics.
    """
    if fresh is None and place.endswith(".scene_selective_error"):
        return None  # version 0.2 gave it even where leaving one out makes it meaningless
    if isinstance(stored, dict) and isinstance(fresh, dict):
        pairs = [(key, value, fresh.get(key, ...)) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(fresh, list | tuple) and len(stored) == len(fresh):
        pairs = [(index, *pair) for index, pair in enumerate(zip(stored, fresh, strict=True))]
    elif isinstance(stored, float) and isinstance(fresh, float):
        close = math.isclose(stored, fresh, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
        return None if close else place
    else:
        return None if stored == fresh else place or "its length"
    places = (first_difference(old, new, f"{place}.{key}".lstrip(".")) for key, old, new in pairs)
    return next(filter(None, places), None)
