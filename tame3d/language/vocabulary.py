"""Looks words and phrases up in `vocabulary.yaml`, and corrects spelling against it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from tame3d.language.spelling import correction
from tame3d.language.words import respellings, split_words, stems
from tame3d.programs.colors import COLOR_NAMES, color_word
from tame3d.programs.labels import SUBKIND, affinity, kind_of, known_names, room_names, singular
from tame3d.units import NUMBER_WORDS, UNIT_NAMES


@cache
def vocabulary() -> dict[str, Any]:
    return dict(yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader))


@cache
def stemmed_table(name: str) -> dict[str, frozenset[str]]:
    return {key: frozenset(map(stems, phrases)) for key, phrases in vocabulary()[name].items()}


@cache
def phrase_group(name: str) -> frozenset[str]:
    """Return a group of the vocabulary's `phrases`, or the keys of one of its tables."""
    return frozenset(vocabulary()["phrases"].get(name) or vocabulary()[name])


def is_one_of(group: str, labels: Sequence[str]) -> bool:
    """Return whether the first of `labels` names a kind that the vocabulary lists under `group`."""
    return bool(labels) and _is_one_of(group, labels[0])


def is_known_label(label: str) -> bool:
    """Return whether an object's label is, or ends in, a noun of the vocabulary."""
    return kind_of(label).rpartition(" ")[2] in _noun_words()


def find_corrections(words: Iterable[str], labels: Set[str]) -> tuple[tuple[str, str], ...]:
    """Return each word that `correct_spelling` changes, with what it becomes."""
    pairs = ((word, " ".join(correct_spelling([word], labels))) for word in words)
    return tuple(dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]))


def correct_spelling(words: Iterable[str], labels: Set[str] = frozenset()) -> list[str]:
    """Correct typos. A word that occurs in one of `labels` is never changed."""
    kept = _words_of(frozenset(labels))
    return [part for w in words for part in ((w,) if singular(w) in kept else _corrected(w))]


@lru_cache(maxsize=64)
def _words_of(labels: frozenset[str]) -> frozenset[str]:
    return frozenset(word for label in labels for word in label.split())


@lru_cache(maxsize=4096)
def _is_one_of(group: str, label: str) -> bool:
    return any(affinity(kind, label) >= SUBKIND for kind in vocabulary()[group])


@cache
def _entries() -> list[tuple[str, str, str]]:
    """List each phrase as written, with its tag and value."""
    words = vocabulary()

    def grouped(tag: str, table: Mapping[str, Iterable[str]]) -> list[tuple[str, str, str]]:
        return [(phrase, tag, str(value)) for value, group in table.items() for phrase in group]

    units: dict[str, list[str]] = {
        unit: [n for n in names if n.isalpha() and n != "in"] for unit, names in UNIT_NAMES.items()
    }
    return [
        *((word, "filler", word) for word in words["fillers"]),
        *((name, "room", kind) for name, kind in room_names().items()),
        *((name, "noun", kind_of(name)) for name in [*sorted(known_names()), *words["nouns"]]),
        *((name, "noun", label) for name, label in words["stand_ins"].items()),
        *((phrase, tag, phrase) for tag, phrases in words["tags"].items() for phrase in phrases),
        *grouped("unit", units),
        *(entry for tag, table in words["valued_tags"].items() for entry in grouped(tag, table)),
    ]


@cache
def lexicon() -> dict[str, tuple[str, str]]:
    """Map each stemmed phrase to its tag and value. Later entries override earlier ones."""
    return {stems(phrase): (tag, value) for phrase, tag, value in _entries()}


@cache
def _grammar_words() -> dict[str, object]:
    """Map each word to which a typo may be corrected to its meaning."""
    words = vocabulary()
    tables = [words[name] for name in ("cues", "comparatives", "answers", "phrases", "bounds")]
    phrases = [
        *(phrase for phrase, _, _ in _entries()),
        *(phrase for table in tables for group in table.values() for phrase in group),
        *(*words["dimensions"], *words["graded"], *respellings()),
        *(word for group in words["decisive"].values() for word in group),
        *(*COLOR_NAMES, *NUMBER_WORDS),
    ]
    plurals = (noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s") for noun in _noun_words())
    written = [*(word for phrase in phrases for word in phrase.split()), *plurals]
    return {word: lexicon().get(stems(word), stems(word)) for word in written}


@cache
def known_stems() -> frozenset[str]:
    uses = (word for use in vocabulary()["uses"] for p in use["for"] for word in p.split())
    return frozenset(map(singular, [*_grammar_words(), *uses]))


@cache
def _noun_words() -> frozenset[str]:
    nouns = (phrase for phrase, (tag, _) in lexicon().items() if tag == "noun")
    return frozenset(word for noun in nouns for word in noun.split())


@lru_cache(maxsize=16_384)
def _corrected(word: str) -> tuple[str, ...]:
    if singular(word) in known_stems() or color_word(word):
        return (word,)
    corrected = correction(word, _grammar_words())
    return (word,) if corrected == word else tuple(split_words(corrected))
