"""Scores joined with what only calibration may know: the true answers, and the rooms."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Bools, Floats, Ints, Scores, Texts, pick, texts
from tame3d.records.splits import room_of


@dataclass(frozen=True, eq=False)
class GradedScores:
    """Scores of Q questions, R rounds and K labels, with each label marked correct or incorrect."""

    scores: Scores
    # (Q, R, K). `<OTHER>` is correct where no candidate is. Nothing is, for an unknown answer.
    correct: Bools
    kinds: Texts  # (Q,), of question; "" if the dataset names none
    room: Ints  # (Q,), an index into `rooms`
    rooms: Texts  # sorted
    # (Q, R), a judge's score of the only candidate; None unless some score is between 0 and 1.
    # `correct` then marks the answers that scored 1.
    partial_credit: Floats | None = None

    def __len__(self) -> int:
        return len(self.room)

    @property
    def has_answer(self) -> Bools:
        return np.asarray(self.correct[:, 0].any(axis=-1))

    def credit_of(self, candidates: Ints) -> Floats:
        """Score one candidate in each round, (Q, R), from 0 to 1. The position −1 scores 0."""
        credit = self.partial_credit
        credit = pick(self.correct, candidates) if credit is None else credit
        return np.where(candidates >= 0, credit, 0.0)

    def subset(self, questions: Bools | Ints) -> "GradedScores":
        """Select questions by a mask or a list of rows, and number their rooms anew."""
        if questions.dtype == bool and questions.all():
            return self
        kept, room = np.unique(self.room[questions], return_inverse=True)
        scores, correct = self.scores.subset(questions), self.correct[questions]
        credit = None if self.partial_credit is None else self.partial_credit[questions]
        return GradedScores(scores, correct, self.kinds[questions], room, self.rooms[kept], credit)

    def in_scenes(self, scene_ids: list[str]) -> "GradedScores":
        return self.subset(self.scores.in_scenes(scene_ids))

    def answered(self) -> "GradedScores":
        """Return the questions that have a true answer."""
        return self.subset(self.has_answer)

    def without_unlabelled_rooms(self) -> "GradedScores":
        """Return all the questions of the rooms that have any true answer."""
        return self.subset(np.isin(self.room, self.room[self.has_answer]))

    def in_labelled_rooms(self, questions: Ints) -> Ints:
        """Keep those of `questions` in whose room at least one of them has a true answer."""
        room = self.room[questions]
        return questions[np.isin(room, room[self.has_answer[questions]])]

    def in_rooms(self, rooms: Collection[str]) -> Bools:
        """Return which questions are in these rooms."""
        wanted = set(rooms)
        return np.array([room in wanted for room in self.rooms], bool)[self.room]


def rows_by_kind(kinds: Texts) -> dict[str, Ints]:
    """Group the questions' rows by their kind, with the kinds in sorted order."""
    rows = defaultdict(list)
    for row, kind in enumerate(kinds):
        rows[kind].append(row)
    return {kind: np.array(rows[kind]) for kind in sorted(rows)}


def grade(
    scores: Scores, answer_key: AnswerKey | None = None, room_of: Callable[[str], str] = room_of
) -> GradedScores:
    """Mark each label as correct or incorrect, and group the questions by room.

    Args:
        scores: The experts' probabilities.
        answer_key: The true answers, or a judge's verdicts. Without it, the result serves only
            for `decide`.
        room_of: Gives a scene's room. Pass `splits.room_of` if the dataset groups its scenes.

    Returns:
        The scores with their marks, as `calibrate`, `decide` and `evaluate` take them.

    Example:
        >>> graded = grade(rollouts.scores, dataset.answer_key, dataset.splits.room_of)
    """
    key = answer_key or AnswerKey(matching="plain", answers={})
    credit = np.zeros(scores.labels.shape)
    # Most rounds repeat the labels of the one before.
    repeats = np.zeros(scores.other.shape, bool)
    repeats[:, 1:] = (scores.labels[:, 1:] == scores.labels[:, :-1]).all(axis=-1)
    known = key.graded_mask(scores.question_ids)
    candidates = np.arange(scores.labels.shape[-1]) < scores.other[..., None]
    marked = candidates & (known[:, None] & ~repeats)[..., None]
    asked = scores.question_ids[np.argwhere(marked)[:, 0]]
    credit[marked] = np.fromiter(key.credits(asked, scores.labels[marked]), float)
    for r in range(1, scores.rounds):
        credit[repeats[:, r], r] = credit[repeats[:, r], r - 1]
    correct = credit == 1
    partial_credit = credit[..., 0] if (credit % 1).any() else None
    unlisted = known[:, None] & ~correct.any(axis=-1)
    np.put_along_axis(correct, scores.other[..., None], unlisted[..., None], axis=-1)
    correct &= scores.reached[..., None]

    room_by_scene = {scene_id: room_of(scene_id) for scene_id in dict.fromkeys(scores.scene_ids)}
    index = {room: number for number, room in enumerate(sorted(set(room_by_scene.values())))}
    number_by_scene = {scene_id: index[room] for scene_id, room in room_by_scene.items()}
    room = np.fromiter(map(number_by_scene.get, scores.scene_ids), np.int64)
    kinds = texts(list(map(key.kinds.get, scores.question_ids, repeat(""))))
    return GradedScores(scores, correct, kinds, room, texts(list(index)), partial_credit)
