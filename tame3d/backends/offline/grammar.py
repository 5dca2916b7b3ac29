"""The manager's grammar: the first rule that applies to a question writes its program."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from tame3d.backends.offline.drafting import Match, ProgramBuilder
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.rules import attributes, comparisons, counts, objects, polar
from tame3d.backends.offline.sentence import Sentence, read_sentence
from tame3d.backends.offline.situation import read_situation
from tame3d.programs.checker import check
from tame3d.programs.graph import Program


@dataclass(frozen=True, eq=False)
class Parse:
    """All that the manager makes of a question."""

    rule: str
    sentence: Sentence
    situation: tuple[Mention, ...]
    draft: Program | None  # it may only find the subject
    match: Match
    used: tuple[str, ...] = ()  # words that shaped the program
    passed_over: tuple[str, ...] = ()  # words that cannot change the answer
    unread: tuple[str, ...] = ()  # all other words

    @property
    def negated(self) -> bool:
        """Whether the question turns on a denial. The program, if any, already allows for it."""
        return self.sentence.negated

    @property
    def program(self) -> Program | None:
        """The program that answers the question, if there is one."""
        return self.draft if self.match.answered else None

    @property
    def options(self) -> tuple[str, ...]:
        return self.match.options or tuple(option.text for option in self.sentence.options)


Reading = Parse  # its name in the first release


def other_choice(s: Sentence, draft: ProgramBuilder) -> Match | None:
    """Is the door open or closed? A box cannot tell, but the experts may still measure the door."""
    return other(s, draft) if s.options and not s.polar else None


def other_polar(s: Sentence, draft: ProgramBuilder) -> Match | None:
    """Is the bed made?"""
    return other(s, draft) if s.polar else None


def other(s: Sentence, draft: ProgramBuilder) -> Match:
    """What is the table made of?"""
    subject = s.named[0] if s.named else s.destination
    return Match(subject, draft.one(subject) if subject else None, answered=False)


RULES: tuple[Callable[[Sentence, ProgramBuilder], Match | None], ...] = (
    counts.count_parity,
    counts.count_test,
    counts.more_of,
    counts.how_many_parts,
    counts.how_many,
    comparisons.sameness,
    comparisons.which_of_two,
    attributes.what_color,
    attributes.what_shape,
    attributes.how_far,
    attributes.which_side,
    attributes.which_way,
    polar.path_to,
    polar.can_reach,
    polar.can_see,
    polar.clear_path,
    polar.am_i_at,
    polar.is_colored,
    polar.is_there,
    comparisons.which_named,
    objects.what_for,
    objects.what_by_anchor,
    objects.what_object,
    other_choice,
    other_polar,
    other,
)


@lru_cache(maxsize=8192)
def read(question: str, situation: str = "", options: tuple[str, ...] = ()) -> Parse:
    """Parse a question and write its program, from the texts alone."""
    sentence, said = read_sentence(question), read_situation(situation)
    drafts = ((rule, ProgramBuilder(sentence, said)) for rule in RULES)
    rule, draft, match = next((r, d, m) for r, d in drafts if (m := r(sentence, d)))
    program = Program(nodes=tuple(draft.nodes))
    if match.node is None or check(program):  # a long description can outgrow the size bound
        return Parse(rule.__name__, sentence, said, None, Match(match.subject, answered=False))
    if sentence.negated:  # no rule reads a denial, and ignoring it would give the opposite
        match = replace(match, answered=False)
    return Parse(rule.__name__, sentence, said, program, match)
