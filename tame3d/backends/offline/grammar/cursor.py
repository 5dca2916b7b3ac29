"""A place among tokens, from which phrases are read."""

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from tame3d.language.tokens import END, Token, span_of
from tame3d.language.vocabulary import phrase_group
from tame3d.language.words import Span

Phrases: TypeAlias = frozenset[str] | tuple[str, ...]

_MOST_TOKENS = 7  # in one phrase


@cache
def _beginnings(phrases: Phrases) -> frozenset[str]:
    splits = [phrase.split() for phrase in phrases]
    return frozenset(" ".join(words[: end + 1]) for words in splits for end in range(len(words)))


class Cursor:
    """Each `take` moves on only if it matches. To go back, set `index`."""

    def __init__(self, tokens: Sequence[Token], index: int = 0) -> None:
        self.tokens = tokens
        self.index = index
        self._length = len(tokens)

    @property
    def done(self) -> bool:
        return self.index >= self._length

    def peek(self, ahead: int = 0) -> Token:
        """Return the token that many places on, or back; `END` beyond either end."""
        index = self.index + ahead
        return self.tokens[index] if 0 <= index < self._length else END

    def take_tag(self, *tags: str) -> Token | None:
        if self.index >= self._length or (token := self.tokens[self.index]).tag not in tags:
            return None
        self.index += 1
        return token

    def take_text(self, phrases: Phrases) -> str | None:
        """Take the longest of `phrases` that the next tokens spell."""
        if self.index >= self._length or self.tokens[self.index].text not in _beginnings(phrases):
            return None
        texts = [token.text for token in self.tokens[self.index : self.index + _MOST_TOKENS]]
        for count in range(len(texts), 0, -1):
            if (phrase := " ".join(texts[:count])) in phrases:
                self.index += count
                return phrase
        return None

    def take(self, group: str) -> str | None:
        """Take a phrase of one of the vocabulary's groups."""
        return self.take_text(phrase_group(group))

    def skip(self, group: str) -> None:
        while self.take(group):
            pass

    def span_from(self, start: int) -> Span:
        return span_of(self.tokens[start : self.index])
