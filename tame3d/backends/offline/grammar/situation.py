"""What a situation says about where things are: `I am facing the sink, with a door on my left`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from tame3d.backends.offline.grammar.mentions import Mention, Restriction, combined
from tame3d.language.words import Token, split_words, tokenise, vocabulary
from tame3d.programs.labels import SUBKIND, affinity

_CLAUSE_ENDS = ("noun", "boundary", "and")


@lru_cache(maxsize=1024)
def read_situation(situation: str) -> tuple[Mention, ...]:
    """The objects that it names, each with what it says of their place."""
    tokens = tokenise(split_words(situation))
    return tuple(_statement(tokens, i) for i, token in enumerate(tokens) if token.tag == "noun")


def stated(labels: Sequence[str], situation: Sequence[Mention]) -> Mention | None:
    """What the situation says about where such an object is."""
    placed = (mention for mention in situation if mention.placed)
    return next(
        (m for m in placed for word in labels if affinity(word, m.labels[0]) >= SUBKIND), None
    )


def _statement(tokens: Sequence[Token], index: int) -> Mention:
    places = (replace(each, role="given") for each in _places(tokens, index))
    return Mention((tokens[index].value,), tokens[index].text, restrictions=tuple(places))


def _places(tokens: Sequence[Token], index: int) -> list[Restriction]:
    ends = [i for i, token in enumerate(tokens) if token.tag in _CLAUSE_ENDS]
    start = max((i + 1 for i in ends if i < index), default=0)
    end = min((i for i in ends if i > index), default=len(tokens))
    before, after = tokens[start:index], tokens[index + 1 : end]
    said = {word for token in before for word in token.text.split()}
    # In "a chair in front of a table" the direction is not the observer's.
    to_me = end == len(tokens) or tokens[end].tag != "noun" or any(t.tag == "me" for t in after)
    if said.intersection(vocabulary()["facing"]):
        return [Restriction("direction", "front")]
    if to_me and any(token.tag in ("direction", "hour") for token in after):
        hours = [Restriction("hour", token.value) for token in after if token.tag == "hour"]
        return [*_direction(after), *hours[:1]]
    if said.intersection(vocabulary()["postures"]):
        return [Restriction("observer", "near")]
    return _direction(before) if said & {"my", "me"} else []


def _direction(tokens: Sequence[Token]) -> list[Restriction]:
    direction = combined([token.value for token in tokens if token.tag == "direction"])
    return [Restriction("direction", direction)] if direction else []
