"""Sample a varied sequence of basic or hard questions about a generated room."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from tame3d.datasets.rooms import basic_questions as basic
from tame3d.datasets.rooms.compositional_questions import COMPOSITIONAL_KINDS
from tame3d.datasets.rooms.convention_questions import CONVENTION_KINDS
from tame3d.datasets.rooms.layout import FurnishedRoom
from tame3d.datasets.rooms.phrasing import Query, QuestionKind, add_typo
from tame3d.datasets.rooms.situations import (
    describe_briefly,
    describe_fully,
    sample_describable_viewpoint,
)
from tame3d.datasets.rooms.viewpoint import Viewpoint
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed

# The basic kinds here mean the same in a flat, and contradict no convention.
HARD_KINDS: tuple[QuestionKind, ...] = (
    *(basic.count_side, basic.clock, basic.turn, basic.closer, basic.color, basic.size),
    *COMPOSITIONAL_KINDS,
    *CONVENTION_KINDS * 2,
)

_TRIES = 20
_TYPO_SHARE = 0.1
_UNPOSED_SHARE = 0.5  # of the questions that need no pose


class GeneratedQuestion(NamedTuple):
    """A question as an episode receives it, the query that holds its answers, and its kind."""

    question: Question
    query: Query
    kind: str


def sample_questions(room: FurnishedRoom) -> Iterator[GeneratedQuestion]:
    """Yield distinct basic questions from two or three poses in turn."""
    rng = Random(derive_seed(0, "questions", room.scene.scene_id))
    viewpoints = [Viewpoint.sample(room, rng) for _ in range(rng.randint(2, 3))]
    return _sample({at: describe_briefly(at, rng) for at in viewpoints}, basic.KINDS, rng)


def sample_hard_questions(room: FurnishedRoom) -> Iterator[GeneratedQuestion]:
    """Yield distinct hard questions from four poses in turn; some have a typo, and some no pose."""
    rng = Random(derive_seed(0, "hard questions", room.scene.scene_id))
    viewpoints = [sample_describable_viewpoint(room, rng) for _ in range(4)]
    situations = {at: describe_fully(at, rng) for at in viewpoints}
    for question, query, kind in _sample(situations, HARD_KINDS, rng):
        if rng.random() < _TYPO_SHARE:
            question = question.model_copy(update={"text": add_typo(question.text, rng)})
        if not query.needs_pose and rng.random() < _UNPOSED_SHARE:
            question = question.model_copy(update={"pose": None, "situation": ""})
        yield GeneratedQuestion(question, query, kind)


def _sample(
    situations: dict[Viewpoint, str], kinds: Sequence[QuestionKind], rng: Random
) -> Iterator[GeneratedQuestion]:
    viewpoints = list(situations)
    scene_id = viewpoints[0].room.scene.scene_id
    asked: set[tuple[Viewpoint | None, str]] = set()
    for _ in range(_TRIES):
        for kind in rng.sample(kinds, len(kinds)):
            # Drawn first, or most yes-or-no questions would be answered by always saying no.
            unwanted, at = rng.choice(("yes", "no")), viewpoints[len(asked) % len(viewpoints)]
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
