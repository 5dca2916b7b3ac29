"""Runs a checked program. A program is data: nothing in it is executed as code."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from tame3d.programs import answering, graph, measuring, picking, sections
from tame3d.programs.checker import references
from tame3d.programs.draws import WorldDraws, exact_draw
from tame3d.programs.evidence import Evidence, Step
from tame3d.programs.explanation import explain
from tame3d.programs.floor_plan import fitting, paths, places, spaces
from tame3d.programs.graph import OBSERVER, Node, Program
from tame3d.programs.values import Note, Objects, Outcome, Value, Viewpoint
from tame3d.programs.world import World

_NAMED_OBJECTS = 6  # in a step's value; more are only counted


def execute(program: Program, world: World) -> Evidence:
    """Run a program on a world, without noise.

    Args:
        program: A program that `check` accepts.
        world: The objects and the observer's pose.

    Returns:
        The result, each step's value, and the ids of the objects that the result rests on. The
        result is None if this world does not settle it.

    Example:
        >>> execute(read("How many chairs are there?").program, world).result
        '4'
    """
    return _execute(program, as_cache_key(world))


def exact_values(program: Program, world: World) -> Mapping[str, Value]:
    """Return every node's value without noise."""
    return _exact_values(program, as_cache_key(world))


def as_cache_key(world: World) -> World:
    """Return one world for equal tables, as a cache key. Close views only reduce noise."""
    if world.sightings:
        return world
    return _object_table(**vars(replace(world, windows=(), pose_sample=())))


_object_table = lru_cache(maxsize=16)(World)


@lru_cache(maxsize=16)
def _exact_values(program: Program, world: World) -> Mapping[str, Value]:
    return evaluate(program, exact_draw(world))


@lru_cache(maxsize=16)
def _execute(program: Program, world: World) -> Evidence:
    draws = exact_draw(world)
    values = _exact_values(program, world)
    last = program.nodes[-1]
    outcome = final_outcome(program, draws, values)
    turned = [name for node in program.nodes if (name := vars(node).get("frame", OBSERVER))]
    result = outcome.text(outcome.codes[0]) if outcome.settled[0] else None
    note = explain(program, draws, values) if result and world.everyday else Note()
    return Evidence(
        steps=tuple(Step(_call(node), _shown(values[node.id], world)) for node in program.nodes),
        result=result,
        cited=tuple(world.objects[index].id for index in _cited(program, last, values)),
        frame=next((name for name in reversed(turned) if name != OBSERVER), OBSERVER),
        sentence=note.sentence,
        lines=note.lines,
    )


def evaluate(
    program: Program, draws: WorldDraws, given: Mapping[str, Value] | None = None
) -> dict[str, Value]:
    """Return every node's value in each draw. The nodes in `given` take those values instead."""
    everywhere = np.ones(len(draws.slack), dtype=bool)
    values: dict[str, Value] = {OBSERVER: Viewpoint(draws.observer, everywhere, 0.0)}
    for node in program.nodes:
        inputs = {field: values[name] for field, name, _ in references(node)}
        values[node.id] = (given or {}).get(node.id) or _apply(node, draws, inputs)
    return values


def final_outcome(program: Program, draws: WorldDraws, values: Mapping[str, Value]) -> Outcome:
    """Return each draw's result. A program that only finds objects has none."""
    value, nowhere = values[program.nodes[-1].id], np.zeros(len(draws.slack), dtype=bool)
    if not isinstance(value, Outcome):
        return Outcome(np.full(len(nowhere), -1), nowhere)
    if draws.world.everyday and not draws.world.complete and any(map(_ranks, program.nodes)):
        return replace(value, settled=nowhere)
    return value


def _ranks(node: Node) -> bool:
    """Return whether a node picks by degree, so that an unseen object could take the place."""
    match node:
        case graph.Nearest():
            return not node.unique
        case graph.Select():
            return node.extreme is not None
        case graph.Relate():
            return node.best
        case graph.Blocking():
            return node.first
    return False


def _apply(node: Node, draws: WorldDraws, inputs: Mapping[str, Any]) -> Value:
    """Run one node. The checker has verified that each input has the type that it needs."""
    source: Any = inputs.get("source")
    frame: Any = inputs.get("frame")
    anchor = inputs.get("anchor")
    match node:
        case graph.Detect():
            return picking.detect(node, draws)
        case graph.Select():
            return picking.select(node, draws, source, inputs.get("without"))
        case graph.Transform():
            stand_at, face = inputs.get("stand_at"), inputs.get("face")
            return picking.transform(node, draws, frame, stand_at, face)
        case graph.Visible():
            return picking.visible(draws, source, frame)
        case graph.Relate():
            return picking.relate(node, draws, source, frame, anchor, inputs.get("second_anchor"))
        case graph.Nearest():
            return picking.nearest(node, draws, source, frame, anchor)
        case graph.Count():
            return answering.count(source, inputs.get("minus"))
        case graph.Describe():
            return answering.describe(node, draws, source, frame)
        case graph.Exists():
            return answering.exists(source)
        case graph.Parity():
            return answering.parity(source)
        case graph.CheckCount():
            return answering.check_count(node, source)
        case graph.Compare():
            return answering.compare(node, draws, source, inputs["other"], frame)
        case graph.Choose():
            return Outcome(source.codes, source.settled, (node.if_no, node.if_yes))
        case graph.Join():
            return picking.join(source, inputs["other"])
        case graph.InRoom():
            return sections.in_room(node, draws, source, frame)
        case graph.Located():
            return sections.located(node, draws, frame)
        case graph.Limit():
            return measuring.limit(node, draws, source, frame, anchor, inputs.get("than"))
        case graph.Measure():
            return measuring.measure(node, draws, source, frame, anchor, inputs.get("minus"))
        case graph.Every():
            return answering.every(source, inputs["other"], draws.world.complete)
        case graph.Not():
            return answering.negate(source)
        case graph.Connect():
            return answering.connect(node, source, inputs["second"])
        case graph.MatchOption():
            return answering.match_option(node, source)
        case graph.MeasureRoom():
            return spaces.measure_room(node, draws)
        case graph.Clearance():
            return spaces.clearance(node, draws, source)
        case graph.ListObjects():
            return places.list_objects(node, draws, source)
        case graph.Locate():
            return places.locate(draws, source)
        case graph.Fit():
            place, second, item = map(inputs.get, ("place", "second_anchor", "item"))
            return fitting.fit(node, draws, place, second, item)
        case graph.Blocking():
            return paths.blocking(node, draws, frame, inputs.get("target"))
        case graph.Travel():
            return paths.travel(node, draws, frame)
        case graph.Route():
            return paths.route(node, draws, frame, inputs["target"])


def _cited(program: Program, node: Node, values: Mapping[str, Value]) -> list[int]:
    """Return the last sets of objects on the way to `node`, and the anchors that led to them."""
    wanted = {node.id}
    passed: set[str] = set()
    cited: set[int] = set()
    for step in reversed(program.nodes):
        if step.id not in wanted | passed:
            continue
        value = values[step.id]
        if step.id in wanted and isinstance(value, Objects):
            cited.update(np.flatnonzero(value.members[0]).tolist())
        for field, name, _ in references(step):
            narrowed = isinstance(value, Objects) and field in ("source", "without", "other")
            (passed if narrowed else wanted).add(name)
    return sorted(cited)


def _call(node: Node) -> str:
    fields = type(node).model_fields
    arguments = [
        _argument(name, value)
        for name, value in vars(node).items()
        if name not in ("id", "op") and value != fields[name].default
    ]
    return f"{node.id} = {node.op}({', '.join(arguments)})"


def _argument(name: str, value: object) -> str:
    if value is True:
        return name
    if isinstance(value, float) and name != "turn_left_deg":
        value = round(value, 3)
    text = " | ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return (
        text
        if name in ("source", "labels", "relation", "attribute", "quantity")
        else f"{name}={text}"
    )


def _shown(value: Value, world: World) -> str:
    if isinstance(value, Outcome):
        text = value.text(value.codes[0])
        if text is None or value.settled[0]:
            return text or "unknown"
        return f"at least {text}" if value.words is None else f"unknown ({text} so far)"
    if not value.defined[0]:
        return "unknown"
    if isinstance(value, Viewpoint):
        turn_deg = round(float(np.angle(value.frame.forward[0, 0], deg=True)))
        moved_m = abs(value.frame.origin[0, 0])
        turn = f"turned {abs(turn_deg)}° {'right' if -180 < turn_deg < 0 else 'left'}"
        return f"moved {moved_m:.1f} m and {turn}" if moved_m else turn
    members = [world.objects[index] for index in np.flatnonzero(value.members[0])]
    if not members:
        return "none" if value.whole else "none seen"
    if len(members) > _NAMED_OBJECTS:
        return f"{len(members)} objects"
    return ", ".join(f"{item.label} #{item.id}" for item in members)
