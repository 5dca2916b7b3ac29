"""Measures how near predicted poses are to the true ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from tame3d.geometry.frames import Floats, Pose, angle_between_deg
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject

OFFICIAL_GUESSES = 3
_LIMITS = {"acc@0.5m": (0, 0.5), "acc@1m": (0, 1), "acc@15deg": (1, 15), "acc@30deg": (1, 30)}


def pose_metrics(
    questions: Sequence[Question],
    poses: Mapping[str, Pose],
    guesses: Mapping[str, Sequence[Pose]] | None = None,
) -> JsonObject:
    """Compute the share of questions whose one pose is within each limit of `Question.pose`.

    With `guesses`, also SQA3D's own metric, as `best_of_three_...`. It counts each situation once,
    excludes the limit itself, and takes the best position and the best heading separately.
    """
    errors = np.array([_errors(q, [poses[q.question_id]]) for q in questions])
    metrics: JsonObject = {"questions": len(questions)}
    metrics |= {key: float(np.mean(errors[:, k] <= limit)) for key, (k, limit) in _LIMITS.items()}
    if guesses:
        situations = {(q.scene_id, q.situation, q.pose): q for q in reversed(questions)}.values()
        best = np.array([_errors(q, guesses[q.question_id][:OFFICIAL_GUESSES]) for q in situations])
        for key, (k, limit) in _LIMITS.items():
            metrics[f"best_of_three_{key}"] = float(np.mean(best[:, k] < limit))
    return metrics


def _errors(question: Question, guesses: Sequence[Pose]) -> Floats:
    """Return the smallest distance in the plan, in metres, and the smallest angle, in degrees."""
    true = question.pose
    assert true
    off_m = min(np.hypot(guess.x - true.x, guess.y - true.y) for guess in guesses)
    off_deg = angle_between_deg([guess.heading_deg for guess in guesses], true.heading_deg).min()
    return np.round([off_m, off_deg], 9)
