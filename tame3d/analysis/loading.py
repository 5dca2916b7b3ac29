"""A run, a sweep or a folder of either as tidy pandas tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from tame3d.analysis.jobs import JobState, find_jobs, is_list_of_runs, listed_jobs, require_jobs
from tame3d.analysis.summary.comparison import Comparison
from tame3d.analysis.summary.grouping import group_runs
from tame3d.analysis.summary.summary import SUMMARY_NAME, Summary, metrics_of
from tame3d.analysis.summary.tables import caveats
from tame3d.errors import InputError, MismatchError, warn
from tame3d.records.manifest import seal_of
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import is_text
from tame3d.records.splits import Split
from tame3d.records.storage import read_json, read_record
from tame3d.records.trajectory import Round, Trajectory


def load(path: str | Path | Sequence[str | Path]) -> "Results":
    """Open finished runs as pandas tables. Warn of their caveats and of runs that are left out.

    Args:
        path: A run, a sweep, a folder with either under it, or a summary without its runs.
            Or a list of runs, of which the first is the reference of `comparisons`.

    Returns:
        The tables, each of which is read when it is first used.

    Raises:
        Tame3DError: If `path` holds no finished, unchanged run.

    Example:
        >>> tame3d.load("outputs/fusion").metrics.query("metric == 'test.answer_rate'")
    """
    single = isinstance(path, str | Path)
    paths = [path] if isinstance(path, str | Path) else path
    root, *_ = roots = [Path(each).expanduser().resolve() for each in paths]
    if missing := [each for each in roots if not each.is_dir()]:
        raise InputError(f"{missing[0]} is not a folder")
    if single and (root / SUMMARY_NAME).exists() and not find_jobs(root):
        summary, jobs = _sealed_summary(root / SUMMARY_NAME), []
    else:
        jobs = require_jobs(root) if single else listed_jobs(roots)
        summary = Summary.of_jobs(jobs, metrics_of(jobs))
    summary.require_runs(root)
    if summary.left_out:
        named = "; ".join(job.describe(root) for job in summary.left_out)
        warn(f"The tables leave out {named}")
    if text := caveats(summary):
        warn(f"These results have caveats. {text}")
    return Results(summary, jobs, not single and is_list_of_runs(roots))


@dataclass(frozen=True, repr=False)
class Results:
    """Runs as pandas tables, each of which is read when it is first used.

    Rows about a run start with `run`, `label` and `seed`. Runs with one label differ only in their
    seeds, so `groupby("label")` never mixes settings. Rates are fractions, and a null is missing.
    """

    _summary: Summary
    _jobs: Sequence[JobState]  # none for a summary without its runs
    _listed: bool

    def __repr__(self) -> str:
        return (
            f"<{len(self._keys)} run(s) under {len(self._summary.groups)} label(s): runs, metrics, "
            "summary, differences, comparisons, predictions, rounds, scores, left_out, "
            "trajectory()>"
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run, with its `evidence`, `caveats` and `notices`, and its config."""
        return pd.DataFrame(
            self._keys[entry.run]
            | entry.model_dump(
                include={"split_seed", "config_hash", "evidence", "caveats", "notices"}
            )
            | entry.setting
            for entry in self._summary.runs
            if entry.run in self._keys
        )

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """Jobs that are missing or failed, and runs that repeat another."""
        rows = [job.model_dump() for job in self._summary.left_out]
        return pd.DataFrame(rows, columns=["run", "overrides", "status", "reason"])

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per run and `metric`, which is a dotted key of metrics.json."""
        return pd.DataFrame(
            self._keys[entry.run] | {"metric": metric, "value": value}
            for entry in self._summary.runs
            if entry.run in self._keys
            for metric, value in entry.values.items()
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per label and metric: `mean`, sample `sd`, and the `n` runs that define it."""
        return pd.DataFrame(
            {"label": group.label, "metric": metric, **spread.model_dump()}
            for group in self._summary.groups
            for metric, spread in group.metrics.items()
        ).astype({"mean": float, "sd": float})

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row per label, `reference` and metric: their difference, paired by seed."""
        rows = [
            (pair.label, pair.reference, metric, spread.mean, spread.sd, spread.n)
            for pair in self._summary.differences
            for metric, spread in pair.metrics.items()
        ]
        columns = ["label", "reference", "metric", "mean", "sd", "n"]
        return pd.DataFrame(rows, columns=columns).astype({"mean": float, "sd": float})

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row per run and metric: its `difference` from the `reference` run, with an interval."""
        summary = self._summary
        if self._jobs:
            summary, _ = summary.compare(self._jobs, self._listed)
        for note in summary.comparison_notes:
            warn(note)
        rows = [each.model_dump() for each in summary.comparisons]
        return pd.DataFrame(rows, columns=list(Comparison.model_fields))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per run and test question, with its text, its `truth` and whether it was correct.

        The simulation's shifted questions are here too; `split` tells them from the clean ones.
        """
        return self._stacked(_prediction_rows).astype(
            {"correct": "boolean", "forced_correct": "boolean"}
        )

    @cached_property
    def rounds(self) -> pd.DataFrame:
        """A row per run, question, round and expert, in every split: what it saw and claimed."""
        return self._stacked(_expert_rows)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per run, question, round and candidate, with each expert's unscaled score."""
        return self._stacked(_score_rows)

    def folder(self, run: str | None = None) -> RunFolder:
        """Open a run's folder. `run` is needed only where there are several."""
        if not self._jobs:
            raise InputError("this is a summary without its runs; load the sweep's own folder")
        if run is None and len(self._keys) == 1:
            run = next(iter(self._keys))
        if str(run) not in self._keys:
            raise InputError(f"name one of these runs: {', '.join(self._keys)}")
        return next(job.folder for job in self._jobs if job.name == str(run))

    def trajectory(self, question_id: str, run: str | None = None) -> Trajectory:
        """Read one question's whole record, with its programs, evidence and verdicts."""
        folder = self.folder(run)
        for split in reversed(folder.splits().scenes):
            for trajectory in folder.trajectories(split):
                if trajectory.question_id == str(question_id):
                    return trajectory
        raise InputError(f"{folder.path} has no question {question_id}")

    @cached_property
    def _keys(self) -> dict[str, JsonObject]:
        return {
            entry.run: {"run": entry.run, "label": group.label, "seed": entry.seed}
            for group in group_runs(self._summary.runs)[0]
            for entry in group.entries
        }

    def _stacked(self, rows_of: Callable[[RunFolder], Iterable[JsonObject]]) -> pd.DataFrame:
        tables = [
            pd.DataFrame(keys | row for row in rows_of(self.folder(run)))
            for run, keys in self._keys.items()
        ]
        return pd.concat(tables, ignore_index=True)


def _sealed_summary(path: Path) -> Summary:
    summary, content = read_record(path, Summary), read_json(path)
    if content.get("seal") != seal_of(content):
        raise MismatchError(f"{path} was changed or cut short; make it again with task=summarize")
    return summary


def _prediction_rows(folder: RunFolder) -> Iterator[JsonObject]:
    key = folder.answer_key()
    questions = {
        asked.question_id: {"question": asked.text, "situation": asked.situation}
        | (asdict(asked.pose) if asked.pose else dict.fromkeys(("x", "y", "heading_deg")))
        for asked in folder.questions()
    }
    tested: list[Split] = [split for split in folder.splits().scenes if split.startswith("test")]
    for split in tested:
        for decision in folder.decisions(split):
            truth, answer = key.answers.get(decision.question_id), decision.answer
            graded = key.is_graded(decision.question_id)
            is_correct = partial(key.is_correct, decision.question_id)
            yield {
                "split": split,
                **decision.model_dump(),
                "accepted": answer is not None,
                "truth": truth,
                # An abstention is neither correct nor incorrect, so this column's mean is the
                # selective accuracy.
                "correct": is_correct(answer) if graded and answer is not None else None,
                "forced_correct": is_correct(decision.forced_answer) if graded else None,
                "credit": key.credit(decision.question_id, decision.forced_answer)
                if graded
                else None,
                "kind": key.kinds.get(decision.question_id),
                **questions.get(decision.question_id, {}),
            }


def _rounds(folder: RunFolder) -> Iterator[tuple[JsonObject, Round]]:
    for split in folder.splits().scenes:
        for trajectory in folder.trajectories(split):
            ids = {"question_id": trajectory.question_id, "scene_id": trajectory.scene_id}
            for number, step in enumerate(trajectory.rounds):
                yield {"split": split, **ids, "round": number}, step


def _expert_rows(folder: RunFolder) -> Iterator[JsonObject]:
    for keys, step in _rounds(folder):
        for expert, scores in step.scores.items():
            evidence, verdicts = step.evidence.get(expert), step.verdicts.get(expert)
            yield keys | {
                "expert": expert,
                "top_candidate": step.candidates[scores.index(max(scores))],
                "top_score": max(scores),
                "turn_deg": step.observation.turn_deg if step.observation else None,
                "program_result": evidence.result if evidence else None,
                "claim": verdicts[-1].claim.statement if verdicts else None,
                "claim_accepted": verdicts[-1].accepted if verdicts else None,
                "failure": step.failures.get(expert),
                "withheld": step.withheld,
            }


def _score_rows(folder: RunFolder) -> Iterator[JsonObject]:
    every = folder.scores()
    for split, scene_ids in folder.splits().scenes.items():
        scores = every.subset(every.in_scenes(scene_ids))
        for q, r, k in np.argwhere(is_text(scores.labels) & scores.reached[..., None]).tolist():
            ids = {"question_id": scores.question_ids[q], "scene_id": scores.scene_ids[q]}
            by_expert = zip(scores.experts, scores.probabilities[q, r, :, k].tolist(), strict=True)
            label = scores.labels[q, r, k]
            yield {"split": split, **ids, "round": r, "candidate": label, **dict(by_expert)}
