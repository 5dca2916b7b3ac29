"""Pairs each mention with the objects that it may mean, as features for the network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from tame3d.geometry.scene import SceneObject
from tame3d.programs.labels import affinity, is_structure
from tame3d.regimes.localisation.grid import Grid, score_of
from tame3d.regimes.localisation.mentions import read_mentions
from tame3d.regimes.localisation.network import FeatureRows
from tame3d.regimes.localisation.vocabulary import Vocabulary
from tame3d.regimes.simulated_detector import log_shape

_MAX_REFERENTS = 24  # of one mention
_NEGLIGIBLE = 0.004  # a referent's share of the odds
_LOOKALIKES = 4  # objects of the right shape, tried where none surely has the right label


@dataclass(frozen=True)
class Referents:
    """The objects of a grid that a noun may mean, the likeliest first."""

    objects: list[int]
    features: list[tuple[str, ...]]  # of each
    by_label: bool  # whether any is labelled as such a thing


@dataclass(frozen=True)
class Clue:
    noun: str
    features: tuple[str, ...]  # of the mention
    referents: Referents


class ClueReader:
    """Reads texts about one room."""

    def __init__(self, grid: Grid, vocabulary: Vocabulary) -> None:
        self._objects, self._shapes = grid.objects, vocabulary.shapes
        self._nouns = vocabulary.nouns | {item.label for item in grid.objects}
        self._object_shapes = np.array([log_shape(item) for item in grid.objects])
        self._rejected = grid.rejected
        self._referents = cache(self._find)

    def read(self, text: str, is_question: bool = False) -> list[Clue]:
        """Return a clue for each mention that some object may match."""
        mentions = read_mentions(text, self._nouns, is_question)
        clues = (Clue(each.noun, each.features, self._referents(each.noun)) for each in mentions)
        return [clue for clue in clues if clue.referents.objects]

    def _find(self, noun: str) -> Referents:
        fits = [affinity(noun, item.label) for item in self._objects]
        odds = [fit**2 * score_of(item) for fit, item in zip(fits, self._objects, strict=True)]
        ranked = sorted(np.flatnonzero(fits).tolist(), key=lambda index: -odds[index])
        total = sum(odds) + 1e-3
        kept = [index for index in ranked[:_MAX_REFERENTS] if odds[index] >= _NEGLIGIBLE * total]
        misfits = np.ones(len(fits))
        if noun in self._shapes:
            misfits = ((self._object_shapes - self._shapes[noun]) ** 2).sum(axis=1).round(9)
            if total < 0.8:
                alike = np.argsort(misfits, kind="stable").tolist()
                kept += [
                    index
                    for index in alike
                    if not fits[index] and not is_structure(self._objects[index].label)
                ][:_LOOKALIKES]
        features = [
            (
                f"affinity {fits[index]}",
                f"share {_log_bin(odds[index] / total, 1.5)}",
                f"rivals {_log_bin(total, 1)}",
                f"misfit {_log_bin(misfits[index], 1)}",
                f"rejected {index in self._rejected}",
                *_appearance(self._objects[index]),
            )
            for index in kept
        ]
        return Referents(kept, features, by_label=bool(ranked))


@dataclass(frozen=True)
class EncodedClues:
    """Clues as the network takes them, with a row for each mention and object."""

    rows: FeatureRows
    objects: list[int]  # of each row
    sizes: list[int]  # how many rows each mention has

    @classmethod
    def of(cls, clues: Sequence[Clue], vocabulary: Vocabulary) -> "EncodedClues":
        rows: list[list[int]] = []
        for clue in clues:
            shared = vocabulary.ids(clue.features)
            rows += (shared + vocabulary.ids(own) for own in clue.referents.features)
        objects = [clue.referents.objects for clue in clues]
        return cls(FeatureRows.of(rows), list(chain(*objects)), list(map(len, objects)))


def _appearance(item: SceneObject) -> tuple[str, ...]:
    return (
        f"label:{item.label}",
        f"score {_log_bin(score_of(item) / (1.1 - score_of(item)), 0.7)}" if item.id else "assumed",
        f"length {_log_bin(max(item.size[:2]), 1.5)}",
        f"width {_log_bin(min(item.size[:2]), 1.5)}",
        f"height {_log_bin(item.size[2], 1)}",
        f"elevation {round(2 * item.center[2])}",
    )


def _log_bin(value: float, bins_to_a_doubling: float) -> int:
    return round(bins_to_a_doubling * math.log2(min(max(value, 0.03), 8)))
