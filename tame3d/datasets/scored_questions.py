"""`data=scores`: a model's answers with the true ones, which is all that calibration needs."""

from collections.abc import Iterator
from dataclasses import replace
from sys import intern
from typing import ClassVar, Literal

import numpy as np

from tame3d.datasets.dataset import Dataset
from tame3d.datasets.outside import unused_name
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError, warn
from tame3d.readers.cells import LIKE_SEVERAL, Name, Share, Text, Truths
from tame3d.readers.score_checks import warn_of_odd_answers
from tame3d.readers.score_files import Identifier, ScoreRow, checked_rows, scores_of
from tame3d.records.hashes import file_checksum
from tame3d.records.matching import Matching
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.scores import texts
from tame3d.records.splits import room_of, warn_of_like_names
from tame3d.records.sqa3d_scoring import question_type
from tame3d.settings import InputPath

_MOST_TEXTS = 100_000  # questions whose wording is kept for the report and the tables


class _GradedRow(ScoreRow):
    lookalikes: ClassVar = ScoreRow.lookalikes | {
        "truth": ("gt", "label", "target", "gold", "true"),
        "tolerance": ("tol",),
    }
    scene_id: Identifier
    truth: Truths = ()
    tolerance: Share | None = None
    question: Text = ""
    kind: Name | None = None


class ScoredQuestions(SplitByRoom):
    """A file with a row for each question. Its one expert is named after the file."""

    name: Literal["scores"] = "scores"
    path: InputPath
    matching: Matching = "plain"

    def load(self, seed: int) -> Dataset:
        key = AnswerKey(matching=self.matching, answers={})
        scene_ids, questions = list[str](), list[Question]()

        def noted() -> Iterator[ScoreRow]:
            for row in checked_rows(self.path, _GradedRow):
                scene_ids.append(intern(row.scene_id))
                _add_truths(key, row)
                if row.question and len(questions) < _MOST_TEXTS:
                    ids = {"question_id": row.question_id, "scene_id": row.scene_id}
                    questions.append(Question(**ids, text=row.question))
                yield row

        scores = scores_of(noted(), unused_name(self.path.stem, set()), self.matching)
        scores = replace(scores, scene_ids=texts(scene_ids))
        scores = scores.subset(scores.scene_ids.argsort(kind="stable"))  # as episodes are stored
        if not (key.answers or self.test_only):
            raise InputError(
                f"{self.path} has no `truth` in any row. Calibration needs the true answers there, "
                "and the model's own in `answer`; to decide new answers, add calibration=RUN_DIR"
            )
        self._warn_of_joined_truths(key)
        warn_of_odd_answers(scores, key)
        warn_of_like_names(scene_ids)
        known = np.array([question_id in key.answers for question_id in scores.question_ids])
        answered = set(map(room_of, set(scores.scene_ids[known])))
        splits = self.deal(sorted(set(scene_ids)), answered, self.path)
        decided = splits.leaving_one_out() if self.leaves_one_out else splits
        if len(idle := scores.question_ids[~known & ~scores.in_scenes(decided.scenes["test"])]):
            warn(
                f"{self.path.name}: {len(idle):,} question(s) with no truth, such as {idle[0]}, "
                "are in development or calibration rooms, and get no decision."
            )
        checksums = {"scores": file_checksum(self.path)}
        return Dataset(tuple(questions), key, splits, checksums=checksums, scores=scores)

    def _warn_of_joined_truths(self, key: AnswerKey) -> None:
        alone = (truth for asked, truth in key.answers.items() if asked not in key.further_answers)
        if joined := list(filter(LIKE_SEVERAL.search, alone)):
            warn(
                f"{self.path.name}: {len(joined):,} truth(s) such as {joined[0]!r:.40} are read as "
                "one answer each. If any of several is right, separate them by |."
            )


def _add_truths(key: AnswerKey, row: _GradedRow) -> None:
    if row.truth:
        key.answers[row.question_id] = intern(row.truth[0])
    if row.truth[1:]:
        key.further_answers[row.question_id] = list(row.truth[1:])
    if row.tolerance is not None:
        key.tolerances[row.question_id] = row.tolerance
    if row.kind or row.question:
        key.kinds[row.question_id] = intern(row.kind or question_type(row.question))
