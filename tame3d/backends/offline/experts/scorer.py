"""The experts' fitted model: a few small networks that score each label.

A label's logit starts from the logs of what the program's draws and the text model gave it. Two
learned parts are added: a weighted sum of its features, with weights for each rule of the grammar;
and a hidden layer over those features, the question's, and embeddings of the rule and of the
label's meaning. Members differ in their hidden layer, are trained side by side, and average their
probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval
from scipy.special import softmax

from tame3d import nn
from tame3d.backends.offline.experts.features import STARTING_LOGS, CandidateFeatures
from tame3d.geometry.frames import Floats
from tame3d.nn import Array, Weights

_MEMBERS, _UNITS = 2, 48
_MEMBER_OF_UNIT = np.eye(_MEMBERS, dtype=np.float32).repeat(_UNITS, axis=0)
_EPOCHS, _BATCH_SIZE, _STEP_SIZE = 5, 160, 0.003
_MIN_STEPS, _MAX_STEPS, _MAX_EPOCHS = 160, 1500, 20
_MIN_MEANING_COUNT = 30
_STANDARDISING = 4000  # examples
_MAX_SDS = 8.0  # a feature counts as no farther than this from its mean
# The precision of each part's Gaussian prior. With few questions, the draws dominate.
_PRECISION = {
    "label": 12.0,
    "question": 24.0,
    "rules": 10.0,
    "meanings": 10.0,
    "output": 2.5,
    "linear": 1.0,
    "linear_by_rule": 60.0,
}


@dataclass(frozen=True)
class Scorer:
    """Gives a question's labels their probabilities, for either expert."""

    rules: dict[str, int]
    meanings: dict[str, int]
    weights: Weights  # with the features' means and scales

    def probabilities(self, features: CandidateFeatures) -> Floats:
        """Return one probability for each label. They sum to 1."""
        logits = _logits(self.weights, self._batch([features]))
        return np.asarray(softmax(logits.astype(float), axis=0).mean(axis=1))

    @classmethod
    def train(
        cls, examples: Sequence[CandidateFeatures], truths: Sequence[int], questions: int, seed: int
    ) -> "Scorer":
        """Minimise the negative log-likelihood of each example's true label.

        Examples of one question are nearly the same, so the prior is scaled by `questions`.
        """
        rng = np.random.default_rng(seed)
        shuffled = rng.permutation(len(examples))
        rules = nn.build_vocabulary(([each.rule] for each in examples), 1)
        meanings = nn.build_vocabulary(
            (set(each.meanings) for each in examples), _MIN_MEANING_COUNT
        )
        untrained = cls(
            rules, meanings, _standardisation([examples[i] for i in shuffled[:_STANDARDISING]])
        )
        groups = np.array_split(shuffled, len(examples) // _BATCH_SIZE + 1)
        batches = [untrained._batch([examples[index] for index in group]) for group in groups]
        targets = np.array(truths)
        steps = int(np.clip(_EPOCHS * len(batches), _MIN_STEPS, _MAX_STEPS))
        order = np.concatenate([rng.permutation(len(batches)) for _ in range(_MAX_EPOCHS)])[:steps]

        def loss(weights: Weights, step: int) -> Array:
            batch = batches[order[step]]
            starts = batch.sizes.cumsum() - batch.sizes
            true = starts + targets[groups[order[step]]]
            logits = _logits(weights, batch)
            peaks = np.maximum.reduceat(getval(logits), starts)
            logits = logits - peaks[batch.example_of_row]
            totals = nn.embed(nn.segment_matrix(batch.sizes), anp.exp(logits))
            return anp.sum(anp.log(totals) - logits[true]) / len(true)

        start = untrained._initial_weights(rng)
        decay = {name: precision / questions for name, precision in _PRECISION.items()}
        step_size = _STEP_SIZE * max(400 / len(order), 1) ** 0.5  # few steps must be longer
        learned = nn.train(loss, start, len(order), step_size, decay=decay)
        return cls(rules, meanings, untrained.weights | learned)

    def _batch(self, examples: Sequence[CandidateFeatures]) -> "_Batch":
        sizes = np.array([len(each.per_label) for each in examples])
        per_label = np.concatenate([each.per_label for each in examples])
        per_question = np.array([each.per_question for each in examples])
        meanings = [self.meanings.get(meant, 0) for e in examples for meant in (*e.meanings, "")]
        rules = [self.rules.get(each.rule, 0) for each in examples]
        return _Batch(
            starting_logits=per_label[:, STARTING_LOGS].sum(axis=1, keepdims=True, dtype="f"),
            per_label=_standardise(per_label, self.weights["label_standard"]),
            per_question=_standardise(per_question, self.weights["question_standard"]),
            meaning_of_row=np.array(meanings),
            rule_of_row=np.repeat(rules, sizes),
            example_of_row=np.arange(len(sizes)).repeat(sizes),
            sizes=sizes,
        )

    def _initial_weights(self, rng: np.random.Generator) -> Weights:
        features, units = self.weights["label_standard"].shape[1], _MEMBERS * _UNITS
        return {
            "label": rng.normal(0, 0.08, (features, units)),
            "question": rng.normal(0, 0.05, (self.weights["question_standard"].shape[1], units)),
            "bias": np.zeros(units),
            "rules": np.zeros((len(self.rules) + 1, units)),
            "meanings": np.zeros((len(self.meanings) + 1, units)),
            "output": rng.normal(0, 0.1, (units, 1)),
            "linear": np.zeros(features),
            "linear_by_rule": np.zeros((len(self.rules) + 1, features)),
        }


@dataclass(frozen=True)
class _Batch:
    """Several examples, with their labels' rows one after another."""

    starting_logits: Array  # (rows, 1)
    per_label: Array  # (rows, features)
    per_question: Array  # (examples, features)
    meaning_of_row: Array
    rule_of_row: Array
    example_of_row: Array
    sizes: Array  # the number of rows of each example


def _standardisation(examples: Sequence[CandidateFeatures]) -> Weights:
    """Return each feature's mean and scale. A constant feature gets scale 0."""
    samples = {
        "label_standard": np.concatenate([each.per_label for each in examples], dtype=float),
        "question_standard": np.array([each.per_question for each in examples], dtype=float),
    }
    return {
        name: np.array([x.mean(0), (np.ptp(x, 0) > 0) / (x.std(0) + 0.1)], np.float16).astype("f")
        for name, x in samples.items()
    }


def _standardise(features: Array, standard: Array) -> Array:
    scaled = (features - standard[0]) * standard[1]
    return np.asarray(np.minimum(np.maximum(scaled, -_MAX_SDS), _MAX_SDS))


def _logits(weights: Weights, batch: _Batch) -> Array:
    """Return an array of shape (rows, members)."""
    asked = anp.dot(batch.per_question, weights["question"]) + weights["bias"]
    summed = (
        anp.dot(batch.per_label, weights["label"])
        + nn.look_up(batch.example_of_row, asked)
        + nn.look_up(batch.rule_of_row, weights["rules"])
        + nn.look_up(batch.meaning_of_row, weights["meanings"])
    )
    hidden = anp.dot(summed * (summed > 0), weights["output"] * _MEMBER_OF_UNIT)
    slopes = nn.look_up(batch.rule_of_row, weights["linear_by_rule"] + weights["linear"])
    linear = anp.dot(batch.per_label * slopes, np.ones((slopes.shape[1], 1), np.float32))
    return hidden + (linear + batch.starting_logits)
