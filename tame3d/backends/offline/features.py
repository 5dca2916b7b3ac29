"""A question's labels as rows of numbers, for an expert's scorer."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.grammar import RULES, Parse
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.prior import Prior, contexts
from tame3d.backends.offline.situation import stated
from tame3d.backends.offline.survey import ANSWER_FEATURES, CONTEXT_FEATURES, Survey
from tame3d.backends.offline.words import is_unknown
from tame3d.geometry.frames import Floats
from tame3d.programs.colors import COLOR_NAMES
from tame3d.programs.labels import BROADER, affinity, singular
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading
from tame3d.records.matching import Matching, canonical

BUCKETS = 2**15  # pairs of a word and a meaning are hashed into this many weights
_CUES = 14
_FITTING = ANSWER_FEATURES.index("fitting")
_IDLE_TAGS = ("determiner", "boundary", "filler", "me")
_BINNED = {
    "length": 0.4,
    "width": 0.4,
    "aspect": 0.25,
    "lightness": 0.7,
    "redness": 0.7,
    "yellowness": 0.7,
}
_BINNED_COLUMNS = [CONTEXT_FEATURES.index(name) for name in _BINNED]
_BIN_WIDTHS = np.array(list(_BINNED.values()))
_RULE_NAMES = [rule.__name__ for rule in RULES]
_COMMON = (
    *("yes", "no", "odd", "even", "0", "1", "2", "3", "rectangular", "square", "round"),
    *("front", "left", "behind", "right", *COLOR_NAMES[:4]),
)
_RELATIONS = ("on", "above", "under", "near", "between", "clock", "left", "right", "behind")


@dataclass(frozen=True)
class Wording:
    """What text alone says about each label. Both experts share it, in every round."""

    answers: list[str]
    meanings: list[str]
    plural: Floats  # (labels,)
    first_spelling: Floats  # (labels,): 1 for the first label with each meaning
    dense: Floats  # (labels, features)
    codes: NDArray[np.uint64]  # (labels,): hashes of the meanings
    pairs: NDArray[np.int32]  # (labels, cues), into the buckets; 0 pads
    rule: int


@dataclass(frozen=True)
class Rows:
    dense: NDArray[np.float32]  # (labels, features)
    pairs: NDArray[np.int32]
    rule: int
    geometric: Floats  # (labels,): probabilities from the program's draws alone


def wording(reading: Parse, candidates: Sequence[str], prior: Prior, matching: Matching) -> Wording:
    """`<OTHER>` gets the last row."""
    answers = [canonical(candidate, matching) for candidate in candidates]
    meanings = [meaning(candidate) for candidate in candidates]
    first = [meanings.index(meant) == index for index, meant in enumerate(meanings)]
    about = _about_question(reading)
    per_label = [_about_answer(reading, answer) for answer in answers]
    dense = np.zeros((len(answers) + 1, len(_about_answer(reading, "")) + 1))
    dense[:-1, :-1], dense[-1, -1] = np.reshape(per_label, (-1, dense.shape[1] - 1)), 1.0
    columns = [dense, prior.features(contexts(reading), answers), np.tile(about, (len(dense), 1))]
    codes = _hashes([*meanings, ""])
    return Wording(
        answers=[answer.casefold() for answer in answers],
        meanings=meanings,
        plural=np.array([*map(_is_plural, answers), False], dtype=float),
        first_spelling=np.array([*first, False], dtype=float),
        dense=np.hstack(columns),
        codes=codes,
        pairs=_pairs(_word_cues(reading), codes),
        rule=_RULE_NAMES.index(reading.rule),
    )


def rows(words: Wording, survey: Survey) -> Rows:
    found = [_row(survey, meant) for meant in words.meanings]
    table = survey.table[[*(row for row, _ in found), -1]]
    exact = np.array([*(is_exact for _, is_exact in found), False], dtype=float)
    shares = table[:, 0] * exact * words.first_spelling
    shares[-1] = max(sum(survey.results.values()) - shares.sum(), 0.0)
    geometric = survey.trust * shares + (1 - survey.trust * shares.sum()) / len(shares)
    labels = {label.casefold() for label in survey.suggestions}
    columns = [
        np.log(geometric + 0.03) / 2,
        np.log(table[:, 0] + 0.03) / 2,
        exact,
        [*(answer in labels for answer in words.answers), False],
        words.plural * table[:, _FITTING],
    ]
    context = survey.context[None].repeat(len(table), axis=0)
    dense = np.concatenate([np.array(columns).T, table, words.dense, context], 1, dtype=np.float32)
    pairs = np.hstack([words.pairs, _pairs(_measure_cues(words, survey), words.codes)])
    return Rows(dense, pairs, words.rule, geometric)


def _row(survey: Survey, meant: str) -> tuple[int, bool]:
    """An `office chair` in the room also speaks for the answer `chair`."""
    if meant in survey.rows:
        return survey.rows[meant], True
    if survey.suggestions:
        for label in survey.suggestions:
            if affinity(meant, label) >= BROADER:
                return survey.rows[meaning(label)], False
    return -1, False


@lru_cache(maxsize=8192)
def _about_question(reading: Parse) -> tuple[float, ...]:
    sentence, subject = reading.sentence, reading.match.subject
    return (
        *(reading.rule == name for name in _RULE_NAMES),
        *(bool(subject and subject.relation == relation) for relation in _RELATIONS),
        *(bool(subject and subject.direction == way) for way in ("front", "behind")),
        bool(subject and subject.direction in ("left", "right")),
        bool(subject and subject.hour),
        bool(subject and subject.rank == "closest"),
        bool(subject and subject.rank == "farthest"),
        bool(subject and subject.plural),
        bool(subject and subject.support),
        bool(subject and subject.labels),
        bool(sentence.uses),
        sentence.cues("other"),
        sentence.asks("where"),
        sentence.asks("how"),
        "directly" in sentence.words or "direct" in sentence.words,
        bool(sentence.turn_left_deg),
        bool(sentence.options),
        "are" in sentence.words,
        reading.match.answered,
        min(len(sentence.unknown_words), 4) / 2,
        min(len(sentence.named), 3) / 2,
        min(len(sentence.words), 24) / 10 - 1,
        min(sum(map(is_unknown, sentence.tokens)), 2),
        sentence.words[:1] not in (("what",), ("is",), ("how",), ("can",), ("which",)),
    )


@lru_cache(maxsize=65_536)  # each fold of a fit asks again
def _about_answer(reading: Parse, answer: str) -> tuple[float, ...]:
    sentence, subject, meant = reading.sentence, reading.match.subject, meaning(answer)
    options = [meaning(option) for option in reading.options]
    said = stated([meant], reading.situation)
    subject_said = stated(subject.labels, reading.situation) if subject else None
    subject_way = subject_said.direction if subject_said else None
    nouns = [token.value for token in sentence.tokens if token.tag == "noun"]
    turn_deg = sentence.turn_left_deg or 0.0
    asked = subject.direction if subject else None
    seen_as_asked = _agreement(subject_way, asked or "front", turn_deg)
    return (
        *(meant == common for common in _COMMON),
        meant in options,
        options[:1] == [meant],
        f" {answer} " in f" {' '.join(sentence.words)} ",
        any(affinity(noun, meant) >= BROADER for noun in nouns),
        max((affinity(use, meant) for use in sentence.uses), default=0.0),
        bool(sentence.uses) and affinity(sentence.uses[0], meant) > BROADER,
        any(mention.labels[0] == meant for mention in reading.situation),
        _agreement(said.direction if said else None, sentence.direction),
        bool(said and (said.to_observer or said.direction == "front")),
        _agreement(subject_way, meant),
        seen_as_asked * ((meant == "yes") - (meant == "no")),
        _is_plural(answer),
        _is_plural(answer) and ("are" in sentence.words or bool(subject and subject.plural)),
        meant in DIRECTION_TURNS_DEG and "_" in meant,
    )


def _is_plural(answer: str) -> bool:
    last_word = answer.rpartition(" ")[2]
    return singular(last_word) != last_word


def _agreement(said: str | None, asked: str | None, turn_deg: float = 0.0) -> float:
    """The cosine between two directions, or 0 if either is none."""
    if said not in DIRECTION_TURNS_DEG or asked not in DIRECTION_TURNS_DEG:
        return 0.0
    return heading(DIRECTION_TURNS_DEG[said] - DIRECTION_TURNS_DEG[asked] - turn_deg).real


@lru_cache(maxsize=8192)
def _word_cues(reading: Parse) -> NDArray[np.uint64]:
    """Padded with zeros to `_CUES`."""
    keys = contexts(reading)
    telling = [token.value for token in reading.sentence.tokens if token.tag not in _IDLE_TAGS]
    cues = _hashes(list(dict.fromkeys([*keys[:4], keys[5], *telling]))[:_CUES])
    return np.concatenate([cues, np.zeros(_CUES - len(cues), dtype=np.uint64)])


def _measure_cues(words: Wording, survey: Survey) -> NDArray[np.uint64]:
    """Coarse measurements act as words do: `large` comes to go with a long table."""
    values = survey.context[_BINNED_COLUMNS]
    bins = np.floor(values / _BIN_WIDTHS).clip(-15, 15) + 16 + 32 * np.arange(len(values))
    codes = (bins.astype(np.uint64) + np.uint64(1024 * words.rule)) * np.uint64(2_654_435_761)
    return np.where(values != 0, codes, np.uint64(0))


def _hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    return np.array([zlib.crc32(text.encode(errors="replace")) | 1 for text in texts], np.uint64)


def _pairs(cues: NDArray[np.uint64], meanings: NDArray[np.uint64]) -> NDArray[np.int32]:
    """The bucket of each meaning with each cue; 0 for padding."""
    return ((meanings[:, None] * cues >> np.uint64(20)) % BUCKETS).astype(np.int32)
