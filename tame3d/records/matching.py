"""When two answers are the same answer."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from tame3d.records.sqa3d_scoring import normalise
from tame3d.text import clean_text, spaced_words

Matching: TypeAlias = Literal["plain", "sqa3d"]

OTHER = "<OTHER>"  # the last label of every round; stands for any answer not listed

_SAME_WORD = {str(number): normalise(str(number)) for number in range(21)}
_SAME_ANSWER = {"true": "yes", "false": "no"}
_LEAD_IN = re.compile(r"^\**(?:(?:the|final) )?answer(?: is:?|\**:\**) ", re.IGNORECASE)
_WRAPPED = re.compile(r"""(\*\*|["'`*])((?:(?!\1).)+)\1""")
_TRAILING_ZEROS = re.compile(r"([-+]?\d+)\.00?")  # with three, 1.000 may be a thousand
_ARTICLE = re.compile(r"^(?:an?|the) (?!(?:and|or) )(?=[^\W\d_]{2})")
_END_MARKS = " .,;:!?\u3002\u3001"


@lru_cache(maxsize=65_536)
def tidy_answer(text: str) -> str:
    """Return an answer without what a model writes around it.

    `three,`, `Answer: "three".` and `**three**` give `three`, and `3.0` gives `3`. Signs, decimal
    points and marks such as those of `C++` stay. SQA3D's own normaliser keeps a stray comma, so
    another model's answers pass through here before either matching.
    """
    cleaned = clean_text(text)
    answer = _LEAD_IN.sub("", cleaned).rstrip(_END_MARKS)
    while wrapped := _WRAPPED.fullmatch(answer):
        answer = wrapped[2].lstrip().rstrip(_END_MARKS)
    whole = _TRAILING_ZEROS.fullmatch(answer)
    return whole[1] if whole else answer or cleaned


@lru_cache(maxsize=65_536)
def canonical(answer: str, matching: Matching) -> str:
    """Return the form in which answers are compared."""
    if matching == "sqa3d":
        return normalise(answer)
    text = _ARTICLE.sub("", spaced_words(tidy_answer(answer).casefold()))
    return _SAME_ANSWER.get(text) or " ".join(_SAME_WORD.get(word, word) for word in text.split())


def matches(
    answer: str | None, truth: str, matching: Matching, tolerance: float | None = None
) -> bool:
    """Whether an answer is the true one. An absent or empty answer never is."""
    given = canonical(answer or "", matching)
    return bool(given.strip()) and given == canonical(truth, matching)


def labels_for(candidates: Iterable[str], matching: Matching) -> list[str]:
    """The first spelling of each distinct, non-empty candidate, then `<OTHER>`."""
    spellings: dict[str, str] = {}
    for candidate in map(str.strip, candidates):
        key = canonical(candidate, matching)
        if key.strip() and candidate.upper() != OTHER:
            spellings.setdefault(key, candidate)
    return [*spellings.values(), OTHER]


def label_index(answer: str, labels: Sequence[str], matching: Matching) -> int:
    """Where an answer stands among a round's labels; an unlisted one maps to `<OTHER>`."""
    key = canonical(answer, matching)
    listed = (index for index, label in enumerate(labels[:-1]) if canonical(label, matching) == key)
    return next(listed, len(labels) - 1)
