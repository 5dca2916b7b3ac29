"""Checking a finished run against itself, without playing or writing anything."""

import math
from collections.abc import Iterator

from tame3d.errors import Tame3DError
from tame3d.pipeline.conclusion import results_of
from tame3d.pipeline.job import Conclusion
from tame3d.records.decision import Decision
from tame3d.records.hashes import config_hash, fingerprint
from tame3d.records.manifest import seal_of
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_json, read_lines

# Another machine's arithmetic may differ in the last digits. Checksums catch edits of any size.
_TOLERANCE = 1e-6


def faults_of(folder: RunFolder) -> list[str]:
    """One line for each fault, which names its file. Empty if the run is sound."""
    try:
        return list(_integrity_faults(folder)) or list(_recomputation_faults(folder))
    except Tame3DError as error:
        return [str(error)]


def _integrity_faults(folder: RunFolder) -> Iterator[str]:
    manifest, content = folder.manifest(), read_json(folder.manifest_path)
    checks = {
        "its content does not match its seal": content.get("seal") == seal_of(content),
        "config_hash is not its config's": manifest.config_hash == config_hash(manifest.config),
        "fingerprint is not its parts'": (
            manifest.fingerprint == fingerprint(manifest.fingerprint_parts)
        ),
        f"the run did not finish (status: {manifest.status})": manifest.status == "complete",
    }
    yield from (f"{folder.manifest_path}: {fault}" for fault, holds in checks.items() if not holds)
    if manifest.status == "complete":
        for name in folder.changed_files():
            state = (
                "is not as the manifest lists it" if (folder.path / name).exists() else "is gone"
            )
            yield f"{folder.path / name} {state}"


def _recomputation_faults(folder: RunFolder) -> Iterator[str]:
    results = results_of(folder, Conclusion.of(folder.manifest().config))
    for path, content in results.documents.items():
        if place := first_difference(read_json(path), content):
            yield f"{path}: {place} does not follow from the trajectories"
    for path, decisions in results.decisions.items():
        stored = [decision.model_dump() for decision in read_lines(path, Decision)]
        if place := first_difference(stored, [decision.model_dump() for decision in decisions]):
            yield f"{path}: record {place} does not follow from the trajectories"


def first_difference(stored: object, fresh: object, place: str = "") -> str | None:
    """The dotted place where stored JSON departs from its recomputation, if it does.

    Keys that only the recomputation has are passed over, since later releases add metrics.
    """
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
