"""The operations that measure empty space: rooms, and the clearance around an object."""

import numpy as np
import shapely
from shapely import Geometry

from tame3d.programs.draws import WorldDraws
from tame3d.programs.floor_plan.cases import Case, Finding, as_sentence, for_each_draw, outcome_of
from tame3d.programs.floor_plan.layout import Layout, line_along, line_through, rectangle_sides_m
from tame3d.programs.floor_plan.paths import sweep
from tame3d.programs.graph import Clearance, MeasureRoom
from tame3d.programs.labels import SUBKIND, affinities, names_room
from tame3d.programs.values import Objects, Outcome
from tame3d.units import Unit, write_dimensions, write_measure

_NO_CEILING = "The scan lists no level ceiling, and its walls do not show one."
_OVERLAP_M = 0.05  # boxes that overlap less are side by side


def measure_room(node: MeasureRoom, draws: WorldDraws) -> Outcome:
    findings = for_each_draw(lambda case: _room_size(node, case.layout), draws, [])
    return outcome_of(findings, draws.world.complete)


def clearance(node: Clearance, draws: WorldDraws, source: Objects) -> Outcome:
    def find(case: Case) -> Finding:
        layout, [(index, *others)] = case.layout, case.sets
        if others:
            return Finding(None, "A clearance is measured at one object, and several are meant.")
        if node.side in ("in_front", "behind"):
            return _free_floor(node, layout, index)
        return _free_height(node, layout, index)

    return outcome_of(for_each_draw(find, draws, [source]), draws.world.complete)


def space_above(layout: Layout, index: int) -> tuple[float, str] | None:
    """Return the free height over an object and what bounds it. What lies on it is ignored."""
    boxes, top_m = layout.boxes, layout.boxes.top[index]
    over = _overlapping(layout, index) & (boxes.bottom > top_m) & (layout.supports != index)
    bounds = [(float(boxes.bottom[i] - top_m), layout.name(i)) for i in np.flatnonzero(over)]
    if layout.ceiling_m is not None:
        bounds.append((max(layout.ceiling_m - top_m, 0.0), "the ceiling"))
    return min(bounds, default=None)


def space_below(layout: Layout, index: int) -> tuple[float, str]:
    """Return the free height under a raised object, and what bounds it."""
    boxes, bottom_m = layout.boxes, float(layout.boxes.bottom[index])
    under = _overlapping(layout, index) & (boxes.bottom < bottom_m)
    bounds = [(max(bottom_m - boxes.top[i], 0.0), layout.name(i)) for i in np.flatnonzero(under)]
    return min([*bounds, (bottom_m, "the floor")])


def _overlapping(layout: Layout, index: int) -> np.ndarray:
    inset_m = min(_OVERLAP_M, layout.boxes.shorter_side_m[index] / 4)
    overlaps = shapely.intersects(layout.footprints[index].buffer(-inset_m), layout.footprints)
    return np.asarray(overlaps & ~layout.is_structure & ~layout.is_hung)


def _free_height(node: Clearance, layout: Layout, index: int) -> Finding:
    name = layout.name(index)
    if node.side == "below" and not layout.is_raised[index]:
        return Finding(None, f"The box of {name} reaches the floor, and hides the space under it.")
    space = space_above(layout, index) if node.side == "above" else space_below(layout, index)
    if space is None:
        return Finding(None, _NO_CEILING)
    text, end = write_measure(space[0], node.unit), "top" if node.side == "above" else "bottom"
    return Finding(text, f"It is {text} from the {end} of {name} to {space[1]}.")


def _free_floor(node: Clearance, layout: Layout, index: int) -> Finding:
    name = layout.name(index)
    if not (front := layout.fronts[index]):
        return Finding(None, f"The scan does not show which way {name} faces.")
    way = front if node.side == "in_front" else -front
    depth_m, width_m = (2 * float(layout.boxes[index].radius_along(a)) for a in (way, 1j * way))
    start = layout.boxes.center[index] + way * depth_m / 2
    ignored = {index, int(layout.supports[index])}
    hits = sweep(layout, start, way, max(width_m - 2 * _OVERLAP_M, _OVERLAP_M), ignored=ignored)
    if not hits:
        return Finding(None, f"The scan lists nothing that bounds the space at {name}.")
    length_m, other = hits[0]
    text, side = write_measure(length_m, node.unit), "front" if way == front else "back"
    line = line_through([start, start + way * length_m], text)
    return Finding(
        text, f"It is {text} from the {side} of {name} to {layout.name(other)}.", (line,)
    )


def _room_size(node: MeasureRoom, layout: Layout) -> Finding:
    ceiling_m = layout.ceiling_m
    if node.quantity in ("height", "volume") and ceiling_m is None:
        return Finding(None, _NO_CEILING)
    if node.quantity == "height" and ceiling_m is not None:
        text = write_measure(ceiling_m, node.unit)
        return Finding(text, f"The ceiling is {text} above the floor.")
    if layout.floor.is_empty:
        return Finding(None, "The scan lists no floor.")
    floors = [_floor_of(node, layout)] if node.room else _floors_by_storey(layout)
    if floors[0] is None:
        return Finding(None, f'The scan does not show where the floor of the "{node.room}" ends.')
    if len(floors) > 1 and node.quantity != "area":
        return Finding(None, "The scan has several storeys, and no pose says which is meant.")
    area_m2, sides_m = float(shapely.area(floors).sum()), rectangle_sides_m(floors[0])
    text = _room_text(node.quantity, floors[0], area_m2, ceiling_m or 0.0, node.unit)
    sentence = f"the floor{f' of the {node.room}' if node.room else ''} covers "
    sentence += write_measure(area_m2, node.unit, 2)
    sentence += (
        " on all storeys" if floors[1:] else f", within {write_dimensions(sides_m, node.unit)}"
    )
    return Finding(text, as_sentence(sentence), (line_along(floors[0], text),))


def _room_text(quantity: str, floor: Geometry, area_m2: float, height_m: float, unit: Unit) -> str:
    sides_m = rectangle_sides_m(floor)
    match quantity:
        case "perimeter":
            return write_measure(floor.length, unit)
        case "length" | "width":
            return write_measure(sides_m[quantity == "width"], unit)
        case "area":
            return write_measure(area_m2, unit, 2)
        case "volume":
            return write_measure(area_m2 * height_m, unit, 3)
    return write_dimensions(sides_m, unit)


def _floors_by_storey(layout: Layout) -> list[Geometry]:
    storeys = np.array([item.storey for item in layout.objects])
    floors = (layout.is_floor & (storeys == each) for each in np.unique(storeys[layout.is_floor]))
    return [shapely.union_all(layout.footprints[floor]) for floor in floors]


def _floor_of(node: MeasureRoom, layout: Layout) -> Geometry | None:
    """Find a named room's floor: one that is listed for it, or a part that walls set off."""
    sections = [item.section for item in layout.objects]
    named = np.array([bool(s) and names_room(node.room or "", s or "") for s in sections])
    if any(sections):
        own = named & layout.is_floor
        if own.sum() == 1 and (layout.is_floor.sum() > 1 or named.all()):
            return layout.footprints[own][0]
        marks = named & ~layout.is_structure & ~layout.is_hung
        strangers = np.array(list(map(bool, sections))) & ~named
        strangers &= ~layout.is_structure & ~layout.is_hung
    elif (inside := layout.room_around(node.fittings)) is not None and len(layout.rooms) > 1:
        marks = affinities(node.fittings, layout.labels) >= SUBKIND
        strangers = ~inside & ~layout.is_structure & ~layout.is_hung
    else:
        return None
    rooms = [room for room in layout.rooms if room.intersects(layout.centers[marks]).any()]
    is_own = len(rooms) == 1 and not rooms[0].intersects(layout.centers[strangers]).any()
    return rooms[0] if is_own else None
