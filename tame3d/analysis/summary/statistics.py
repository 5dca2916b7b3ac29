"""Each metric per seed, then its mean and sample standard deviation."""

import statistics
from collections.abc import Iterable, Mapping, Sequence

from tame3d.analysis.summary.grouping import Group
from tame3d.records.record import Record


class Spread(Record):
    mean: float | None  # None if no run defines the metric
    sd: float | None  # None for fewer than two values
    n: int  # how many runs define it; a null is left out, never taken for 0

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        defined = [value for value in values if value is not None]
        return cls(
            mean=statistics.fmean(defined) if defined else None,
            sd=statistics.stdev(defined) if len(defined) > 1 else None,
            n=len(defined),
        )


class GroupStatistics(Record):
    label: str
    runs: list[str]
    config_hashes: list[str]
    seeds: list[int]
    spread_over: str
    evidence: str
    caveats: list[str]
    notices: list[str]
    metrics: dict[str, Spread]

    @classmethod
    def of(cls, group: Group) -> "GroupStatistics":
        entries = group.entries
        return cls(
            label=group.label,
            runs=[entry.run for entry in entries],
            config_hashes=[entry.config_hash for entry in entries],
            seeds=[entry.seed for entry in entries],
            spread_over=group.spread,
            evidence=entries[0].evidence,
            caveats=_merge_remarks({entry.run: entry.caveats for entry in entries}),
            notices=_merge_remarks({entry.run: entry.notices for entry in entries})
            + _mixed_versions(group),
            metrics=_spreads([entry.values for entry in entries]),
        )


class PairedDifference(Record):
    """A group minus its reference, seed by seed, over the seeds that both have."""

    label: str
    reference: str
    config_hashes: list[str]
    seeds: list[int]
    metrics: dict[str, Spread]

    @classmethod
    def of(cls, group: Group, reference: Group) -> "PairedDifference":
        theirs = {(entry.seed, entry.split_seed): entry for entry in reference.entries}
        pairs = [
            (entry, other)
            for entry in group.entries
            if (other := theirs.get((entry.seed, entry.split_seed)))
        ]
        return cls(
            label=group.label,
            reference=reference.label,
            config_hashes=[entry.config_hash for pair in pairs for entry in pair],
            seeds=[entry.seed for entry, _ in pairs],
            metrics=_spreads([_subtract(entry.values, other.values) for entry, other in pairs]),
        )


def _subtract(
    ours: Mapping[str, float | None], theirs: Mapping[str, float | None]
) -> dict[str, float | None]:
    return {
        key: None if value is None or (other := theirs[key]) is None else value - other
        for key, value in ours.items()
        if key in theirs
    }


def _spreads(runs: Sequence[Mapping[str, float | None]]) -> dict[str, Spread]:
    keys = dict.fromkeys(key for values in runs for key in values)
    return {key: Spread.of(values.get(key) for values in runs) for key in keys}


def _merge_remarks(remarks: Mapping[str, Sequence[str]]) -> list[str]:
    """List each remark once, with its runs unless they all make it."""
    merged = []
    for remark in dict.fromkeys(text for texts in remarks.values() for text in texts):
        runs = [run for run, texts in remarks.items() if remark in texts]
        merged.append(remark if len(runs) == len(remarks) else f"Run {', '.join(runs)}: {remark}")
    return merged


def _mixed_versions(group: Group) -> list[str]:
    return [
        f"These runs used different versions of {library}: {', '.join(used)}."
        for library in group.entries[0].versions
        if len(used := sorted({str(entry.versions.get(library)) for entry in group.entries})) > 1
    ]
