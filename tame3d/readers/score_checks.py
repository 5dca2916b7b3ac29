"""Warn when a well-formed file of answers does not seem to hold what its columns say."""

import math

import numpy as np

from tame3d.errors import warn
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores

_MAX_CHECKED = 2_000  # questions, evenly spaced
_MIN_CHECKED = 100
_RARE = 0.01  # as a share of the answers
_STANDARD_ERRORS = 4  # by which a correlation must be negative


def warn_of_odd_answers(scores: Scores, key: AnswerKey) -> None:
    """Warn if a file's answers are almost all correct or incorrect, or its confidence reversed."""
    known = np.array([question_id in key.answers for question_id in scores.question_ids], bool)
    rows = np.flatnonzero(known & (scores.other[:, 0] > 0))
    if len(rows) < _MIN_CHECKED:
        return
    rows = rows[:: math.ceil(len(rows) / _MAX_CHECKED)]
    ids, answers = scores.question_ids[rows], scores.labels[rows, 0, 0]
    correct = np.fromiter(map(key.is_correct, ids, answers), bool)
    confidence, expert = scores.probabilities[rows, 0, 0, 0], scores.experts[0]
    tally = f"{expert} is correct in {correct.sum():,} of {len(rows):,} answers checked"
    if correct.mean() < _RARE:
        first = correct.argmin()
        warn(
            f"{tally}: question_id {ids[first]} has {answers[first]!r:.60} for "
            f"{key.answers[ids[first]]!r:.60}. Are its answers written as the true ones are?"
        )
    elif correct.mean() > 1 - _RARE:
        warn(f"{tally}. Does the file give the true answers in place of the model's?")
    elif np.ptp(confidence) and (
        np.corrcoef(confidence, correct)[0, 1] * math.sqrt(len(rows)) < -_STANDARD_ERRORS
    ):
        warn(f"{expert} is more confident of its incorrect answers. Is that an uncertainty?")
