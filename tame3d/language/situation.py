"""Finds the nouns of a situation, such as `I am facing the sink, with a door on my left`.

The grammar turns the words around each noun into a place, and the localiser into features.
"""

from collections.abc import Set
from dataclasses import dataclass

from tame3d.language.tokens import Token, tokenise
from tame3d.language.words import split_words


@dataclass(frozen=True)
class NounContext:
    noun: Token
    before: tuple[Token, ...]  # back to the previous noun, in reading order
    after: tuple[Token, ...]  # up to the next noun
    is_last: bool


def find_nouns(
    text: str, labels: Set[str] = frozenset(), skipped: Set[str] = frozenset()
) -> list[NounContext]:
    """Find the vocabulary's nouns and `labels` in a text, apart from the words in `skipped`."""
    tokens = tuple(tokenise(split_words(text), labels))
    nouns = [i for i, t in enumerate(tokens) if t.tag == "noun" and t.text not in skipped]
    ends = [*nouns[1:], len(tokens)]
    return [
        NounContext(tokens[i], tokens[previous + 1 : i], tokens[i + 1 : end], end == len(tokens))
        for previous, i, end in zip([-1, *nouns], nouns, ends, strict=False)
    ]
