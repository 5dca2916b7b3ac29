"""Describes each object that a text names by the words around it.

Nothing here knows what "left" or "facing" means: the network learns that from the words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from tame3d.language.situation import find_nouns
from tame3d.language.tokens import Token, tokenise
from tame3d.language.words import split_words
from tame3d.programs.labels import SUBKIND, affinity, singular

_CONTEXT_WORDS = 8
_SIDE = re.compile(r"left|right|hour\d+")
_ARTICLES = frozenset({"a", "an", "the", "some"})
_CLAUSE_ENDS = frozenset({",", ".", ";", "?", "and", "while", "with", "but", "there", "as"})
# Words that are labels in some tables, and far more often something else in a sentence.
_NOT_NOUNS = frozenset({"object", "floor", "ceiling", "stand", "step", "seating", "open", "can"})
# Doing a thing names the object that it is done at.
_IMPLIED = {
    "door": re.compile(r"\b(enter|entr|exit|leav|(walk|came|com|step|go|head)\w* (in|into|out)\b)"),
    "sink": re.compile(r"\b(wash|brush)"),
    "window": re.compile(r"\b(outside|sun)"),
    "stove": re.compile(r"\bcook"),
    "seat": re.compile(r"\b(sit|sat\b|seated)"),
    "bed": re.compile(r"\b(sleep|lying|laying|nap)"),
}


@dataclass(frozen=True)
class NounMention:
    noun: str
    features: tuple[str, ...]


def mirrored(feature: str) -> str:
    """Return the feature that the same text would have in a mirror image of the room."""

    def other_side(match: re.Match[str]) -> str:
        if match[0].startswith("hour"):
            return f"hour{12 - int(match[0][4:]) or 12}"
        return "left" if match[0] == "right" else "right"

    return _SIDE.sub(other_side, feature)


def sentence_features(situation: str) -> tuple[str, ...]:
    words = _words(tokenise(split_words(situation)))
    opening = (f"opens:{first} {second}" for first, second in pairwise(words[:6]))
    return ("sentence", *dict.fromkeys(f"word:{word}" for word in words), *opening)


def read_mentions(text: str, nouns: Set[str], is_question: bool = False) -> list[NounMention]:
    """Describe each noun of a text. `nouns` adds to the vocabulary's, as `kind_of` spells them."""
    found = find_nouns(text, nouns - _NOT_NOUNS, _NOT_NOUNS)
    between = [_words(each.before) for each in found[:1]] + [_words(each.after) for each in found]
    names = [each.noun.value for each in found]
    source = "question" if is_question else "situation"
    mentions = []
    for index, noun in enumerate(names):
        # In "a chest and a shelf behind me", the two share the words on either side.
        first = last = index
        while first > 0 and between[first] in (["and"], [","], [",", "and"]):
            first -= 1
        while last + 1 < len(names) and between[last + 1] in (["and"], [","], [",", "and"]):
            last += 1
        before = [*between[first][::-1], "<noun>" if first else "<start>"]
        after = [*between[last + 1], "<noun>" if last + 1 < len(names) else "<end>"]
        features = [source, f"{source} {min(index, 3)}", f"noun:{noun}"]
        features += [f"listed {index - first}"] * (first < last)
        features += ["named again"] * (noun in names[:index])
        features += [*_context("before", before), *_context("after", after)]
        if after[-1] == "<noun>" and not _CLAUSE_ENDS.intersection(after):
            # "The cup on the table to my left" is to the left as well.
            features += (f"then:{word}" for word in _clause(between[last + 2]))
        if first and not _CLAUSE_ENDS.intersection(before):
            features += (f"earlier:{word}" for word in _clause(between[first - 1][::-1]))
        mentions.append(NounMention(noun, tuple(features)))
    if not is_question:
        sentence = " ".join(_words(tokenise(split_words(text))))
        for noun, cue in _IMPLIED.items():
            is_named = any(affinity(noun, name) >= SUBKIND for name in names)
            if not is_named and (said := cue.search(sentence)):
                mentions.append(NounMention(noun, (f"implied:{noun}", f"implied by:{said[0]}")))
    return mentions


def _words(tokens: Iterable[Token]) -> list[str]:
    """Spell tokens as singular words without articles, with `nine o'clock` as `hour9`."""
    texts = (f"hour{token.value}" if token.tag == "hour" else token.text for token in tokens)
    words = " ".join(texts).replace("right now", "now").split()  # which must not be mirrored
    return [singular(word) for word in words if word not in _ARTICLES]


def _clause(words: Sequence[str]) -> Sequence[str]:
    ends = (index for index, word in enumerate(words) if word in _CLAUSE_ENDS)
    return words[: min(next(ends, len(words)), _CONTEXT_WORDS)]


def _context(side: str, words: Sequence[str]) -> Iterator[str]:
    """Yield features of the words on one side of a noun, the nearest first."""
    clause = _clause(words)
    yield f"{side} 1:{words[0]}"
    yield from (f"{side}:{word}" for word in clause)
    yield from (f"{side}:{a} {b}" for a, b in pairwise(words[: len(clause) + 1]))
    yield from (f"far {side}:{word}" for word in words[len(clause) : _CONTEXT_WORDS])
