"""Checks for the rules that bound any error in a scene, whose risk grows with the scene's size."""

from collections.abc import Sequence

import numpy as np

from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import Rule
from tame3d.errors import InputError

_ALTERNATIVE = "rule=question_risk, which bounds the share of wrong answers"

# Exchangeable scenes differ in size too, so only an excess beyond chance counts.
_STANDARD_ERRORS, _LEAST_MEAN_RATIO, _LEAST_SINGLE_RATIO = 4.0, 1.1, 3.0


def require_labels(rule: Rule, calibration: GradedScores) -> None:
    """Refuse a calibration split in which too many scenes have questions without a true answer.

    Such a question has to count as answered wrongly. That keeps the bound, but in more than a
    share α of the scenes it leaves nearly nothing to certify.
    """
    terms, unlabelled = rule.terms(calibration.scores.rounds), ~calibration.has_answer
    incomplete, rooms = len(np.unique(calibration.room[unlabelled])), len(calibration.rooms)
    if terms.bounds_any_error and incomplete > terms.level * rooms:
        raise InputError(
            f"{rule.name} bounds the chance of any wrong answer in a scene, so it needs the true "
            f"answer to each calibration question; {unlabelled.sum():,} of {len(unlabelled):,} "
            f"have none, in {incomplete:,} of {rooms:,} scenes. Add them, or use {_ALTERNATIVE}"
        )


def describe_excess(rule: str, calibrated: Sequence[int], new: Sequence[int]) -> str | None:
    """Say how new scenes have more questions than the calibration's; None if they do not."""
    if not (calibrated and new):
        return None
    usual, mean = np.mean(calibrated), np.mean(new)
    error = np.std(calibrated) * np.sqrt(1 / len(calibrated) + 1 / len(new))
    if mean > max(_LEAST_MEAN_RATIO * usual, usual + _STANDARD_ERRORS * error):
        sizes = f"{usual:,.4g} question(s) on average, and the new ones have {mean:,.4g}"
    elif max(new) > _LEAST_SINGLE_RATIO * max(calibrated):
        sizes = f"at most {max(calibrated):,} question(s), and a new one has {max(new):,}"
    else:
        return None
    return (
        f"{rule} bounds the chance of any wrong answer in a scene, which grows with the number of "
        f"questions. The calibration scenes have {sizes}. Calibrate on scenes of that size, or "
        f"with {_ALTERNATIVE}."
    )
