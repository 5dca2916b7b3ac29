"""The primitives that measure: sizes and distances, as answers and as conditions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely

from tame3d.geometry.frames import Floats
from tame3d.programs.draws import BoxDraws, Frame, Mask, WorldDraws, exact_draw, group_mask
from tame3d.programs.floor_plan.cases import Case, Finding, as_sentence, for_each_draw, outcome_of
from tame3d.programs.floor_plan.layout import layout_of
from tame3d.programs.graph import Limit, Measure
from tame3d.programs.picking import closest_member, distances_m
from tame3d.programs.relations import RESTING_M
from tame3d.programs.values import Objects, Outcome, Viewpoint, of_member
from tame3d.units import write_dimensions, write_measure

EQUAL_SHARE = 0.03  # of the length that is compared with
ABOUT_SHARE = 0.15

_SIZES: dict[str, Callable[[BoxDraws], Floats]] = {
    "height": lambda boxes: boxes.height_m,
    "longer_side": lambda boxes: boxes.longer_side_m,
    "shorter_side": lambda boxes: boxes.shorter_side_m,
    "longest_dimension": lambda boxes: np.maximum(boxes.longer_side_m, boxes.height_m),
    "shortest_dimension": lambda boxes: np.minimum(boxes.shorter_side_m, boxes.height_m),
    "bottom": lambda boxes: boxes.bottom,
    "top": lambda boxes: boxes.top,
    "area": lambda boxes: boxes.longer_side_m * boxes.shorter_side_m,
    "diagonal": lambda boxes: np.hypot(boxes.longer_side_m, boxes.height_m),
    "perimeter": lambda boxes: 2 * (boxes.longer_side_m + boxes.shorter_side_m),
    "volume": lambda boxes: boxes.volume,
}
_PANEL_M = 0.15  # the thickness of a door, a window or a TV
_FAR_M = 1e9  # for the distance to no anchor
POWERS = {"area": 2, "volume": 3}


def measure(
    node: Measure,
    draws: WorldDraws,
    source: Objects,
    viewpoint: Viewpoint,
    anchor: Objects | None,
    minus: Objects | None,
) -> Outcome:
    """Read a size or distance off the table. Draws differ only in which objects they measure."""
    frame, defined = viewpoint.frame, viewpoint.defined
    measured = replace(source, members=closest_member(draws, source, frame))
    if node.quantity == "dimensions":
        return _dimensions(node, draws, measured)
    if anchor:  # "between the two chairs" gives one set as both
        anchor = replace(anchor, members=anchor.members & ~measured.members)
    tabled = replace(draws, boxes=exact_draw(draws.world).boxes, edge=np.zeros((1, 1)))
    values = quantities(node, tabled, frame, anchor)
    amounts = of_member(values, measured.members)
    if minus:
        amounts = amounts - of_member(values, closest_member(draws, minus, frame))
    for objects in filter(None, (measured, anchor, minus)):
        defined = defined & objects.nonempty
    defined = defined & (amounts > -1e-6)
    distinct, codes = np.unique(np.where(defined, amounts, 0).clip(0), return_inverse=True)
    power = POWERS.get(node.quantity, 1)
    texts = [write_measure(round(amount, 7), node.unit, power) for amount in distinct.tolist()]
    return Outcome(np.where(defined, codes, -1), defined, texts)


def _dimensions(node: Measure, draws: WorldDraws, measured: Objects) -> Outcome:
    """Write the longer side, the shorter side and the height. A panel has only two."""

    def find(case: Case) -> Finding:
        item = case.layout.objects[case.sets[0][0]]
        (shorter_m, longer_m), height_m = sorted(item.size[:2]), item.size[2]
        sizes_m = {"long": longer_m, "across": shorter_m, "tall": height_m}
        if _is_panel(case.layout.boxes[case.sets[0][0]]):
            sizes_m = {"wide": longer_m, "tall": height_m}
        sizes_m = {word: size_m for word, size_m in sizes_m.items() if size_m >= 0.005}
        parts = (f"{write_measure(size_m, node.unit)} {word}" for word, size_m in sizes_m.items())
        text = write_dimensions(list(sizes_m.values()), node.unit) if sizes_m else None
        return Finding(text, as_sentence(f"the {item.label} is {', '.join(parts)}"))

    return outcome_of(for_each_draw(find, draws, [measured]), whole=True)


def limit(
    node: Limit,
    draws: WorldDraws,
    source: Objects,
    viewpoint: Viewpoint,
    anchor: Objects | None,
    than: Objects | None,
) -> Objects:
    """Keep the objects whose size or distance passes a test."""
    members, defined = source.members, source.defined & viewpoint.defined
    values = np.minimum(quantities(node, draws, viewpoint.frame, anchor), _FAR_M)
    bound = np.full((1, 1), node.metres or 0.0)
    if anchor:
        members, defined = members & ~anchor.members, defined & anchor.nonempty
    if than:
        members, defined = members & ~than.members, defined & than.nonempty
        sign = -1 if node.test in ("less_than", "at_most") else 1  # the hardest to pass
        hardest = np.where(than.members, sign * values, -_FAR_M).max(axis=1, initial=-_FAR_M)
        bound = sign * hardest[:, None]
    excess = np.round(values - bound, 6)
    match node.test:
        case "more_than":
            passes = excess > 0
        case "less_than":
            passes = excess < 0
        case "at_least":
            passes = excess >= 0
        case "at_most":
            passes = excess <= 0
        case "equal_to":
            passes = np.abs(excess) <= EQUAL_SHARE * bound * draws.slack
        case "about":
            passes = np.abs(excess) <= ABOUT_SHARE * bound * draws.slack
    return Objects(members & passes & defined[:, None], source.whole, defined)


def quantities(
    node: Measure | Limit, draws: WorldDraws, frame: Frame, anchor: Objects | None
) -> Floats:
    """Return each object's quantity, in a shape that broadcasts to (draws, objects)."""
    if node.quantity == "distance":
        return distances_m(draws, frame, anchor, node.between)
    boxes = draws.boxes
    match node.quantity:
        case "width" | "depth":
            return draws.sides_m()[node.quantity == "depth"]
        case "elevation":
            raised = (boxes.bottom > RESTING_M) & ~group_mask("surfaces", draws.labels)
            return np.where(raised, boxes.bottom, boxes.top)
        case "area" if draws.world.everyday:
            footprint = shapely.area(layout_of(draws.world.objects).footprints)
            return np.where(_is_panel(boxes), boxes.longer_side_m * boxes.height_m, footprint)
    return _SIZES[node.quantity](boxes)


def _is_panel(boxes: BoxDraws) -> Mask:
    thin_m = np.minimum(np.minimum(boxes.longer_side_m, boxes.height_m) / 4, _PANEL_M)
    return np.asarray(boxes.shorter_side_m <= thin_m)
