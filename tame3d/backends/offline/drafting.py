"""From mentions to the nodes that find their objects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence, stated
from tame3d.programs import graph
from tame3d.programs.graph import OBSERVER, Node, Program


class Draft:
    """A program being written. Each method adds nodes and returns the last one's id."""

    def __init__(self, sentence: Sentence, situation: Sequence[Mention]) -> None:
        self.situation = situation
        self.nodes: list[Node] = []
        self.frame = OBSERVER
        if sentence.facing or sentence.turn_left_deg:
            self.frame = self.add(
                graph.Transform,
                face=self.one(sentence.facing) if sentence.facing else None,
                turn_left_deg=sentence.turn_left_deg or 0.0,
            )

    def program(self) -> Program:
        return Program(nodes=tuple(self.nodes))

    def add(self, operation: type[Node], **arguments: Any) -> str:
        if "frame" in operation.model_fields:
            arguments.setdefault("frame", self.frame)
        self.nodes.append(operation(id=f"n{len(self.nodes) + 1}", **arguments))
        return self.nodes[-1].id

    def every(self, mention: Mention, presumed: bool = False) -> str:
        """All the objects that fit, as in `how many chairs are on my left`."""
        found = self._described(mention, presumed)
        if mention.color:
            found = self.add(graph.Select, source=found, color=mention.color)
        for relation in self._relations(mention):
            found = self.add(graph.Relate, source=found, **relation)
        return found

    def one(self, mention: Mention, from_situation: bool = True) -> str:
        """The object that is meant, as in `the chair on my left`."""
        said = stated(mention.labels, self.situation) if from_situation else None
        if said and not (mention.placed or mention.rank or mention.extreme):
            mention = replace(
                mention, directions=said.directions, hour=said.hour, to_observer=said.to_observer
            )
        found = self._described(mention, presumed=True)
        if mention.color and not mention.labels:
            found = self.add(graph.Select, source=found, color=mention.color)
        relations = self._relations(mention)
        ranked = mention.rank == "farthest" or (mention.rank and not mention.labels)
        by_size = mention.extreme and not relations
        for relation in relations:
            best = relation is relations[-1] and not ranked
            found = self.add(graph.Relate, source=found, best=best, **relation)
        if by_size:
            return self.add(graph.Select, source=found, extreme=mention.extreme)
        if mention.relation in ("closest", "farthest"):
            anchor, farthest = self.one(mention.anchors[0]), mention.relation == "farthest"
            return self.add(graph.Nearest, source=found, anchor=anchor, farthest=farthest)
        if ranked or not relations:
            return self.add(graph.Nearest, source=found, farthest=mention.rank == "farthest")
        return found

    def _described(self, mention: Mention, presumed: bool) -> str:
        labels = tuple(label[:60] for label in mention.labels)
        return self.add(graph.Detect, labels=labels, or_similar=presumed and bool(labels))

    def _relations(self, mention: Mention) -> list[dict[str, Any]]:
        """Arguments of `relate`, the most telling last."""
        relations: list[dict[str, Any]] = []
        if mention.hour:
            relations.append({"relation": "clock", "hour": mention.hour})
        elif mention.direction:
            relations.append({"relation": mention.direction})
        if mention.to_observer and mention.to_observer != "between":
            relations.append({"relation": mention.to_observer})
        if mention.relation and mention.relation not in ("closest", "farthest"):
            first, *others = (
                self.every(anchor, presumed=True) if self._several(anchor) else self.one(anchor)
                for anchor in mention.anchors
            )
            relations.append(
                {
                    "relation": mention.relation,
                    "anchor": first,
                    "second_anchor": others[0] if others else None,
                    "hour": mention.relation_hour,
                }
            )
        return relations

    def _several(self, anchor: Mention) -> bool:
        """`On the desks`, or `on the desk` with nothing to tell which."""
        told = anchor.placed or anchor.rank or anchor.extreme
        return anchor.plural or not (told or stated(anchor.labels, self.situation))
