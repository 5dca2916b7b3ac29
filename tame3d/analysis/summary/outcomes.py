"""How a run fared on each test question, and metrics of that under any weighting of questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import digamma

from tame3d.records.matching import OTHER, canonical
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import Floats, Ints

_COLUMNS = ("question_id", "room", "text", "truth", "accepted", "confidence", "credit")
_UNKNOWN = canonical(OTHER, "plain")  # the truth of a question whose log lists none


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A run's graded test questions: a table by question id, with the other `_COLUMNS`."""

    table: pd.DataFrame

    @classmethod
    def read(cls, folder: RunFolder) -> "Outcomes":
        """Grade the stored decisions with the run's own answer key."""
        key, splits = folder.answer_key(), folder.splits()
        texts = {question.question_id: question.text for question in folder.questions()}
        rows = (
            (
                asked,
                splits.room_of(decision.scene_id),
                texts.get(asked),
                frozenset(canonical(truth, "plain") for truth in key.truths(asked)),
                decision.answer is not None,
                decision.confidence,
                key.credit(asked, decision.forced_answer),
            )
            for decision in folder.decisions()
            if key.is_graded(asked := decision.question_id)
        )
        return cls(pd.DataFrame(rows, columns=_COLUMNS).set_index("question_id"))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def has_rooms(self) -> bool:
        """Whether the run grouped its questions. Without scenes, each is a room of its own."""
        return not self.table["room"].is_unique

    @property
    def is_judged(self) -> bool:
        """Whether a judge's verdicts graded the run, which then has no truths."""
        return not any(self.table["truth"])

    def on(self, question_ids: pd.Index) -> "Outcomes":
        return Outcomes(self.table.loc[question_ids])

    def measure(self, weights: Floats | None = None) -> dict[str, float]:
        """Compute every metric, counting each question `weights` times. NaN is undefined.

        Answers of equal confidence have no order, so AURC and AUGRC average over all orders.
        """
        weights = np.ones(len(self)) if weights is None else weights
        accepted, error, _ = self._arrays
        total, answered, incorrect = weights.sum(), weights @ accepted, weights @ (accepted * error)
        counts, errors = self._by_confidence(weights)
        counts_above, errors_above = counts.cumsum() - counts, errors.cumsum() - errors
        # The k-th answer of a tie has the risk (errors_above + k · rate) / (counts_above + k).
        rate = errors / counts
        harmonic = np.diff(digamma(np.append(counts_above, total) + 1))
        return {
            "forced_accuracy": 1 - errors.sum() / total,
            "answer_rate": answered / total,
            "selective_accuracy": 1 - incorrect / answered if answered else np.nan,
            "joint_error": incorrect / total,
            "aurc": (errors + (errors_above - rate * counts_above) * harmonic).sum() / total,
            "augrc": (counts * (errors_above + errors / 2)).sum() / total**2,
        }

    def risk_coverage(self, points: int = 400) -> tuple[Floats, Floats]:
        """Return shares of the questions, most confident first, and the error rate among each."""
        counts, errors = (np.append(0, x.cumsum()) for x in self._by_confidence(np.ones(len(self))))
        answered = np.unique(np.linspace(1, len(self), points).round())
        return answered / len(self), np.interp(answered, counts, errors) / answered

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Ints]:
        """Whether each question was answered, its error, and its rank by falling confidence."""
        accepted, credit, confidence = (
            self.table[column].to_numpy(float) for column in ("accepted", "credit", "confidence")
        )
        return accepted, 1 - credit, np.unique(-confidence, return_inverse=True)[1]

    def _by_confidence(self, weights: Floats) -> tuple[Floats, Floats]:
        """Count the questions and the errors at each confidence that occurs, highest first."""
        _, error, rank = self._arrays
        counts, errors = np.bincount(rank, weights), np.bincount(rank, weights * error)
        return counts[counts > 0].astype(float), errors[counts > 0].astype(float)


def _may_agree(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Return whether two sets of truths share one, or either is unknown."""
    return not (ours and theirs and ours.isdisjoint(theirs)) or _UNKNOWN in ours | theirs


def common_questions(runs: Sequence[Outcomes]) -> pd.Index:
    """Return the ids of the questions that all the runs tested.

    Datasets reuse ids such as row numbers. An id names different questions in two runs if their
    rooms differ, or if they share no true answer and their texts do not show them to be the same.
    If a quarter of the shared ids are like that, the rest may agree by chance, and none counts.
    """
    first, *others = runs
    common = first.table.index
    for other in others:
        shared = first.table.index.intersection(other.table.index)
        ours, theirs = first.table.loc[shared], other.table.loc[shared]
        same = ours["text"] == theirs["text"]
        same |= np.fromiter(map(_may_agree, ours["truth"], theirs["truth"]), bool)
        if first.has_rooms and other.has_rooms:
            same &= ours["room"] == theirs["room"]
        common = common.intersection(shared[same] if same.mean() > 0.75 else shared[:0])
    return common.sort_values()
