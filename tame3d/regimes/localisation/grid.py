"""The places where an observer may stand in a room, and what lies around each.

Every relation between a place and a thing is a cue: a bin of distance, and a direction in the
world frame. Only the direction's angle to the heading will matter, so no cue depends on heading.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.programs.labels import SUBKIND, affinity, kind_of

# The last axis holds the bin and the direction, in 256ths of a turn.
Cues: TypeAlias = NDArray[np.uint8]
Points: TypeAlias = NDArray[np.complex128]  # of the plan, as x + iy, so that a turn is a product

BINS = 15
OBJECT_CUES, PLACE_CUES = 3, 9
_GAPS_M = np.array([-0.4, -0.22, -0.1, 0, 0.1, 0.2, 0.32, 0.48, 0.7, 1, 1.4, 2, 2.8, 4])
_DISTANCES_M = np.array([0.12, 0.22, 0.34, 0.46, 0.6, 0.75, 0.92, 1.15, 1.45, 1.8, 2.3, 3, 4, 5.5])
_SPACING_M = 0.2
_MARGIN_M = 0.5
_MAX_PLACES = 3_000  # a larger room gets a wider spacing
_MAX_PAIRS = 2_000_000  # of a place and an object; so does a room of very many objects

_MIN_SCORE = 0.3  # a detection that scores less does not count among a place's surroundings
_BARE_FLOOR = SceneObject("", "floor", (0, 0, 0), (4, 4, 0))  # if a detector reported nothing
_NEARNESS = np.exp(-np.append(_GAPS_M, 5).clip(min=0.3) / 0.5)


@dataclass(frozen=True, eq=False)
class Grid:
    xs: Floats
    ys: Floats  # place p is at xs[p // len(ys)], ys[p % len(ys)]
    objects: tuple[SceneObject, ...]  # the scene's, labelled by kind, and walls if it has none
    rejected: range  # those of `objects` that are the scene's rejected detections
    object_cues: Cues  # (objects, places, OBJECT_CUES, 2)
    place_cues: Cues  # (places, PLACE_CUES, 2)

    def place_at(self, x: float, y: float) -> int:
        """Return the index of the nearest place."""
        return int(np.abs(self.xs - x).argmin() * len(self.ys) + np.abs(self.ys - y).argmin())

    def cues_of(self, objects: list[int], places: NDArray[np.int32]) -> Cues:
        """Select the `object_cues` of some objects at some places."""
        rows = np.array(objects, np.intp)[:, None] * len(self.place_cues) + places
        return self.object_cues.reshape(-1, OBJECT_CUES, 2).take(rows, axis=0)

    def nearness(self, objects: list[int]) -> Floats:
        """Rate how close each place is to any of these objects, from 0 to 1."""
        return np.asarray(_NEARNESS.take(self.object_cues[objects, :, 1, 0].min(axis=0)))


def score_of(item: SceneObject) -> float:
    return 1.0 if item.score is None else item.score


def grid_of(scene: Scene) -> Grid:
    """Lay a grid over a scene. Rejected detections count too: a text may confirm one."""
    objects = [
        SceneObject(o.id, kind_of(o.label), o.center, o.size, score=o.score, yaw_deg=o.yaw_deg)
        for o in (*scene.objects, *scene.rejected) or (_BARE_FLOOR,)
    ]
    corners = _corners(objects)
    low = complex(corners.real.min(), corners.imag.min())
    high = complex(corners.real.max(), corners.imag.max())
    if not any(item.label == "wall" for item in objects):
        objects += _walls_around(low, high)
    xs, ys = _lattice(low, high, min(_MAX_PLACES, _MAX_PAIRS // len(objects)))
    places = (xs[:, None] + 1j * ys).ravel()

    centers, half_sizes, axes = (each[:, None] for each in _plan(objects))
    to_center = centers - places
    gaps_m, to_edge = _nearest_edge(-to_center / axes, half_sizes)
    fronts = _fronts(centers, half_sizes, axes, low, high)
    by_edge = _cue(np.digitize(gaps_m, _GAPS_M), to_edge * axes)
    by_front = _cue(_zones(-to_center / fronts, half_sizes * axes / fronts), fronts)
    object_cues = np.stack([_vector_cue(to_center), by_edge, by_front], axis=2)
    place_cues = [
        *_surroundings(objects, object_cues, gaps_m, to_center),
        _vector_cue((low + high) / 2 - places),
        _outline_cue(places, corners),
    ]
    rejected = range(len(scene.objects), len(scene.objects) + len(scene.rejected))
    return Grid(xs, ys, tuple(objects), rejected, object_cues, np.stack(place_cues, axis=1))


def _surroundings(
    objects: list[SceneObject], object_cues: Cues, gaps_m: Floats, to_center: Points
) -> list[Cues]:
    """Compute each place's cues to the nearest thing of six sorts, and to where most things are."""
    places = np.arange(gaps_m.shape[1])
    sure = np.array([score_of(item) >= _MIN_SCORE for item in objects])

    def are(*kinds: str) -> NDArray[np.bool_]:
        return np.array([any(affinity(k, o.label) >= SUBKIND for k in kinds) for o in objects])

    def nearest(among: NDArray[np.bool_], cues: Cues) -> Cues:
        if not len(indices := np.flatnonzero(among & sure)):
            return _cue(np.full(len(places), BINS - 1), np.ones(1, complex))
        return np.asarray(cues[indices[gaps_m[indices].argmin(axis=0)], places])

    by_center, by_edge, by_front = np.moveaxis(object_cues, 2, 0)
    seats, lounges = are("chair", "stool", "toilet"), are("couch", "bed", "bench")
    things = ~are("wall", "floor", "ceiling")
    at_hip_height = np.array([abs(o.center[2] - 0.7) < o.size[2] / 2 + 0.3 for o in objects])
    return [
        nearest(are("wall", "window", "curtain", "whiteboard", "picture", "mirror"), by_edge),
        nearest(things & at_hip_height & ~seats & ~lounges, by_edge),
        nearest(are("table", "desk", "counter"), by_edge),
        nearest(are("door", "doorframe"), by_edge),
        nearest(seats, by_center),
        nearest(lounges, np.stack([by_edge[..., 0], by_front[..., 1]], axis=-1)),
        _vector_cue((_unit(to_center) * np.exp(-gaps_m.clip(min=0)))[things & sure].sum(axis=0)),
    ]


def _lattice(low: complex, high: complex, most_places: int) -> tuple[Floats, Floats]:
    """Return the grid's x and y, to the centimetre, over a rectangle and a margin around it."""
    middle, extent = (low + high) / 2, high - low + 2 * _MARGIN_M * (1 + 1j)
    spacing = max(_SPACING_M, (extent.real * extent.imag / most_places) ** 0.5)
    return _ticks(middle.real, extent.real, spacing), _ticks(middle.imag, extent.imag, spacing)


def _ticks(middle: float, extent: float, spacing: float) -> Floats:
    each_way = int(extent / spacing / 2)
    return np.round(middle + spacing * np.arange(-each_way, each_way + 1, dtype=float), 2)


def _plan(objects: list[SceneObject]) -> tuple[Points, Points, Points]:
    """Return the centres, half sizes, and the directions of the boxes' own x axes."""
    return (
        np.array([complex(*item.center[:2]) for item in objects]),
        np.array([complex(*item.size[:2]) / 2 for item in objects]),
        np.exp(1j * np.radians([item.yaw_deg for item in objects])),
    )


def _corners(objects: list[SceneObject]) -> Points:
    centers, half, axes = _plan(objects)
    return np.ravel(centers + axes * np.array([half, -half, half.conj(), -half.conj()]))


def _walls_around(low: complex, high: complex) -> list[SceneObject]:
    """Make four walls around a rectangle. Detectors seldom report walls, yet people name them."""
    middle, size = (low + high) / 2, high - low
    sides = [((x, middle.imag), (0.1, size.imag)) for x in (low.real, high.real)]
    sides += [((middle.real, y), (size.real, 0.1)) for y in (low.imag, high.imag)]
    return [SceneObject("", "wall", (*center, 1.2), (*extent, 2.4)) for center, extent in sides]


def _unit(vectors: Points) -> Points:
    return np.asarray(vectors / np.maximum(abs(vectors), 1e-9))


def _cue(bins: NDArray[np.intp], directions: Points) -> Cues:
    steps = np.rint(np.angle(directions) * (128 / np.pi)).astype(np.intp) & 255
    return np.stack(np.broadcast_arrays(bins, steps), axis=-1).astype(np.uint8)


def _vector_cue(vectors: Points) -> Cues:
    return _cue(np.digitize(abs(vectors), _DISTANCES_M), vectors)


def _nearest_edge(local: Points, half_sizes: Points) -> tuple[Floats, Points]:
    """Find the distance to a box's outline, negative within, and its direction in the box frame."""
    beyond_x, beyond_y = abs(local.real) - half_sizes.real, abs(local.imag) - half_sizes.imag
    side_x, side_y = np.sign(local.real), 1j * np.sign(local.imag)
    inwards = -(beyond_x.clip(min=0) * side_x + beyond_y.clip(min=0) * side_y)
    depth = np.maximum(beyond_x, beyond_y)
    outwards = np.where(beyond_x > beyond_y, side_x, side_y)
    return np.where(depth > 0, abs(inwards), depth), np.where(depth > 0, inwards, outwards)


def _fronts(
    centers: Points, half_sizes: Points, axes: Points, low: complex, high: complex
) -> Points:
    """Guess which way each box faces: from a long side, and away from the room's edge."""
    inwards = ((low + high) / 2 - centers) / axes
    room = (high - low) / 2 / axes
    behind_x = abs(room.real) - abs(inwards.real) - half_sizes.real
    behind_y = abs(room.imag) - abs(inwards.imag) - half_sizes.imag
    lengths = np.maximum(half_sizes.real, half_sizes.imag)
    oblong = lengths > 1.4 * np.minimum(half_sizes.real, half_sizes.imag)
    along_x = np.where(oblong, half_sizes.real < half_sizes.imag, behind_x < behind_y)
    ways = np.where(along_x, np.copysign(1, inwards.real), 1j * np.copysign(1, inwards.imag))
    return np.asarray(ways * axes)


def _zones(local: Points, half_sizes: Points) -> NDArray[np.intp]:
    """Number the zones around a box: five from back to front, by three from middle to side."""
    ahead, aside = local.real, abs(local.imag)
    depth, width = abs(half_sizes.real), abs(half_sizes.imag)
    band = sum(ahead > edge for edge in (-depth, 0 * depth, depth, depth + 0.8))
    return np.asarray(3 * band + (aside > width / 2) + (aside > width + 0.1))


def _outline_cue(places: Points, corners: Points) -> Cues:
    """Measure how far within the convex outline of all boxes each place lies, and the way out."""
    ways = np.exp(2j * np.pi * np.arange(16) / 16)[:, None]
    within_m = (corners / ways).real.max(axis=1, keepdims=True) - (places / ways).real
    return _cue(np.digitize(within_m.min(axis=0), _GAPS_M), ways[within_m.argmin(axis=0), 0])
