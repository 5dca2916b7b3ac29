"""Corrects a misspelt word to a known one."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from string import ascii_lowercase

from spellchecker import SpellChecker

_SHORT_WORD = 3
_LONGEST_WORD = 20
_LONG_WORD = 8  # from this length on, a second edit is allowed


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()


def is_english(word: str) -> bool:
    return word in _dictionary()


def single_edits(word: str) -> Iterator[set[str]]:
    """Yield the words that are one edit from `word`, by kind of edit, the likeliest first.

    Two letters are exchanged, or one is missing, extra or wrong.
    """
    cuts = [(word[:index], word[index:]) for index in range(len(word) + 1)]
    yield {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
    yield {head + letter + tail for head, tail in cuts for letter in ascii_lowercase}
    yield {head + tail[1:] for head, tail in cuts if tail}
    yield {head + letter + tail[1:] for head, tail in cuts if tail for letter in ascii_lowercase}


def correction(word: str, known: Mapping[str, object]) -> str:
    """Return the known word, or two, that `word` misspells; else `word` itself.

    `known` gives each word's meaning. An English word is never changed, so a cable does not become
    a table. Nor is a word that misspells two meanings equally well.
    """
    if not (3 <= len(word) <= _LONGEST_WORD and word.isascii() and word.isalpha()):
        return word
    exchanged, *others = (known.keys() & each for each in single_edits(word))
    # People seldom mistype a first letter. Where they have, or the word is short, the kind of edit
    # tells little: "gre" is as likely "are" as "grey".
    likely = [{each for each in kind if each[0] == word[0]} for kind in others]
    unlikely = set().union(*others)
    if all(len(each) < _SHORT_WORD and each[0] != word[0] for each in unlikely):
        unlikely.clear()  # too little is left of the word, though it rivals others, as in "kcm"
    ranked = [exchanged, *(likely if len(word) > _SHORT_WORD else []), unlikely]
    candidates = next(filter(None, ranked), set())
    if not candidates:
        halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1))
        candidates = {" ".join(pair) for pair in halves if all(half in known for half in pair)}
    if not candidates and len(word) >= _LONG_WORD:
        alike = [other for other in known if other[0] == word[0]]
        candidates = set(get_close_matches(word, alike, n=1, cutoff=0.85))
    meanings = {known.get(each, each) for each in candidates}
    return min(candidates) if len(meanings) == 1 and not is_english(word) else word
