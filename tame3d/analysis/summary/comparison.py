"""Runs compared question by question, with intervals from resampling whole rooms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tame3d.analysis.summary.entries import RunEntry
from tame3d.analysis.summary.grouping import group_runs
from tame3d.analysis.summary.outcomes import Outcomes, common_questions
from tame3d.errors import Tame3DError
from tame3d.records.record import Record
from tame3d.records.run_folder import RunFolder
from tame3d.records.seeds import rng_for

_RESAMPLES = 2000
_FEWEST_RESAMPLES = 200
_MOST_RESAMPLED_QUESTIONS = 20_000_000  # in all; larger runs get fewer resamples
_FEW_ROOMS = 20
_LONGEST_LABEL = 80


class Comparison(Record):
    """One metric of a run, minus that of its reference, on the questions that both tested."""

    reference: str
    run: str
    metric: str
    difference: float | None  # None if either run leaves the metric undefined
    interval: tuple[float, float] | None  # 95%; None with a single room
    reference_value: float | None
    value: float | None
    reference_model: str
    model: str
    questions: int
    rooms: int


@dataclass
class Compared:
    """All that comparing a summary's runs gives."""

    comparisons: list[Comparison] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # which questions or runs were left out
    names: dict[str, str] = field(default_factory=dict)  # of the models, by run
    # By run, on the questions that all have in common. Empty unless all have one reference.
    outcomes: dict[str, Outcomes] = field(default_factory=dict)


def compare_runs(
    entries: Sequence[RunEntry], folders: Mapping[str, RunFolder], listed: bool
) -> Compared:
    """Compare each run with its reference.

    Of runs that the user `listed`, the first is the reference. In a sweep it is the first run
    with the same seeds, since a mean over seeds already describes runs that differ only in those.
    """
    pairs = [(entries[0], entry) for entry in entries[1:]] if listed else [*_sweep_pairs(entries)]
    involved = [entry for entry in entries if any(entry in pair for pair in pairs)]
    result, outcomes = Compared(names=_name_runs(entries)), {}
    for entry in involved:
        try:
            if entry.values.get("test.questions"):
                outcomes[entry.run] = Outcomes.read(folders[entry.run])
            elif listed:
                result.notes.append(f"{entry.run} is not compared: it has no graded test question.")
        except Tame3DError:
            result.notes.append(f"{entry.run} is not compared: its files were changed or removed.")
    for reference, entry in pairs:
        if {reference.run, entry.run} <= outcomes.keys():
            _compare_pair(reference, entry, outcomes, result)
    references = {each.reference for each in result.comparisons}
    if len(references) == 1:
        runs = [*references, *dict.fromkeys(each.run for each in result.comparisons)]
        if len(common := common_questions([outcomes[run] for run in runs])):
            result.outcomes = {run: outcomes[run].on(common) for run in runs}
    result.notes = list(dict.fromkeys(result.notes))
    return result


def _name_runs(entries: Sequence[RunEntry]) -> dict[str, str]:
    """Name each run by its group's label, with its folder where that does not identify it."""
    labels = {entry.run: group.label for group in group_runs(entries)[0] for entry in group.entries}
    counts, names = Counter(labels.values()), {entry.run: entry.run for entry in entries}
    for run, label in labels.items():
        if len(counts) > 1 and len(label) <= _LONGEST_LABEL:
            names[run] = label if counts[label] == 1 else f"{label} ({run})"
    return names


def _sweep_pairs(entries: Sequence[RunEntry]) -> Iterator[tuple[RunEntry, RunEntry]]:
    first, *others = [group.entries for group in group_runs(entries)[0]] or [[]]
    by_seeds = {(entry.seed, entry.split_seed): entry for entry in first}
    for group in others:
        for entry in group:
            yield by_seeds.get((entry.seed, entry.split_seed), first[0]), entry


def _compare_pair(
    reference: RunEntry, entry: RunEntry, outcomes: Mapping[str, Outcomes], result: Compared
) -> None:
    """Add the pair's comparisons to `result`, with notes on what they cover."""
    names = result.names[reference.run], result.names[entry.run]
    whole, both = (outcomes[reference.run], outcomes[entry.run]), " and ".join(names)
    common = common_questions(whole)
    if not len(common):
        result.notes.append(
            f"{both} are not compared: they have no test question in common, "
            "with the same id, room and true answer."
        )
        return
    theirs, ours = (each.on(common) for each in whole)
    if any(len(each) > len(common) for each in whole):
        result.notes.append(
            f"{both} were tested on different questions ({len(whole[0]):,} and {len(whole[1]):,}), "
            f"so they are compared on the {len(common):,} that they have in common."
        )
    if theirs.is_judged != ours.is_judged:
        result.notes.append(
            f"{both} were graded differently, one by a judge's verdicts and one against true "
            "answers, so the differences include that of the grading."
        )
    elif differing := (ours.table["truth"] != theirs.table["truth"]).sum():
        result.notes.append(f"{both} were graded by different truths on {differing:,} question(s).")
    room = pd.factorize((theirs if whole[0].has_rooms else ours).table["room"])[0]
    if (rooms := int(room.max()) + 1) < _FEW_ROOMS:
        result.notes.append(f"With only {rooms} room(s), resampling understates the uncertainty.")
    their_values, our_values = theirs.measure(), ours.measure()
    resampled = _resample_differences(theirs, ours, room)
    for metric, value in our_values.items():
        defined = resampled[metric].dropna()
        low, high = defined.quantile([0.025, 0.975]).round(9)
        result.comparisons.append(
            Comparison(
                reference=reference.run,
                run=entry.run,
                metric=metric,
                difference=_defined(value - their_values[metric]),
                interval=(low, high) if rooms > 1 and len(defined) else None,
                reference_value=_defined(their_values[metric]),
                value=_defined(value),
                reference_model=names[0],
                model=names[1],
                questions=len(common),
                rooms=rooms,
            )
        )


def _resample_differences(theirs: Outcomes, ours: Outcomes, room: np.ndarray) -> pd.DataFrame:
    """Draw rooms with replacement, the same ones for both runs. Return a row for each draw."""
    rng, rooms = rng_for(0, "comparison"), room.max() + 1
    draws = np.clip(_MOST_RESAMPLED_QUESTIONS // len(room), _FEWEST_RESAMPLES, _RESAMPLES)
    rows = []
    for _ in range(draws):
        weights = np.bincount(rng.integers(rooms, size=rooms), minlength=rooms)[room].astype(float)
        subtracted = theirs.measure(weights)
        rows.append({name: x - subtracted[name] for name, x in ours.measure(weights).items()})
    return pd.DataFrame(rows)


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
