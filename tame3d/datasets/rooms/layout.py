"""Furnish a rectangular room. Points and directions in the floor plan are complex numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from tame3d.datasets.rooms.catalogue import Counts, catalogue
from tame3d.geometry.scene import Scene, SceneObject

_INWARDS = (1 + 0j, 1j, -1 + 0j, -1j)
_HEIGHT_M = 2.6
WALL_M = 0.1
_GAP_M = 0.03  # between neighbours
_TRIES = 25
_WALL_RGB = ((226, 222, 210), (208, 218, 224), (214, 222, 204), (230, 216, 200))
_FLOOR_RGB = ((168, 134, 96), (150, 148, 144), (188, 170, 140), (120, 96, 76))


@dataclass(frozen=True)
class Box:
    """An upright box along the room's own axes."""

    center: complex
    half: complex  # half the extent along x and along y
    bottom: float
    top: float

    @classmethod
    def facing(
        cls, center: complex, front: complex, size: tuple[float, float, float], bottom: float
    ) -> "Box":
        width, depth, height = size
        extent = complex(depth, width) if front.real else complex(width, depth)
        return cls(center, extent / 2, bottom, bottom + height)

    @property
    def volume(self) -> float:
        return 4 * self.half.real * self.half.imag * (self.top - self.bottom)

    @property
    def extent(self) -> tuple[float, float, float]:
        return 2 * self.half.real, 2 * self.half.imag, self.top - self.bottom

    def radius_along(self, axis: complex) -> float:
        return abs(self.half.real * axis.real) + abs(self.half.imag * axis.imag)

    def distance_to(self, point: complex, half: complex = 0j) -> float:
        """Return the 2D distance to a point, or to a footprint of half extent `half` there."""
        offset, reach = point - self.center, self.half + half
        x, y = abs(offset.real) - reach.real, abs(offset.imag) - reach.imag
        return abs(complex(max(x, 0), max(y, 0)))

    def gap_to(self, other: "Box") -> float:
        """Return the 3D distance between the two boxes' nearest points."""
        rise = max(self.bottom - other.top, other.bottom - self.top, 0)
        return math.hypot(self.distance_to(other.center, other.half), rise)

    def center_distance_to(self, other: "Box") -> float:
        """Return the 3D distance between the two boxes' centres."""
        rise = (self.bottom + self.top - other.bottom - other.top) / 2
        return math.hypot(abs(self.center - other.center), rise)

    def touches(self, other: "Box") -> bool:
        level = self.bottom < other.top and other.bottom < self.top
        return level and self.distance_to(other.center, other.half) < _GAP_M / 2


@dataclass(frozen=True, eq=False)
class Thing:
    """A piece of furniture or a smaller object, as the generator placed it."""

    label: str
    color: str
    box: Box
    front: complex
    rests_on: "Thing | None" = None
    hangs_over: "Thing | None" = None
    section: str | None = None  # which room of a flat it is in


@dataclass(frozen=True)
class FurnishedRoom:
    """A room's things in its own frame, centred on the origin, and its scene in the world's."""

    kind: str
    half: complex  # of the floor that an observer may stand on
    things: tuple[Thing, ...]
    scene: Scene
    yaw_deg: float = 0.0  # from its own frame to the world's


def furnish(scene_id: str, rng: Random, kind: str | None = None) -> FurnishedRoom:
    """Draw a room's size and place its things, as the catalogue describes that kind of room."""
    kind = kind or rng.choice(list(catalogue().rooms))
    plan = catalogue().rooms[kind]
    half = complex(rng.uniform(*plan.side_m), rng.uniform(*plan.side_m)) / 2
    furnisher = _Furnisher(rng, Box(0j, half, 0, _HEIGHT_M))
    for label in furnisher.sample_labels(plan.holds):
        furnisher.place(label)

    colors = catalogue().colors
    parts = [*_shell(furnisher.inside, rng)]
    for thing in furnisher.things:
        shade = rng.randint(-8, 8)
        red, green, blue = (channel + shade for channel in colors[thing.color])
        parts.append((thing.label, thing.box, (red, green, blue)))
    objects = tuple(_scene_object(str(index), *part) for index, part in enumerate(parts))
    return FurnishedRoom(kind, half, tuple(furnisher.things), Scene(scene_id, objects))


@dataclass
class _Furnisher:
    """Tries random spots for each thing, and leaves out what does not fit."""

    rng: Random
    inside: Box
    things: list[Thing] = field(default_factory=list)
    kept_free: list[Box] = field(default_factory=list)
    sizes: dict[str, tuple[float, float, float]] = field(default_factory=dict)

    def sample_labels(self, counts: Counts) -> list[str]:
        return [label for label, span in counts.items() for _ in range(self.rng.randint(*span))]

    def place(self, label: str) -> None:
        kind, (width, depth, _) = catalogue().things[label], self._size(label)
        for _ in range(_TRIES):
            front = self.rng.choice(_INWARDS)
            if kind.place == "open":
                along = self._jitter(self.inside.radius_along(front * 1j) - width / 2 - 0.9)
                out = self._jitter(self.inside.radius_along(front) - depth / 2 - 1.2)
            else:
                flanks = sum(self._size(other)[0] for other in kind.beside) / 2
                along = self._jitter(self.inside.radius_along(front * 1j) - width / 2 - flanks)
                out = depth / 2 - self.inside.radius_along(front)
            thing = self._thing(label, complex(out, along) * front, front, kind.bottom)
            box = thing.box
            if kind.place == "open":
                margin = Box(box.center, box.half + (0.6 + 0.6j), 0, box.top)
            else:
                ahead = box.center + front * (depth + kind.clearance) / 2
                margin = Box.facing(ahead, front, (width, kind.clearance, box.top), box.bottom)
            if self._fits(box) and not any(margin.touches(other.box) for other in self.things):
                self._add(thing)
                self.kept_free.append(margin)
                return

    def _add(self, host: Thing) -> None:
        self.things.append(host)
        kind = catalogue().things[host.label]
        for counts, spots in (
            (kind.beside, self._beside),
            (kind.before, self._before),
            (kind.around, self._around),
            (kind.above, self._above),
            (kind.carries, self._on_top),
        ):
            for label in self.sample_labels(counts):
                if thing := next((t for t in spots(label, host) if self._fits(t.box)), None):
                    self._add(thing)

    def _beside(self, label: str, host: Thing) -> Iterator[Thing]:
        (width, depth, _), (host_width, host_depth, _) = self._size(label), self._size(host.label)
        for side in self.rng.sample((-1, 1), 2):
            offset = complex((depth - host_depth) / 2, side * ((width + host_width) / 2 + _GAP_M))
            yield self._thing(label, host.box.center + offset * host.front, host.front)

    def _before(self, label: str, host: Thing) -> Iterator[Thing]:
        out = (self._size(label)[1] + self._size(host.label)[1]) / 2
        offset = complex(out + catalogue().things[label].distance, self._jitter(0.2))
        yield self._thing(label, host.box.center + offset * host.front, -host.front)

    def _around(self, label: str, host: Thing) -> Iterator[Thing]:
        width, depth, _ = (extent / 2 for extent in self._size(host.label))
        seats = [(side, end * width / 2, depth) for side in (1, -1) for end in (1, -1)]
        for side, along, edge in [*self.rng.sample(seats, 4), (1j, 0, width), (-1j, 0, width)]:
            out = edge + self._size(label)[1] / 2 + self.rng.uniform(_GAP_M, 0.15)
            outwards = host.front * side
            yield self._thing(label, host.box.center + complex(out, along) * outwards, -outwards)

    def _above(self, label: str, host: Thing) -> Iterator[Thing]:
        back = (self._size(label)[1] - self._size(host.label)[1]) / 2
        center, bottom = host.box.center + back * host.front, catalogue().things[label].bottom
        yield self._thing(label, center, host.front, bottom, hangs_over=host)

    def _on_top(self, label: str, host: Thing) -> Iterator[Thing]:
        (width, depth, _), (host_width, host_depth, _) = self._size(label), self._size(host.label)
        spare_along, spare_out = (host_width - width) / 2, (host_depth - depth) / 2
        for _ in range(_TRIES // 4 if min(spare_along, spare_out) > 0 else 0):
            out = -0.8 * spare_out if catalogue().things[label].at_back else self._jitter(spare_out)
            center = host.box.center + complex(out, self._jitter(spare_along)) * host.front
            yield self._thing(label, center, host.front, host.box.top, rests_on=host)

    def _thing(
        self,
        label: str,
        center: complex,
        front: complex,
        bottom: float = 0.0,
        rests_on: Thing | None = None,
        hangs_over: Thing | None = None,
    ) -> Thing:
        """Make a thing. Those of one label mostly share a colour, as a set of chairs does."""
        color = self.rng.choice(catalogue().things[label].colors)
        if self.rng.random() < 0.6:
            color = next((thing.color for thing in self.things if thing.label == label), color)
        box = Box.facing(center, front, self._size(label), bottom)
        return Thing(label, color, box, front, rests_on, hangs_over)

    def _size(self, label: str) -> tuple[float, float, float]:
        if label not in self.sizes:
            usual = catalogue().things[label].size
            width, depth, height = (extent * self.rng.uniform(0.92, 1.08) for extent in usual)
            self.sizes[label] = (width, depth, height)
        return self.sizes[label]

    def _jitter(self, reach: float) -> float:
        return self.rng.uniform(-1, 1) * max(reach, 0)

    def _fits(self, box: Box) -> bool:
        spare = self.inside.half - box.half - complex(abs(box.center.real), abs(box.center.imag))
        if min(spare.real, spare.imag) < -1e-9:
            return False
        return not any(map(box.touches, [*self.kept_free, *(thing.box for thing in self.things)]))


def _shell(inside: Box, rng: Random) -> Iterator[tuple[str, Box, tuple[int, int, int]]]:
    yield "floor", Box(0j, inside.half, -0.04, 0), rng.choice(_FLOOR_RGB)
    paint = rng.choice(_WALL_RGB)
    for front in _INWARDS:
        center = -front * (inside.radius_along(front) + WALL_M / 2)
        size = (2 * inside.radius_along(front * 1j), WALL_M, _HEIGHT_M)
        yield "wall", Box.facing(center, front, size, 0), paint


def _scene_object(object_id: str, label: str, box: Box, rgb: tuple[int, int, int]) -> SceneObject:
    center = (box.center.real, box.center.imag, (box.bottom + box.top) / 2)
    x, y, z, size_x, size_y, size_z = (round(value, 3) for value in (*center, *box.extent))
    return SceneObject(object_id, label, (x, y, z), (size_x, size_y, size_z), rgb)
