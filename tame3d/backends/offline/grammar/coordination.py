"""Mentions joined by `and` or `or`: `are the desk and the door behind me`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import span_of
from tame3d.language.vocabulary import phrase_group
from tame3d.language.words import Span


@dataclass(frozen=True)
class Coordination:
    mentions: tuple[Mention, ...]  # each with what is said of them all
    by: str  # "and" or "or"
    span: Span  # of the joining words
    clauses: bool  # each has a verb of its own


def coordinated(s: Sentence, first: Mention) -> Coordination:
    """`first` and the mentions that one and the same conjunction joins to it."""
    mentions, joiners, clauses = [first], [], False
    for mention in (m for m in s.mentions if m.position > first.position and first.text):
        gap = s.tokens[mentions[-1].end : mention.start]
        joining = [token for token in gap if token.tag in ("and", "or") or token.text == ","]
        if not joining or any(
            t.tag != "filler" or t.text == "how" for t in gap if t not in joining
        ):
            break
        clauses = clauses or any(token.text in phrase_group("auxiliaries") for token in gap)
        mentions.append(mention)
        joiners += [token for token in joining if token.text != ","]
    if len({token.tag for token in joiners}) != 1:
        return Coordination((first,), "and", frozenset(), clauses=False)
    shared = mentions if clauses else sharing(mentions)
    return Coordination(tuple(shared), joiners[0].tag, span_of(joiners), clauses)


def sharing(mentions: Sequence[Mention]) -> list[Mention]:
    """Give what follows the last head to each mention that has nothing after its own."""
    last = after_head(mentions[-1])
    return [mention if after_head(mention) else mention.restricted(*last) for mention in mentions]


def after_head(mention: Mention) -> list[Restriction]:
    return [each for each in mention.restrictions if each.role in ("phrase", "predicate")]
