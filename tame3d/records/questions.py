"""Questions and their answers, as separate types so that an episode cannot see an answer."""

from collections.abc import Container, Iterable, Iterator
from functools import lru_cache, partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.records.matching import Matching, matches
from tame3d.records.record import Record
from tame3d.records.splits import Split


class Question(Record):
    """A question as an episode receives it, without its answer."""

    question_id: str
    scene_id: str
    text: str
    situation: str = ""
    pose: Pose | None = None  # as the pose regime gives it, which need not be the true one
    pose_sample: tuple[WeightedPose, ...] = ()  # if the pose is uncertain; `pose` is the best guess
    options: tuple[str, ...] = ()  # if given, the answer is one of them


class AnswerKey(Record):
    """The true answers by question id. Only training, calibration and scoring may read them."""

    matching: Matching
    answers: dict[str, str]  # a question without an answer is left out
    further_answers: dict[str, list[str]] = {}  # where several are true, those after the first
    tolerances: dict[str, float] = {}  # a number is correct within this share of the truth
    kinds: dict[str, str] = {}  # for breaking results down
    # Where a dataset has its own scorer: the answers given that it accepted. A stored run then
    # needs no code to be scored again.
    accepted: dict[str, list[str]] | None = None
    # A judge's score, from 0 to 1, of each answer that the model gave. A key that has verdicts
    # has no `answers`.
    verdicts: dict[str, dict[str, float]] = {}
    benchmark_splits: tuple[Split, ...] = ()  # those that a benchmark's official metric covers
    benchmark: Literal["sqa3d", "scanqa", "vsibench"] = "sqa3d"  # whose metric that is
    subset: tuple[str, ...] = ()  # questions that also get figures of their own

    def only(self, question_ids: Container[str]) -> "AnswerKey":
        """Return the key for these questions alone."""
        kept = {
            name: {
                asked: each for asked, each in getattr(self, name).items() if asked in question_ids
            }
            for name in ("answers", "further_answers", "tolerances", "kinds", "verdicts")
        }
        return self.model_copy(update=kept)

    def truths(self, question_id: str) -> list[str]:
        """Return every true answer to a question, or an empty list."""
        if question_id not in self.answers:
            return []
        return [self.answers[question_id], *self.further_answers.get(question_id, ())]

    def is_graded(self, question_id: str) -> bool:
        """Return whether a question has a true answer or a verdict."""
        return question_id in self.answers or question_id in self.verdicts

    def graded_mask(self, question_ids: NDArray[np.object_]) -> NDArray[np.bool_]:
        """Return `is_graded` for each of many questions."""
        graded = self.verdicts or self.answers
        return np.fromiter(map(graded.__contains__, question_ids.tolist()), bool)

    def credit(self, question_id: str, answer: str | None) -> float:
        """Return the judge's score of an answer or, without a judge, 1 if it is correct."""
        if self.verdicts:
            return self.verdicts.get(question_id, {}).get(answer or "", 0.0)
        return float(self.is_correct(question_id, answer))

    def credits(self, question_ids: Iterable[str], answers: Iterable[str]) -> Iterator[float]:
        """Yield the `credit` of many answers to graded questions."""
        if self.verdicts or self.further_answers or self.tolerances or self.accepted is not None:
            return map(self.credit, question_ids, answers)
        # A large file repeats few pairs of answer and truth.
        match = lru_cache(65_536)(partial(matches, matching=self.matching))
        return map(match, answers, map(self.answers.__getitem__, question_ids))

    def is_correct(self, question_id: str, answer: str | None) -> bool:
        """Return whether an answer matches a truth or has full credit. An empty one never does."""
        if self.verdicts:
            return self.credit(question_id, answer) == 1
        if self.accepted is not None:
            return answer in self.accepted.get(question_id, ())
        tolerance = self.tolerances.get(question_id)
        for truth in self.truths(question_id):
            if matches(answer, truth, self.matching, tolerance):
                return True
        return False
