"""The experts' fitted model: a few small networks that score each label.

A label's logit starts from the logs of what the program's draws and the text model gave it. Three
learnt parts are added: a weighted sum of its features, with weights for each rule of the grammar;
a hidden layer over those features, the question's, and embeddings of its words and of the label's
meaning; and weights for pairs of a cue and that meaning. Members differ in their hidden layer, are
trained side by side, and average their probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import autograd.numpy as anp
import numpy as np

from tame3d.backends.offline.features import BUCKETS, CandidateFeatures
from tame3d.backends.offline.networks import Array, Bags, Weights, embedded, minimise, vocabulary_of
from tame3d.geometry.frames import Floats

_MEMBERS, _UNITS = 4, 24
_EPOCHS, _BATCH_SIZE, _STEP_SIZE = 5, 192, 0.012
_LEAST_STEPS, _MOST_STEPS, _MOST_EPOCHS = 160, 1200, 20
_LEAST_COUNT = 30
_START = [0, 5]  # the columns of the draws' and the text model's logs
# The precision of each part's Gaussian prior. With few questions, the draws keep the last word.
_PRECISION = {
    "label": 2.5,
    "question": 2.5,
    "terms": 20.0,
    "meanings": 10.0,
    "output": 2.5,
    "linear": 1.0,
    "by_rule": 8.0,
    "pairs": 16.0,
}


@dataclass(frozen=True)
class Scorer:
    vocabularies: dict[str, dict[str, int]]  # of terms, meanings and rules
    weights: Weights

    def probabilities(self, features: CandidateFeatures) -> Floats:
        """One for each label; they sum to 1."""
        logits = _logits(self.weights, _Batch.of([features], self.vocabularies))
        odds = np.exp(logits - logits.max(axis=0), dtype=float)
        return np.asarray(odds @ (1 / odds.sum(axis=0)) / odds.shape[1])

    @classmethod
    def train(
        cls, examples: Sequence[CandidateFeatures], truths: Sequence[int], questions: int, seed: int
    ) -> "Scorer":
        """Minimise the negative log-likelihood of each example's true label.

        Examples of one question are nearly the same, so it is `questions` that the prior yields to.
        """
        rng = np.random.default_rng(seed)
        vocabularies = {
            "terms": vocabulary_of((each.terms for each in examples), _LEAST_COUNT),
            "meanings": vocabulary_of((set(each.meanings) for each in examples), _LEAST_COUNT),
            "by_rule": vocabulary_of((each.terms[:1] for each in examples), 1),
        }
        groups = np.array_split(rng.permutation(len(examples)), len(examples) // _BATCH_SIZE + 1)
        batches = [_Batch.of([examples[i] for i in group], vocabularies) for group in groups]
        true_rows = [b.starts + np.take(truths, g) for b, g in zip(batches, groups, strict=True)]
        steps = int(np.clip(_EPOCHS * len(batches), _LEAST_STEPS, _MOST_STEPS))
        steps = min(steps, _MOST_EPOCHS * len(batches))
        order = np.concatenate([rng.permutation(len(batches)) for _ in range(_MOST_EPOCHS)])

        def loss(weights: Weights, step: int) -> Any:
            batch, true = batches[order[step]], true_rows[order[step]]
            logits = _logits(weights, batch)
            totals = embedded(_padded(anp.exp(logits)), batch.rows_of_example)
            return anp.sum(anp.log(totals) - logits[true]) / len(true)

        start = _initial_weights(examples[0], vocabularies, rng)
        decay = {name: precision / questions for name, precision in _PRECISION.items()}
        return cls(vocabularies, minimise(loss, start, steps, _STEP_SIZE, decay))


@dataclass(frozen=True)
class _Batch:
    """Several examples, with their labels' rows one after another."""

    per_label: Array
    per_question: Array
    bags: dict[str, Bags]  # for each table of embeddings
    starts: Array  # the first row of each example
    example_of_row: Bags  # counted from 1

    @cached_property
    def rows_of_example(self) -> Bags:
        """Counted from 1."""
        sizes = np.diff(self.starts, append=len(self.per_label))[:, None]
        places = np.arange(sizes.max())
        return Bags((self.starts[:, None] + places + 1) * (places < sizes), len(self.per_label) + 1)

    @classmethod
    def of(
        cls, examples: Sequence[CandidateFeatures], vocabularies: dict[str, dict[str, int]]
    ) -> "_Batch":
        sizes = [len(each.per_label) for each in examples]
        meanings, rules = vocabularies["meanings"], vocabularies["by_rule"]
        meant = [meanings.get(meant, 0) for each in examples for meant in (*each.meanings, "")]
        rule = [rules.get(each.terms[0], 0) for each in examples]
        return cls(
            per_label=np.concatenate([each.per_label for each in examples]),
            per_question=np.array([each.per_question for each in examples]),
            bags={
                "terms": Bags.of([each.terms for each in examples], vocabularies["terms"]),
                "meanings": Bags(np.array(meant)[:, None], len(meanings) + 1),
                "by_rule": Bags(np.array(rule).repeat(sizes)[:, None], len(rules) + 1),
                "pairs": Bags(np.concatenate([each.pairs for each in examples]), BUCKETS),
            },
            starts=np.array([0, *accumulate(sizes[:-1])]),
            example_of_row=Bags(np.arange(len(sizes)).repeat(sizes)[:, None] + 1, len(sizes) + 1),
        )


def _initial_weights(
    example: CandidateFeatures, vocabularies: dict[str, dict[str, int]], rng: np.random.Generator
) -> Weights:
    features, units = example.per_label.shape[1], _MEMBERS * _UNITS
    return {
        "label": rng.normal(0, 0.15, (features, units)),
        "question": rng.normal(0, 0.1, (len(example.per_question), units)),
        "bias": np.zeros(units),
        "terms": np.zeros((len(vocabularies["terms"]) + 1, units)),
        "meanings": np.zeros((len(vocabularies["meanings"]) + 1, units)),
        "output": rng.normal(0, 0.1, (units, 1)),
        "linear": np.zeros((features, 1)),
        "by_rule": np.zeros((len(vocabularies["by_rule"]) + 1, features)),
        "pairs": np.zeros((BUCKETS, 1)),
    }


def _logits(weights: Weights, batch: _Batch) -> Any:
    """Of shape (rows, members)."""
    features = batch.per_label.astype(np.float32)
    rows = {name: embedded(weights[name], bags) for name, bags in batch.bags.items()}
    asked = anp.dot(batch.per_question, weights["question"]) + rows["terms"] + weights["bias"]
    summed = anp.dot(features, weights["label"]) + rows["meanings"]
    summed = summed + embedded(_padded(asked), batch.example_of_row)
    hidden = anp.dot(summed * (summed > 0), weights["output"] * _membership())
    by_rule = anp.dot(features * rows["by_rule"], np.ones((features.shape[1], 1), np.float32))
    linear = anp.dot(features, weights["linear"]) + features[:, _START].sum(axis=1, keepdims=True)
    return hidden + (linear + by_rule + rows["pairs"])


def _membership() -> Array:
    return np.eye(_MEMBERS, dtype=np.float32).repeat(_UNITS, axis=0)


def _padded(table: Array) -> Any:
    """With the row of zeros that `embedded` needs."""
    return anp.concatenate([np.zeros((1, table.shape[1]), np.float32), table])
