"""Checks a program before it runs. The messages are written for whoever has to fix it."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

from tame3d.programs import graph
from tame3d.programs.graph import OBSERVER, Node, Program

MAX_NODES = 24

Type: TypeAlias = Literal["objects", "a frame", "a count", "yes or no", "text", "an answer"]
_ANSWERS = ("a count", "yes or no", "text")

# For each operation: the type of its `source`, and the type that it gives.
_SIGNATURES: dict[str, tuple[Type | None, Type]] = {
    "detect": (None, "objects"),
    "select": ("objects", "objects"),
    "transform": (None, "a frame"),
    "visible": ("objects", "objects"),
    "relate": ("objects", "objects"),
    "count": ("objects", "a count"),
    "nearest": ("objects", "objects"),
    "describe": ("objects", "text"),
    "exists": ("objects", "yes or no"),
    "parity": ("a count", "text"),
    "check_count": ("a count", "yes or no"),
    "compare": ("objects", "yes or no"),
    "choose": ("yes or no", "text"),
    "join": ("objects", "objects"),
    "in_room": ("objects", "objects"),
    "limit": ("objects", "objects"),
    "measure": ("objects", "text"),
    "every": ("objects", "yes or no"),
    "located": (None, "yes or no"),
    "not": ("yes or no", "yes or no"),
    "connect": ("yes or no", "yes or no"),
    "match_option": ("an answer", "text"),
    "measure_room": (None, "text"),
    "clearance": ("objects", "text"),
    "list": ("objects", "text"),
    "locate": ("objects", "text"),
    "fit": (None, "yes or no"),
    "blocking": (None, "objects"),
    "travel": (None, "text"),
    "route": (None, "yes or no"),
}
_OBJECT_FIELDS = (
    "anchor",
    "second_anchor",
    "without",
    "other",
    "stand_at",
    "face",
    "than",
    "minus",
    "place",
    "item",
    "target",
)


def check(program: Program) -> list[str]:
    """Check a program's types, frames, references and size.

    Args:
        program: The program to check.

    Returns:
        One sentence for each error. The list is empty if the program may be run.

    Example:
        >>> check(Program(nodes=[{"id": "n", "op": "count", "source": "chairs"}]))
        ["node 'n': source 'chairs' is not the id of any node"]
    """
    if not 1 <= len(program.nodes) <= MAX_NODES:
        return [f"has {len(program.nodes)} nodes; from 1 to {MAX_NODES} are allowed"]
    ids = {node.id for node in program.nodes}
    types: dict[str, Type] = {OBSERVER: "a frame"}
    errors = []
    for node in program.nodes:
        own = [*_reference_errors(node, types, ids), *_argument_errors(node)]
        if node.id in types:
            own.append("its id is already taken")
        errors += [f"node {node.id!r}: {error}" for error in own]
        types.setdefault(node.id, _SIGNATURES[node.op][1])
    if program.nodes[-1].op == "transform":
        errors.append("the last node gives a frame, which is no result")
    return errors


def references(node: Node) -> Iterator[tuple[str, str, Type]]:
    """Yield each field that names another node, with that name and the type it must have."""
    fields = vars(node)
    if source_type := _SIGNATURES[node.op][0]:
        yield "source", fields["source"], source_type
    for field in _OBJECT_FIELDS:
        if fields.get(field):
            yield field, fields[field], "objects"
    if "second" in fields:
        yield "second", fields["second"], "yes or no"
    if "frame" in fields:
        yield "frame", fields["frame"], "a frame"


def labels_of(node: Node, nodes: Mapping[str, Node]) -> tuple[str, ...]:
    """Return the labels that were detected on the way to a node; none for any object."""
    while "source" in vars(node):
        node = nodes[vars(node)["source"]]
    return tuple(label for label in vars(node).get("labels", ()) if label != graph.ANYTHING)


def _reference_errors(node: Node, earlier: dict[str, Type], ids: set[str]) -> Iterator[str]:
    for field, name, wanted in references(node):
        if name in earlier:
            if earlier[name] not in (_ANSWERS if wanted == "an answer" else (wanted,)):
                yield f"{field} must be {wanted}, but {name!r} is {earlier[name]}"
        elif name in ids:
            yield f"{field} {name!r} does not come earlier; cycles are not allowed"
        elif field == "frame":
            yield f"frame {name!r} is neither {OBSERVER!r} nor the id of a transform"
        else:
            yield f"{field} {name!r} is not the id of any node"


def _argument_errors(node: Node) -> Iterator[str]:
    match node:
        case graph.Relate():
            if (node.relation == "clock") != (node.hour is not None):
                yield "the relation clock needs an hour, and no other relation takes one"
            if node.second_anchor and node.relation != "between":
                yield "only the relation between takes a second_anchor"
            if node.relation == "between" and not node.anchor:
                yield "the relation between needs an anchor"
        case graph.Select(color=None, without=None, extreme=None, is_open=None):
            yield "select needs a color, without or extreme, or is_open"
        case graph.Limit() if (node.metres is None) == (node.than is None):
            yield "limit needs either metres or than"
        case graph.Limit() | graph.Measure() if node.anchor and node.quantity != "distance":
            yield "only a distance takes an anchor"
        case graph.Measure(quantity="dimensions", minus=str()):
            yield "dimensions take no minus"
        case graph.Fit():
            if bool(node.item) == any((node.size_m, node.width_m, node.length_m, node.height_m)):
                yield "fit needs either an item or stated sizes"
            if not node.place and node.where != "floor":
                yield "fit needs a place, unless it is the floor"
        case graph.MatchOption() if len(node.meanings) not in (0, len(node.options)):
            yield "meanings must be empty, or as many as options"
        case graph.CheckCount(test="divisible_by", number=0):
            yield "nothing is divisible by 0"
