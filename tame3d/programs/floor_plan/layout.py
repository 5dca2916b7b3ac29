"""A room's footprints in the world frame, and what follows from them whatever the question."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.scene import SceneObject
from tame3d.programs import relations
from tame3d.programs.draws import Indices, Mask, Points, exact_draw, group_mask, structure_mask
from tame3d.programs.evidence import Line
from tame3d.programs.labels import SAME, SUBKIND, affinities
from tame3d.programs.world import World

FAR_M = 100.0  # beyond any room
WALL_GAP_M = 0.1  # between a wall and what hangs on it
_THINNEST_M = 0.002  # RoomPlan's walls and doors have no thickness
_LOWEST_OBSTACLE_M = 0.05
_WALL_REACH_M = 0.35  # an object this close to a wall stands against it
_LEAST_HUNG_SIZE_M = 0.45  # a smaller picture or mirror may stand on furniture
_LEVEL_WALLS_M = 0.15
_SMALLEST_ROOM_M2 = 1.5


class Layout:
    """Arrays have one entry for each object. Each property is computed on first use."""

    def __init__(self, objects: tuple[SceneObject, ...]) -> None:
        self.objects = objects
        self._exact = exact_draw(World(objects, Pose(0, 0, 0), Camera(), complete=True))
        self.labels, self.boxes = self._exact.labels, self._exact.boxes[0]
        self.is_structure = structure_mask(self.labels)
        self.is_wall = self.is_structure & (affinities(("wall",), self.labels) >= SUBKIND)
        self.is_floor = affinities(("floor",), self.labels) == SAME
        self.is_passage = self.in_group("passages")

    def in_group(self, group: str) -> Mask:
        return group_mask(group, self.labels)

    def name(self, index: int | np.intp) -> str:
        return f"the {self.labels[index]}"

    @cached_property
    def sides_m(self) -> tuple[Floats, Floats]:
        """Each object's width and depth."""
        width_m, depth_m = self._exact.sides_m()
        return width_m[0], depth_m[0]

    @cached_property
    def footprints(self) -> np.ndarray:
        """Each object's outline if it has one, or else its box's."""
        boxes = self.boxes
        along = np.maximum(boxes.half_length, _THINNEST_M / 2) * boxes.axis
        across = 1j * np.maximum(boxes.half_width, _THINNEST_M / 2) * boxes.axis
        footprints = rectangles(boxes.center, along, across)
        for index, item in enumerate(self.objects):
            if item.outline:
                footprints[index] = Polygon(item.outline).buffer(0)
        return footprints

    @cached_property
    def centers(self) -> np.ndarray:
        return np.asarray(shapely.points(self.boxes.center.real, self.boxes.center.imag))

    @cached_property
    def floor(self) -> Geometry:
        """The outline of all floors. It is empty if the scan lists none."""
        return shapely.union_all(self.footprints[self.is_floor])

    @cached_property
    def rooms(self) -> list[Polygon]:
        """The parts into which the walls divide the floor."""
        walls = shapely.union_all(self.footprints[self.is_wall])
        margin_m = 0.05  # closes the cracks between walls
        inner = self.floor.difference(walls.buffer(margin_m, join_style="mitre"))
        parts = shapely.buffer(shapely.get_parts(inner), margin_m, join_style="mitre")
        return [part & self.floor for part in parts if part.area >= _SMALLEST_ROOM_M2]

    @cached_property
    def ceiling_m(self) -> float | None:
        """The height of the ceiling, or of the walls if they are level."""
        ceilings = affinities(("ceiling",), self.labels) == SAME
        heights_m = self.boxes.bottom[ceilings] if ceilings.any() else self.boxes.top[self.is_wall]
        if not heights_m.size or np.ptp(heights_m) > _LEVEL_WALLS_M:
            return None
        return float(np.median(heights_m))

    @cached_property
    def is_hung(self) -> Mask:
        """Which objects belong on a wall, even where their box touches furniture."""
        size_m = np.maximum(self.boxes.longer_side_m, self.boxes.height_m)
        return np.asarray(self.in_group("hung") & (size_m > _LEAST_HUNG_SIZE_M))

    @cached_property
    def is_raised(self) -> Mask:
        return np.asarray(self.boxes.bottom > relations.RESTING_M)

    @cached_property
    def supports(self) -> Indices:
        """The object on which each rests, or −1. Of several, the largest that covers it."""
        movable = ~(self.is_structure | self.is_hung)
        items, hosts = shapely.STRtree(self.footprints).query(
            self.centers, predicate="dwithin", distance=relations.RESTING_M
        )
        areas = shapely.area(self.footprints)
        holds = relations.on(self.boxes[items], self.boxes[hosts]) <= 1
        holds &= movable[items] & movable[hosts] & self.is_raised[items]
        holds &= areas[hosts] > areas[items]
        supports = np.full(len(self.objects), -1, dtype=np.intp)
        items, hosts = items[holds], hosts[holds]
        for pair in np.lexsort((areas[hosts], self.covers(hosts, items))):
            supports[items[pair]] = hosts[pair]
        return supports

    def covers(self, hosts: Indices, items: Indices) -> Mask:
        """Return whether more than half of each item's footprint lies within its host's."""
        shared = shapely.intersection(self.footprints[hosts], self.footprints[items])
        return np.asarray(2 * shapely.area(shared) > shapely.area(self.footprints[items]))

    def support_name(self, index: int) -> str | None:
        """Return the label of what an object stands or hangs on, if the boxes show it."""
        if self.supports[index] >= 0:
            return self.labels[int(self.supports[index])]
        if not self.is_raised[index]:
            return "floor"
        return "wall" if self.is_on_a_wall[index] else None

    @cached_property
    def is_on_a_wall(self) -> Mask:
        walls = shapely.union_all(self.footprints[self.is_wall])
        hangs = self.is_raised & (self.supports < 0) & (self.is_hung | (self.boxes.bottom > 0.5))
        return np.asarray(hangs & shapely.dwithin(walls, self.footprints, WALL_GAP_M))

    @cached_property
    def fronts(self) -> Points:
        """The unit direction in which each object faces, or 0 unless its back is to one wall."""
        boxes, (width_m, depth_m) = self.boxes, self.sides_m
        depth_axis = np.where(depth_m == 2 * boxes.half_width, 1j * boxes.axis, boxes.axis)
        ways = depth_axis[:, None] * np.array([1, -1, 1j, -1j])
        backs = boxes.center[:, None] - ways * np.stack([depth_m, depth_m, width_m, width_m], 1) / 2
        walls = shapely.union_all(self.footprints[self.is_wall])
        backed = shapely.dwithin(walls, shapely.points(backs.real, backs.imag), _WALL_REACH_M)
        is_square = boxes.longer_side_m < 1.25 * boxes.shorter_side_m
        stated = np.array([item.is_oriented for item in self.objects], dtype=bool)
        backed[:, 2:] &= (is_square & ~stated)[:, None]
        # A thin object is near the wall on both sides, and faces the side that is further from it.
        thin = backed[:, 0] & backed[:, 1]
        probes = boxes.center[thin, None] + ways[thin, :2] * _WALL_REACH_M
        sights = segments(boxes.center[thin, None], probes)
        backed[thin, :2] = ~shapely.intersects(walls, sights)
        return np.asarray(np.where(backed.sum(axis=1) == 1, (ways * backed).sum(axis=1), 0))

    @cached_property
    def is_obstacle(self) -> Mask:
        """Which objects stop someone who walks or drives. Doors are left to the caller."""
        low_enough = self.boxes.bottom < relations.HEADROOM_M
        solid = (self.boxes.top > _LOWEST_OBSTACLE_M) & low_enough & (self.supports < 0)
        in_a_wall = self.is_passage | (affinities(("window",), self.labels) >= SUBKIND)
        return np.asarray(solid & ~(self.in_group("flat") | self.is_floor | in_a_wall))

    @cached_property
    def solids(self) -> np.ndarray:
        """The footprints, with doors and openings cut out of the walls."""
        doors = self.boxes[self.is_passage]
        along = doors.longer_axis
        across = 1j * along * (doors.shorter_side_m / 2 + 0.25)
        gaps = shapely.union_all(
            rectangles(doors.center, np.asarray(along * doors.longer_side_m / 2), across)
        )
        return np.where(self.is_wall, shapely.difference(self.footprints, gaps), self.footprints)

    def parted(self, starts: Points, ends: Points) -> Mask:
        """Return whether a wall stands between points, which broadcast. Its own do not count."""
        walls = self.footprints[self.is_wall]
        sights = segments(starts, ends)[..., None]
        crossed = shapely.intersects(sights, walls)
        for points in (starts, ends):
            places = shapely.points(points.real, points.imag)
            crossed &= ~shapely.dwithin(np.asarray(places)[..., None], walls, _THINNEST_M * 10)
        return np.asarray(crossed.any(axis=-1))

    def room_around(self, fittings: Sequence[str]) -> Mask | None:
        """Return the objects that share a room with these fittings, such as a toilet and a bath.

        It is None if there are none, or if no wall sets them off from a bed or a couch.
        """
        marks = affinities(tuple(fittings), self.labels) >= SUBKIND
        if not (fittings and marks.any() and self.is_wall.any()):
            return None
        centers = self.boxes.center
        inside = ~self.parted(centers[:, None], centers[marks]).all(axis=1)
        for label in ("bed", "couch"):  # a bedroom may have a couch, but no other room a bed
            if label in fittings:
                break
            if (inside & (affinities((label,), self.labels) >= SUBKIND)).any():
                return None
        return np.asarray(inside)


@lru_cache(maxsize=16)
def layout_of(objects: tuple[SceneObject, ...]) -> Layout:
    return Layout(objects)


def rectangles(centers: Points, along: Points, across: Points) -> np.ndarray:
    """Build rectangles from their centres and their two half sides."""
    corners = [centers + a * along + b * across for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    points = np.stack(corners, axis=-1)
    return np.asarray(shapely.polygons(np.stack([points.real, points.imag], axis=-1)))


def segments(starts: Points, ends: Points) -> np.ndarray:
    points = np.stack(np.broadcast_arrays(starts, ends), axis=-1)
    return np.asarray(shapely.linestrings(np.stack([points.real, points.imag], axis=-1)))


def point(place: complex) -> Point:
    return Point(place.real, place.imag)


def line_through(places: Iterable[complex], label: str = "") -> Line:
    return Line(tuple((round(p.real, 3), round(p.imag, 3)) for p in map(complex, places)), label)


def line_along(geometry: Geometry, label: str = "") -> Line:
    """Convert a line, or the outline of a polygon's largest part, for drawing."""
    if not isinstance(geometry, LineString):
        geometry = max(shapely.get_parts(geometry), key=shapely.area).exterior
    return line_through((complex(x, y) for x, y in geometry.coords), label)


def rectangle_sides_m(outline: Geometry) -> tuple[float, float]:
    """Return the longer and the shorter side of the smallest rectangle around an outline."""
    a, b, c, *_ = outline.minimum_rotated_rectangle.exterior.coords
    shorter_m, longer_m = sorted((math.dist(a, b), math.dist(b, c)))
    return longer_m, shorter_m
