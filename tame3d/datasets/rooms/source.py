"""`data=rooms` and `data=hard_rooms`: seeded rooms and questions that need no download."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Literal

from pydantic import Field

from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.rooms.catalogue import catalogue
from tame3d.datasets.rooms.flats import join_rooms, rotate_room
from tame3d.datasets.rooms.layout import FurnishedRoom, furnish
from tame3d.datasets.rooms.sampling import (
    GeneratedQuestion,
    sample_hard_questions,
    sample_questions,
)
from tame3d.geometry.scene import Scene
from tame3d.records.hashes import digest
from tame3d.records.questions import AnswerKey
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits

_FEWEST_UNIQUE_THINGS = 4  # most questions need an object whose label occurs once
_FLAT_SHARE = 0.5  # of hard rooms
_PLAIN_CAVEAT = "The rooms and questions are generated, and are easier than real ones."
_HARD_CAVEAT = "The rooms and questions are generated, and the habits in their answers are made up."


@dataclass(frozen=True)
class GeneratedScenes:
    """A `SceneStore` that regenerates each room from its id, which contains the seed."""

    geometry: Literal["boxes"] = "boxes"

    def load(self, scene_id: str) -> Scene:
        return _room_from_id(scene_id).scene


class GeneratedRooms(DataSource):
    """Rooms of coloured boxes, with questions whose answers come from the generator.

    Args:
        development: The number of rooms to train on.
        calibration: The number of rooms to calibrate on.
        test: The number of rooms to test on.
        questions_per_room: The most questions to ask about each room.
        hard: Use rotated rooms and flats, compositional questions and typos.
        protocol: `leave_one_out` decides each held-out room under a calibration on the others.

    Raises:
        pydantic.ValidationError: If a number is out of range.

    Example:
        >>> len(GeneratedRooms(development=2, calibration=2, test=1).load(seed=0).questions)
        20
    """

    name: Literal["rooms"] = "rooms"
    development: int = Field(20, ge=1, le=100_000)
    calibration: int = Field(50, ge=1, le=100_000)
    test: int = Field(20, ge=1, le=100_000)
    questions_per_room: int = Field(4, ge=1, le=100)
    hard: bool = False
    protocol: Literal["split", "leave_one_out"] = "split"

    def load(self, seed: int) -> Dataset:
        total = self.development + self.calibration + self.test
        prefix, ask = ("hard", sample_hard_questions) if self.hard else ("room", sample_questions)
        scene_ids = [f"{prefix}-{seed}-{number:03d}" for number in range(total)]
        generated, contents = [], []
        for room in map(_room_from_id, scene_ids):
            asked = list(islice(ask(room), self.questions_per_room))
            contents.append(digest(repr((room.scene.objects, asked))))
            generated += asked
        development, held_out = scene_ids[: self.development], scene_ids[self.development :]
        return Dataset(
            questions=tuple(each.question for each in generated),
            answer_key=_answer_key(generated),
            splits=Splits.draw(development, held_out, self.calibration, self.split_seed),
            scenes=GeneratedScenes(),
            checksums={"rooms": digest(contents)},
            caveats=(_HARD_CAVEAT if self.hard else _PLAIN_CAVEAT,),
        )


def generate_room(scene_id: str, kind: str | None = None) -> FurnishedRoom:
    """Furnish the room that an id seeds: of the catalogue's `kind`, or else of any."""
    rng = Random(derive_seed(0, "room", scene_id))
    while not _has_landmarks(room := furnish(scene_id, rng, kind)):
        pass
    return room


def generate_hard_room(scene_id: str) -> FurnishedRoom:
    """Furnish the room or two-room flat that an id seeds, at an angle to the world's axes."""
    rng = Random(derive_seed(0, "hard room", scene_id))
    kinds = rng.sample(list(catalogue().rooms), 2 if rng.random() < _FLAT_SHARE else 1)
    while True:
        first, *others = (furnish(scene_id, rng, kind) for kind in kinds)
        if _has_landmarks(room := join_rooms(first, *others) if others else first):
            return rotate_room(room, float(rng.randrange(360)))


def _room_from_id(scene_id: str) -> FurnishedRoom:
    return generate_hard_room(scene_id) if scene_id.startswith("hard-") else generate_room(scene_id)


def _has_landmarks(room: FurnishedRoom) -> bool:
    counts = Counter(thing.label for thing in room.things)
    return list(counts.values()).count(1) >= _FEWEST_UNIQUE_THINGS


def _answer_key(generated: list[GeneratedQuestion]) -> AnswerKey:
    queries = {question.question_id: query for question, query, _ in generated}.items()
    return AnswerKey(
        matching="plain",
        answers={name: query.answer for name, query in queries},
        further_answers={name: list(q.further_answers) for name, q in queries if q.further_answers},
        tolerances={name: query.tolerance for name, query in queries if query.tolerance},
        kinds={question.question_id: kind for question, _, kind in generated},
    )
