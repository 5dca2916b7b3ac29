"""Spatial relations. Each gives a deviation in multiples of its limit, and holds up to 1."""

import cmath
import math

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.programs.draws import BoxDraws, Frame, Mask, Points

DIRECTION_TURNS_DEG = {
    "front": 0.0,
    "left": 90.0,
    "behind": 180.0,
    "right": -90.0,
    "front_left": 45.0,
    "front_right": -45.0,
    "back_left": 135.0,
    "back_right": -135.0,
}
SECTOR_DEG = 45.0  # to either side of a direction
CLOCK_SECTOR_DEG = 15.0
NEAR_M = 0.5  # between two boxes
NEAR_OBSERVER_M = 1.0
REACH_M = 0.75
RESTING_M = 0.15  # how far off its support a thing on it may be
PATH_M = 1.0
BODY_RADIUS_M = 0.25
STEP_OVER_M, HEADROOM_M = 0.2, 1.6
_TINY = 1e-9


def heading(turn_left_deg: float) -> complex:
    return cmath.rect(1.0, math.radians(turn_left_deg))


def unit(points: Points) -> Points:
    return np.asarray(np.exp(1j * np.angle(points)))


def degrees_off(offsets: Points, turn_left_deg: float) -> Floats:
    return np.asarray(np.abs(np.angle(offsets * heading(-turn_left_deg), deg=True)))


def plan_gap_m(first: BoxDraws, second: BoxDraws) -> Floats:
    """Return the widest gap along any side of two footprints; negative where they overlap."""
    offset = second.center - first.center

    def seen_from(own: BoxDraws, other: BoxDraws) -> Floats:
        local = offset * own.axis.conj()
        along = np.abs(local.real) - (own.half_length + other.radius_along(own.axis))
        across = np.abs(local.imag) - (own.half_width + other.radius_along(1j * own.axis))
        return np.asarray(np.maximum(along, across))

    return np.maximum(seen_from(first, second), seen_from(second, first))


def height_gap_m(first: BoxDraws, second: BoxDraws) -> Floats:
    return np.maximum(np.maximum(first.bottom - second.top, second.bottom - first.top), 0)


def gap_m(first: BoxDraws, second: BoxDraws) -> Floats:
    return np.hypot(np.maximum(plan_gap_m(first, second), 0), height_gap_m(first, second))


def closest_distance_m(first: BoxDraws, second: BoxDraws) -> Floats:
    """Return the distance between the closest points of two boxes; 0 where they touch."""
    apart_m = np.min(
        [
            np.abs(other.closest_to(corner) - corner)
            for own, other in ((first, second), (second, first))
            for corner in own.corners()
        ],
        axis=0,
    )
    apart_m = np.where(plan_gap_m(first, second) > 0, apart_m, 0.0)
    return np.asarray(np.hypot(apart_m, height_gap_m(first, second)))


def center_distance_m(first: BoxDraws, second: BoxDraws) -> Floats:
    rise_m = (first.top + first.bottom - second.top - second.bottom) / 2
    return np.hypot(np.abs(first.center - second.center), rise_m)


def within_footprint(item: BoxDraws, other: BoxDraws) -> Mask:
    return np.asarray(np.abs(other.closest_to(item.center) - item.center) < 1e-6)


def on(item: BoxDraws, support: BoxDraws) -> Floats:
    """Resting on its top, lying on a seat or shelf within it, or hanging on its face."""
    outside_m = np.abs(support.closest_to(item.center) - item.center)
    hovering_m = np.maximum(item.bottom - support.top, 0)
    # What stands beside a support, or is pushed under it, starts as low as the support does.
    raised_m = np.minimum(0.3, 0.6 * (support.top - support.bottom))
    sunk_m = np.where(support.top > RESTING_M * 2, support.bottom + raised_m - item.bottom, 0)
    oversize = np.maximum(item.longer_side_m / (support.longer_side_m + _TINY) - 1.2, 0)
    return np.asarray((outside_m + hovering_m + 2 * np.maximum(sunk_m, 0)) / RESTING_M + oversize)


def above(upper: BoxDraws, lower: BoxDraws) -> Floats:
    """Higher, with footprints that overlap or nearly do."""
    aside_m = np.maximum(plan_gap_m(upper, lower) + 0.1, 0)
    # A chair is under a table although its back is higher, so either end may show the rise.
    rise_m = np.maximum(upper.bottom - lower.bottom, upper.top - lower.top)
    engulfing_m = np.maximum(lower.bottom - upper.bottom, 0) + np.maximum(lower.top - upper.top, 0)
    needed_m = np.minimum((lower.top - lower.bottom) / 2, 0.25)
    return np.asarray((aside_m + engulfing_m) / 0.25 + np.maximum(needed_m - rise_m, 0) / 0.1)


def between(item: BoxDraws, first: Points, second: Points) -> Floats:
    span = second - first
    local = (item.center - first) * unit(span).conj()
    length_m = np.abs(span) + _TINY
    off_middle = np.abs(2 * local.real / length_m - 1) ** 3
    return np.asarray(np.maximum(off_middle * 1.5, np.abs(local.imag) / (0.3 + 0.15 * length_m)))


def in_path(item: BoxDraws, frame: Frame) -> Floats:
    """In the way of the next steps. What the observer sits on or stands in is not."""
    entry_m, exit_m = _crossing(item, frame.origin, frame.forward, BODY_RADIUS_M)
    closest = (item.closest_to(frame.origin) - frame.origin) * frame.forward.conj()
    in_the_way = (entry_m < exit_m) & (exit_m > 0) & (closest.real > 0.02)
    solid = (item.top > STEP_OVER_M) & (item.bottom < HEADROOM_M)
    return np.asarray(np.where(in_the_way & solid, np.maximum(entry_m, 0) / PATH_M, np.inf))


def hides(screen: BoxDraws, target: BoxDraws, origin: Points, eye_height_m: float) -> Mask:
    """Return whether `screen` cuts the sight line to the upper part of `target`."""
    sight = target.center - origin
    entry_m, exit_m = _crossing(screen, origin, unit(sight), 0.0)
    range_m = np.abs(sight) + _TINY
    aim_m = 0.1 * target.bottom + 0.9 * target.top
    height_m = eye_height_m + (aim_m - eye_height_m) * np.minimum(exit_m / range_m, 1)
    crossed = (entry_m > 0) & (entry_m < exit_m) & (exit_m < range_m - 0.2)
    return np.asarray(crossed & (screen.bottom < height_m) & (height_m < screen.top))


def _crossing(
    boxes: BoxDraws, origin: Points, direction: Points, margin_m: float
) -> tuple[Floats, Floats]:
    """Return how far along a ray it enters and leaves each widened footprint."""
    start = (origin - boxes.center) * boxes.axis.conj()
    step = direction * boxes.axis.conj() + _TINY * (1 + 1j)
    middle_x, spread_x = -start.real / step.real, (boxes.half_length + margin_m) / abs(step.real)
    middle_y, spread_y = -start.imag / step.imag, (boxes.half_width + margin_m) / abs(step.imag)
    entry_m = np.maximum(middle_x - spread_x, middle_y - spread_y)
    exit_m = np.minimum(middle_x + spread_x, middle_y + spread_y)
    return entry_m, exit_m
