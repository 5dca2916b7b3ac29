"""Joins the features of text and geometry into the scorer's input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.experts.geometry_features import (
    ANSWER_FEATURES,
    GeometryFeatures,
)
from tame3d.backends.offline.experts.text_features import TextFeatures
from tame3d.geometry.frames import Floats
from tame3d.language.meanings import meaning
from tame3d.programs.labels import BROADER, affinity

STARTING_LOGS = [0, 5]  # the columns with the log-probabilities of the draws and the text model
_FITTING = ANSWER_FEATURES.index("fitting")


@dataclass(frozen=True)
class CandidateFeatures:
    """One question as one expert sees it in one round. `<OTHER>` has the last row."""

    per_label: NDArray[np.float16]  # (labels, features)
    per_question: NDArray[np.float32]  # (features,)
    rule: str
    meanings: list[str]


def candidate_features(text: TextFeatures, geometry: GeometryFeatures) -> CandidateFeatures:
    """Give each candidate the geometry's row for its meaning, beside its text features."""
    rows = [_row(geometry, meant) for meant in text.meanings]
    table = geometry.table[[*rows, -1]]
    labels = {label.casefold() for label in geometry.suggestions}
    exact = [*(meant in geometry.rows for meant in text.meanings), False]
    shares, listed = table[:, 0].astype(float) * exact, set(text.meanings)
    shares[-1] = sum(s for result, s in geometry.results.items() if meaning(result) not in listed)
    columns = [
        np.log(_spread_unknown_share(shares, geometry) + 0.03) / 2,
        np.log(table[:, 0] + 0.03) / 2,
        exact,
        [*(answer.casefold() in labels for answer in text.answers), False],
        text.plural * table[:, _FITTING],
    ]
    return CandidateFeatures(
        per_label=np.concatenate([np.array(columns).T, text.per_label, table], 1, dtype=np.float16),
        per_question=np.concatenate([text.per_question, geometry.context], dtype=np.float32),
        rule=text.rule,
        meanings=text.meanings,
    )


def draw_probabilities(candidates: Sequence[str], geometry: GeometryFeatures) -> Floats:
    """Return the probability of each candidate, and of `<OTHER>`, from the draws alone.

    A result counts for the candidate with its text, or else for the first with its meaning.
    """
    meanings, shares = [meaning(each) for each in candidates], np.zeros(len(candidates) + 1)
    for text, share in geometry.results.items():
        if text in candidates:
            shares[candidates.index(text)] += share
        else:
            shares[meanings.index(meaning(text)) if meaning(text) in meanings else -1] += share
    return _spread_unknown_share(shares, geometry)


def _spread_unknown_share(shares: Floats, geometry: GeometryFeatures) -> Floats:
    """Spread evenly the draws that have no result, or whose result unseen objects may change."""
    unknown = max(1 - geometry.trust * sum(geometry.results.values()), 0.0)
    return geometry.trust * shares + unknown / len(shares)


def _row(geometry: GeometryFeatures, meant: str) -> int:
    """Find a meaning's row. An `office chair` in the room also supports the answer `chair`."""
    if meant in geometry.rows:
        return geometry.rows[meant]
    related = (label for label in geometry.suggestions if affinity(meant, label) >= BROADER)
    return next((geometry.rows[meaning(label)] for label in related), -1)
