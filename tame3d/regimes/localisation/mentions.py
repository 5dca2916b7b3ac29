"""The objects that a text names, each with the words around it.

Nothing here knows what "left" or "facing" means: the network learns that from the words.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise, takewhile

from tame3d.programs.labels import SUBKIND, affinity, kind_of, singular
from tame3d.text import clean_text

MAX_WORDS = 80  # later words are not read
_LONGEST_NOUN = 3
_CONTEXT_WORDS = 8
_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_CLOCK = re.compile(rf"\b(1[0-2]|[1-9]|{'|'.join(_HOURS)})[ -]*(?:o\W*)?clock")
_SIDE = re.compile(r"left|right|hour\d+")
_ARTICLES = frozenset({"a", "an", "the", "some"})
_CLAUSE_ENDS = frozenset({",", ".", ";", "?", "and", "while", "with", "but", "there", "as"})
_BREAKS = _CLAUSE_ENDS | {"i", "am", "is", "are", "my", "me", "on", "in", "to", "facing"}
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


def split_words(text: str) -> list[str]:
    """Lower-case singular words and punctuation, with `nine o'clock` as `hour9`."""

    def hour(match: re.Match[str]) -> str:
        return f"hour{match[1] if match[1].isdigit() else _HOURS.index(match[1]) + 1}"

    words = re.findall(r"[^\W_]+|[,.;?]", _CLOCK.sub(hour, clean_text(text).casefold()))
    return [singular(word) for word in words if word not in _ARTICLES][:MAX_WORDS]


def mirrored(feature: str) -> str:
    """The feature that the same text would have in a mirror image of the room."""

    def other_side(match: re.Match[str]) -> str:
        if match[0].startswith("hour"):
            return f"hour{12 - int(match[0][4:]) or 12}"
        return "left" if match[0] == "right" else "right"

    return _SIDE.sub(other_side, feature)


def sentence_features(situation: str) -> tuple[str, ...]:
    words = _with_intensifiers(split_words(situation))
    opening = (f"opens:{first} {second}" for first, second in pairwise(words[:6]))
    return ("sentence", *dict.fromkeys(f"word:{word}" for word in words), *opening)


def read_mentions(text: str, nouns: Set[str], is_question: bool = False) -> list[NounMention]:
    """The mentions of `nouns`, which are spelt as `kind_of` spells them."""
    words = _with_intensifiers(split_words(text))
    spans = list(_noun_spans(words, nouns))
    starts, ends = [*(start for start, _ in spans), len(words)], [0, *(end for _, end in spans)]
    between = [words[end:start] for end, start in zip(ends, starts, strict=True)]
    names = [kind_of(" ".join(words[start:end])) for start, end in spans]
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
        sentence = " ".join(words)
        for noun, cue in _IMPLIED.items():
            is_named = any(affinity(noun, name) >= SUBKIND for name in names)
            if not is_named and (said := cue.search(sentence)):
                mentions.append(NounMention(noun, (f"implied:{noun}", f"implied by:{said[0]}")))
    return mentions


def _with_intensifiers(words: Sequence[str]) -> list[str]:
    """Respell the `right` of "right behind me", which is no side and must not be mirrored."""
    places = ("behind", "in", "next", "beside", "above", "under", "below", "by", "now", "at")
    return [
        "just" if word == "right" and before != "my" and after in places else word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
    ]


def _noun_spans(words: Sequence[str], nouns: Set[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each noun, the longest where several start together."""
    start = 0
    while start < len(words):
        run = list(takewhile(lambda word: word not in _BREAKS, words[start:][:_LONGEST_NOUN]))
        while run and ((noun := kind_of(" ".join(run))) not in nouns or noun in _NOT_NOUNS):
            run.pop()
        if run:
            yield start, start + len(run)
        start += len(run) or 1


def _clause(words: Sequence[str]) -> Sequence[str]:
    ends = (index for index, word in enumerate(words) if word in _CLAUSE_ENDS)
    return words[: min(next(ends, len(words)), _CONTEXT_WORDS)]


def _context(side: str, words: Sequence[str]) -> Iterator[str]:
    """Features of the words on one side of a noun, the nearest first."""
    clause = _clause(words)
    yield f"{side} 1:{words[0]}"
    yield from (f"{side}:{word}" for word in clause)
    yield from (f"{side}:{a} {b}" for a, b in pairwise(words[: len(clause) + 1]))
    yield from (f"far {side}:{word}" for word in words[len(clause) : _CONTEXT_WORDS])
