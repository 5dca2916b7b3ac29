"""`data=scores`: a model's answers with the true ones, which is all that calibration needs."""

from typing import Literal

import numpy as np

from tame3d.datasets.dataset import Dataset
from tame3d.datasets.outside import unused_name
from tame3d.datasets.splitting import SplitByRoom
from tame3d.errors import InputError
from tame3d.readers.score_checks import warn_of_odd_answers
from tame3d.records.hashes import file_checksum
from tame3d.records.matching import Matching
from tame3d.settings import InputPath


class ScoredQuestions(SplitByRoom):
    """A file with a row for each question. Its one expert is named after the file."""

    name: Literal["scores"] = "scores"
    path: InputPath
    matching: Matching = "plain"

    def load(self, seed: int) -> Dataset:
        from tame3d.readers.score_files import read_graded_answers  # imports pandas

        expert = unused_name(self.path.stem, set())
        scores, key, questions = read_graded_answers(self.path, expert, self.matching)
        scene_ids = scores.scene_ids.tolist()
        scores = scores.subset(scores.scene_ids.argsort(kind="stable"))  # as episodes are stored
        if not (key.answers or self.test_only):
            raise InputError(
                f"{self.path} has no `truth` in any row. Calibration needs the true answers there, "
                "and the model's own in `answer`; to decide new answers, add calibration=RUN_DIR"
            )
        warn_of_odd_answers(scores, key)
        known = np.array([question_id in key.answers for question_id in scores.question_ids])
        answered = set(scores.scene_ids[known])
        splits = self.split(sorted(set(scene_ids)), answered, self.path)
        unlabelled = zip(scores.question_ids[~known], scores.scene_ids[~known], strict=True)
        self.warn_of_undecided(splits, dict(unlabelled))
        checksums = {"scores": file_checksum(self.path)}
        return Dataset(tuple(questions), key, splits, checksums=checksums, scores=scores)
