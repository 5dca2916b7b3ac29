"""Whether a program's result depends on where the observer stands or faces."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Flag, auto
from functools import lru_cache
from typing import Any

import numpy as np

from tame3d.programs import graph
from tame3d.programs.checker import references
from tame3d.programs.draws import Frame, exact_draw
from tame3d.programs.graph import OBSERVER, Node, Program
from tame3d.programs.interpreter import as_cache_key, evaluate, exact_values, final_outcome
from tame3d.programs.relations import DIRECTION_TURNS_DEG
from tame3d.programs.unclear import is_same_result
from tame3d.programs.values import Objects, Value
from tame3d.programs.world import World

_TRIED_PLACES = 64


class _Part(Flag):
    """The parts of a frame."""

    NONE = 0
    PLACE = auto()
    HEADING = auto()
    BOTH = PLACE | HEADING


def needs_pose(program: Program, world: World | None = None) -> bool:
    """Return whether a checked program asks about the observer's place or heading.

    "The chair" means the nearest one. Given the `world`, a program also needs a pose if it has
    several to choose from and the choice changes its result, and `nearest` needs none otherwise.
    """
    borrowed = {OBSERVER: _Part.BOTH}  # what each frame takes from the observer
    for node in program.nodes:
        if isinstance(node, graph.Transform):
            borrowed[node.id] = _borrowed_by(node, borrowed[node.frame])
        elif world and _depends_on_the_room(node, world):
            continue
        elif _used_by(node) & borrowed[vars(node).get("frame", OBSERVER)]:
            return True
    return world is not None and _varies_with_place(program, as_cache_key(world))


def _depends_on_the_room(node: Node, world: World) -> bool:
    """Return whether only the room can tell if a node needs the observer."""
    if world.everyday and isinstance(node, graph.Relate) and node.anchor:
        return node.relation in ("front", "behind", "between")
    return node.op == "nearest"


def _borrowed_by(node: graph.Transform, borrowed: _Part) -> _Part:
    if node.stand_at:
        borrowed &= ~_Part.PLACE
    if node.face:
        borrowed = _Part.BOTH if _Part.PLACE in borrowed else _Part.NONE
    if (node.forward_m or node.left_m) and _Part.HEADING in borrowed:
        borrowed = _Part.BOTH
    return borrowed


def _used_by(node: Node) -> _Part:
    """Return the parts of its frame that a node reads, other than to choose among equals."""
    match node:
        case graph.Visible() | graph.Describe(attribute="direction" | "clock"):
            return _Part.BOTH
        case graph.Travel() | graph.Blocking(target=None):
            return _Part.BOTH
        case graph.Relate(anchor=None):
            aimed = node.relation in (*DIRECTION_TURNS_DEG, "clock", "in_path")
            return _Part.BOTH if aimed else _Part.PLACE
        case graph.Relate(relation="clock"):
            return _Part.HEADING
        case graph.Relate() if node.relation in DIRECTION_TURNS_DEG:
            return _Part.PLACE
        case (
            graph.Relate(relation="between", second_anchor=None)
            | graph.Nearest(anchor=None)
            | graph.Describe(attribute="distance")
            | graph.Compare(by="nearer")
            | graph.Measure(quantity="distance", anchor=None)
            | graph.Limit(quantity="distance", anchor=None)
            | graph.Located()
            | graph.Blocking()
            | graph.Route()
        ):
            return _Part.PLACE
    return _Part.NONE


@lru_cache(maxsize=16)
def _varies_with_place(program: Program, world: World) -> bool:
    """Stand at one object after another, and see whether the result changes."""
    exact = exact_draw(world)
    places = exact.boxes.center.T[:: 1 + len(world.objects) // _TRIED_PLACES]
    values = exact_values(program, world)
    if not (len(places) and any(_may_choose(node, values) for node in program.nodes)):
        return False
    ones = np.ones(places.shape)
    draws = replace(
        exact,
        observer=Frame(places, ones.astype(complex)),
        present=exact.present.repeat(len(places), axis=0),
        rgb=exact.rgb.repeat(len(places), axis=0),
        slack=ones,
    )
    # Which of several "the chair" means is a question for the user, and not for a pose.
    unique = (node.id for node in program.nodes if vars(node).get("unique") and world.everyday)
    given = {name: _repeated(values[name], len(places)) for name in unique}
    outcome = final_outcome(program, draws, evaluate(program, draws, given))
    first, *others = set(map(outcome.text, outcome.codes))
    return not all(world.everyday and is_same_result(first, other) for other in others)


def _may_choose(node: Node, values: Mapping[str, Value]) -> bool:
    """Return whether a node has a choice that the observer's place could decide."""
    if "frame" not in vars(node):
        return False
    inputs = (values[name] for _, name, _ in references(node))
    return node.op == "relate" or any(
        isinstance(value, Objects) and value.members.sum() > 1 for value in inputs
    )


def _repeated(objects: Any, count: int) -> Objects:
    return Objects(objects.members.repeat(count, 0), objects.whole, objects.defined.repeat(count))
