"""Find the runs in a folder, and the planned jobs that are missing from it."""

import glob
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from tame3d.errors import InputError, Tame3DError
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.record import JsonObject, Record
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import file_stem, read_record

PLAN_NAME = "sweep.json"


class PlannedJob(Record):
    folder: str  # within the sweep's
    overrides: list[str]
    config: JsonObject | None  # less its operational keys; None if the settings were refused


class SweepPlan(Record):
    """Written before the first job starts, so that a job which leaves nothing is still missed."""

    jobs: list[PlannedJob]


@dataclass(frozen=True)
class JobState:
    name: str  # its folder, from the one that was searched
    folder: RunFolder
    overrides: list[str]
    # The manifest's own, or: missing, unreadable, changed (its metrics), replaced (by another run).
    status: str

    @property
    def complete(self) -> bool:
        return self.status == "complete"


def failure_path(sweep_dir: Path, job_folder: str) -> Path:
    """Return the file for a job's error, which may occur before the job has a manifest."""
    return sweep_dir / ".failures" / f"{file_stem(job_folder)}.txt"


def find_files(root: Path, name: str) -> list[Path]:
    """Find the files of this name under `root`, following links, with `2/` before `10/`."""
    found = glob.glob(f"**/{name}", root_dir=root, recursive=True)  # noqa: PTH207
    return [root / path for path in sorted(found, key=_natural_order)]


def find_jobs(root: Path) -> list[JobState]:
    """List the jobs of every sweep under `root`, in their order, and then every other run."""
    jobs: dict[Path, JobState] = {}
    for plan_path in find_files(root, PLAN_NAME):
        for planned in read_record(plan_path, SweepPlan).jobs:
            folder = RunFolder(plan_path.parent / planned.folder)
            status = _status(folder, planned.config)
            if status == "missing" and failure_path(plan_path.parent, planned.folder).exists():
                status = "failed"
            jobs[folder.path] = JobState(_name(folder, root), folder, planned.overrides, status)
    for manifest_path in find_files(root, "manifest.json"):
        if (folder := RunFolder(manifest_path.parent)).path not in jobs:
            status = _status(folder, None)
            overrides = [] if status == "unreadable" else folder.manifest().overrides
            jobs[folder.path] = JobState(_name(folder, root), folder, overrides, status)
    return list(jobs.values())


def require_jobs(root: Path) -> list[JobState]:
    if not (jobs := find_jobs(root)):
        raise InputError(f"{root} holds no run: there is no manifest.json in or under it")
    return jobs


def listed_jobs(paths: Sequence[Path]) -> list[JobState]:
    """List the runs in or under each of `paths`, in that order, under names that differ."""
    jobs = {job.folder.path: job for path in paths for job in require_jobs(path)}
    names = shortest_endings(map(str, jobs))
    return [replace(job, name=names[str(path)]) for path, job in jobs.items()]


def is_list_of_runs(paths: Path | Sequence[Path]) -> bool:
    """Tell whether the user named single runs, as opposed to sweeps or folders of runs."""
    return not isinstance(paths, Path) and all(RunFolder(p).manifest_path.exists() for p in paths)


def shortest_endings(paths: Iterable[str]) -> dict[str, str]:
    """Shorten each POSIX or Windows path to as few of its last parts as tell it from the rest."""
    parts = {path: PureWindowsPath(path).parts[1:] for path in paths}
    endings = {}
    for path, own in parts.items():
        others = [each for each in parts.values() if each != own]
        unique = (n for n in range(1, len(own)) if all(each[-n:] != own[-n:] for each in others))
        endings[path] = "/".join(own[-next(unique, len(own)) :])
    return endings


def _status(folder: RunFolder, planned_config: JsonObject | None) -> str:
    if not folder.manifest_path.exists():
        return "missing"
    try:
        manifest = folder.manifest()
    except Tame3DError:
        return "unreadable"
    if planned_config is not None and manifest.config_hash != digest(planned_config)[:16]:
        return "replaced"
    if manifest.status != "complete":
        return manifest.status
    metrics = folder.metrics_path
    intact = metrics.is_file() and file_checksum(metrics) == manifest.files.get(metrics.name)
    return "complete" if intact else "changed"


def _name(folder: RunFolder, root: Path) -> str:
    return folder.path.relative_to(root).as_posix()


def _natural_order(path: str) -> list[str | int]:
    pieces = re.split("([0-9]+)", Path(path).as_posix())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
