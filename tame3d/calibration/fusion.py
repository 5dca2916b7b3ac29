"""Aligning the experts' scores, and fusing them into one distribution."""

from dataclasses import dataclass, fields, replace
from typing import Literal, TypeAlias

import numpy as np

from tame3d.calibration.table import Bools, Floats, Ints, ScoreTable, pick
from tame3d.records.record import Record
from tame3d.records.trajectory import EXPERTS, Expert
from tame3d.settings import Settings

FusionName: TypeAlias = Literal["aligned", "unscaled", "egocentric", "global", "log_pool"]

# Far below any real difference in scores, and far above the last bit of exp and log, which varies
# between machines. A score that tied with a threshold when it was stored still ties.
_DECIMALS = 12
_TEMPERATURE_RANGE = (0.05, 50.0)
_MAX_WEIGHT = 10.0


class Fusion(Settings):
    name: FusionName = "aligned"


class Alignment(Record):
    """What development teaches about the experts' scores."""

    fusion: FusionName
    temperatures: dict[Expert, float]
    weights: dict[Expert, list[float]] | None = None  # by round, for `log_pool`


@dataclass(frozen=True, eq=False)
class Fused:
    """What the stopping rules see. Shapes start (Q, R), as in `ScoreTable`."""

    probabilities: Floats
    best: Ints  # the best ordinary candidate, ties going to the first; −1 if there is none
    confidence: Floats  # c_r: its probability; 0 if there is none or the experts failed
    other: Ints
    mapped: Ints
    played: Bools
    room: Ints  # (Q,)

    @property
    def right(self) -> Bools:
        return np.asarray((self.best >= 0) & (self.best == self.mapped))

    @property
    def room_count(self) -> int:
        return int(self.room.max(initial=-1)) + 1

    def subset(self, questions: Bools) -> "Fused":
        """These questions alone, with their rooms numbered anew."""
        kept = Fused(*(getattr(self, field.name)[questions] for field in fields(self)))
        return replace(kept, room=np.unique(kept.room, return_inverse=True)[1])

    def at_round(self, index: int) -> "Fused":
        """As if that round were the only one: a fixed rule, which spends all of α there."""
        names = (field.name for field in fields(self) if field.name != "room")
        return replace(self, **{name: getattr(self, name)[:, [index]] for name in names})

    def room_means(self, values: Floats) -> Floats:
        """The mean, in each room, of one value per question."""
        return np.asarray(np.bincount(self.room, values) / np.bincount(self.room))


def pool(scores: Floats, weights: Floats) -> Floats:
    """p ∝ Π_e p_e^(w_e), for scores (..., expert, K) and weights (..., expert)."""
    listed = scores[..., 0, :] > 0
    logits = (np.log(np.where(scores > 0, scores, 1.0)) * weights[..., None]).sum(axis=-2)
    logits = np.where(listed, logits, -np.inf)
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    # A running sum, since a pairwise one would round differently under other padding.
    return np.asarray(powers / powers.cumsum(axis=-1)[..., -1:])


def temper(scores: Floats, temperature: float) -> Floats:
    """p_T ∝ p^(1/T), for scores (..., K)."""
    return pool(scores[..., None, :], np.array([1 / temperature]))


def fuse(table: ScoreTable, alignment: Alignment) -> Fused:
    used = [e for e, expert in enumerate(EXPERTS) if alignment.fusion == expert] or [0, 1]
    if alignment.weights is not None:
        by_round = np.array([alignment.weights[expert] for expert in EXPERTS]).T
        probabilities = pool(table.scores, by_round)
    elif alignment.fusion == "unscaled":
        probabilities = table.scores.mean(axis=2)
    else:
        aligned = [temper(table.scores[:, :, e], alignment.temperatures[EXPERTS[e]]) for e in used]
        probabilities = np.mean(aligned, axis=0)
    probabilities = probabilities.round(_DECIMALS)
    ordinary = np.arange(probabilities.shape[-1]) < table.other[..., None]
    best = np.where(table.other > 0, np.where(ordinary, probabilities, -1).argmax(axis=-1), -1)
    heard = (best >= 0) & ~table.failed[:, :, used].all(axis=-1)
    confidence = np.where(heard, pick(probabilities, best), 0.0)
    return Fused(
        probabilities, best, confidence, table.other, table.mapped, table.played, table.room
    )


def fit_alignment(development: ScoreTable, fusion: FusionName) -> Alignment:
    """Minimise the negative log-likelihood of the mapped answers. Without any, T = 1."""
    known, rounds = development.mapped >= 0, development.mapped.shape[1]
    scores, mapped = development.scores, development.mapped
    inverse_range = (1 / _TEMPERATURE_RANGE[1], 1 / _TEMPERATURE_RANGE[0])
    temperatures = {
        expert: 1 / _likeliest_weights(scores[known][:, [e]], mapped[known], inverse_range)[0]
        for e, expert in enumerate(EXPERTS)
    }
    if fusion != "log_pool":
        return Alignment(fusion=fusion, temperatures=temperatures)
    by_round = [
        _likeliest_weights(scores[known[:, r], r], mapped[known[:, r], r], (0, _MAX_WEIGHT))
        for r in range(rounds)
    ]
    weights = {expert: [found[e] for found in by_round] for e, expert in enumerate(EXPERTS)}
    return Alignment(fusion=fusion, temperatures=temperatures, weights=weights)


def _likeliest_weights(scores: Floats, mapped: Ints, bounds: tuple[float, float]) -> list[float]:
    """The weights of `pool` for scores (N, expert, K). The loss is convex in them."""
    start = np.full(scores.shape[1], 1 / scores.shape[1])
    if not len(scores):
        return [float(weight) for weight in start]
    from scipy.optimize import minimize  # slow to import, and `ask` fits nothing

    logs = np.log(np.where(scores > 0, scores, 1.0))
    logs_of_truth = pick(logs, mapped[:, None])

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        pooled = pool(scores, weights)
        loss = -np.log(pick(pooled, mapped).clip(min=np.finfo(float).tiny)).mean()
        return loss, ((pooled[:, None] * logs).sum(axis=-1) - logs_of_truth).mean(axis=0)

    found = minimize(loss_and_gradient, start, jac=True, bounds=[bounds] * len(start), tol=1e-10)
    return [round(float(weight), 6) for weight in found.x]
