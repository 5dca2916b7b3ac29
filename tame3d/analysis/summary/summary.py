"""The content of summary.json."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from tame3d.analysis.jobs import JobState
from tame3d.analysis.summary.comparison import Compared, Comparison, compare_runs
from tame3d.analysis.summary.entries import LeftOut, RunEntry, file_names
from tame3d.analysis.summary.grouping import group_runs, pair_groups
from tame3d.analysis.summary.statistics import GroupStatistics, PairedDifference
from tame3d.errors import InputError
from tame3d.records.record import JsonObject, Record

SUMMARY_NAME = "summary.json"


class Summary(Record):
    summary_version: int
    config_hashes: list[str]
    complete: bool  # every job finished
    left_out: list[LeftOut]
    groups: list[GroupStatistics]
    differences: list[PairedDifference]
    comparisons: list[Comparison] = []
    comparison_notes: list[str] = []
    runs: list[RunEntry]
    detached: bool = False  # written into another folder than its runs'
    files: dict[str, str] = Field(default_factory=dict)  # checksums of its tables and figures

    @classmethod
    def of(cls, entries: Sequence[RunEntry], unfinished: Sequence[LeftOut]) -> "Summary":
        groups, repeats = group_runs(entries)
        differences = (PairedDifference.of(*pair) for pair in pair_groups(groups))
        return cls(
            summary_version=1,
            config_hashes=list(dict.fromkeys(entry.config_hash for entry in entries)),
            complete=not unfinished,
            left_out=[*unfinished, *repeats],
            groups=[GroupStatistics.of(group) for group in groups],
            differences=[difference for difference in differences if difference.seeds],
            runs=list(entries),
        )

    @classmethod
    def of_jobs(cls, jobs: Sequence[JobState], metrics: Mapping[str, JsonObject]) -> "Summary":
        finished = [job for job in jobs if job.complete]
        names = file_names([job.folder.manifest() for job in finished])
        return cls.of(
            [RunEntry.of(job, metrics[job.name], names) for job in finished],
            [LeftOut.of(job) for job in jobs if not job.complete],
        )

    def compare(self, jobs: Sequence[JobState], listed: bool) -> tuple["Summary", Compared]:
        """Compare the runs question by question, and return the summary with the results."""
        compared = compare_runs(self.runs, {job.name: job.folder for job in jobs}, listed)
        results = {"comparisons": compared.comparisons, "comparison_notes": compared.notes}
        return self.model_copy(update=results), compared

    def require_runs(self, root: Path) -> None:
        """Refuse a summary of `root` that leaves every job out."""
        if not self.runs:
            causes = [job.describe(root) for job in self.left_out[:1]]
            raise InputError("; ".join([f"{root} holds no finished, unchanged run", *causes]))

    @property
    def unfinished(self) -> list[LeftOut]:
        return [job for job in self.left_out if job.status != "repeat"]


def metrics_of(jobs: Sequence[JobState]) -> dict[str, JsonObject]:
    """Read each finished run's metrics.json, by the run's name."""
    return {job.name: job.folder.metrics() for job in jobs if job.complete}
