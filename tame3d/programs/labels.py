"""Whether an object's label is what a word asks for, whatever its case, number or synonym."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tame3d.geometry.frames import Floats
from tame3d.programs.graph import ANYTHING
from tame3d.text import clean_label

SAME, SUBKIND, BROADER, SIMILAR = 1.0, 0.8, 0.5, 0.3


@cache
def _tables() -> dict[str, Any]:
    tables: dict[str, Any] = yaml.load(
        Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader
    )
    tables["first_name"] = {name: names[0] for names in tables["synonyms"] for name in names}
    return tables


def known_names() -> set[str]:
    tables = _tables()
    groups = [*tables["synonyms"], *tables["similar"], *tables["includes"].values()]
    return {name for group in (*groups, tables["includes"], tables["structure"]) for name in group}


@lru_cache(maxsize=16_384)
def singular(word: str) -> str:
    """Return a stem that a noun shares with its plural; not always a word."""
    if irregular := _tables()["irregular_plurals"].get(word):
        return str(irregular)
    if word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word if word.endswith(("ss", "us", "is")) or len(word) < 3 else word.removesuffix("s")


@lru_cache(maxsize=16_384)
def kind_of(label: str) -> str:
    """Return a label's canonical singular name: `Mini_Fridges` gives `mini refrigerator`."""
    first_name: dict[str, str] = _tables()["first_name"]
    words = _stems(label)
    for start in range(len(words)):
        if (ending := " ".join(words[start:])) in first_name:
            return " ".join([*words[:start], first_name[ending]])
    return " ".join(words)


def _stems(label: str) -> list[str]:
    return [singular(word) for word in re.findall(r"[^\W_]+", label.casefold())]


def is_near_synonym(word: str) -> bool:
    """Return whether a word means the same as another only in a table that does not use both."""
    return " ".join(_stems(word)) in _tables()["near_synonyms"]


def room_names() -> dict[str, str]:
    """Return each name of a room, with the first name of its kind."""
    return {name: names[0] for names in _tables()["rooms"] for name in names}


@lru_cache(maxsize=1024)
def names_room(wanted: str, section: str) -> bool:
    """Return whether `wanted` names a section, as `lounge` does `livingRoom`."""
    if any(map(str.isdigit, wanted)):
        return _stems(wanted) == _stems(section)
    first_name = {name.replace(" ", ""): first for name, first in room_names().items()}
    asked, given = ("".join(_stems(clean_label(name))) for name in (wanted, section))
    same_kind = first_name.get(asked, asked) == first_name.get(given, given)
    return same_kind or given.endswith(asked)


@lru_cache(maxsize=16_384)
def is_structure(label: str) -> bool:
    return kind_of(label) in _tables()["structure"]


@lru_cache(maxsize=262_144)
def affinity(wanted: str, label: str) -> float:
    """Return how well an object with `label` serves one who asks for `wanted`, from 0 to 1."""
    wanted, label = kind_of(wanted), kind_of(label)
    if wanted == label:
        return SAME
    if _takes_in(wanted, label):
        return SUBKIND
    if _takes_in(label, wanted):
        return BROADER
    (*wanted_lead, wanted_head), (*_, head) = wanted.split(" "), label.split(" ")
    # A "toilet seat" is best looked for at the toilet.
    alike = wanted_head == head or wanted_lead == [label]
    return SIMILAR if alike or _similar_groups(wanted) & _similar_groups(label) else 0.0


@lru_cache(maxsize=1024)
def affinities(wanted: tuple[str, ...], labels: tuple[str, ...]) -> Floats:
    """For each label, its best affinity. Wanting nothing in particular leaves out structure."""
    fits = [_affinities_of(word, labels) for word in wanted or (ANYTHING,)]
    return np.asarray(np.max(fits, axis=0), dtype=float)


def _affinities_of(word: str, labels: tuple[str, ...]) -> list[float]:
    if word == ANYTHING:
        return [not is_structure(label) for label in labels]
    fits = [affinity(word, label) for label in labels]
    if not is_near_synonym(word):
        return fits
    literal = [_stems(label)[-1:] == _stems(word) for label in labels]
    if not any(literal):
        return fits
    return [fit if same else min(fit, BROADER) for fit, same in zip(fits, literal, strict=True)]


def _takes_in(general: str, label: str) -> bool:
    kinds = (general, *_tables()["includes"].get(general, ()))
    return any(f" {label}".endswith(f" {kind}") for kind in kinds)


@lru_cache(maxsize=16_384)
def _similar_groups(kind: str) -> frozenset[int]:
    groups = enumerate(_tables()["similar"])
    return frozenset(i for i, group in groups if any(f" {kind}".endswith(f" {n}") for n in group))


@lru_cache(maxsize=16_384)
def is_in_group(group: str, label: str) -> bool:
    """Return whether a label is of a kind that `labels.yaml` lists under `groups`."""
    return any(affinity(kind, label) >= SUBKIND for kind in _tables()["groups"][group])


def would_be_listed(wanted: str, listed_labels: tuple[str, ...] | None) -> bool:
    """Return whether a scan that lacks this kind of object shows that there is none."""
    if listed_labels is None:
        return is_in_group("always_listed", wanted)
    return any(affinity(wanted, label) >= BROADER for label in listed_labels)


def count_in_words(label: str, count: int) -> str:
    """Write `lamp` for one, and `2 lamps` for more."""
    if count == 1:
        return label
    lead, _, noun = label.rpartition(" ")
    plurals = {one: many for many, one in _tables()["irregular_plurals"].items()}
    if singular(noun) == noun:
        regular = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|x|s)$", r"\1e", noun)) + "s"
        noun = plurals.get(noun, regular)
    return " ".join(filter(None, (str(count), lead, noun)))
