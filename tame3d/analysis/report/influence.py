"""How much each expert counted in the fusion of each question."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tame3d.calibration.fusion import Alignment, Fused, by_half
from tame3d.calibration.grading import GradedScores
from tame3d.records.scores import Floats, Ints, pick


@dataclass(frozen=True, eq=False)
class Influence:
    """Each expert's `weight` as an exponent or, under a pair model, its `pull`.

    A pull is what the expert's terms add to the log-odds of the best guess against the
    likeliest other label.
    """

    kind: Literal["weight", "pull"]
    values: Floats  # (Q, R, E)


def measure_influence(graded: GradedScores, alignment: Alignment, fused: Fused) -> Influence | None:
    """Return the influences that were applied, if the fusion is a `log_pool`."""
    if alignment.pair_model:
        logits = by_half(_own_logits, graded, alignment)
        for_best, for_rival = (pick(logits, k[..., None]) for k in (fused.best, _rivals(fused)))
        return Influence("pull", for_best - for_rival)
    if alignment.weights and not alignment.weight_offsets:
        return Influence("weight", by_half(_weights, graded, alignment))
    return None


def _rivals(fused: Fused) -> Ints:
    """Return the likeliest label other than the best guess, (Q, R)."""
    is_best = np.arange(fused.probabilities.shape[-1]) == fused.best[..., None]
    return np.asarray(np.where(is_best, -1, fused.probabilities).argmax(axis=-1))


def _weights(graded: GradedScores, alignment: Alignment) -> Floats:
    assert alignment.weights
    by_round = np.transpose([alignment.weights[expert] for expert in graded.scores.experts])
    return np.tile(by_round[: graded.scores.rounds], (len(graded), 1, 1))


def _own_logits(graded: GradedScores, alignment: Alignment) -> Floats:
    """Compute the part of each logit, (Q, R, E, K), that comes from each expert's signals."""
    parts, model = np.zeros(graded.scores.probabilities.shape), alignment.pair_model
    assert model
    for e, expert in enumerate(graded.scores.experts):
        own = {name: each for name, each in model.weights.items() if name.startswith(f"{expert}: ")}
        parts[:, :, e] = np.nan_to_num(
            model.model_copy(update={"weights": own}).logits(graded), neginf=0
        )
    return parts
