"""Suggest a question that works in place of one that got no answer."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from tame3d.datasets.rooms.phrasing import plural
from tame3d.geometry.scene import Scene
from tame3d.language.situation import find_nouns
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.evidence import Cause
from tame3d.programs.labels import SUBKIND, affinity, is_structure, singular

_MAX_TRIES = 20
_TEMPLATES = ("Where is the {}?", "How big is the {}?", "How tall is the {}?")


def suggest_question(
    question: str, cause: Cause, scene: Scene, is_answered: Callable[[str], bool]
) -> str | None:
    """Return the question closest to the user's for which `is_answered` holds, if there is one."""
    candidates = (text for text in _candidates(question, cause, scene) if text != question)
    return next(filter(is_answered, islice(candidates, _MAX_TRIES)), None)


def _candidates(question: str, cause: Cause, scene: Scene) -> Iterator[str]:
    """Yield rewordings of the question, then simple questions about what it or the room names."""
    counts = Counter(item.label for item in scene.objects)
    nouns = [context.noun for context in find_nouns(question, frozenset(counts))]
    at_fault = [
        noun.text
        for noun in nouns
        if any(word == noun.text or affinity(word, noun.value) >= SUBKIND for word in cause.words)
    ]
    for word in at_fault[:1] or cause.words[:1]:
        for phrase in _replacements(word, cause, scene, question):
            pattern = rf"\b{re.escape(word)}\b"
            yield phrase.join(re.split(pattern, question, maxsplit=1, flags=re.IGNORECASE))

    named = [label for noun in nouns for label in counts if affinity(noun.value, label) >= SUBKIND]
    largest_first = sorted(scene.objects, key=lambda o: (counts[o.label] > 1, -np.prod(o.size)))
    others = [item.label for item in largest_first if not is_structure(item.label)]
    for label in dict.fromkeys([*named, *others]):
        subject = label if counts[label] == 1 else f"largest {label}"
        is_about_size = re.search(r"\b(how|size|big)\b", question, re.I)
        templates = _TEMPLATES[1:] if is_about_size else _TEMPLATES
        yield from (template.format(subject) for template in templates)


def _replacements(word: str, cause: Cause, scene: Scene, question: str) -> Iterator[str]:
    """Yield phrases that single out one of several objects, or labels that resemble the word."""
    if cause.kind != "ambiguous":
        labels = sorted({item.label for item in scene.objects if item.label not in question})
        alike = difflib.get_close_matches(word, labels, n=2, cutoff=0.8)
        alike += [label for label in labels if affinity(word, label) > 0][:2]
        yield from (plural(label) if singular(word) != word else label for label in alike)
        return
    meant = [item for item in scene.objects if item.id in cause.candidates]
    colors = [COLOR_NAMES[int(color_index(np.array(o.color, float)))] for o in meant if o.color]
    for phrases in (
        [item.label for item in meant],
        [f"{word} in the {item.section}" for item in meant if item.section],
        [f"{color} {word}" for color in colors],
    ):
        yield from [phrase for phrase, count in Counter(phrases).items() if count == 1][:1]
    yield from (f"nearest {word}", f"largest {word}")
