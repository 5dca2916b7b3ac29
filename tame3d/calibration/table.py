"""Trajectories as arrays: Q questions, R rounds, K labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.errors import MismatchError
from tame3d.records.matching import label_index
from tame3d.records.questions import AnswerKey
from tame3d.records.splits import room_of
from tame3d.records.trajectory import EXPERTS, Trajectory

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    scores: Floats  # (Q, R, expert, K), unscaled; 0 past a round's last label
    failed: Bools  # (Q, R, expert); a round that was not played counts as failed
    other: Ints  # (Q, R), where `<OTHER>` stands, which is last
    mapped: Ints  # (Q, R), where the true answer stands; −1 if it is unknown or the round unplayed
    played: Bools  # (Q, R)
    room: Ints  # (Q,), an index into the sorted rooms


def answered(trajectories: Sequence[Trajectory], answer_key: AnswerKey) -> list[Trajectory]:
    return [found for found in trajectories if found.question_id in answer_key.answers]


def tabulate(
    trajectories: Sequence[Trajectory], rounds: int, answer_key: AnswerKey | None = None
) -> ScoreTable:
    width = max((len(r.candidates) for found in trajectories for r in found.rounds), default=1)
    shape = (len(trajectories), rounds)
    scores, failed = np.zeros((*shape, len(EXPERTS), width)), np.ones((*shape, len(EXPERTS)), bool)
    scores[..., 0] = 1.0  # an unplayed round holds `<OTHER>` alone
    other, mapped, played = np.zeros(shape, np.int64), np.full(shape, -1), np.zeros(shape, bool)
    for q, found in enumerate(trajectories):
        if len(found.rounds) > rounds:
            raise MismatchError(
                f"question {found.question_id} has {len(found.rounds)} rounds, "
                f"and the calibration is for {rounds}"
            )
        truth = answer_key.answers.get(found.question_id) if answer_key else None
        for r, step in enumerate(found.rounds):
            scores[q, r, :, : len(step.candidates)] = [step.scores[expert] for expert in EXPERTS]
            failed[q, r] = [expert in step.failures for expert in EXPERTS]
            other[q, r], played[q, r] = len(step.candidates) - 1, True
            if answer_key and truth is not None:
                mapped[q, r] = label_index(truth, step.candidates, answer_key.matching)
    _, room = np.unique([room_of(found.scene_id) for found in trajectories], return_inverse=True)
    return ScoreTable(scores, failed, other, mapped, played, room.astype(np.int64))


def pick(values: Floats, index: Ints) -> Floats:
    """`values[..., index]`, with one index for each row."""
    return np.take_along_axis(values, index[..., None], axis=-1)[..., 0]
