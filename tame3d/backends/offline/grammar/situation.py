"""What a situation says about where things are: `I am facing the sink, with a door on my left`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from tame3d.backends.offline.grammar.mentions import Mention, Restriction
from tame3d.language.meanings import combined
from tame3d.language.situation import NounContext, find_nouns
from tame3d.language.tokens import Token
from tame3d.language.vocabulary import vocabulary
from tame3d.programs.labels import SUBKIND, affinity


@lru_cache(maxsize=1024)
def read_situation(situation: str, labels: frozenset[str] = frozenset()) -> tuple[Mention, ...]:
    """Return the objects that a situation names, each with what it says of their place."""
    return tuple(map(_statement, find_nouns(situation, labels)))


def stated(labels: Sequence[str], situation: Sequence[Mention]) -> Mention | None:
    """Return what the situation says about where such an object is."""
    placed = (mention for mention in situation if mention.placed)
    return next(
        (m for m in placed for word in labels if affinity(word, m.labels[0]) >= SUBKIND), None
    )


def _statement(context: NounContext) -> Mention:
    places = (replace(each, role="given") for each in _places(context))
    return Mention((context.noun.value,), context.noun.text, restrictions=tuple(places))


def _places(context: NounContext) -> list[Restriction]:
    before, after = _clause(context.before[::-1])[::-1], _clause(context.after)
    said = {word for token in before for word in token.text.split()}
    # In "a chair in front of a table" the direction is not the observer's.
    to_me = context.is_last or len(after) < len(context.after) or any(t.tag == "me" for t in after)
    if said.intersection(vocabulary()["facing"]):
        return [Restriction("direction", "front")]
    if to_me and any(token.tag in ("direction", "hour") for token in after):
        hours = [Restriction("hour", token.value) for token in after if token.tag == "hour"]
        return [*_direction(after), *hours[:1]]
    if said.intersection(vocabulary()["postures"]):
        return [Restriction("observer", "near")]
    return _direction(before) if said & {"my", "me"} else []


def _clause(tokens: Sequence[Token]) -> list[Token]:
    return list(takewhile(lambda token: token.tag not in ("boundary", "and"), tokens))


def _direction(tokens: Sequence[Token]) -> list[Restriction]:
    direction = combined([token.value for token in tokens if token.tag == "direction"])
    return [Restriction("direction", direction)] if direction else []
