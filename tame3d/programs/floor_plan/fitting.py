"""The `fit` operation: whether a thing fits through, between, under, on or beside objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import shapely
from shapely import Geometry

from tame3d.programs.draws import WorldDraws
from tame3d.programs.evidence import Line
from tame3d.programs.floor_plan.cases import Case, Finding, as_sentence, for_each_draw, outcome_of
from tame3d.programs.floor_plan.layout import Layout, line_along, line_through, rectangles, segments
from tame3d.programs.floor_plan.spaces import space_above, space_below
from tame3d.programs.graph import Fit
from tame3d.programs.labels import count_in_words
from tame3d.programs.values import Objects, Outcome
from tame3d.units import write_dimensions, write_measure

LEAST_MARGIN_M = 0.01  # with less to spare, a scan cannot tell
TABLE_TOP_M = 0.1  # how thick a top and its frame may be
BESIDE_M = 0.2
LONG_M = 1.2  # the one stated size of "a 2 m sofa" is not what must pass a door
_LOW_SPACE_M = 1.0
_DEEPEST_M = 1.0  # of furniture whose depth is not stated


@dataclass(frozen=True)
class Thing:
    """What is to fit. Only the sizes that are known are given."""

    name: str
    sides_m: tuple[float, ...]  # of its footprint, the shortest first
    height_m: float | None = None
    index: int = -1  # if it is an object of the room
    width_m: float | None = None  # if the question says which side is its width
    only_length: bool = False  # its one side is its length, and its width is unknown
    upright: bool = False
    any_side: bool = False  # its one size may be any of its three


@dataclass(frozen=True)
class Trial:
    """One thing tried in one place."""

    margin_m: float | None  # negative if it does not fit; None if the scan cannot tell
    sentence: str
    lines: tuple[Line, ...] = ()


def fit(
    node: Fit,
    draws: WorldDraws,
    place: Objects | None,
    second: Objects | None,
    item: Objects | None,
) -> Outcome:
    findings = for_each_draw(lambda case: _decide(node, case), draws, [place, second, item])
    return outcome_of(findings, draws.world.complete)


def _decide(node: Fit, case: Case) -> Finding:
    layout, (places, seconds, items) = case.layout, case.sets
    things = [_object(layout, index) for index in items] or [_stated(node)]
    things = [replace(thing, upright=node.upright) for thing in things]
    by_thing = [_trials(node, layout, thing, places, seconds) for thing in things]
    trial = _worst([_best(each) if node.any_place else _worst(each) for each in by_thing])
    if trial.margin_m is None:
        return Finding(None, as_sentence(trial.sentence))
    holds, sentence = bool(trial.margin_m >= 0), trial.sentence
    if math.isfinite(trial.margin_m):
        sentence += f": {write_measure(abs(trial.margin_m))} {'to spare' if holds else 'too much'}"
    if len(by_thing[0]) > 1:
        sentence += f", at the {'roomiest' if node.any_place else 'tightest'} of {len(places)}"
    final = not (holds or node.any_place or node.where in ("floor", "beside"))
    return Finding(holds, as_sentence(sentence), trial.lines, final)


def _worst(trials: Sequence[Trial]) -> Trial:
    """One failure decides. Without one, a trial that cannot tell does."""
    return min(trials, key=lambda trial: -1e-9 if trial.margin_m is None else trial.margin_m)


def _best(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda trial: -1e-9 if trial.margin_m is None else trial.margin_m)


def _object(layout: Layout, index: int) -> Thing:
    *sides_m, height_m = layout.objects[index].size
    return Thing(layout.name(index), tuple(sorted(sides_m)), height_m, index)


def _stated(node: Fit) -> Thing:
    sides_m = [size for size in (node.width_m, node.length_m, *node.size_m) if size]
    height_m = node.height_m or (sides_m[2] if len(sides_m) > 2 else None)
    alone = len(sides_m) == 1
    return Thing(
        "it",
        tuple(sorted(sides_m[:2])),
        height_m,
        width_m=node.width_m,
        only_length=alone and node.length_m is not None,
        any_side=alone and bool(node.size_m) and not height_m,
    )


def _trials(
    node: Fit, layout: Layout, thing: Thing, places: Sequence[int], seconds: Sequence[int]
) -> list[Trial]:
    if node.where == "floor":
        return [_on_the_floor(layout, thing, room=places)]
    if node.where == "between":
        ends = list(dict.fromkeys([*places, *seconds]))
        if len(ends) != 2:
            return [Trial(None, f"a gap is between two objects, and {len(ends)} are meant")]
        return [_between(layout, thing, *ends)]
    if node.where == "beside":
        return [_on_the_floor(layout, thing, beside=index) for index in places]
    attempt = {"through": _through, "under": _under, "on": _on, "in": _inside}[node.where]
    return [attempt(layout, thing, index) for index in places]


def _tight(margin_m: float, sentence: str, lines: tuple[Line, ...] = ()) -> Trial:
    if abs(margin_m) < LEAST_MARGIN_M:
        return Trial(None, f"{sentence}, which is too close to tell from a scan")
    return Trial(margin_m, sentence, lines)


def _through(layout: Layout, thing: Thing, door: int) -> Trial:
    box, name = layout.boxes[door], layout.name(door)
    if not (layout.is_passage[door] or layout.labels[door].endswith("window")):
        return Trial(None, f"{name} is no door, opening or window")
    opening_m = {"wide": float(box.longer_side_m), "high": float(box.height_m)}
    width_m = thing.sides_m[0] if thing.sides_m else None
    is_lengthwise = len(thing.sides_m) == 1 and (thing.only_length or thing.sides_m[0] >= LONG_M)
    if is_lengthwise and thing.sides_m[0] > opening_m["wide"] - LEAST_MARGIN_M:
        return Trial(None, "it could go through lengthwise, so its other sizes matter too")
    needs = [{"wide": width_m, "high": thing.height_m}]
    if len(thing.sides_m) == 2 and thing.height_m and not thing.upright:  # it can be tipped over
        pairs = permutations((*thing.sides_m, thing.height_m), 2)
        needs += [dict(zip(opening_m, pair, strict=True)) for pair in pairs]
    tightest = [
        min((opening_m[way] - size, way, size) for way, size in need.items() if size)
        for need in needs
    ]
    upright = tightest[0]
    margin_m, way, size_m = upright if upright[0] >= LEAST_MARGIN_M else max(tightest)
    posture = "" if margin_m == upright[0] else ", tipped over"
    center, half = complex(box.center), complex(box.longer_axis) * opening_m["wide"] / 2
    line = line_through([center - half, center + half], write_measure(opening_m["wide"]))
    sentence = f"{name} is {write_measure(opening_m[way])} {way}"
    return _tight(
        margin_m, f"{sentence} and {thing.name} needs {write_measure(size_m)}{posture}", (line,)
    )


def _between(layout: Layout, thing: Thing, first: int, second: int) -> Trial:
    if not thing.sides_m:
        return Trial(None, "its width decides, and only its height is given")
    across = segments(layout.boxes.center[first], layout.boxes.center[second])
    inside = layout.is_obstacle & shapely.intersects(layout.solids, across)
    others = set(np.flatnonzero(inside).tolist()) - {first, second, thing.index}
    if any(layout.is_wall[index] for index in others):
        return Trial(None, f"a wall stands between {layout.name(first)} and {layout.name(second)}")
    ends = _widest_gap(layout, first, second, sorted(others))
    gap = shapely.shortest_line(*layout.footprints[list(ends)])
    text, names = write_measure(gap.length), " and ".join(map(layout.name, ends))
    if layout.labels[ends[0]] == layout.labels[ends[1]]:
        names = f"the {count_in_words(layout.labels[ends[0]], 2)}"
    sentence = f"the gap between {names} is {text}"
    needs_m = (thing.width_m,) if thing.width_m else thing.sides_m
    if needs_m[0] < gap.length < needs_m[-1]:
        return Trial(None, f"{sentence}, so {thing.name} fits only if it is turned")
    needed_m = needs_m[-1] if needs_m[-1] <= gap.length else needs_m[0]
    sentence += f", and {thing.name} needs {write_measure(needed_m)}"
    return _tight(gap.length - needed_m, sentence, (line_along(gap, text),))


def _widest_gap(layout: Layout, first: int, second: int, others: Sequence[int]) -> tuple[int, int]:
    """Find the widest way between two objects, past the others that stand between them."""
    indices = np.array([first, second, *others])
    gaps_m = shapely.distance(layout.footprints[indices, None], layout.footprints[indices])
    joined = np.arange(len(indices)) == 0
    widest = (-1.0, first, second)
    while not joined[1]:  # Prim's algorithm: the longest edge that it needs is the way through
        reach_m = np.where(joined[:, None] & ~joined, gaps_m, np.inf)
        start, end = np.unravel_index(reach_m.argmin(), reach_m.shape)
        widest = max(widest, (reach_m[start, end], indices[start], indices[end]))
        joined[end] = True
    return widest[1], widest[2]


def _under(layout: Layout, thing: Thing, host: int) -> Trial:
    height_m = thing.height_m or (thing.sides_m[0] if thing.any_side else None)
    name, box = layout.name(host), layout.boxes[host]
    length_m, top_m = float(box.longer_side_m), float(box.top)
    if height_m is None:
        return Trial(None, "its height decides, and is not given")
    tall = f"{thing.name} is {write_measure(height_m)} tall"
    if thing.sides_m and layout.in_group("legged")[host] and thing.sides_m[0] > length_m:
        sentence = f"{name} is {write_measure(length_m)} long"
        sentence += f" and {thing.name} needs {write_measure(thing.sides_m[0])}"
        return _tight(length_m - thing.sides_m[0], sentence)
    if layout.is_raised[host]:
        free_m, bound = space_below(layout, host)
        return _tight(
            free_m - height_m, f"{name} is {write_measure(free_m)} over {bound}, and {tall}"
        )
    sentence = f"the top of {name} is {write_measure(top_m)} high, and {tall}"
    if height_m > top_m:
        return Trial(top_m - height_m, sentence)
    if layout.in_group("legged")[host] and height_m <= top_m - TABLE_TOP_M:
        return Trial(top_m - TABLE_TOP_M - height_m, f"{sentence}, allowing 0.1 m for the top")
    return Trial(None, f"{sentence}, but its box does not show how much space is under it")


def _on(layout: Layout, thing: Thing, host: int) -> Trial:
    name, box, trials = layout.name(host), layout.boxes[host], []
    top_m = (float(box.longer_side_m), float(box.shorter_side_m))
    if needed_m := thing.sides_m[::-1]:
        margin_m = min(have - need for have, need in zip(top_m, needed_m, strict=False))
        sentence = f"{name} is {write_dimensions(top_m)}"
        sentence += f" and {thing.name} needs {write_dimensions(needed_m)}"
        trials.append(Trial(round(margin_m, 3) + 0.0, sentence))
    space = space_above(layout, host)
    if space and thing.height_m:
        sentence = f"{space[1]} is {write_measure(space[0])} over {name}"
        sentence += f", and {thing.name} is {write_measure(thing.height_m)} tall"
        trials.append(_tight(space[0] - thing.height_m, sentence))
    elif space and thing.any_side and space[0] < min(thing.sides_m[0], _LOW_SPACE_M):
        trials.append(Trial(None, f"{space[1]} is close over {name}, so its height matters too"))
    elif thing.height_m and (not trials or box.top + thing.height_m > 2):
        trials.append(Trial(None, f"the scan does not show how much space is above {name}"))
    return _worst(trials)


def _inside(layout: Layout, thing: Thing, host: int) -> Trial:
    name, outer_m = layout.name(host), sorted(layout.objects[host].size, reverse=True)
    needed_m = sorted(filter(None, (*thing.sides_m, thing.height_m)), reverse=True)
    margin_m = min(have - need for have, need in zip(outer_m, needed_m, strict=False))
    if margin_m >= 0:
        return Trial(None, f"the scan shows only the outside of {name}")
    return Trial(margin_m, f"{name} is only {write_dimensions(outer_m)} on the outside")


def _on_the_floor(
    layout: Layout, thing: Thing, room: Sequence[int] = (), beside: int | None = None
) -> Trial:
    """Look for free floor, with the thing parallel to the walls and nothing else moved."""
    if layout.floor.is_empty:
        return Trial(None, "the scan lists no floor")
    if thing.height_m and (not thing.sides_m or thing.height_m > (layout.ceiling_m or math.inf)):
        if layout.ceiling_m is None:
            return Trial(None, "the scan lists no level ceiling")
        sentence = f"the ceiling is {write_measure(layout.ceiling_m)} high"
        sentence += f", and {thing.name} is {write_measure(thing.height_m)} tall"
        return _tight(layout.ceiling_m - thing.height_m, sentence)
    if thing.any_side and thing.sides_m[-1] > (layout.ceiling_m or math.inf):
        return Trial(None, "its size may be a height, so say whether it is tall, long or wide")
    if len(thing.sides_m) == 1:  # answer only if any usual depth gives the same result
        deep, thin = (
            _on_the_floor(layout, replace(thing, sides_m=(depth_m, *thing.sides_m)), room, beside)
            for depth_m in (min(*thing.sides_m, _DEEPEST_M), LEAST_MARGIN_M)
        )
        is_same = deep.margin_m == thin.margin_m
        return deep if is_same else Trial(None, "its depth matters too, and is not given")
    ground = layout.floor
    if room:
        marks = layout.centers[[i for i in room if not (layout.is_structure | layout.is_hung)[i]]]
        others = np.delete(
            layout.centers, [*room, *np.flatnonzero(layout.is_structure | layout.is_hung)]
        )
        ground = shapely.union_all([part for part in layout.rooms if part.intersects(marks).any()])
        if ground.is_empty or ground.intersects(others).any():
            return Trial(None, "the scan does not show where the floor of that room ends")
    guide = beside if beside is not None else np.flatnonzero(layout.is_floor)[0]
    if beside is None and layout.is_wall.any():
        guide = np.where(layout.is_wall, layout.boxes.longer_side_m, 0).argmax()
    where = "" if beside is None else f" next to {layout.name(beside)}"
    size = write_dimensions(thing.sides_m[::-1])
    for axis in layout.boxes.axis[guide] * np.array([1, 1j]):
        along, across = axis * thing.sides_m[1] / 2, 1j * axis * thing.sides_m[0] / 2
        if (center := _free_spot(layout, thing, ground, along, across, beside)) is not None:
            outline = rectangles(np.array(center), along, across).item()
            sentence = f"there is {size} of free floor{where}, with nothing moved"
            return Trial(math.inf, sentence, (line_along(outline, size),))
    return Trial(-math.inf, f"there is no {size} of free floor{where}, unless something is moved")


def _free_spot(
    layout: Layout,
    thing: Thing,
    ground: Geometry,
    along: complex,
    across: complex,
    beside: int | None,
) -> complex | None:
    """Find a centre for a rectangle with these half sides, on the ground and clear of obstacles."""
    corners = np.array([a * along + b * across for a in (-1, 1) for b in (-1, 1)])
    obstacles = layout.is_obstacle & (np.arange(len(layout.labels)) != thing.index)
    obstacles &= layout.boxes.bottom < (thing.height_m or math.inf)
    edges = [ground, *layout.footprints[obstacles]]
    taken = [*layout.footprints[obstacles], *(_swept(outline, corners) for outline in edges)]
    free = ground - shapely.union_all(taken)
    if beside is not None:
        free &= _swept(layout.footprints[beside], corners).buffer(BESIDE_M)
    for part in sorted(shapely.get_parts(free), key=shapely.area, reverse=True):
        if part.area > 1e-6:
            center = complex(*part.representative_point().coords[0])
            if beside is None or not layout.parted(np.array([center]), layout.boxes.center[beside]):
                return center
    return None


def _swept(outline: Geometry, corners: np.ndarray) -> Geometry:
    """Return the centres at which a rectangle with these corners touches an outline's edge."""
    hulls = []
    for ring in shapely.get_rings(shapely.get_parts(outline)):
        vertices = shapely.get_coordinates(ring) @ np.array([1, 1j])
        ends = np.stack([vertices[:-1], vertices[1:]], axis=1)
        points = (ends[:, :, None] + corners).reshape(len(ends), -1)
        hulls += list(
            shapely.convex_hull(shapely.multipoints(np.stack([points.real, points.imag], -1)))
        )
    return shapely.union_all(hulls)
