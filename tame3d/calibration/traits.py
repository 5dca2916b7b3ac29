"""Categorical features for the fusion: the kind of question, and the kind of answer."""

import re
from functools import lru_cache

import numpy as np

from tame3d.calibration.grading import GradedScores
from tame3d.records.scores import Texts, pick, texts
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


def top_answers(graded: GradedScores, expert: str) -> Texts:
    """Return an expert's likeliest candidate in round 0, in lower case; "" if it has none."""
    scores, e = graded.scores, graded.scores.experts.index(expert)
    own = scores.listed[:, 0, e] & (np.arange(scores.labels.shape[-1]) < scores.other[:, :1])
    best = np.where(own, scores.probabilities[:, 0, e], -1).argmax(axis=-1)
    labels = np.where(own.any(axis=-1), pick(scores.labels[:, 0], best), "")
    return texts([label.lower() for label in labels])


def weight_traits(graded: GradedScores) -> list[Texts]:
    """Return columns of the traits on which `log_pool` weighs outside experts."""
    columns = [QUESTION + graded.kinds]
    for expert in graded.scores.forms:
        kinds = texts([answer_kind(answer) for answer in top_answers(graded, expert)])
        columns.append(f"{expert}: " + kinds)
    return columns


def confidence_traits(graded: GradedScores, expert: str) -> list[Texts]:
    """Return columns of the traits from which the confidence of a bare answer is learnt."""
    answers = top_answers(graded, expert)
    kinds = texts([answer_kind(answer) for answer in answers])
    question = QUESTION + graded.kinds
    return [question, "kind: " + kinds, question + ", kind: " + kinds, "answer: " + answers]
