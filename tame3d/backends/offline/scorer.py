"""An expert's fitted model: a few small networks that score each label, and their training.

A label's logit starts from its first feature, the log of what the program's draws gave it. Three
learnt parts are added: a weighted sum of its features, with weights for each rule of the grammar;
one hidden layer over the same features; and weights for pairs of a word and the label's meaning.
Members differ in their hidden layer, are trained side by side, and average their probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.features import BUCKETS, Rows
from tame3d.backends.offline.grammar import RULES
from tame3d.geometry.frames import Floats

Array: TypeAlias = NDArray[Any]

_MEMBERS, _UNITS = 4, 24
_STEPS, _BATCH_SIZE, _RATE = 320, 96, 0.015
_MOST_EPOCHS = 20  # so that a small development split is fitted quickly, and not by heart
# The precision of each part's Gaussian prior. With few questions, the draws keep the last word.
_PRECISION = {"hidden": 2.5, "bias": 0.0, "out": 2.5, "linear": 1.0, "by_rule": 8.0, "pairs": 16.0}


@dataclass(frozen=True)
class Scorer:
    weights: dict[str, Array]

    def probabilities(self, rows: Rows) -> Floats:
        rules = np.full(len(rows.dense), rows.rule)
        logits, _ = _forward(self.weights, rows.dense, rows.pairs, rules)
        odds = np.exp(logits - logits.max(axis=0), dtype=float)
        return np.asarray(odds @ (1 / odds.sum(axis=0)) / odds.shape[1])


def train(examples: Sequence[tuple[Rows, int]], questions: int, seed: int) -> Scorer:
    """Minimise the negative log-likelihood of each example's true label, with Adam.

    Examples from rounds of one question are nearly the same, so it is questions that count.
    """
    rng = np.random.default_rng(seed)
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    starts = range(0, len(shuffled), _BATCH_SIZE)
    batches = [_Batch.of(shuffled[start : start + _BATCH_SIZE]) for start in starts]
    weights = _initial(batches[0].dense.shape[1], rng)
    mean = {name: np.zeros_like(value) for name, value in weights.items()}
    square = {name: np.zeros_like(value) for name, value in weights.items()}
    steps = max(min(_STEPS, _MOST_EPOCHS * len(batches)), 3 * len(batches))
    for step in range(steps):
        rate = _RATE * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        for name, gradient in _gradients(weights, batches[step % len(batches)]).items():
            gradient += _PRECISION[name] / questions * weights[name]
            mean[name] += 0.1 * (gradient - mean[name])
            square[name] += 0.01 * (gradient**2 - square[name])
            weights[name] -= rate * mean[name] / (np.sqrt(square[name]) + 1e-3)
    return Scorer(weights)


@dataclass(frozen=True)
class _Batch:
    dense: Array
    pairs: Array
    rules: Array
    starts: Array  # the first row of each example
    truths: Array  # the row of its true label

    @classmethod
    def of(cls, examples: Sequence[tuple[Rows, int]]) -> "_Batch":
        sizes = [len(rows.dense) for rows, _ in examples]
        starts = np.cumsum([0, *sizes[:-1]])
        return cls(
            dense=np.concatenate([rows.dense for rows, _ in examples]),
            pairs=np.concatenate([rows.pairs for rows, _ in examples]),
            rules=np.repeat([rows.rule for rows, _ in examples], sizes),
            starts=starts,
            truths=starts + [truth for _, truth in examples],
        )


def _initial(features: int, rng: np.random.Generator) -> dict[str, Array]:
    weights = {
        "hidden": rng.normal(0, 0.15, (features, _MEMBERS * _UNITS)),
        "bias": np.zeros(_MEMBERS * _UNITS),
        "out": rng.normal(0, 0.1, (_MEMBERS, _UNITS)),
        "linear": np.zeros(features),
        "by_rule": np.zeros((len(RULES), features)),
        "pairs": np.zeros(BUCKETS),
    }
    return {name: value.astype(np.float32) for name, value in weights.items()}


def _forward(
    weights: dict[str, Array], dense: Array, pairs: Array, rules: Array
) -> tuple[Array, Array]:
    """Logits of shape (rows, members), and the hidden units, (rows, members, units)."""
    hidden = np.maximum(dense @ weights["hidden"] + weights["bias"], 0)
    hidden = hidden.reshape(len(dense), *weights["out"].shape)
    by_rule = dense @ (weights["by_rule"] + weights["linear"]).T
    shared = (
        dense[:, 0] + by_rule[np.arange(len(dense)), rules] + weights["pairs"][pairs].sum(axis=1)
    )
    return np.einsum("rmu,mu->rm", hidden, weights["out"]) + shared[:, None], hidden


def _softmax(logits: Array, starts: Array) -> Array:
    """Within each run of rows that begins at one of `starts`."""
    sizes = np.diff(starts, append=len(logits))
    odds = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(sizes, axis=0))
    return np.asarray(odds / np.add.reduceat(odds, starts).repeat(sizes, axis=0))


def _gradients(weights: dict[str, Array], batch: _Batch) -> dict[str, Array]:
    logits, hidden = _forward(weights, batch.dense, batch.pairs, batch.rules)
    errors = _softmax(logits, batch.starts)
    errors[batch.truths] -= 1
    errors /= _BATCH_SIZE
    shared = errors.mean(axis=1)
    into_hidden = ((hidden > 0) * (errors[:, :, None] * weights["out"])).reshape(len(errors), -1)
    of_rule = np.zeros((len(RULES), len(shared)), dtype=np.float32)
    of_rule[batch.rules, np.arange(len(shared))] = shared
    by_rule = of_rule @ batch.dense
    pairs = np.bincount(batch.pairs.ravel(), shared.repeat(batch.pairs.shape[1]), BUCKETS)
    pairs[0] = 0
    return {
        "hidden": batch.dense.T @ into_hidden,
        "bias": into_hidden.sum(axis=0),
        "out": np.einsum("rm,rmu->mu", errors, hidden),
        "linear": by_rule.sum(axis=0),
        "by_rule": by_rule,
        "pairs": pairs.astype(np.float32),
    }
