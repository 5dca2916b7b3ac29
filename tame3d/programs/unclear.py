"""Finds the results that are too uncertain to give under the everyday conventions."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tame3d.programs import graph
from tame3d.programs.checker import labels_of
from tame3d.programs.draws import Indices, Mask, WorldDraws, exact_draw
from tame3d.programs.evidence import Cause
from tame3d.programs.floor_plan.everyday import behind_walls
from tame3d.programs.floor_plan.layout import layout_of
from tame3d.programs.floor_plan.places import in_prose
from tame3d.programs.graph import Program
from tame3d.programs.interpreter import evaluate, exact_values, final_outcome
from tame3d.programs.values import NO_YES, Value
from tame3d.programs.world import World

SAME_MEASURE_SHARE = 0.03
_MOST_RIVALS = 24
_LOOSELY_NEAR = 1.6  # times the usual limit
_NUMBER = re.compile(r"\d+\.\d+|\d+(?= (?:[cm]m|in|x)\b)")
_HEIGHTS = ("bottom", "top", "elevation")


def unclear_cases(program: Program, world: World) -> Iterator[Cause]:
    """Yield each reason why a person might fairly dispute the program's result."""
    draws, values = exact_draw(world), exact_values(program, world)
    yield from _across_storeys(program, world)
    yield from _which_one(program, draws, values)
    yield from _nothing_listed(program, values)
    yield from _hardly_near(program, draws, values)


def is_same_result(first: str | None, second: str | None) -> bool:
    """Return whether two results agree, allowing a scan's error in any measures."""
    if first is None or second is None or _NUMBER.sub("", first) != _NUMBER.sub("", second):
        return first == second
    pairs = zip(_NUMBER.findall(first), _NUMBER.findall(second), strict=False)
    return all(math.isclose(float(a), float(b), rel_tol=SAME_MEASURE_SHARE) for a, b in pairs)


def _result(program: Program, draws: WorldDraws, values: Mapping[str, Value]) -> str | None:
    outcome = final_outcome(program, draws, values)
    return outcome.text(outcome.codes[0]) if outcome.settled[0] else None


def _across_storeys(program: Program, world: World) -> Iterator[Cause]:
    """Heights, free floor and relations between objects are those of one storey."""
    by_storey = any(
        vars(node).get("quantity") in _HEIGHTS
        or (node.op in ("relate", "nearest") and vars(node)["anchor"])
        or node.op in ("clearance", "blocking", "travel", "route", "locate")
        or vars(node).get("where", "through") != "through"
        for node in program.nodes
    )
    if by_storey and len({item.storey for item in world.objects}) > 1:
        yield Cause("needs_pose", "The scan has several storeys, and no pose says which is meant.")


def _which_one(program: Program, draws: WorldDraws, values: Mapping[str, Any]) -> Iterator[Cause]:
    """Try each object that "the chair" may mean."""
    nodes, objects = {node.id: node for node in program.nodes}, draws.world.objects
    result = _result(program, draws, values)
    for node in (node for node in program.nodes if isinstance(node, graph.Nearest) and node.unique):
        picked = values[node.id]
        rivals = _rivals(draws, values[node.source].members[0], picked.members[0])
        each = (
            replace(picked, members=np.arange(len(objects))[None] == index)
            for index in rivals
            if not picked.members[0, index]
        )
        results = (_result(program, draws, evaluate(program, draws, {node.id: v})) for v in each)
        if len(rivals) > _MOST_RIVALS or not all(is_same_result(result, r) for r in results):
            labels, listed = labels_of(node, nodes), in_prose(layout_of(objects), rivals)
            message = f"Which {' or '.join(labels) or 'one'} do you mean? The scan lists {listed}."
            yield Cause("ambiguous", message, labels, tuple(objects[i].id for i in rivals))


def _rivals(draws: WorldDraws, fitting: Mask, picked: Mask) -> Indices:
    """Leave out those behind a wall, if the observer is in a room with one of the same label."""
    world, layout = draws.world, layout_of(draws.world.objects)
    if world.has_pose and fitting.sum() > 1 and picked.any():
        hidden = behind_walls(layout, complex(world.pose.x, world.pose.y))
        if not hidden[picked].any():
            namesakes = np.array(layout.labels) == layout.labels[picked.argmax()]
            fitting = fitting & ~(hidden & namesakes)
    return np.flatnonzero(fitting)


def _nothing_listed(program: Program, values: Mapping[str, Any]) -> Iterator[Cause]:
    """That the scan lists nothing on a desk does not show that nothing is on it."""
    nodes = {node.id: node for node in program.nodes}
    for node in program.nodes:
        place = nodes[node.source] if isinstance(node, graph.Exists | graph.Count) else None
        if isinstance(place, graph.Relate) and place.relation in ("on", "under") and place.anchor:
            found = values[place.id]
            if found.defined[0] and not (found.nonempty[0] or labels_of(place, nodes)):
                message = "The scan lists nothing there, but may leave small things out."
                yield Cause("not_listed", message)


def _hardly_near(program: Program, draws: WorldDraws, values: Mapping[str, Any]) -> Iterator[Cause]:
    """People differ on where "near" ends, so no yes, no or count may depend on the limit."""
    result = _result(program, draws, values)
    is_a_test = result in NO_YES or program.nodes[-1].op == "count"
    for node in program.nodes:
        if isinstance(node, graph.Relate) and node.relation == "near" and is_a_test:
            value = values[node.id]
            loose = values[node.source].members & (value.deviation <= _LOOSELY_NEAR)
            if node.anchor:
                loose = loose & ~values[node.anchor].members
            given = {} if node.best else {node.id: replace(value, members=loose)}
            if _result(program, draws, evaluate(program, draws, given)) != result:
                message = 'It depends on what counts as "near". Ask how far it is instead.'
                yield Cause("ambiguous", message)
