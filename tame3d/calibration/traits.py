"""Categorical features for the fusion: the kind of question, and the kind of answer."""

import re
from functools import lru_cache

import numpy as np

from tame3d.calibration.grading import GradedScores
from tame3d.records.scores import Ints, Scores, Texts, pick, texts
from tame3d.units import NUMBER_WORDS

QUESTION = "question: "  # starts each trait that depends on the kind of question

# Stored calibrations have weights for these kinds, so their meanings are fixed.
_ANSWER_KINDS = {
    "yes or no": "yes|no|true|false",
    "parity": "odd|even",
    "number": "|".join([r"[-+]?\d.*", *(word for word, n in NUMBER_WORDS.items() if n <= 12)]),
    "direction": r"left|right|behind|back|front|ahead|(for|back)wards?|.* o'clock",
    "colour": "(light |dark )?(black|white|gr[ae]y|brown|red|orange|yellow|green|blue|purple|"
    "pink|beige|tan|silver)",
    "shape": "rectang(le|ular)|square|round|circle|circular|oval",
    "state": "open|closed|on|off|up|down",
}


@lru_cache(maxsize=65_536)
def answer_kind(answer: str) -> str:
    """Return a coarse kind of answer, such as "number" or "colour"; "other" for most nouns."""
    return next((k for k, words in _ANSWER_KINDS.items() if re.fullmatch(words, answer)), "other")


def answer_kinds(answers: Texts) -> Texts:
    return texts(list(map(answer_kind, answers.flat))).reshape(answers.shape)


def lower_case(labels: Texts) -> Texts:
    return texts(list(map(str.lower, labels.ravel()))).reshape(labels.shape)


def top_answers(graded: GradedScores, expert: str) -> Texts:
    """Return an expert's likeliest candidate, (Q, R), in lower case; "" if it has none."""
    scores = graded.scores
    top = top_candidates(scores)[..., scores.experts.index(expert)]
    return lower_case(np.where(top >= 0, pick(scores.labels, top), ""))


def top_candidates(scores: Scores) -> Ints:
    """Return the position of each expert's likeliest candidate, (Q, R, E); −1 if it has none."""
    own = scores.listed & (np.arange(scores.labels.shape[-1]) < scores.other[..., None, None])
    return np.where(own.any(axis=-1), np.where(own, scores.probabilities, -1).argmax(axis=-1), -1)


def weight_traits(graded: GradedScores) -> list[Texts]:
    """Return the traits, each (Q,), for which a stored calibration may have `weight_offsets`."""
    columns = [QUESTION + graded.kinds]
    for expert in graded.scores.forms:
        columns.append(f"{expert}: " + answer_kinds(top_answers(graded, expert)[:, 0]))
    return columns


def confidence_traits(graded: GradedScores, expert: str) -> list[Texts]:
    """Return the traits, each (Q, R), from which the confidence of a bare answer is learnt."""
    answers = top_answers(graded, expert)
    kinds = answer_kinds(answers)
    question = np.broadcast_to(QUESTION + graded.kinds[:, None], answers.shape)
    return [question, "kind: " + kinds, question + ", kind: " + kinds, "answer: " + answers]
