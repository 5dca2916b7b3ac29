"""A question's labels as rows of numbers, for an expert's scorer."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.grammar import RULES, Reading
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.prior import Prior, contexts
from tame3d.backends.offline.sentence import stated
from tame3d.backends.offline.survey import Survey
from tame3d.geometry.frames import Floats
from tame3d.programs.colors import COLOR_NAMES
from tame3d.programs.labels import BROADER, affinity, singular
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading
from tame3d.records.matching import Matching, canonical

BUCKETS = 2**15  # pairs of a word and a meaning are hashed into this many weights
_CUES = 16
_RULE_NAMES = [rule.__name__ for rule in RULES]
_COMMON = (
    *("yes", "no", "odd", "even", "0", "1", "2", "3", "rectangular", "square", "round"),
    *("front", "left", "behind", "right", *COLOR_NAMES[:4]),
)
_RELATIONS = ("on", "above", "under", "near", "between", "clock", "left", "right", "behind")


@dataclass(frozen=True)
class Wording:
    """What text alone says about each label. Both experts share it, in every round."""

    meanings: list[str]
    first_spelling: Floats  # (labels,): 1 for the first label with each meaning
    dense: Floats  # (labels, features)
    pairs: NDArray[np.int32]  # (labels, cues), into the buckets; 0 pads
    rule: int


@dataclass(frozen=True)
class Rows:
    dense: NDArray[np.float32]  # (labels, features)
    pairs: NDArray[np.int32]
    rule: int
    geometric: Floats  # (labels,): probabilities from the program's draws alone


def wording(
    reading: Reading, candidates: Sequence[str], prior: Prior, matching: Matching
) -> Wording:
    """`<OTHER>` gets the last row."""
    answers = [canonical(candidate, matching) for candidate in candidates]
    meanings = [meaning(candidate) for candidate in candidates]
    first = [meanings.index(meant) == index for index, meant in enumerate(meanings)]
    about = _about_question(reading)
    per_label = [_about_answer(reading, answer) for answer in answers]
    dense = np.zeros((len(answers) + 1, len(_about_answer(reading, "")) + 1))
    dense[:-1, :-1], dense[-1, -1] = np.reshape(per_label, (-1, dense.shape[1] - 1)), 1.0
    columns = [dense, prior.features(contexts(reading), answers), np.tile(about, (len(dense), 1))]
    return Wording(
        meanings=meanings,
        first_spelling=np.array([*first, False], dtype=float),
        dense=np.hstack(columns),
        pairs=_pairs(reading, [*meanings, ""]),
        rule=_RULE_NAMES.index(reading.rule),
    )


def rows(words: Wording, survey: Survey) -> Rows:
    found = [_row(survey, meant) for meant in words.meanings]
    table = survey.table[[*(row for row, _ in found), -1]]
    exact = np.array([*(is_exact for _, is_exact in found), False], dtype=float)
    shares = table[:, 0] * exact * words.first_spelling
    shares[-1] = max(sum(survey.results.values()) - shares.sum(), 0.0)
    geometric = survey.trust * shares + (1 - survey.trust * shares.sum()) / len(shares)
    dense = np.column_stack(
        [
            table,
            np.log(table[:, 0] + 0.03) / 2,
            exact,
            words.dense,
            np.tile(survey.context, (len(table), 1)),
        ]
    )
    return Rows(dense.astype(np.float32), words.pairs, words.rule, geometric.clip(0))


def _row(survey: Survey, meant: str) -> tuple[int, bool]:
    """An `office chair` in the room also speaks for the answer `chair`."""
    if meant in survey.rows:
        return survey.rows[meant], True
    if survey.suggestions:
        for label in survey.suggestions:
            if affinity(meant, label) >= BROADER:
                return survey.rows[meaning(label)], False
    return -1, False


def _about_question(reading: Reading) -> list[float]:
    sentence, subject = reading.sentence, reading.match.subject
    return [
        *(reading.rule == name for name in _RULE_NAMES),
        *(bool(subject and subject.relation == relation) for relation in _RELATIONS),
        *(bool(subject and subject.direction == way) for way in ("front", "behind")),
        bool(subject and subject.direction in ("left", "right")),
        bool(subject and subject.hour),
        bool(subject and subject.rank == "closest"),
        bool(subject and subject.rank == "farthest"),
        bool(subject and subject.plural),
        bool(sentence.uses),
        bool(sentence.turn_left_deg),
        bool(sentence.options),
        "are" in sentence.words,
        reading.match.answered,
        min(len(sentence.unknown_words), 4) / 2,
        min(len(sentence.named), 3) / 2,
    ]


def _about_answer(reading: Reading, answer: str) -> list[float]:
    sentence, subject, meant = reading.sentence, reading.match.subject, meaning(answer)
    options = [meaning(option) for option in reading.options]
    said = stated([meant], reading.situation)
    subject_said = stated(subject.labels, reading.situation) if subject else None
    last_word = answer.rpartition(" ")[2]
    nouns = [token.value for token in sentence.tokens if token.tag == "noun"]
    turn_deg = sentence.turn_left_deg or 0.0
    asked = subject.direction if subject else None
    seen_as_asked = _agreement(subject_said and subject_said.direction, asked or "front", turn_deg)
    return [
        *(meant == common for common in _COMMON),
        meant in options,
        options[:1] == [meant],
        f" {answer} " in f" {' '.join(sentence.words)} ",
        any(affinity(noun, meant) >= BROADER for noun in nouns),
        max((affinity(use, meant) for use in sentence.uses), default=0.0),
        bool(sentence.uses) and affinity(sentence.uses[0], meant) > BROADER,
        any(mention.labels[0] == meant for mention in reading.situation),
        _agreement(said and said.direction, sentence.direction),
        bool(said and (said.to_observer or said.direction == "front")),
        _agreement(subject_said and subject_said.direction, meant),
        seen_as_asked * ((meant == "yes") - (meant == "no")),
        singular(last_word) != last_word,
        meant in DIRECTION_TURNS_DEG and "_" in meant,
    ]


def _agreement(said: str | None, asked: str | None, turn_deg: float = 0.0) -> float:
    """The cosine between two directions, or 0 if either is none."""
    if said not in DIRECTION_TURNS_DEG or asked not in DIRECTION_TURNS_DEG:
        return 0.0
    return heading(DIRECTION_TURNS_DEG[said] - DIRECTION_TURNS_DEG[asked] - turn_deg).real


def _pairs(reading: Reading, meanings: Sequence[str]) -> NDArray[np.int32]:
    telling = [
        t.value
        for t in reading.sentence.tokens
        if t.tag not in ("determiner", "boundary", "filler", "me")
    ]
    cues = list(dict.fromkeys([*contexts(reading)[:4], contexts(reading)[5], *telling]))[:_CUES]
    cue_codes = np.array([zlib.crc32(cue.encode()) for cue in cues], dtype=np.uint64)
    codes = np.array([zlib.crc32(meant.encode()) | 1 for meant in meanings], dtype=np.uint64)
    pairs = np.zeros((len(meanings), _CUES), dtype=np.int32)
    pairs[:, : len(cues)] = 1 + (codes[:, None] * cue_codes >> np.uint64(16)) % (BUCKETS - 1)
    return pairs
