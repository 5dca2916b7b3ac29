"""When two answers are the same answer."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from tame3d.records.sqa3d_scoring import normalise

Matching: TypeAlias = Literal["plain", "sqa3d"]

OTHER = "<OTHER>"  # the last label of every round; stands for any answer not listed

_NUMBER_WORDS = {str(number): normalise(str(number)) for number in range(21)}


@lru_cache(maxsize=65_536)
def canonical(answer: str, matching: Matching) -> str:
    """The form in which answers are compared."""
    if matching == "sqa3d":
        return normalise(answer)
    text = " ".join(answer.casefold().split())
    return _NUMBER_WORDS.get(text, text)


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
