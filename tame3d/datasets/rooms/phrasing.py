"""The text and true answer of a generated question."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple, TypeAlias

from tame3d.datasets.rooms.viewpoint import Viewpoint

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


# Makes one attempt at a question, and returns None if the answer is not clear-cut.
QuestionKind: TypeAlias = Callable[[Viewpoint, Random], Query | None]


def phrase(rng: Random, templates: tuple[str, ...], answer: object, *words: str) -> Query | None:
    """Fill one of the templates with `words`, unless `answer` is None. A bool is yes or no."""
    if answer is None:
        return None
    text = ("yes" if answer else "no") if isinstance(answer, bool) else str(answer)
    return Query(rng.choice(templates).format(*words), text)


def without_pose(query: Query | None) -> Query | None:
    """Mark a question as one that needs no pose."""
    return query and query._replace(needs_pose=False)


def add_typo(text: str, rng: Random) -> str:
    """Swap two inner letters of one long word, if the text has one."""
    words = text.split()
    if long := [index for index, word in enumerate(words) if word.isalpha() and len(word) > 4]:
        index = rng.choice(long)
        word, at = words[index], rng.randrange(1, len(words[index]) - 2)
        words[index] = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return " ".join(words)


def with_article(label: str) -> str:
    return f"{'an' if label[0] in 'aeiou' else 'a'} {label}"


def plural(label: str) -> str:
    """Return the plural of a label in the catalogue."""
    if label.endswith("shelf"):
        return f"{label[:-1]}ves"
    if label.endswith("ty"):
        return f"{label[:-1]}ies"
    return f"{label}es" if label.endswith(("ch", "x")) else f"{label}s"
