"""The manager's grammar: the first rule that applies to a question writes its program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from tame3d.backends.offline.grammar.accounting import Account, account_for
from tame3d.backends.offline.grammar.builder import Match, ProgramBuilder
from tame3d.backends.offline.grammar.choices import end_with_a_choice
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.rules import (
    attributes,
    comparisons,
    counts,
    fits,
    measures,
    objects,
    paths,
    places,
    polar,
    spaces,
)
from tame3d.backends.offline.grammar.sentence import Context, Sentence, read_sentence
from tame3d.backends.offline.grammar.situation import read_situation
from tame3d.language.words import is_cut_short
from tame3d.programs.checker import check
from tame3d.programs.graph import Program
from tame3d.programs.labels import kind_of
from tame3d.programs.world import World

Rule: TypeAlias = Callable[[Sentence, ProgramBuilder], Match | None]

_COMPOSING_TAGS = ("negation", "quantifier", "except", "length", "ordinal")


@dataclass(frozen=True, eq=False)
class Parse:
    """A parsed question, with its program and the words that the program expresses."""

    rule: str
    sentence: Sentence
    situation: tuple[Mention, ...]
    draft: Program | None  # it may only find the subject
    match: Match
    account: Account
    composed: bool  # the program negates, quantifies, connects, walks, measures or names a room
    cut_short: bool  # the question was too long to be read to its end

    @property
    def program(self) -> Program | None:
        """The program that answers the question, if there is one."""
        return self.draft if self.match.answered else None

    @property
    def options(self) -> tuple[str, ...]:
        offered = tuple(option.text for option in self.sentence.options)
        return self.sentence.choices or self.match.options or offered

    @property
    def negated(self) -> bool:
        """Whether the question turns on a negation. The program allows for any that was read."""
        return self.sentence.negated

    @property
    def used(self) -> tuple[str, ...]:
        """The words that shaped the program."""
        return self.account.used

    @property
    def passed_over(self) -> tuple[str, ...]:
        """The words that cannot change the answer."""
        return self.account.passed_over

    @property
    def unread(self) -> tuple[str, ...]:
        """All other words."""
        return tuple(each.text for each in self.account.unread)


def other_choice(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the bed neat or messy? A box cannot tell, but the experts may still measure the bed."""
    return other(s, builder) if s.options and not s.polar else None


def other_polar(s: Sentence, builder: ProgramBuilder) -> Match | None:
    """Is the bed made?"""
    return other(s, builder) if s.polar else None


def other(s: Sentence, builder: ProgramBuilder) -> Match:
    """What is the table made of?"""
    subject = s.named[0].without_words(s.options_span) if s.named else s.destination
    return Match(subject, builder.one(subject) if subject else None, answered=False)


RULES: tuple[Rule, ...] = (
    measures.how_much_more,
    measures.how_far,
    measures.how_large,
    measures.measure_test,
    counts.count_parity,
    counts.more_of,
    counts.count_test,
    counts.how_many_parts,
    counts.how_many,
    comparisons.sameness,
    comparisons.which_of_two,
    attributes.what_color,
    attributes.what_shape,
    attributes.open_or_closed,
    attributes.which_room,
    attributes.which_side,
    attributes.which_way,
    polar.path_to,
    polar.can_reach,
    polar.can_see,
    polar.clear_path,
    polar.am_i_at,
    polar.is_the_one,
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


# These come first under the everyday conventions.
EVERYDAY_RULES: tuple[Rule, ...] = (
    fits.does_it_fit,
    paths.how_far_ahead,
    paths.what_is_in_the_way,
    paths.is_the_way_clear,
    paths.can_get_to,
    spaces.how_much_space,
    spaces.room_size,
    spaces.what_dimensions,
    places.where_is,
    places.what_is_it_on,
    places.list_all,
)


def read(
    question: str, situation: str = "", options: Sequence[str] = (), world: World | None = None
) -> Parse:
    """Parse a question and write its program.

    Args:
        question: The question, in English.
        situation: Where the observer is. It tells which chair "the chair" is.
        options: The answers to choose from, if any. The program's result is then one of them.
        world: The room. If it has the everyday conventions, they apply and its labels are nouns.
            Otherwise SQA3D's apply, and the texts alone decide the program.

    Returns:
        The parse. Its `program` is None if no rule applies, and `unread` lists the words that were
        not understood.

    Example:
        >>> read("Is the wooden chair behind me?").unread
        ('wooden',)
    """
    context = Context()
    if world and world.everyday:
        context = Context(True, frozenset(kind_of(o.label) for o in world.objects), world.has_pose)
    return _read(question, situation, tuple(options), context)


@lru_cache(maxsize=8192)
def _read(question: str, situation: str, options: tuple[str, ...], context: Context) -> Parse:
    sentence = read_sentence(question, options, context)
    said = read_situation(situation, context.labels)
    start = ProgramBuilder(sentence, said)
    rules = (*EVERYDAY_RULES, *RULES) if context.everyday else RULES
    attempts = ((rule, start.copy()) for rule in rules)
    rule, builder, match = next((r, b, m) for r, b in attempts if (m := r(sentence, b)))
    if match.node and match.answered:
        end_with_a_choice(builder, options)
    program = Program(nodes=tuple(builder.nodes))
    # A long description can outgrow the size bound.
    draft = program if match.node and not check(program) else None
    match = match if draft else Match(match.subject, answered=False, hint=match.hint)
    account = account_for(sentence, builder.words_read, builder.modifiers, match.purposive)
    composed = match.answered and (rule in EVERYDAY_RULES or _is_composed(builder))
    return Parse(
        rule.__name__, sentence, said, draft, match, account, composed, is_cut_short(question)
    )


def _is_composed(builder: ProgramBuilder) -> bool:
    sentence = builder.sentence
    read_tags = {
        token.tag
        for token in sentence.tokens
        if token.span <= builder.words_read and token not in sentence.options
    }
    novel = any(
        node.op in ("measure", "join", "connect", "every")
        or any(
            vars(node).get(field) for field in ("forward_m", "left_m", "minus", "than", "stand_at")
        )
        or (node.op == "in_room" and node.room)
        for node in builder.nodes
    )
    return novel or not read_tags.isdisjoint(_COMPOSING_TAGS)
