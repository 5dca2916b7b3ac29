"""Asking a generated room a varied run of questions, plain or hard."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from tame3d.datasets.rooms.compositional_questions import COMPOSED_KINDS
from tame3d.datasets.rooms.convention_questions import HABIT_KINDS
from tame3d.datasets.rooms.layout import FurnishedRoom
from tame3d.datasets.rooms.phrasing import Kind, Query, mistyped
from tame3d.datasets.rooms.situations import brief_situation, describable_standpoint, full_situation
from tame3d.datasets.rooms.viewpoint import Standpoint
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed

# Of the plain kinds, those that mean the same in a flat and that no habit contradicts.
HARD_KINDS: tuple[Kind, ...] = (
    *(plain.count_side, plain.clock, plain.turn, plain.closer, plain.color, plain.size),
    *COMPOSED_KINDS,
    *HABIT_KINDS * 2,
)

_TRIES = 20
_MISTYPED_SHARE = 0.1
_UNPOSED_SHARE = 0.5  # of the questions that need no pose


class GeneratedQuestion(NamedTuple):
    """A question as an episode gets it, the query that holds its answers, and its kind."""

    question: Question
    query: Query
    kind: str


def ask_about(room: FurnishedRoom) -> Iterator[GeneratedQuestion]:
    """Ask distinct plain questions from two or three poses in turn."""
    rng = Random(derive_seed(0, "questions", room.scene.scene_id))
    standpoints = [Standpoint.draw(room, rng) for _ in range(rng.randint(2, 3))]
    return _ask({at: brief_situation(at, rng) for at in standpoints}, plain.KINDS, rng)


def ask_hard_about(room: FurnishedRoom) -> Iterator[GeneratedQuestion]:
    """Ask distinct hard questions from four poses in turn; some have a typo, and some no pose."""
    rng = Random(derive_seed(0, "hard questions", room.scene.scene_id))
    standpoints = [describable_standpoint(room, rng) for _ in range(4)]
    situations = {at: full_situation(at, rng) for at in standpoints}
    for question, query, kind in _ask(situations, HARD_KINDS, rng):
        if rng.random() < _MISTYPED_SHARE:
            question = question.model_copy(update={"text": mistyped(question.text, rng)})
        if not query.needs_pose and rng.random() < _UNPOSED_SHARE:
            question = question.model_copy(update={"pose": None, "situation": ""})
        yield GeneratedQuestion(question, query, kind)


def _ask(
    situations: dict[Standpoint, str], kinds: Sequence[Kind], rng: Random
) -> Iterator[GeneratedQuestion]:
    standpoints = list(situations)
    scene_id = standpoints[0].room.scene.scene_id
    asked: set[tuple[Standpoint | None, str]] = set()
    for _ in range(_TRIES):
        for kind in rng.sample(kinds, len(kinds)):
            # Drawn first, or most yes-or-no questions would be answered by always saying no.
            unwanted, at = rng.choice(("yes", "no")), standpoints[len(asked) % len(standpoints)]
            for _ in range(_TRIES):
                if (query := kind(at, rng)) is None or query.answer == unwanted:
                    continue
                if (key := (at if query.needs_pose else None, query.text)) not in asked:
                    question = Question(
                        question_id=f"{scene_id}-{len(asked):02d}",
                        scene_id=scene_id,
                        text=query.text,
                        situation=situations[at],
                        pose=at.pose,
                        options=query.options,
                    )
                    asked.add(key)
                    yield GeneratedQuestion(question, query, kind.__name__)
                    break
