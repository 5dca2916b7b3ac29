"""A world as arrays, in one or many draws of how it might be perceived.

A point of the floor plan is a complex number, forward + i·left of the world's pose. Its angle is
the left turn that faces it, and multiplying turns it.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Floats
from tame3d.programs.labels import is_in_group, is_structure
from tame3d.programs.world import World

Points: TypeAlias = NDArray[np.complex128]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

_NO_COLOR = (np.nan,) * 3


@dataclass(frozen=True)
class BoxDraws:
    """Upright boxes in the observer's frame. The fields broadcast to (draws, objects)."""

    center: Points
    axis: Points  # the unit direction of the first side
    half_length: Floats  # along `axis`
    half_width: Floats
    bottom: Floats
    top: Floats

    def __getitem__(self, index: Any) -> "BoxDraws":
        return BoxDraws(*(field[index] for field in vars(self).values()))

    @property
    def longer_side_m(self) -> Floats:
        return 2 * np.maximum(self.half_length, self.half_width)

    @property
    def shorter_side_m(self) -> Floats:
        return 2 * np.minimum(self.half_length, self.half_width)

    @property
    def longer_axis(self) -> Points:
        return np.where(self.half_length >= self.half_width, self.axis, 1j * self.axis)

    @property
    def height_m(self) -> Floats:
        return self.top - self.bottom

    @property
    def volume(self) -> Floats:
        return 4 * self.half_length * self.half_width * self.height_m

    def corners(self) -> list[Points]:
        """Return the four corners of each footprint."""
        along, across = self.half_length * self.axis, 1j * self.half_width * self.axis
        return [self.center + a * along + b * across for a in (-1, 1) for b in (-1, 1)]

    def closest_to(self, point: Points) -> Points:
        """Return the point of each footprint that is closest to `point`."""
        local = (point - self.center) * self.axis.conj()
        along = np.minimum(np.maximum(local.real, -self.half_length), self.half_length)
        across = np.minimum(np.maximum(local.imag, -self.half_width), self.half_width)
        return np.asarray(self.center + (along + 1j * across) * self.axis)

    def radius_along(self, direction: Points) -> Floats:
        """Half of each footprint's extent along a unit direction."""
        local = direction * self.axis.conj()
        return np.abs(local.real) * self.half_length + np.abs(local.imag) * self.half_width


@dataclass(frozen=True)
class Frame:
    """Where one stands and which way one faces, each of shape (draws, 1)."""

    origin: Points
    forward: Points


@dataclass(frozen=True, eq=False)
class WorldDraws:
    """A world in one or many draws of noise. A draw also settles how loosely words are taken.

    Each draw may have its own observer. `present`, `rgb` and `slack` have a row for each draw.
    """

    world: World
    labels: tuple[str, ...]
    boxes: BoxDraws
    rgb: Floats  # (draws, objects, 3); NaN without a colour
    present: Mask  # (draws, objects)
    observer: Frame
    slack: Floats  # (draws, 1): multiplies the limit of every relation
    edge: Floats  # (draws, 1): an object is at its centre (0) or at its closest point (1)
    least_affinity: Floats  # (draws, 1): how far a label may be from the word for it
    salience: Floats  # (draws, objects): favours an object where only one can be meant

    def offsets(self, frame: Frame) -> Points:
        """Return where each object is in `frame`, of shape (draws, objects)."""
        center = self.boxes.center
        edge = self.edge
        if self.world.everyday:  # the centre of a long wall may lie far to the side
            edge = np.where(structure_mask(self.labels), 1.0, edge)
        place = center + edge * (self.closest(frame) - center)
        return (place - frame.origin) * frame.forward.conj()

    def closest(self, frame: Frame) -> Points:
        """Return each object's closest point to the frame's origin."""
        if frame.origin is self.observer.origin:
            return self._closest_to_observer
        return self.boxes.closest_to(frame.origin)

    def sides_m(self) -> tuple[Floats, Floats]:
        """Return each object's width and depth, as the scan states them or else by its kind."""
        boxes, objects = self.boxes, self.world.objects
        lengthwise = group_mask("lengthwise", self.labels) & ~group_mask("crosswise", self.labels)
        first_is_width = np.array([item.is_oriented for item in objects], dtype=bool) | (
            np.array([item.size[0] >= item.size[1] for item in objects], dtype=bool) != lengthwise
        )
        first_m, second_m = 2 * boxes.half_length, 2 * boxes.half_width
        return np.where(first_is_width, first_m, second_m), np.where(
            first_is_width, second_m, first_m
        )

    @cached_property
    def _closest_to_observer(self) -> Points:
        return self.boxes.closest_to(self.observer.origin)


@lru_cache(maxsize=256)
def group_mask(group: str, labels: tuple[str, ...]) -> Mask:
    return np.array([is_in_group(group, label) for label in labels], dtype=bool)


@lru_cache(maxsize=64)
def structure_mask(labels: tuple[str, ...]) -> Mask:
    return np.array(list(map(is_structure, labels)), dtype=bool)


@lru_cache(maxsize=64)
def exact_draw(world: World) -> WorldDraws:
    """Return the single draw without noise."""
    objects = world.objects
    numbers = np.array(
        [(*o.center, *o.size, *(o.color or _NO_COLOR)) for o in objects], dtype=float
    )
    numbers = numbers.reshape(1, -1, 9)
    center, half = world.pose.world_to_observer(numbers[..., :3]), numbers[..., 3:6] / 2
    yaw_rad = np.radians([[o.yaw_deg - world.pose.heading_deg for o in objects]])
    one = np.ones((1, 1))
    return WorldDraws(
        world=world,
        labels=tuple(item.label for item in objects),
        boxes=BoxDraws(
            center=center[..., 1] - 1j * center[..., 0],
            axis=np.exp(1j * yaw_rad),
            half_length=half[..., 0],
            half_width=half[..., 1],
            bottom=center[..., 2] - half[..., 2],
            top=center[..., 2] + half[..., 2],
        ),
        rgb=numbers[..., 6:],
        present=np.ones((1, len(objects)), dtype=bool),
        observer=Frame(origin=np.zeros((1, 1), complex), forward=np.ones((1, 1), complex)),
        slack=one,
        edge=0 * one,
        least_affinity=0.75 * one,
        salience=np.zeros((1, len(objects))),
    )
