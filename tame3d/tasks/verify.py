"""`task=verify`: check the runs, sweeps and summaries in or under a folder, and write nothing."""

from collections.abc import Iterator
from pathlib import Path

from tame3d.analysis.jobs import JobState, find_files, find_jobs, require_jobs
from tame3d.analysis.summary.entries import LeftOut, RunEntry
from tame3d.analysis.summary.summary import SUMMARY_NAME, Summary
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.storing.verification import can_be_recomputed, find_problems, first_difference
from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import seal_of
from tame3d.records.storage import read_json, read_record
from tame3d.tasks.command import Command
from tame3d.tasks.schema import VerifyTask

_MAX_PROBLEMS_SHOWN = 20


def verify(command: Command) -> None:
    task = command.settings(VerifyTask, "task")
    verify_folder(task.path, task.runs)


def verify_folder(root: Path, runs_dir: Path | None = None) -> None:
    """Verify everything under `root`. `runs_dir` holds its summary's runs, if kept elsewhere."""
    summaries = {path: read_record(path, Summary) for path in find_files(root, SUMMARY_NAME)}
    homes = {path: path.parent for path, summary in summaries.items() if not summary.detached}
    if runs_dir:
        if root / SUMMARY_NAME not in summaries:
            raise InputError(f"task.runs is for checking a summary, and {root} has none")
        homes[root / SUMMARY_NAME] = runs_dir
    jobs = (find_jobs if summaries and not runs_dir else require_jobs)(runs_dir or root)
    problems = [problem for job in jobs for problem in _job_problems(job)]
    for path, summary in summaries.items():
        problems += _summary_problems(path, summary)
        if path in homes:
            problems += _disagreements(path, summary, homes[path])
    if problems:
        more = len(problems) - _MAX_PROBLEMS_SHOWN
        shown = problems[:_MAX_PROBLEMS_SHOWN] + ([f"and {more} more"] if more > 0 else [])
        raise MismatchError("\n  ".join(["verification failed:", *shown]))
    if jobs:
        recomputed = all(can_be_recomputed(job.folder) for job in jobs)
        checked = "checksums, hashes and every metric" if recomputed else "checksums and hashes"
        print(f"Verified {len(jobs)} run(s) in {runs_dir or root}: {checked} agree.")
    for path in summaries:
        print(f"Verified {path}: its files, means, deviations and differences agree.")
        if path not in homes:
            print(
                "Its runs are kept elsewhere, so each run's own figures were NOT recomputed from "
                "trajectories. To check those too, run the sweep and add task.runs=ITS_FOLDER."
            )


def _job_problems(job: JobState) -> list[str]:
    if job.status == "replaced" or not job.folder.manifest_path.exists():
        return [f"{job.folder.path} ({' '.join(job.overrides)}): {LeftOut.of(job).reason}"]
    return find_problems(job.folder)


def _summary_problems(path: Path, summary: Summary) -> Iterator[str]:
    """Check a summary's arithmetic, seal and files, none of which needs its runs."""
    content = read_json(path)
    fresh = Summary.of(summary.runs, summary.unfinished)
    if place := first_difference(
        summary.model_dump(exclude={"detached", "files", "comparisons", "comparison_notes"}),
        fresh.model_dump(),
    ):
        yield f"{path}: {place} does not follow from the runs that it lists"
    elif content.get("seal") != seal_of(content):
        yield f"{path}: its content does not match its seal"
    for name, checksum in summary.files.items():
        if not (file := path.parent / name).is_file():
            yield f"{file} is gone"
        elif file_checksum(file) != checksum:
            yield f"{file} is not as {path.name} lists it"
    if summary.detached and not summary.complete:
        yield f"{path}: it lacks job(s) {', '.join(job.run for job in summary.unfinished)}"


def _disagreements(path: Path, summary: Summary, runs_dir: Path) -> Iterator[str]:
    """Compare the figures that a summary lists for each run with that run's own."""
    jobs = {job.name: job for job in find_jobs(runs_dir)}
    names = {entry.run for entry in summary.runs}
    finished = [job for name, job in jobs.items() if job.complete and name in names]
    for entry in summary.runs:
        if (job := jobs.pop(entry.run, None)) is None:
            yield f"{path}: its run {runs_dir / entry.run} is gone"
        elif job.complete:
            # Other code or libraries may reproduce a run, so only its config and numbers count.
            compared = {"config_hash", "values"}
            fresh = RunEntry.of(job, job.folder.metrics()).model_dump(include=compared)
            if place := first_difference(entry.model_dump(include=compared), fresh):
                yield f"{path}: {place} of run {entry.run} differs in {job.folder.metrics_path}"
    if summary.comparisons and not summary.detached and len(finished) == len(summary.runs):
        again, _ = summary.compare(finished, listed=False)
        old, new = (each.model_dump(include={"comparisons"}) for each in (summary, again))
        if place := first_difference(old, new):
            yield f"{path}: {place} does not follow from the runs' decisions"
    if unlisted := [name for name, job in jobs.items() if job.complete]:
        yield f"{path} is out of date: it lacks run(s) {', '.join(unlisted)}; run task=summarize"
