"""Questions that were understood, but to which the room gives no single useful answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.programs import graph
from tame3d.programs.graph import Program
from tame3d.programs.interpreter import exact_values, execute
from tame3d.programs.labels import SUBKIND, affinities, singular
from tame3d.programs.relations import DIRECTION_TURNS_DEG, RESTING_M
from tame3d.programs.world import World


def ambiguity(parse: Parse, room: World) -> str | None:
    """Return one sentence on why the program's result is not the answer, or None."""
    program, subject = parse.program, parse.match.subject
    if not (program and subject):
        return None
    last, result = program.nodes[-1], execute(program, room).result or ""
    named = isinstance(last, graph.Describe) and last.attribute == "label"
    if named and singular(result) == singular(subject.text):
        return f'The object table has no other name for it than "{result}".'
    if parse.rule == "which_named" and not parse.sentence.choices and subject.graded:
        labels = tuple(item.label for item in room.objects)
        for label in subject.labels:
            if affinities((label,), labels).max(initial=0) < SUBKIND:
                return f'The room has no "{label}" to compare.'
    if _speaks_of_several(parse, subject) and not (room.everyday and _is_unique(parse)):
        for other in _results_for_each(program, parse.match.node or "", room):
            if other not in (result, None):
                return f'Several objects fit, and they give both "{result}" and "{other}".'
    return next(_places_of_two_meanings(parse.sentence.words, program, room), None)


def _places_of_two_meanings(words: Sequence[str], program: Program, room: World) -> Iterator[str]:
    """Yield a sentence for each place whose other meaning matters in this room."""
    near = {n.id for n in program.nodes if isinstance(n, graph.Relate) and n.relation == "near"}
    for node in program.nodes:
        match node:
            case graph.Relate(anchor=str()) if (
                "side" in words and node.relation in DIRECTION_TURNS_DEG
            ):
                on_top = exact_values(_changed(program, node, relation="on", best=False), room)
                if vars(on_top[node.id])["members"].any():
                    yield '"On a side of" an object may mean beside it, or on top of it.'
            case graph.Limit(quantity="top") if "wall" in words and node.source in near:
                hung = _changed(program, node, quantity="bottom", metres=RESTING_M)
                if execute(hung, room).result != execute(program, room).result:
                    yield '"On the wall" may mean hung on it, or standing against it.'


def _changed(program: Program, node: graph.Node, **fields: object) -> Program:
    nodes = (each.model_copy(update=fields) if each is node else each for each in program.nodes)
    return program.model_copy(update={"nodes": tuple(nodes)})


def _is_unique(parse: Parse) -> bool:
    """Return whether the program itself requires that the choice of subject does not matter."""
    nodes = parse.program.nodes if parse.program else ()
    return any(node.id == parse.match.node and vars(node).get("unique") for node in nodes)


def _speaks_of_several(parse: Parse, subject: Mention) -> bool:
    """Return whether one object stands in for all that fit, as in `what colour are the chairs`."""
    if subject.graded or "number" in subject.marks or parse.sentence.cues("seeking"):
        return False
    if parse.rule == "is_there":
        return subject.plural and subject.definite and not subject.mark("quantifier")
    described = parse.program and any(n.op in ("describe", "measure") for n in parse.program.nodes)
    return bool(described) and (subject.plural or parse.rule == "which_named")


def _results_for_each(program: Program, picking: str, room: World) -> Iterator[str | None]:
    """Yield the result for each object that a node could pick, with the others removed."""
    node, values = next(n for n in program.nodes if n.id == picking), exact_values(program, room)
    if not isinstance(node, graph.Nearest | graph.Relate):
        return
    fitting = vars(values[node.source])["members"][0]
    if isinstance(node, graph.Relate) and node.anchor:
        fitting = fitting & ~vars(values[node.anchor])["members"][0]
    rivals = fitting
    if isinstance(node, graph.Relate) and node.best:
        fitting = fitting & (vars(values[node.id])["deviation"][0] <= 1)
    for index in np.flatnonzero(fitting):
        kept = (item for i, item in enumerate(room.objects) if i == index or not rivals[i])
        yield execute(program, replace(room, objects=tuple(kept))).result
