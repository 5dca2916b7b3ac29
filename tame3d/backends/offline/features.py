"""Joining text and geometry into the numbers that a scorer reads."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.geometry_features import (
    ANSWER_FEATURES,
    CONTEXT_FEATURES,
    GeometryFeatures,
)
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.text_features import TextFeatures
from tame3d.geometry.frames import Floats
from tame3d.programs.labels import BROADER, affinity

BUCKETS = 2**14  # pairs of a cue and a meaning are hashed into this many weights
_FITTING = ANSWER_FEATURES.index("fitting")
_BINNED = {
    "length": 0.4,
    "width": 0.4,
    "aspect": 0.25,
    "lightness": 0.7,
    "redness": 0.7,
    "yellowness": 0.7,
}
_BINNED_COLUMNS = [CONTEXT_FEATURES.index(name) for name in _BINNED]


@dataclass(frozen=True)
class CandidateFeatures:
    """One question as one expert sees it in one round. `<OTHER>` has the last row."""

    per_label: NDArray[np.float16]  # (labels, features)
    per_question: NDArray[np.float32]  # (features,)
    terms: tuple[str, ...]
    meanings: list[str]
    pairs: NDArray[np.uint16]  # (labels, cues), into the buckets; 0 pads


def candidate_features(text: TextFeatures, geometry: GeometryFeatures) -> CandidateFeatures:
    """Give each candidate the geometry's row for its meaning, beside its text features."""
    rows = [_row(geometry, meant) for meant in text.meanings]
    table = geometry.table[[*rows, -1]]
    labels = {label.casefold() for label in geometry.suggestions}
    columns = [
        np.log(draw_probabilities(text.meanings, geometry, shared=True) + 0.03) / 2,
        np.log(table[:, 0] + 0.03) / 2,
        [*(meant in geometry.rows for meant in text.meanings), False],
        [*(answer.casefold() in labels for answer in text.answers), False],
        text.plural * table[:, _FITTING],
    ]
    return CandidateFeatures(
        per_label=np.concatenate([np.array(columns).T, text.per_label, table], 1, dtype=np.float16),
        per_question=np.concatenate([text.per_question, geometry.context], dtype=np.float32),
        terms=text.terms,
        meanings=text.meanings,
        pairs=_pairs(text, geometry),
    )


def draw_probabilities(
    meanings: list[str], geometry: GeometryFeatures, shared: bool = False
) -> Floats:
    """The probability of each meaning, and of `<OTHER>`, by the program's draws alone.

    Draws without a result are spread evenly. A meaning that is listed twice gets its share once,
    or, with `shared`, each time.
    """
    left = {meant: geometry.table.item(geometry.rows.get(meant, -1), 0) for meant in meanings}
    given = sum(geometry.results.values())
    other = max(given - sum(left.values()), 0.0)
    shares = [left[meant] if shared else left.pop(meant, 0.0) for meant in meanings]
    spare = max(1 - geometry.trust * given, 0.0) / (len(meanings) + 1)
    return np.asarray(geometry.trust * np.array([*shares, other]) + spare)


def _row(geometry: GeometryFeatures, meant: str) -> int:
    """An `office chair` in the room also speaks for the answer `chair`."""
    if meant in geometry.rows:
        return geometry.rows[meant]
    akin = (label for label in geometry.suggestions if affinity(meant, label) >= BROADER)
    return next((geometry.rows[meaning(label)] for label in akin), -1)


def _pairs(text: TextFeatures, geometry: GeometryFeatures) -> NDArray[np.uint16]:
    """The bucket of each meaning with each cue.

    Coarse measurements act as words do, so that `large` comes to go with a long table.
    """
    rule = _hash(text.terms[0])
    values = geometry.context[_BINNED_COLUMNS].tolist()
    bins = [
        (rule + 64 * place + int(value // width)) * 2_654_435_761 % 2**32 if value else 0
        for place, (value, width) in enumerate(zip(values, _BINNED.values(), strict=True))
    ]
    cues = np.array([*map(_hash, text.terms[:4]), *bins], np.uint64)
    meanings = np.array([*map(_hash, text.meanings), 1], np.uint64)
    return ((meanings[:, None] * cues >> np.uint64(20)) % BUCKETS).astype(np.uint16)


@lru_cache(maxsize=16_384)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) | 1
