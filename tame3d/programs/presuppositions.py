"""What a program takes for granted about a room, and whether that is so."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from tame3d.programs import graph
from tame3d.programs.checker import labels_of, references
from tame3d.programs.colors import COLOR_NAMES, color_index, color_word
from tame3d.programs.draws import exact_draw
from tame3d.programs.evidence import Cause
from tame3d.programs.graph import Node, Program
from tame3d.programs.interpreter import exact_values, execute
from tame3d.programs.labels import BROADER, affinities, names_room
from tame3d.programs.picking import closest_member, reach_of_best, unlisted_labels
from tame3d.programs.relations import DIRECTION_TURNS_DEG, degrees_off
from tame3d.programs.sections import section_names
from tame3d.programs.unclear import is_same_result, unclear_cases
from tame3d.programs.values import NO_YES, Note, Objects
from tame3d.programs.world import World

# A best fit that is further out than this, in multiples of its limit, is no fit at all.
LOOSEST_DEVIATION = 1.75
_WIDEST_SIDE_DEG = 89.0  # what is straight behind is neither left nor right

# The fields whose objects must exist, by operation.
_NEEDED = {
    "nearest": ("source",),
    "describe": ("source",),
    "measure": ("source", "minus"),
    "every": ("source",),
    "list": ("source",),
    "locate": ("source",),
    "clearance": ("source",),
}
_ALWAYS_NEEDED = ("anchor", "second_anchor", "stand_at", "face", "than", "place", "item", "target")
_TIE_BREAKING = ("nearest", "select", "relate", "describe", "measure", "compare", "transform")


def failed_presupposition(program: Program, world: World) -> Cause | None:
    """Return what a checked program presupposes and the whole room lacks, or None.

    The program may still give a result, such as the colour of the most similar object.
    """
    nodes = {node.id: node for node in program.nodes}
    values, last = exact_values(program, world), program.nodes[-1]
    if world.everyday and (unclear := next(unclear_cases(program, world), None)):
        return unclear
    result = execute(program, world).result
    for node in program.nodes:
        false = chain(_underfoot(node, nodes, values, world), _false(node, nodes, values, world))
        for cause in chain(
            _unlisted(node, values, world, result),
            _missing(node, nodes, values, world),
            (Cause("no_result", message) for message in false),
        ):
            return cause
    if isinstance(values[last.id], Objects):
        return None  # it only finds the objects, at which a model may then look
    if result is None:
        notes = (vars(values[node.id]).get("note", Note()).sentence for node in program.nodes)
        return Cause("no_result", next(filter(None, notes), "The object table does not settle it."))
    if vars(last).get("attribute") == "label" and nodes[vars(last)["source"]].op == "relate":
        return None  # any of the things on the desk answers "what is on the desk"
    # Among equals the table's order decides, which is no answer.
    inputs = (
        name
        for node in program.nodes
        if node.op in _TIE_BREAKING
        for _, name, _ in references(node)
    )
    if any(
        isinstance(found := values[name], Objects) and found.members.sum() > 1 for name in inputs
    ):
        other = execute(program, replace(world, objects=world.objects[::-1])).result
        if not is_same_result(other, result):
            message = f'Two objects fit equally well, and they give "{result}" and "{other}".'
            return Cause("ambiguous", message)
    return None


def _unlisted(
    node: Node, values: Mapping[str, Any], world: World, result: str | None
) -> Iterator[Cause]:
    """Yield a cause where the result would rest on the scan's silence."""
    exact = exact_draw(world)
    if result is None and isinstance(node, graph.Detect) and not values[node.id].nonempty[0]:
        is_broader = affinities(node.labels, exact.labels).max(initial=0) == BROADER
        for label in () if is_broader else unlisted_labels(node, exact):
            message = f'The scan lists no "{label}" at all, and may leave such things out.'
            yield Cause("not_listed", message, (label,))


def _missing(
    node: Node, nodes: Mapping[str, Node], values: Mapping[str, Any], world: World
) -> Iterator[Cause]:
    needed = (*_ALWAYS_NEEDED, *_NEEDED.get(node.op, ()))
    if isinstance(node, graph.Compare) and node.by not in ("more", "same_count"):
        needed += ("source", "other")
    for field, name, _ in references(node):
        if field in needed and not values[name].nonempty[0]:
            yield _none_fits(nodes[name], nodes)
    if isinstance(node, graph.Detect):
        labels = exact_draw(world).labels
        fits = affinities(node.labels, labels)
        if fits.max(initial=0) == BROADER:
            broader = labels[fits.argmax()]
            message = f'The room has no {_kind(node, nodes)}, unless "{broader}" is meant.'
            yield Cause("missing", message, node.labels)
        elif node.or_similar and fits.max(initial=0) < BROADER:
            yield _none_fits(node, nodes)
    elif isinstance(node, graph.Relate) and node.best:
        value = values[node.id]
        if (value.deviation[value.members] > LOOSEST_DEVIATION * reach_of_best(node)).any():
            yield _none_fits(node, nodes)


def _underfoot(
    node: Node, nodes: Mapping[str, Node], values: Mapping[str, Any], world: World
) -> Iterator[str]:
    """Yield an object at whose centre one is imagined to stand has no direction and no distance."""
    fields, exact = vars(node), exact_draw(world)
    aimed = fields.get("attribute") in ("direction", "clock")
    ranged = node.op == "measure" and fields["quantity"] == "distance" and not fields["anchor"]
    name = fields["source"] if aimed or ranged else fields.get("face")
    if name and fields["frame"] != graph.OBSERVER:
        frame = values[fields["frame"]].frame
        places = exact.boxes.center[closest_member(exact, values[name], frame)]
        if np.isclose(places, frame.origin).any():
            yield f"It is the very {_kind(nodes[name], nodes)} at which one is imagined to stand."


def _false(
    node: Node, nodes: Mapping[str, Node], values: Mapping[str, Any], world: World
) -> Iterator[str]:
    value, exact = values[node.id], exact_draw(world)
    match node:
        case graph.Select(color=str(color)):
            word, given = color_word(color), values[node.source].members[0]
            colors = color_index(exact.rgb[0, given])
            if word is None:
                yield f'"{color}" is not a known colour.'
            elif (colors < 0).any():
                yield f"The object table does not give the colour of the {_kind(node, nodes)}."
            elif node.or_any and COLOR_NAMES.index(word) not in colors:
                yield f"The room has no {color} {_kind(node, nodes)}."
        case graph.Select(is_open=bool()) | graph.Describe(attribute="state"):
            unknown = [item.is_open is None for item in world.objects]
            if not _settled(value) and (values[node.source].members[0] & unknown).any():
                yield f'The object table does not say whether the {_kind(node, nodes)} is "open".'
        case graph.Describe(attribute="color" | "room") if not value.settled[0]:
            what = "colour" if node.attribute == "color" else "room"
            yield f"The object table does not give the {what} of the {_kind(node, nodes)}."
        case graph.Describe(attribute="support") if not value.settled[0]:
            yield f"The scan does not show what the {_kind(node, nodes)} is on."
        case graph.Describe(attribute="direction") if node.directions and value.settled[0]:
            frame, side = values[node.frame].frame, node.directions[value.codes[0]]
            offset = exact.offsets(frame)[closest_member(exact, values[node.source], frame)]
            if degrees_off(offset, DIRECTION_TURNS_DEG[side])[0] > _WIDEST_SIDE_DEG:
                yield f"The {_kind(node, nodes)} is in none of the directions offered."
        case graph.Nearest() if values[node.source].nonempty[0] and not value.nonempty[0]:
            yield f"The room has too few of the kind: {_kind(node, nodes)}."
        case graph.InRoom(room=str(room)):
            if not (names := section_names(world)):
                if not (world.everyday and value.defined[0]):
                    yield f'The object table names no rooms, so "{room}" cannot be placed.'
            elif not any(names_room(room, name) for name in names):
                yield f'The object table names no "{room}"; its rooms are {", ".join(names)}.'
        case graph.Every(expected=int(expected)):
            if (count := np.count_nonzero(values[node.source].members)) != expected:
                yield f"It speaks of {expected} of the kind {_kind(node, nodes)}, not of {count}."
        case graph.Choose() if {node.if_no, node.if_yes}.isdisjoint((*NO_YES, "true", "false")):
            if _ties(nodes[node.source], world, nodes):
                yield f'Neither "{node.if_yes}" nor "{node.if_no}" is correct: they are equal.'
        case graph.Measure(minus=str()) | graph.Count(minus=str()) if value.codes[0] < 0:
            yield "The difference is the other way round."
        case graph.Measure() if (
            node.quantity not in ("distance", "bottom", "elevation") and not node.minus
        ):
            if (text := value.text(value.codes[0])) and float(text.split()[0]) == 0:
                yield f"The object table does not give that size of the {_kind(node, nodes)}."
        case graph.Compare(by="higher") if value.settled[0]:
            frame = values[node.frame].frame
            first, second = (
                exact.boxes.top[closest_member(exact, values[name], frame)][0]
                for name in (node.source, node.other)
            )
            if first != second and (first > second) != value.codes[0]:
                yield "Which is higher depends on whether tops or centres are meant."
        case graph.MatchOption() if values[node.source].settled[0] and value.codes[0] < 0:
            result = values[node.source].text(values[node.source].codes[0])
            yield f'The result, "{result}", is none of the options.'


def _settled(value: Any) -> bool:
    return value.whole if isinstance(value, Objects) else bool(value.settled[0])


def _ties(test: Node, world: World, nodes: Mapping[str, Node]) -> bool:
    """Return whether a comparison fails both ways round."""
    if not isinstance(test, graph.Compare) or test.by.startswith("same"):
        return False
    earlier = tuple(nodes.values())[: list(nodes).index(test.id)]
    swapped = test.model_copy(update={"source": test.other, "other": test.source})
    return all(execute(Program(nodes=(*earlier, t)), world).result == "no" for t in (test, swapped))


def _none_fits(node: Node, nodes: Mapping[str, Node]) -> Cause:
    labels = labels_of(node, nodes)
    if isinstance(node, graph.Blocking):
        return Cause("missing", "The scan lists nothing in the way.")
    if not labels:
        return Cause("missing", "The scan lists no object that fits the description.")
    fitting = "" if isinstance(node, graph.Detect) else " that fits the description"
    return Cause("missing", f"The room has no {_kind(node, nodes)}{fitting}.", labels)


def _kind(node: Node, nodes: Mapping[str, Node]) -> str:
    return " or ".join(f'"{label}"' for label in labels_of(node, nodes)) or "object"
