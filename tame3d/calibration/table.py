"""Trajectories as arrays: Q questions, R rounds, K labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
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

_label_index = lru_cache(4096)(label_index)  # rounds and questions often share their candidates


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
    counts = np.array([len(found.rounds) for found in trajectories], np.int64)
    if counts.max(initial=0) > rounds:
        longest = trajectories[int(counts.argmax())]
        raise MismatchError(
            f"question {longest.question_id} has {len(longest.rounds)} rounds, "
            f"and the calibration is for {rounds}"
        )
    played = np.arange(rounds) < counts[:, None]
    steps = [step for found in trajectories for step in found.rounds]
    other, mapped = np.zeros(played.shape, np.int64), np.full(played.shape, -1)
    other[played] = [len(step.candidates) - 1 for step in steps]
    if answer_key:
        mapped[played] = [k for found in trajectories for k in _mapped_answers(found, answer_key)]
    listed = played[..., None] & (np.arange(other.max(initial=0) + 1) <= other[..., None])
    scores = np.zeros((*played.shape, len(EXPERTS), listed.shape[-1]))
    scores[..., 0] = 1.0  # an unplayed round holds `<OTHER>` alone
    failed = np.ones(scores.shape[:-1], bool)
    for e, expert in enumerate(EXPERTS):
        scores[:, :, e][listed] = [score for step in steps for score in step.scores[expert]]
        failed[played, e] = [expert in step.failures for step in steps]
    _, room = np.unique([room_of(found.scene_id) for found in trajectories], return_inverse=True)
    return ScoreTable(scores, failed, other, mapped, played, room.astype(np.int64))


def pick(values: Floats, index: Ints) -> Floats:
    """`values[..., index]`, with one index for each row."""
    return np.take_along_axis(values, index[..., None], axis=-1)[..., 0]


def _mapped_answers(found: Trajectory, answer_key: AnswerKey) -> list[int]:
    if (truth := answer_key.answers.get(found.question_id)) is None:
        return [-1] * len(found.rounds)
    matching = answer_key.matching
    return [_label_index(truth, tuple(step.candidates), matching) for step in found.rounds]
