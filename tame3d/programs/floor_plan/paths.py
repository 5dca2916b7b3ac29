"""The operations on paths: what is in the way, how far one can go, and whether a route exists."""

from bisect import bisect_left
from collections.abc import Set
from functools import lru_cache

import numpy as np
import shapely
from shapely import Geometry

from tame3d.programs.draws import WorldDraws
from tame3d.programs.floor_plan.cases import Case, Finding, as_sentence, for_each_draw, outcome_of
from tame3d.programs.floor_plan.layout import (
    FAR_M,
    Layout,
    layout_of,
    line_along,
    line_through,
    point,
    rectangles,
)
from tame3d.programs.graph import Blocking, Route, Travel
from tame3d.programs.labels import SUBKIND, affinities
from tame3d.programs.values import Note, Objects, Outcome, Viewpoint
from tame3d.units import write_measure

ARRIVAL_M = 0.3  # a route ends this close to its target
_ROOMY_M = 0.7  # a gap with more to spare is no tight place
_GRAZE_M = 0.005  # a body that is exactly as wide as a gap passes it


def blocking(
    node: Blocking, draws: WorldDraws, viewpoint: Viewpoint, target: Objects | None
) -> Objects:
    found = for_each_draw(lambda case: _in_the_way(node, case), draws, [target], viewpoint)
    members = np.zeros((len(found), len(draws.labels)), dtype=bool)
    for row, each in zip(members, found, strict=True):
        row[each[0] if each else []] = True
    if not draws.world.complete:  # a wall may have a door that has not been seen
        members &= ~layout_of(draws.world.objects).is_wall
    defined = np.array([each is not None for each in found])
    return Objects(members, draws.world.complete, defined, note=found[0][1] if found[0] else Note())


def travel(node: Travel, draws: WorldDraws, viewpoint: Viewpoint) -> Outcome:
    def find(case: Case) -> Finding:
        layout, origin, forward = case.layout, case.origin, case.forward
        if not (hits := sweep(layout, origin, forward, node.width_m)):
            return Finding(None, "The scan lists nothing in that direction.")
        length_m, index = hits[0]
        text = write_measure(length_m, node.unit)
        sentence = f"{_body(node.width_m)} meets {layout.name(index)} after {text}."
        return Finding(text, sentence, (line_through([origin, origin + forward * length_m], text),))

    return outcome_of(for_each_draw(find, draws, [], viewpoint), draws.world.complete)


def route(node: Route, draws: WorldDraws, viewpoint: Viewpoint, target: Objects) -> Outcome:
    def find(case: Case) -> Finding:
        return _route(case.layout, case.origin, case.sets[0], node.width_m)

    return outcome_of(for_each_draw(find, draws, [target], viewpoint), draws.world.complete)


def sweep(
    layout: Layout,
    start: complex,
    way: complex,
    width_m: float,
    length_m: float = FAR_M,
    ignored: Set[int] = frozenset(),
) -> list[tuple[float, int]]:
    """Return what a straight path meets, as distances and indices, the nearest first.

    What one stands in or sits on is not in the way. A door is, unless the scan says it is open.
    """
    doors = layout.is_passage & (affinities(("door",), layout.labels) >= SUBKIND)
    shut = doors & np.array([not item.is_open for item in layout.objects], dtype=bool)
    half_length, half_width = way * length_m / 2, 1j * way * max(width_m / 2 - _GRAZE_M, _GRAZE_M)
    strip = rectangles(np.array(start + half_length), np.array(half_length), np.array(half_width))
    solid = (layout.is_obstacle | shut) & shapely.intersects(layout.solids, strip)
    occupied = shapely.contains(layout.solids, point(start)) & ~layout.is_wall
    hits = []
    for index in set(np.flatnonzero(solid & ~occupied).tolist()) - ignored:
        corners = shapely.get_coordinates(layout.solids[index] & strip.item()) @ np.array([1, 1j])
        distance_m = ((corners - start) * way.conjugate()).real.min(initial=length_m)
        hits.append((round(max(float(distance_m), 0.0), 6), index))
    return sorted(hits)


def _body(width_m: float) -> str:
    return f"A straight path {write_measure(width_m)} wide"


def _in_the_way(node: Blocking, case: Case) -> tuple[list[int], Note]:
    layout, origin, [targets] = case.layout, case.origin, case.sets
    way, length_m, goal = case.forward, node.length_m or FAR_M, ""
    ignored: set[int] = set()
    if targets:
        target = min(targets, key=lambda index: abs(layout.boxes.center[index] - origin))
        ignored, goal = {target, int(layout.supports[target])}, f" to {layout.name(target)}"
        way, length_m = _approach(layout, origin, target)
    hits = sweep(layout, origin, way, node.width_m, length_m, ignored)
    if targets:  # the wall that holds the target, or stands behind it, is not in the way
        last_m = length_m - node.width_m
        hits = [(at_m, i) for at_m, i in hits if at_m < last_m or not layout.is_wall[i]]
    elif node.length_m:
        goal = f" and {write_measure(length_m)} long"
    if hits:
        length_m, ending = hits[0][0], f"meets {layout.name(hits[0][1])} after"
        ending += f" {write_measure(length_m)}"
    else:
        ending = "meets nothing that the scan lists"
    drawn = line_through([origin, origin + way * length_m], write_measure(length_m))
    note = Note(f"{_body(node.width_m)}{goal} {ending}.", (drawn,) if length_m < FAR_M else ())
    return [index for _, index in (hits[:1] if node.first else hits)], note


def _approach(layout: Layout, origin: complex, target: int) -> tuple[complex, float]:
    """Return the direction to a target, and the distance to the edge of it or of its support."""
    end = layout.boxes.center[target]
    if layout.is_wall[target]:
        end = layout.boxes[target].closest_to(np.array(origin))
    sight = shapely.LineString([point(origin), point(complex(end))])
    base = layout.footprints[layout.supports[target] if layout.supports[target] >= 0 else target]
    reached = sight & base
    length_m = sight.length if reached.is_empty else point(origin).distance(reached)
    return complex(np.exp(1j * np.angle(end - origin))), max(length_m, _GRAZE_M)


@lru_cache(maxsize=64)
def _route(layout: Layout, origin: complex, targets: tuple[int, ...], width_m: float) -> Finding:
    """Test whether a disc can move to a target, and find the gap that stops a wider one."""
    start, name = point(origin), layout.name(targets[0])
    bases = [layout.supports[t] if layout.supports[t] >= 0 else t for t in targets]
    seat = shapely.contains(layout.solids, start) & ~layout.is_wall
    indices = np.flatnonzero(layout.is_obstacle & ~seat)
    pieces, owners = shapely.get_parts(layout.solids[indices], return_index=True)
    goal = shapely.union_all(layout.footprints[bases])

    def passes(body_m: float, *bars: Geometry) -> bool:
        return _is_reachable(layout, [*pieces, *bars], start, goal, body_m / 2 - _GRAZE_M)

    # The widest body that passes is as wide as one of the gaps between obstacles.
    first, second = shapely.STRtree(pieces).query(pieces, "dwithin", distance=width_m + _ROOMY_M)
    gaps_m = shapely.distance(pieces[first], pieces[second])
    order = [k for k in np.argsort(gaps_m) if first[k] < second[k] and gaps_m[k] > 0.05]
    holds, sentence = passes(width_m), f"a body {write_measure(width_m)} wide"
    sentence += f" {'can' if holds else 'cannot'} get to {name}"
    order = [k for k in order if (gaps_m[k] + 2 * _GRAZE_M >= width_m) == holds]
    rank = bisect_left(order, True, key=lambda k: not passes(gaps_m[k] + 4 * _GRAZE_M))
    if rank == len(order) or not passes(gaps_m[order[rank]] - 4 * _GRAZE_M):
        return Finding(holds, as_sentence(sentence))
    # Of several gaps of that width, the one on the route is the one that blocks it when closed.
    tied = [k for k in order if abs(gaps_m[k] - gaps_m[order[rank]]) <= 4 * _GRAZE_M]
    bars = {k: shapely.shortest_line(pieces[first[k]], pieces[second[k]]) for k in tied}
    gap = next((k for k in tied[:-1] if not passes(gaps_m[k] - 4 * _GRAZE_M, bars[k])), tied[-1])
    text = write_measure(gaps_m[gap])
    names = [layout.name(indices[owners[end[gap]]]) for end in (first, second)]
    place = (
        "in a doorway" if names[0] == names[1] == "the wall" else f"between {' and '.join(names)}"
    )
    line = line_along(bars[gap], text)
    sentence += f"; the tightest place is {text} wide, {place}"
    return Finding(holds, as_sentence(sentence), (line,))


def _is_reachable(
    layout: Layout, obstacles: list[Geometry], start: Geometry, goal: Geometry, radius_m: float
) -> bool:
    around = shapely.GeometryCollection([*obstacles, goal, start]).envelope.buffer(
        2 * radius_m + 0.1
    )
    ground = around if layout.floor.is_empty else layout.floor.buffer(0.1)
    free = ground - shapely.union_all(shapely.buffer(obstacles, radius_m, quad_segs=6))
    regions = [part for part in shapely.get_parts(free) if part.dwithin(start, radius_m + 0.05)]
    if not regions:
        return False
    region = min(regions, key=start.distance)
    # The other side of a wall is near the goal too, but is no way to it.
    walls = shapely.union_all(layout.footprints[layout.is_wall])
    nearby = shapely.get_parts(goal.buffer(radius_m + ARRIVAL_M, quad_segs=4) - walls)
    own_side = shapely.contains(nearby, goal.representative_point())
    return bool(shapely.intersects(nearby[own_side] if own_side.any() else nearby, region).any())
