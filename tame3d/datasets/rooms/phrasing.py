"""A generated question's words, and what counts as its answer."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple, TypeAlias

from tame3d.datasets.rooms.viewpoint import Standpoint

WHERE = {
    "front": ("in front of me", "ahead of me"),
    "left": ("on my left", "to my left"),
    "right": ("on my right", "to my right"),
    "behind": ("behind me",),
}


class Query(NamedTuple):
    """A question's text with its true answer."""

    text: str
    answer: str
    further_answers: tuple[str, ...] = ()
    tolerance: float | None = None  # as a share of the answer
    options: tuple[str, ...] = ()
    needs_pose: bool = True


# Tries once to ask a question, and gives None if it has no plain answer. Its name is the kind's.
Kind: TypeAlias = Callable[[Standpoint, Random], Query | None]


def say(rng: Random, wordings: tuple[str, ...], answer: object, *words: str) -> Query | None:
    """Fill one of the wordings with `words`, unless `answer` is None. A bool is yes or no."""
    if answer is None:
        return None
    text = ("yes" if answer else "no") if isinstance(answer, bool) else str(answer)
    return Query(rng.choice(wordings).format(*words), text)


def from_anywhere(query: Query | None) -> Query | None:
    """Mark a question as one that needs no pose."""
    return query and query._replace(needs_pose=False)


def mistyped(text: str, rng: Random) -> str:
    """The text with two inner letters of one long word exchanged, if it has such a word."""
    words = text.split()
    if long := [index for index, word in enumerate(words) if word.isalpha() and len(word) > 4]:
        index = rng.choice(long)
        word, at = words[index], rng.randrange(1, len(words[index]) - 2)
        words[index] = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return " ".join(words)


def with_article(label: str) -> str:
    """`a chair`, `an armchair`."""
    return f"{'an' if label[0] in 'aeiou' else 'a'} {label}"


def plural(label: str) -> str:
    """The plural of a label in the catalogue."""
    if label.endswith("shelf"):
        return f"{label[:-1]}ves"
    if label.endswith("ty"):
        return f"{label[:-1]}ies"
    return f"{label}es" if label.endswith(("ch", "x")) else f"{label}s"
