"""Scenes of centroids, with one question each.

A point of the floor plan is the complex number x + iy, in metres from the middle of the room.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.complex128]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

ROOM_SIDE_M = 8.0
OBJECTS = 12

# The answers to each kind of question. An answer is held as its index here.
ANSWERS = {
    "count": tuple(str(count) for count in range(OBJECTS + 1)),
    "direction": ("right", "front", "left", "behind"),
    "nearest": ("chair", "table", "lamp", "shelf"),
}
KINDS = tuple(ANSWERS)


@dataclass(frozen=True, eq=False)
class Scenes:
    """S scenes. Counts are of the first object's category; directions are of that object."""

    centroids: Points  # (S, object)
    categories: Ints  # (S, object)
    observer: Points  # (S,)
    yaw_rad: Floats  # (S,), anticlockwise; at 0 the observer faces +y
    kind: Ints  # (S,), an index into KINDS

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> "Scenes":
        return cls(
            centroids=anywhere((count, OBJECTS), rng),
            categories=rng.integers(len(ANSWERS["nearest"]), size=(count, OBJECTS)),
            observer=anywhere((count,), rng) / 2,  # the middle of the room, with things all around
            yaw_rad=rng.uniform(-np.pi, np.pi, count),
            kind=rng.integers(len(KINDS), size=count),
        )

    def answers(self) -> Ints:
        return self.answers_if(self.centroids, self.yaw_rad)

    def answers_if(self, centroids: Points, yaw_rad: Floats) -> Ints:
        """Compute the answers (..., S) for other centroids (..., S, object) and yaws (..., S)."""
        count, direction, nearest = (self.kind == kind for kind in range(len(KINDS)))
        answers = np.empty(yaw_rad.shape, np.int64)

        offsets = centroids[..., count, :] - self.observer[count, None]
        in_front = (offsets * np.exp(-1j * yaw_rad[..., count, None])).imag > 0
        alike = self.categories[count] == self.categories[count, :1]
        answers[..., count] = (in_front & alike).sum(axis=-1)

        offsets = centroids[..., direction, 0] - self.observer[direction]
        bearing_rad = np.angle(offsets * np.exp(-1j * yaw_rad[..., direction]))
        answers[..., direction] = np.rint(bearing_rad / (np.pi / 2)) % 4

        offsets = centroids[..., nearest, :] - self.observer[nearest, None]
        closest = np.abs(offsets).argmin(axis=-1)
        answers[..., nearest] = self.categories[np.flatnonzero(nearest), closest]
        return answers


def anywhere(shape: tuple[int, ...], rng: np.random.Generator) -> Points:
    """Draw points uniformly over the room."""
    return as_points(rng.uniform(-ROOM_SIDE_M / 2, ROOM_SIDE_M / 2, (*shape, 2)))


def as_points(xy: Floats) -> Points:
    return xy.view(np.complex128)[..., 0]
