"""Joining text and geometry into the numbers that a scorer reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.geometry_features import (
    ANSWER_FEATURES,
    GeometryFeatures,
)
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.text_features import TextFeatures
from tame3d.geometry.frames import Floats
from tame3d.programs.labels import BROADER, affinity

STARTING_LOGS = [0, 5]  # the columns that hold the logs of the draws' and the text model's chances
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
        rule=text.rule,
        meanings=text.meanings,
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
