"""Signs that a well-formed file of answers does not hold what its columns say."""

import math

import numpy as np

from tame3d.errors import warn
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores

_MOST_CHECKED = 2_000  # questions, evenly spaced
_FEWEST_CHECKED = 100
_HARDLY_ANY = 0.01  # as a share of the answers
_STANDARD_ERRORS = 4  # by which a correlation must be negative


def warn_of_odd_answers(scores: Scores, key: AnswerKey) -> None:
    """Warn if a file's answers are hardly ever right or wrong, or are surest when wrong."""
    known = np.array([question_id in key.answers for question_id in scores.question_ids], bool)
    rows = np.flatnonzero(known & (scores.other[:, 0] > 0))
    if len(rows) < _FEWEST_CHECKED:
        return
    rows = rows[:: math.ceil(len(rows) / _MOST_CHECKED)]
    ids, answers = scores.question_ids[rows], scores.labels[rows, 0, 0]
    right = np.fromiter(map(key.is_right, ids, answers), bool)
    confidence, expert = scores.probabilities[rows, 0, 0, 0], scores.experts[0]
    tally = f"{expert} is right in {right.sum():,} of {len(rows):,} answers checked"
    if right.mean() < _HARDLY_ANY:
        wrong = right.argmin()
        warn(
            f"{tally}: question_id {ids[wrong]} has {answers[wrong]!r:.60} for "
            f"{key.answers[ids[wrong]]!r:.60}. Are its answers written as the true ones are?"
        )
    elif right.mean() > 1 - _HARDLY_ANY:
        warn(f"{tally}. Does the file give the true answers in place of the model's?")
    elif np.ptp(confidence) and (
        np.corrcoef(confidence, right)[0, 1] * math.sqrt(len(rows)) < -_STANDARD_ERRORS
    ):
        warn(f"{expert} is surer of its wrong answers. Does the file give an uncertainty?")
