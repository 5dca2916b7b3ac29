"""Warn when well-formed predictions do not seem to hold what their columns say."""

import math

import numpy as np

from tame3d.errors import InputError, warn
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores

_MAX_CHECKED = 2_000  # questions, evenly spaced
_MIN_CHECKED = 100
_RARE = 0.01  # as a share of the answers
_STANDARD_ERRORS = 4  # by which a correlation must be negative


def check_answers(scores: Scores, key: AnswerKey) -> None:
    """Warn if the last round's answers are almost all correct or incorrect, or ranked in reverse.

    Raises:
        InputError: The model gives no answer at all.
    """
    expert = scores.experts[0]
    if scores.failed.all():
        raise InputError(f"{expert}: the model's answer is empty in every row")
    rows = np.flatnonzero(key.graded_mask(scores.question_ids) & (scores.other[:, -1] > 0))
    if len(rows) < _MIN_CHECKED:
        return
    rows = rows[:: math.ceil(len(rows) / _MAX_CHECKED)]
    ids, answers = scores.question_ids[rows], scores.labels[rows, -1, 0]
    credit = np.fromiter(map(key.credit, ids, answers), float)
    confidence = scores.probabilities[rows, -1, 0, 0]
    tally = f"{expert} is correct in {credit.sum():,.0f} of {len(rows):,} answers checked"
    if key.verdicts and not _RARE <= credit.mean() <= 1 - _RARE:
        warn(f"{tally}. Is the verdict in another column? Name it with data.columns.correct=NAME")
    elif credit.mean() < _RARE:
        first = credit.argmin()
        warn(
            f"{tally}: question_id {ids[first]} has {answers[first]!r:.60} for "
            f"{key.answers[ids[first]]!r:.60}. Are its answers written as the true ones are? "
            "Sentences need a judge's verdict, in data.columns.correct=NAME"
        )
    elif credit.mean() > 1 - _RARE:
        warn(f"{tally}. Does the file give the true answers in place of the model's?")
    elif (
        np.ptp(confidence)
        and np.ptp(credit)
        and np.corrcoef(confidence, credit)[0, 1] * math.sqrt(len(rows)) < -_STANDARD_ERRORS
    ):
        warn(f"{expert} is more confident of its incorrect answers. Is that an uncertainty?")
