"""From mentions to the nodes that find their objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.backends.offline.situation import stated
from tame3d.backends.offline.words import is_one_of
from tame3d.programs import graph
from tame3d.programs.graph import MAX_NAME_LENGTH, OBSERVER, Node


@dataclass(frozen=True)
class Match:
    """What a rule tells of its question, beside the nodes that it drafted."""

    subject: Mention | None = None  # what the question is about
    node: str | None = None  # the id of the node that finds it
    answered: bool = True  # false if the nodes only find the subject
    options: tuple[str, ...] = ()  # the alternatives, if the rule words them itself


class ProgramBuilder:
    """A program being written. A method that returns a string gives the id of its last node."""

    def __init__(self, sentence: Sentence, situation: Sequence[Mention]) -> None:
        self.sentence = sentence
        self.situation = situation
        self.nodes: list[Node] = []
        self.frame = OBSERVER
        if sentence.standing or sentence.facing or sentence.turn_left_deg:
            self.frame = self.add(
                graph.Transform,
                stand_at=self.one(sentence.standing) if sentence.standing else None,
                face=self.one(sentence.facing) if sentence.facing else None,
                turn_left_deg=sentence.turn_left_deg or 0.0,
            )

    def add(self, operation: type[Node], **arguments: Any) -> str:
        if "frame" in operation.model_fields:
            arguments.setdefault("frame", self.frame)
        self.nodes.append(operation(id=f"n{len(self.nodes) + 1}", **arguments))
        return self.nodes[-1].id

    def choose(self, test: str, if_yes: str, if_no: str) -> None:
        if_yes, if_no = if_yes[:MAX_NAME_LENGTH], if_no[:MAX_NAME_LENGTH]
        self.add(graph.Choose, source=test, if_yes=if_yes, if_no=if_no)

    def say(self, test: str, negated: bool = False) -> None:
        """End with a yes or no, in the words that the question offers."""
        words = self.sentence.yes_and_no
        if negated or words != ("yes", "no"):
            self.choose(test, *(words[::-1] if negated else words))

    def say_if_any(self, objects: str, negated: bool = False) -> None:
        self.say(self.add(graph.Exists, source=objects), negated)

    def every(self, mention: Mention, presumed: bool = False) -> str:
        """All the objects that fit, as in `how many chairs are on my left`."""
        found = self._detect(mention, presumed)
        if mention.color:
            found = self.add(graph.Select, source=found, color=mention.color)
        for relation in self._relations(mention):
            found = self.add(graph.Relate, source=found, **relation)
        return found

    def one(self, mention: Mention, from_situation: bool = True, another: bool = False) -> str:
        """The object that is meant, as in `the chair on my left`."""
        said = stated(mention.labels, self.situation) if from_situation else None
        if said and not mention.singled_out:
            mention = replace(
                mention, directions=said.directions, hour=said.hour, to_observer=said.to_observer
            )
        found = self._detect(mention, presumed=True)
        if another:
            found = self.add(
                graph.Select, source=found, without=self.add(graph.Nearest, source=found)
            )
        if mention.color and not (mention.labels and mention.placed):
            found = self.add(graph.Select, source=found, color=mention.color)
        relations = self._relations(mention)
        open_ended = not (mention.labels and relations)
        ranked = mention.rank == "farthest" or (mention.rank is not None and open_ended)
        sized = mention.extreme is not None and open_ended and not mention.anchors
        for relation in relations:
            best = relation is relations[-1] and not (ranked or sized)
            found = self.add(graph.Relate, source=found, best=best, **relation)
        if sized:
            return self.add(graph.Select, source=found, extreme=mention.extreme)
        if relations and not ranked:
            return found
        anchor = self.one(mention.anchors[0]) if mention.anchors and not mention.relation else None
        farthest = mention.rank == "farthest"
        return self.add(graph.Nearest, source=found, anchor=anchor, farthest=farthest)

    def _detect(self, mention: Mention, presumed: bool) -> str:
        labels = tuple(label[:MAX_NAME_LENGTH] for label in mention.labels)
        return self.add(graph.Detect, labels=labels, or_similar=presumed and bool(labels))

    def _relations(self, mention: Mention) -> list[dict[str, Any]]:
        """Arguments of `relate`, the most telling last."""
        relations: list[dict[str, Any]] = []
        if mention.hour:
            relations.append({"relation": "clock", "hour": mention.hour})
        elif mention.direction:
            relations.append({"relation": mention.direction})
        if mention.to_observer:
            relations.append({"relation": mention.to_observer})
        if relation := mention.relation:
            first, *others = map(self._anchor, mention.anchors)
            if relation in ("on", "under") and is_one_of("pulled_up", mention.labels):
                relation = "near"
            second = others[0] if others else None
            hour = mention.relation_hour
            relations.append(
                {"relation": relation, "anchor": first, "second_anchor": second, "hour": hour}
            )
        return relations

    def _anchor(self, anchor: Mention) -> str:
        """`On the desks`, or `on the desk` with nothing to tell which, takes in every desk."""
        if anchor.plural or not (anchor.singled_out or stated(anchor.labels, self.situation)):
            return self.every(anchor, presumed=True)
        return self.one(anchor)
