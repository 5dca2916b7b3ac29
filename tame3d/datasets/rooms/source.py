"""`data=rooms`: seeded rooms and questions that need no download."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from pydantic import Field

from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.datasets.rooms.layout import Room, furnish
from tame3d.datasets.rooms.questions import KINDS, situation
from tame3d.datasets.rooms.standpoint import Standpoint
from tame3d.geometry.scene import Scene
from tame3d.records.hashes import digest, source_digest
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits

_TRIES = 20
_FEWEST_UNIQUE_THINGS = 4  # most questions need something that "the" picks out


@dataclass(frozen=True)
class GeneratedScenes:
    """A `SceneStore` that furnishes a room anew from its id, which holds the seed."""

    geometry: Literal["boxes"] = "boxes"

    def load(self, scene_id: str) -> Scene:
        return generate_room(scene_id).scene


class GeneratedRooms(DataSource):
    name: Literal["rooms"] = "rooms"
    development: int = Field(20, ge=1, le=100_000)  # rooms
    calibration: int = Field(50, ge=1, le=100_000)
    test: int = Field(20, ge=1, le=100_000)
    questions_per_room: int = Field(4, ge=1, le=100)

    def load(self, seed: int) -> Dataset:
        total = self.development + self.calibration + self.test
        scene_ids = [f"room-{seed}-{number:03d}" for number in range(total)]
        questions, answers, kinds, contents = [], {}, {}, []
        for room in map(generate_room, scene_ids):
            asked = list(itertools.islice(ask_about(room), self.questions_per_room))
            contents.append(digest(repr((room.scene.objects, asked))))
            for question, answer, kind in asked:
                questions.append(question)
                answers[question.question_id], kinds[question.question_id] = answer, kind
        development, held_out = scene_ids[: self.development], scene_ids[self.development :]
        sources = (p for p in Path(__file__).parent.iterdir() if p.suffix in (".py", ".yaml"))
        return Dataset(
            questions=tuple(questions),
            answer_key=AnswerKey(matching="plain", answers=answers, kinds=kinds),
            splits=Splits.draw(development, held_out, self.calibration, self.split_seed),
            scenes=GeneratedScenes(),
            checksums={"rooms": digest(contents), "generator": source_digest(sources)},
            caveats=("The rooms and questions are generated, and are easier than real ones.",),
        )


def generate_room(scene_id: str, kind: str | None = None) -> Room:
    rng = Random(derive_seed(0, "room", scene_id))
    while True:
        room = furnish(scene_id, rng, kind)
        counts = Counter(thing.label for thing in room.things)
        if list(counts.values()).count(1) >= _FEWEST_UNIQUE_THINGS:
            return room


def ask_about(room: Room) -> Iterator[tuple[Question, str, str]]:
    """Distinct questions from two or three poses in turn, each with its answer and its kind."""
    scene_id = room.scene.scene_id
    rng = Random(derive_seed(0, "questions", scene_id))
    standpoints = [Standpoint.draw(room, rng) for _ in range(rng.randint(2, 3))]
    situations = [situation(at, rng) for at in standpoints]
    asked: set[tuple[int, str]] = set()
    for _ in range(_TRIES):
        for kind in rng.sample(KINDS, len(KINDS)):
            # Drawn first, or most yes-or-no questions would be answered by always saying no.
            unwanted, turn = rng.choice(("yes", "no")), len(asked) % len(standpoints)
            for _ in range(_TRIES):
                text, answer = kind(standpoints[turn], rng) or ("", unwanted)
                if answer != unwanted and (turn, text) not in asked:
                    question = Question(
                        question_id=f"{scene_id}-{len(asked):02d}",
                        scene_id=scene_id,
                        text=text,
                        situation=situations[turn],
                        pose=standpoints[turn].pose,
                    )
                    asked.add((turn, text))
                    yield question, answer, kind.__name__
                    break
