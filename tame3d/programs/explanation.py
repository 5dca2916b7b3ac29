"""Writes the one sentence of evidence that goes with a result, and the lines to draw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from tame3d.programs import graph, measuring, relations
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.draws import WorldDraws
from tame3d.programs.floor_plan.cases import as_sentence, to_world
from tame3d.programs.floor_plan.layout import Layout, layout_of, line_along, line_through
from tame3d.programs.floor_plan.places import in_prose, place_of
from tame3d.programs.graph import Node, Program
from tame3d.programs.labels import SUBKIND, affinities
from tame3d.programs.picking import closest_member
from tame3d.programs.values import Note, Value
from tame3d.units import Unit, write_dimensions, write_measure

_SIZES = {
    "height": "is {} tall",
    "longer_side": "is {} long",
    "shorter_side": "is {} across",
    "width": "is {} wide",
    "depth": "is {} deep",
    "longest_dimension": "measures {} at its longest",
    "shortest_dimension": "measures {} at its shortest",
    "diagonal": "measures {} diagonally",
    "perimeter": "measures {} around",
    "area": "has an area of {}",
    "volume": "takes up {}",
}
_COMPARED = {"taller": "height", "longer": "longer_side", "wider": "width", "higher": "top"}
_DIRECTIONS = (
    *("in front of you", "in front of you to the left", "to your left", "behind you to the left"),
    *("behind you", "behind you to the right", "to your right", "in front of you to the right"),
)
_MOST_OBJECTS = 3  # that a sentence describes one by one


def explain(program: Program, draws: WorldDraws, values: Mapping[str, Value]) -> Note:
    """Explain a result from the values of the program's nodes in the draw without noise."""
    nodes = {node.id: node for node in program.nodes}
    return _Explainer(draws, layout_of(draws.world.objects), nodes, values).note(program.nodes[-1])


def _joined(clauses: list[str]) -> str:
    """Join clauses, with `another sofa` where an earlier one has begun with `the sofa`."""
    subjects = [clause.partition(" is ")[0] for clause in clauses]
    for index, subject in enumerate(subjects):
        if subject in subjects[:index] and " is " in clauses[index]:
            clauses[index] = clauses[index].replace("the ", "another ", 1)
    return ", and ".join(clauses)


@dataclass(frozen=True)
class _Explainer:
    """Methods other than `note` give clauses, without a capital or a full stop."""

    draws: WorldDraws
    layout: Layout
    nodes: Mapping[str, Node]
    values: Mapping[str, Any]

    def note(self, node: Node) -> Note:
        source = vars(node).get("source", "")
        is_seen_from_here = node.op == "locate" and self.draws.world.has_pose
        if is_seen_from_here and len(members := self._members(source)) == 1:
            clause = self._found(members[0], graph.OBSERVER)
            return Note(as_sentence(clause.sentence), clause.lines)
        for value in map(self.values.get, (source, vars(node).get("other", ""), node.id)):
            if value and value.note.sentence:
                return Note(value.note.sentence, value.note.lines)
        match node:
            case graph.Connect():
                first, second = self.note(self.nodes[source]), self.note(self.nodes[node.second])
                return Note(f"{first.sentence} {second.sentence}", first.lines + second.lines)
            case graph.Not() | graph.Choose() | graph.MatchOption():
                return self.note(self.nodes[source])
            case graph.Parity() | graph.CheckCount():
                return self.note(self.nodes[source])
        clauses = self._clauses(node)
        text = _joined([clause.sentence for clause in clauses])
        lines = tuple(line for clause in clauses for line in clause.lines)
        return Note(as_sentence(text) if text else "", lines)

    def _clauses(self, node: Node) -> list[Note]:
        match node:
            case graph.Measure():
                picked = [self._one(name, node.frame) for name in (node.source, node.minus) if name]
                return [self._measured(node, index, node.unit) for index in picked]
            case graph.Describe():
                return [self._described(node, self._one(node.source, node.frame))]
            case graph.Compare() if node.by not in ("more", "same_count"):
                both = dict.fromkeys(self._members(node.source) + self._members(node.other))
                return [self._compared(node, index) for index in list(both)[:_MOST_OBJECTS]]
            case graph.Compare():
                return [self._listed(node.source), self._listed(node.other)]
            case graph.Count():
                return [self._listed(name) for name in (node.source, node.minus) if name]
            case graph.Exists():
                return self._tested(self.nodes[node.source])
            case graph.Located():
                marks = affinities(node.fittings, self.layout.labels) >= SUBKIND
                listed = [self._from_observer(i, node.frame) for i in np.flatnonzero(marks)[:1]]
                named = any(item.section for item in self.layout.objects)
                return (
                    [Note("the scan names the room of the object nearest to you")]
                    if named
                    else listed
                )
            case graph.Every() if vars(self.nodes[node.source]).get("extreme"):
                both = dict.fromkeys(self._members(node.source) + self._members(node.other))
                return [self._sized(index) for index in list(both)[:_MOST_OBJECTS]]
            case graph.Every():
                fitting = set(self._members(node.source)) & set(self._members(node.other))
                tried = self._listed(node.source).sentence
                return [Note(f"{tried}, and it holds for {len(fitting)} of them")]
        return []

    def _members(self, name: str) -> list[int]:
        return list(np.flatnonzero(self.values[name].members[0]))

    def _one(self, name: str, frame: str) -> int:
        return int(closest_member(self.draws, self.values[name], self.values[frame].frame).argmax())

    def _listed(self, name: str) -> Note:
        members, node = self._members(name), self.nodes[name]
        if not members:
            kinds = " or ".join(node.labels) if isinstance(node, graph.Detect) else ""
            return Note(f"the scan lists no {kinds or 'object that fits'}")
        listed = in_prose(self.layout, members)
        fitting = "" if isinstance(node, graph.Detect | graph.Join) else " as described"
        if len(members) == 1:
            return Note(f"the scan lists {listed} {place_of(self.layout, members[0])}".strip())
        return Note(f"the scan lists {listed}{fitting}")

    def _tested(self, test: Node) -> list[Note]:
        """Describe the objects that passed a test or, if none did, those that were tried."""
        tried = self._members(test.id) or self._members(vars(test).get("source", test.id))
        if not 0 < len(tried) <= _MOST_OBJECTS:
            return [self._listed(test.id)]
        match test:
            case graph.Limit():
                rivals = self._members(test.than)[:_MOST_OBJECTS] if test.than else []
                return [self._measured(test, index) for index in (*tried, *rivals)]
            case graph.Relate(anchor=None) | graph.Visible():
                return [self._from_observer(index, test.frame) for index in tried]
            case graph.Relate(relation="near", anchor=str(anchor)):
                return [self._apart(i, self._members(anchor), "closest_points") for i in tried]
            case graph.Select(color=str()):
                return [self._colored(index) for index in tried]
            case graph.Select(is_open=bool()):
                return [self._state(index) for index in tried]
            case graph.Relate() | graph.InRoom():
                return [self._placed(index) for index in tried]
        return [self._listed(test.id)]

    def _described(self, node: graph.Describe, index: int) -> Note:
        picking = self.nodes[node.source]
        match node.attribute, picking:
            case "color", _:
                return self._colored(index)
            case "state", _:
                return self._state(index)
            case ("shape", _) | ("label", graph.Select(extreme=str())):
                return self._sized(index)
            case "label", graph.Relate(anchor=str(anchor)) | graph.Nearest(anchor=str(anchor)):
                return self._apart(index, self._members(anchor), "closest_points")
            case "direction" | "clock" | "distance" | "label", _:
                return self._found(index, node.frame)
        return self._placed(index)

    def _found(self, index: int, frame_id: str) -> Note:
        clause, place = self._from_observer(index, frame_id), place_of(self.layout, index)
        is_said = clause.sentence.endswith(place)
        return clause if is_said else replace(clause, sentence=f"{clause.sentence}, {place}")

    def _compared(self, node: graph.Compare, index: int) -> Note:
        if node.by == "nearer":
            return self._from_observer(index, node.frame)
        if node.by in _COMPARED:
            fields = {"id": node.id, "source": node.source, "quantity": _COMPARED[node.by]}
            return self._measured(graph.Measure.model_validate(fields), index)
        return self._colored(index) if node.by == "same_color" else self._sized(index)

    def _measured(self, node: graph.Measure | graph.Limit, index: int, unit: Unit = "m") -> Note:
        name, box = self.layout.name(index), self.layout.boxes[index]
        if node.quantity == "distance" and node.anchor:
            return self._apart(index, self._members(node.anchor), node.between, unit)
        if node.quantity == "distance":
            return self._from_observer(index, node.frame, node.between, unit)
        if node.quantity not in _SIZES and box.bottom < 0.05:
            return Note(f"{name} is {write_measure(float(box.top), unit)} high")
        if node.quantity not in _SIZES:
            bottom, top = (
                write_measure(max(float(end_m), 0), unit) for end_m in (box.bottom, box.top)
            )
            return Note(f"{name} is {bottom} above the floor at its bottom and {top} at its top")
        size = measuring.quantities(node, self.draws, self.draws.observer, None)[0, index]
        text = write_measure(size, unit, measuring.POWERS.get(node.quantity, 1))
        sides = ((2 * box.half_length, box.axis), (2 * box.half_width, 1j * box.axis))
        halves = [axis * size / 2 for side_m, axis in sides if np.isclose(side_m, size)]
        lines = [line_through([box.center - half, box.center + half], text) for half in halves[:1]]
        clause = f"{name} {_SIZES[node.quantity].format(text)}"
        return Note(clause, () if node.quantity == "height" else tuple(lines))

    def _apart(self, index: int, anchors: list[int], between: str | None, unit: Unit = "m") -> Note:
        layout, others = self.layout, np.array([a for a in anchors if a != index] or anchors)
        by_edges = between == "closest_points"
        measure = relations.closest_distance_m if by_edges else relations.center_distance_m
        distances_m = measure(layout.boxes[index], layout.boxes[others])
        other, text = others[distances_m.argmin()], write_measure(distances_m.min(), unit)
        ends = (layout.footprints if by_edges else layout.centers)[[index, other]]
        name = f"the nearest {layout.labels[other]}" if len(others) > 1 else layout.name(other)
        if layout.labels[other] == layout.labels[index] and len(others) == 1:
            name = f"the other {layout.labels[other]}"
        how = "edge to edge" if by_edges else "centre to centre"
        line = line_along(shapely.shortest_line(*ends), text)
        return Note(f"{layout.name(index)} is {text} from {name}, {how}", (line,))

    def _from_observer(
        self, index: int, frame_id: str, between: str | None = None, unit: Unit = "m"
    ) -> Note:
        frame, move = self.values[frame_id].frame, self.nodes.get(frame_id)
        if not (self.draws.world.has_pose or move):
            return self._placed(index)
        offset = self.draws.offsets(frame)[0, index]
        if between == "closest_points":
            offset = ((self.draws.closest(frame) - frame.origin) * frame.forward.conj())[0, index]
        text, world = write_measure(abs(offset), unit), to_world(self.draws.world, frame)
        line = line_through(
            [world.origin[0, 0], (world.origin + offset * world.forward)[0, 0]], text
        )
        way = _DIRECTIONS[round(float(np.angle(offset, deg=True)) / 45) % 8]
        if isinstance(move, graph.Transform) and move.stand_at and not move.face:
            way = f"from {self.layout.name(self._one(move.stand_at, move.frame))}"
        return Note(f"{self.layout.name(index)} is {text} {way}", (line,))

    def _placed(self, index: int) -> Note:
        return Note(f"{self.layout.name(index)} is {place_of(self.layout, index) or 'in the scan'}")

    def _sized(self, index: int) -> Note:
        *sides_m, height_m = self.layout.objects[index].size
        sizes = write_dimensions([*sorted(sides_m, reverse=True), height_m])
        return Note(f"{self.layout.name(index)} is {sizes}")

    def _colored(self, index: int) -> Note:
        code = color_index(self.draws.rgb[0, index])
        color = COLOR_NAMES[code] if code >= 0 else "of no stated colour"
        return Note(f"{self.layout.name(index)} is {color} on average")

    def _state(self, index: int) -> Note:
        state = "open" if self.layout.objects[index].is_open else "closed"
        return Note(f"{self.layout.name(index)} was {state} when it was scanned")
