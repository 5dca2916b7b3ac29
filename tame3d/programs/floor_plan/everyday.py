"""Relations between objects under the everyday conventions, which are stricter than SQA3D's.

Each function gives deviations as in `relations`, of shape (draws, rows, columns).
"""

from functools import lru_cache

import numpy as np
import shapely

from tame3d.geometry.frames import Floats
from tame3d.programs import relations
from tame3d.programs.draws import BoxDraws, Frame, Indices, Mask, WorldDraws
from tame3d.programs.floor_plan.cases import to_world
from tame3d.programs.floor_plan.layout import WALL_GAP_M, Layout, layout_of

FRONT_REACH_M = 3.0
_HOPELESS = 6.0  # a deviation that not even the loosest best fit accepts
_NEVER = 100.0


def pair_deviation(
    relation: str, draws: WorldDraws, rows: Indices, columns: Indices, usual: Floats
) -> Floats:
    """Correct the `usual` deviation of each of `rows` from each anchor in `columns`."""
    layout = layout_of(draws.world.objects)
    item, other = draws.boxes[:, rows, None], draws.boxes[:, None, columns]
    items = rows[:, None]
    match relation:
        case "on":
            hanging = (
                relations.gap_m(item, other) / WALL_GAP_M + _NEVER * ~layout.is_on_a_wall[items]
            )
            # A pillow on a chair is not also on the ottoman that it overhangs.
            elsewhere = (layout.supports[items] >= 0) & (layout.supports[items] != columns)
            row, column = (elsewhere & (usual < _HOPELESS).any(axis=0)).nonzero()
            elsewhere[row, column] = ~layout.covers(columns[column], rows[row])
            resting = usual + _NEVER * (layout.is_hung[items] | elsewhere)
            return np.where(layout.is_wall[columns], hanging, resting)
        case "above":
            return _over(layout, item, other, items, columns)
        case "under":  # under what rests on a table is that table, and not the chair at it
            support = layout.supports[columns]
            over = _over(layout, other, item, columns, items)
            return np.where(support < 0, over, _NEVER * (support != items))
        case "front" | "behind":
            turn = relations.heading(-draws.world.pose.heading_deg)
            ways = layout.fronts[columns] * (turn if relation == "front" else -turn)
            usual = np.where(ways == 0, usual, _ahead(item, other, ways))
            usual = usual + _NEVER * (layout.supports[columns] == items)
    if relation not in ("near", "front", "behind"):
        return usual
    # Nothing is near, or in front of, an object behind a wall. Only close pairs are worth testing.
    apart = (
        (usual < _HOPELESS).any(axis=0)
        & ~layout.is_structure[items]
        & ~layout.is_structure[columns]
    )
    row, column = apart.nonzero()
    centers = layout.boxes.center
    apart[row, column] = layout.parted(centers[rows[row]], centers[columns[column]])
    return usual + _NEVER * apart


def between(draws: WorldDraws, first: Mask, second: Mask) -> Floats:
    """Return the deviation from standing in the gap between two objects, (draws, objects)."""
    layout = layout_of(draws.world.objects)
    pairs = np.stack(np.broadcast_arrays(first.argmax(axis=1), second.argmax(axis=1)), axis=1)
    distinct, inverse = np.unique(pairs, axis=0, return_inverse=True)
    deviations = []
    for pair in distinct:
        ends = shapely.union_all(layout.footprints[pair])
        outside_m = shapely.distance(ends.convex_hull, layout.centers)
        is_part = shapely.contains(ends, layout.centers)
        is_part[[support for support in layout.supports[pair] if support >= 0]] = True
        deviations.append(outside_m / 0.1 + _NEVER * is_part)
    return np.asarray(np.array(deviations)[inverse.ravel()])


def occupied(draws: WorldDraws, frame: Frame) -> Mask:
    """Return the objects that the observer sits or stands on."""
    within = np.abs(draws.closest(frame) - frame.origin) < 1e-6
    return np.asarray(within & (draws.boxes.bottom < 0.5))


def remoteness(draws: WorldDraws, frame: Frame | None) -> Floats:
    """Return a penalty, in metres, for each object that is a poor answer to "what is there".

    The sofa comes before the cushion on it, and from a `frame`, before what is behind a wall.
    """
    layout = layout_of(draws.world.objects)
    penalty_m = np.where(layout.supports >= 0, 0.3, 0.0)
    if frame is None:
        return penalty_m
    origins = to_world(draws.world, frame).origin.ravel().round(1).tolist()
    return penalty_m + np.where([behind_walls(layout, origin) for origin in origins], 3.0, 0.0)


@lru_cache(maxsize=256)
def behind_walls(layout: Layout, origin: complex) -> Mask:
    return layout.parted(np.array([origin]), layout.boxes.center)


def _over(
    layout: Layout, upper: BoxDraws, lower: BoxDraws, uppers: Indices, lowers: Indices
) -> Floats:
    aside_m = np.minimum(
        np.abs(lower.closest_to(upper.center) - upper.center),
        np.abs(upper.closest_to(lower.center) - lower.center),
    )
    aside_m = np.where(relations.plan_gap_m(upper, lower) < -0.15, 0, aside_m)
    # A table's box reaches the floor, so what is under it lies within the box.
    open_below = layout.in_group("legged")[uppers] & (lower.bottom < upper.top / 2)
    resting = layout.supports[uppers] == lowers
    engulfed_m = np.where(open_below | resting, 0, np.maximum(lower.top - upper.bottom, 0))
    flat = layout.in_group("flat")[lowers] & (lower.top < upper.top)
    engulfed_m = np.where(~layout.is_raised[uppers] & ~open_below & ~flat, _NEVER, engulfed_m)
    reach_m = np.where(layout.is_hung[uppers], 0.3, 0.1)
    return np.maximum(aside_m / reach_m, engulfed_m / relations.RESTING_M)


def _ahead(item: BoxDraws, other: BoxDraws, ways: np.ndarray) -> Floats:
    local = (item.center - other.center) * ways.conj()
    ahead_m = local.real - other.radius_along(ways)
    aside = np.abs(local.imag) / (other.radius_along(1j * ways) + 0.2)
    return np.where(ahead_m > 0, np.maximum(aside, ahead_m / FRONT_REACH_M), _NEVER)
