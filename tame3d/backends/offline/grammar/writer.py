"""A program being written, with a record of the words that its nodes express."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.words import Span
from tame3d.programs import graph
from tame3d.programs.graph import MAX_NAME_LENGTH, OBSERVER, Node


class ProgramWriter:
    """Adds nodes. A method that returns a string gives the id of its last node.

    A word counts as read only once a node expresses it, so nothing can be dropped unnoticed.
    """

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.everyday = sentence.context.everyday
        self.nodes: list[Node] = []
        self.words_read: set[int] = set()
        self.modifiers: dict[Span, str] = {}  # unknown words before a noun, and the label they make
        self.frame = OBSERVER

    def copy(self) -> Self:
        """Another writer that goes on from here."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.nodes, twin.words_read = list(self.nodes), set(self.words_read)
        twin.modifiers = dict(self.modifiers)
        return twin

    def add(self, operation: type[Node], **arguments: Any) -> str:
        if "frame" in operation.model_fields:
            arguments.setdefault("frame", self.frame)
        self.nodes.append(operation(id=f"n{len(self.nodes) + 1}", **arguments))
        return self.nodes[-1].id

    def read(self, *spans: Span) -> None:
        self.words_read.update(*spans)

    def read_cues(self, *names: str) -> None:
        self.read(self.sentence.cue_span(*names))

    def read_words(self, *words: str) -> None:
        self.read(self.sentence.word_span(*words))

    def read_marks(self, mention: Mention, *tags: str) -> None:
        self.read(*(mention.marks[tag].span for tag in tags if tag in mention.marks))

    def choose(self, test: str, if_yes: str, if_no: str) -> None:
        if_yes, if_no = if_yes[:MAX_NAME_LENGTH], if_no[:MAX_NAME_LENGTH]
        self.add(graph.Choose, source=test, if_yes=if_yes, if_no=if_no)

    def say(self, test: str, negated: bool = False) -> None:
        """End with a yes or no in the words offered, turned round by the main clause's `not`."""
        for token in [each for each in self.sentence.tokens if each.text not in "?."][:-1]:
            if token.text in ("if", "when", "without", "because", "and") and min(token.span) > 0:
                break
            if token.tag == "negation" and not token.span <= self.words_read:
                negated = not negated
                self.read(token.span)
        test = self.add(graph.Not, source=test) if negated else test
        self.read(self.sentence.options_span)
        if (words := self.sentence.yes_and_no) != ("yes", "no"):
            self.choose(test, *words)

    def exists(self, objects: str) -> str:
        return self.add(graph.Exists, source=objects)

    def union(self, sets: Sequence[str]) -> str:
        return reduce(lambda first, other: self.add(graph.Join, source=first, other=other), sets)
