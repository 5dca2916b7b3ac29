"""The primitives that give objects or frames."""

from collections.abc import Callable, Iterator

import numpy as np

from tame3d.geometry.frames import Floats, angle_between_deg
from tame3d.programs import relations
from tame3d.programs.colors import COLOR_NAMES, color_index, color_word
from tame3d.programs.draws import BoxDraws, Frame, Indices, Mask, Points, WorldDraws
from tame3d.programs.floor_plan import everyday
from tame3d.programs.graph import ANYTHING, Between, Detect, Nearest, Relate, Select, Transform
from tame3d.programs.labels import SUBKIND, affinities, would_be_listed
from tame3d.programs.values import Objects, Viewpoint, least
from tame3d.programs.world import World

MEASURES: dict[str, Callable[[WorldDraws], Floats]] = {
    "larger": lambda draws: draws.boxes.volume,
    "taller": lambda draws: draws.boxes.height_m,
    "longer": lambda draws: draws.boxes.longer_side_m,
    "wider": lambda draws: draws.sides_m()[0],
    "higher": lambda draws: (draws.boxes.top + draws.boxes.bottom) / 2,
}
_EXTREMES = {
    "largest": ("larger", -1),
    "smallest": ("larger", 1),
    "tallest": ("taller", -1),
    "shortest": ("taller", 1),
    "longest": ("longer", -1),
    "highest": ("higher", -1),
    "lowest": ("higher", 1),
    "widest": ("wider", -1),
    "narrowest": ("wider", 1),
}
BEST_DEVIATION = 2.5  # one who says "the chair on my left" means the best fit, even if it is poor
_SAME_VIEW_M, _SAME_VIEW_DEG = 0.25, 15.0  # an observer further off would see other things
_NAMED_SECTOR = 1.5  # "the door" that is ahead and to the left is both in front and on the left
_ON_IT_M = 1.5  # puts what is on an anchor after all that is near it
_PAIRS_AT_ONCE = 2**16  # over all draws; thousands of objects would take gigabytes at once


def detect(node: Detect, draws: WorldDraws) -> Objects:
    fit = affinities(node.labels, draws.labels) * draws.present
    needed, world = draws.least_affinity, draws.world
    if world.everyday:  # another kind never stands in: the object may only be out of view
        needed = np.maximum(needed, SUBKIND)
    elif node.or_similar:
        needed = np.minimum(needed, fit.max(axis=1, keepdims=True, initial=0.01))
    members = fit >= needed
    if node.preferred:
        narrower = (affinities((node.preferred,), draws.labels) >= SUBKIND) & draws.present
        members = np.where(narrower.any(axis=1, keepdims=True), narrower, members)
    whole = world.complete and not unlisted_labels(node, draws)
    return Objects(members, whole, np.ones(len(fit), dtype=bool))


def unlisted_labels(node: Detect, draws: WorldDraws) -> list[str]:
    """Return the labels of which the scan says nothing: it has none, and need not list any."""
    if not draws.world.everyday and draws.world.listed_labels is None:
        return []
    absent = [
        label
        for label in node.labels
        if label != ANYTHING and affinities((label,), draws.labels).max(initial=0) < SUBKIND
    ]
    return [label for label in absent if not would_be_listed(label, draws.world.listed_labels)]


def select(node: Select, draws: WorldDraws, source: Objects, without: Objects | None) -> Objects:
    members, whole, defined = source.members, source.whole, source.defined
    if without:
        # Where the whole table leaves open what to take away, it leaves open what remains.
        known = without.whole or not draws.world.complete
        rest, defined = members & ~without.members, defined & without.defined & known
        members = rest | (members & node.or_any & ~rest.any(axis=1, keepdims=True))
    if node.is_open is not None:
        states = open_codes(draws.world)
        whole = whole and not (members & (states < 0)).any()
        members = members & (states == node.is_open)
    if node.color:
        word = color_word(node.color)
        named = np.full(members.shape, -1)
        named[members] = color_index(draws.rgb[members])
        # An object without a colour, like a word that names none, leaves the matter open.
        whole = whole and word is not None and bool((named[members] >= 0).all())
        colored = named == COLOR_NAMES.index(word) if word else np.zeros_like(members)
        members = colored | (members & node.or_any & ~colored.any(axis=1, keepdims=True))
    if node.extreme:
        measure, sign = _EXTREMES[node.extreme]
        size = np.log(MEASURES[measure](draws).clip(1e-6))
        members = least(sign * size - 0.2 * draws.salience, members, node.rank)
    return Objects(members, whole, defined)


def open_codes(world: World) -> Indices:
    """For each object, 1 if it is open, 0 if it is closed, and −1 if the table does not say."""
    return np.array([-1 if o.is_open is None else o.is_open for o in world.objects], dtype=np.intp)


def join(first: Objects, second: Objects) -> Objects:
    whole, defined = first.whole and second.whole, first.defined & second.defined
    return Objects(first.members | second.members, whole, defined)


def transform(
    node: Transform, draws: WorldDraws, base: Viewpoint, stand: Objects | None, face: Objects | None
) -> Viewpoint:
    frame, defined = base.frame, base.defined
    if stand:
        frame = Frame(_place(draws, stand, frame), frame.forward)
        defined = defined & stand.nonempty
    if face:
        frame = Frame(frame.origin, relations.unit(_place(draws, face, frame) - frame.origin))
        defined = defined & face.nonempty
    turned = Frame(frame.origin, frame.forward * relations.heading(node.turn_left_deg))
    if step := complex(node.forward_m, node.left_m):
        turned = Frame(turned.origin + step * turned.forward, turned.forward)
    if stand or face or step or base.turn_deg is None:
        return Viewpoint(turned, defined, None)
    return Viewpoint(turned, defined, base.turn_deg + node.turn_left_deg)


def visible(draws: WorldDraws, source: Objects, viewpoint: Viewpoint) -> Objects:
    """Keep what a view that was taken showed; for any other view, what the boxes imply."""
    world, observer = draws.world, draws.observer
    for sighting in world.sightings if viewpoint.turn_deg is not None else ():
        if sighting.photograph_pose:  # it was taken from elsewhere
            continue
        if angle_between_deg(sighting.turn_deg, viewpoint.turn_deg or 0.0) < 1:
            shown = np.array([item.id in sighting.shares for item in world.objects], dtype=bool)
            # The views were taken from the world's pose, and say nothing of a draw's other pose.
            there = np.abs(observer.origin) <= _SAME_VIEW_M
            there = there & (relations.degrees_off(observer.forward, 0.0) <= _SAME_VIEW_DEG)
            if there.all():
                return Objects(source.members & shown, True, source.defined & viewpoint.defined)
            implied = _in_line_of_sight(draws, source, viewpoint)
            members = np.where(there, source.members & shown, implied.members)
            return Objects(members, source.whole, implied.defined)
    return _in_line_of_sight(draws, source, viewpoint)


def _in_line_of_sight(draws: WorldDraws, source: Objects, viewpoint: Viewpoint) -> Objects:
    world, frame, defined = draws.world, viewpoint.frame, source.defined & viewpoint.defined
    offsets = draws.offsets(frame)
    spread_deg = np.degrees(np.arctan2(draws.boxes.shorter_side_m / 2, np.abs(offsets)))
    deviation = (relations.degrees_off(offsets, 0.0) - spread_deg) / (world.camera.fov_deg / 2)
    members = source.members & (deviation <= draws.slack) & defined[:, None]
    for targets in _in_batches(members, partners=len(world.objects)):
        hidden = relations.hides(
            draws.boxes[:, None, :],
            draws.boxes[:, targets, None],
            frame.origin[..., None],
            world.camera.eye_height_m,
        )
        members[:, targets] &= ~(hidden & draws.present[:, None, :]).any(axis=2)
    return Objects(members, source.whole, defined, deviation)


def relate(
    node: Relate,
    draws: WorldDraws,
    source: Objects,
    viewpoint: Viewpoint,
    anchor: Objects | None,
    second: Objects | None,
) -> Objects:
    members, defined = source.members, source.defined & viewpoint.defined
    for reference in filter(None, (anchor, second)):
        members, defined = members & ~reference.members, defined & reference.nonempty
    if anchor is None:
        deviation, remoteness = _to_observer(node, draws, viewpoint.frame)
        if source.is_named and node.relation in ("front", "left", "behind", "right"):
            deviation = deviation / _NAMED_SECTOR
    elif node.relation == "between":
        deviation, remoteness = _between(draws, viewpoint.frame, anchor, second)
    else:
        deviation, remoteness = _to_anchor(node, draws, viewpoint.frame, members, anchor)
    members = members & defined[:, None]
    if node.best:
        if draws.world.everyday and node.relation not in ("on", "above"):
            remoteness = remoteness + everyday.remoteness(
                draws, None if anchor else viewpoint.frame
            )
        plausible = members & (deviation <= BEST_DEVIATION * draws.slack * reach_of_best(node))
        members = least(deviation / reach_of_best(node) + remoteness - draws.salience, plausible)
    else:
        members = members & (np.round(deviation, 7) <= draws.slack)
    return Objects(members, source.whole, defined, deviation)


def nearest(
    node: Nearest, draws: WorldDraws, source: Objects, viewpoint: Viewpoint, anchor: Objects | None
) -> Objects:
    members, defined = source.members, source.defined & viewpoint.defined
    frame = viewpoint.frame
    if anchor:
        members, defined = members & ~anchor.members, defined & anchor.nonempty
        if node.between:
            anchor = Objects(closest_member(draws, anchor, frame), anchor.whole, anchor.defined)
        else:
            frame, anchor = Frame(_place(draws, anchor, frame), frame.forward), None
    elif draws.world.everyday and not node.unique:  # one's own seat is not the nearest thing
        rest = members & ~everyday.occupied(draws, frame)
        members = np.where(rest.any(axis=1, keepdims=True), rest, members)
    cost = distances_m(draws, frame, anchor, node.between) * (-1 if node.farthest else 1)
    members = least(cost - 0.5 * draws.salience, members & defined[:, None], node.rank)
    return Objects(members, source.whole, defined, is_named=node.unique and draws.world.everyday)


def distances_m(
    draws: WorldDraws, frame: Frame, anchor: Objects | None, between: Between | None
) -> Floats:
    """Measure from each object to the closest anchor, or in the floor plan to the observer.

    Without `between`, each draw's `edge` says how far to go from centres towards closest points.
    """
    if anchor is None:
        if between is None:
            return np.abs(draws.offsets(frame))
        places = draws.boxes.center if between == "centers" else draws.closest(frame)
        return np.abs(places - frame.origin)
    distances = np.full(anchor.members.shape, np.inf)
    edge = draws.edge[..., None] if between is None else np.array(between == "closest_points")
    item = draws.boxes[:, :, None]
    for columns in _in_batches(anchor.members, partners=len(draws.labels)):
        other = draws.boxes[:, None, columns]
        pairs = relations.center_distance_m(item, other)
        if edge.any():
            pairs = pairs + edge * (relations.closest_distance_m(item, other) - pairs)
        pairs = np.where(anchor.members[:, None, columns], pairs, np.inf)
        distances = np.minimum(distances, pairs.min(axis=2))
    return distances


def closest_member(draws: WorldDraws, objects: Objects, frame: Frame) -> Mask:
    """Return the one object that is meant where a set has several: the nearest."""
    if objects.members.sum(axis=1).max() <= 1:
        return objects.members
    return least(np.abs(draws.offsets(frame)) - draws.salience, objects.members)


def _place(draws: WorldDraws, objects: Objects, frame: Frame) -> Points:
    single = closest_member(draws, objects, frame)
    return np.asarray((draws.boxes.center * single).sum(axis=1, keepdims=True))


def reach_of_best(node: Relate) -> float:
    """Return the extra tolerance of a best fit: people often miss an hour's narrow sector."""
    return 2.0 if node.relation == "clock" else 1.0


def _direction_deviation(node: Relate, offsets: Points) -> Floats:
    if node.hour:
        return relations.degrees_off(offsets, -30.0 * node.hour) / relations.CLOCK_SECTOR_DEG
    turn_deg = relations.DIRECTION_TURNS_DEG[node.relation]
    return relations.degrees_off(offsets, turn_deg) / relations.SECTOR_DEG


def _to_observer(node: Relate, draws: WorldDraws, frame: Frame) -> tuple[Floats, Floats]:
    """Return each object's deviation, and the penalty for its distance."""
    boxes = draws.boxes
    range_m = np.abs(draws.closest(frame) - frame.origin)
    match node.relation:
        case "near":
            deviation = range_m / relations.NEAR_OBSERVER_M
        case "within_reach":
            deviation = range_m / relations.REACH_M
        case "in_path":
            deviation = relations.in_path(boxes, frame)
        case "on" | "under":
            deviation = range_m / relations.BODY_RADIUS_M + np.maximum(boxes.bottom - 0.5, 0) / 0.2
        case "above":
            deviation = range_m / relations.NEAR_M + np.maximum(1.5 - boxes.bottom, 0) / 0.2
        case _:
            deviation = _direction_deviation(node, draws.offsets(frame))
            if draws.world.everyday:  # one's own seat is in no direction
                deviation = np.where(everyday.occupied(draws, frame), np.inf, deviation)
    return deviation, 0.4 * range_m


def _to_anchor(
    node: Relate, draws: WorldDraws, frame: Frame, members: Mask, anchor: Objects
) -> tuple[Floats, Floats]:
    """As `_to_observer`, for the anchor that suits each object best."""
    deviation, remoteness = np.full((2, *members.shape), np.inf)
    columns = np.flatnonzero(anchor.members.any(axis=0))
    other, anchored = draws.boxes[:, None, columns], anchor.members[:, None, columns]
    for rows in _in_batches(members, partners=len(columns)):
        item = draws.boxes[:, rows, None]
        gap_m = relations.gap_m(item, other)
        pairs = _pair_deviation(node, frame, item, other, gap_m)
        if draws.world.everyday:
            pairs = everyday.pair_deviation(node.relation, draws, rows, columns, pairs)
        if node.best and node.relation == "near":  # what lies on a bed is not what is next to it
            gap_m = gap_m + _ON_IT_M * (relations.on(item, other) <= 1)
        deviation[:, rows] = np.where(anchored, pairs, np.inf).min(axis=2, initial=np.inf)
        remoteness[:, rows] = np.where(anchored, gap_m, np.inf).min(axis=2, initial=np.inf)
    return deviation, remoteness


def _pair_deviation(
    node: Relate, frame: Frame, item: BoxDraws, other: BoxDraws, gap_m: Floats
) -> Floats:
    match node.relation:
        case "on":
            return relations.on(item, other)
        case "above":
            return relations.above(item, other)
        case "under":
            return relations.above(other, item)
        case "near" | "within_reach" | "in_path":
            return gap_m / relations.NEAR_M
        case "clock":
            offsets = (item.center - other.center) * frame.forward[..., None].conj()
            return _direction_deviation(node, offsets)
        case _:
            # As one sees it on looking at the anchor: its front is the near side.
            sight = relations.unit(other.center - frame.origin[..., None])
            deviation = _direction_deviation(
                node, -((item.center - other.center) * sight.conj()).conj()
            )
            return deviation + relations.within_footprint(item, other)  # on it is not beside it


def _in_batches(members: Mask, partners: int) -> Iterator[Indices]:
    """Yield the members of any draw, in batches small enough to pair with all partners."""
    indices = np.flatnonzero(members.any(axis=0))
    size = max(1, _PAIRS_AT_ONCE // (len(members) * partners or 1))
    return (indices[start : start + size] for start in range(0, len(indices), size))


def _between(
    draws: WorldDraws, frame: Frame, anchor: Objects, second: Objects | None
) -> tuple[Floats, Floats]:
    """Without a second anchor: between two of the first, or between it and the observer."""
    first = closest_member(draws, anchor, frame)
    rest = Objects((second or anchor).members & ~first, anchor.whole, anchor.defined)
    end = np.where(rest.nonempty[:, None], _place(draws, rest, frame), frame.origin)
    deviation = relations.between(draws.boxes, _place(draws, anchor, frame), end)
    if draws.world.everyday and rest.nonempty.any():
        in_gap = everyday.between(draws, first, closest_member(draws, rest, frame))
        deviation = np.where(rest.nonempty[:, None], in_gap, deviation)
    return deviation, np.zeros_like(deviation)
