"""Fits the network: each description must pick its true pose out of a sample of places."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
from scipy import sparse

from tame3d import nn
from tame3d.geometry.frames import angle_between_deg
from tame3d.nn import Array, Weights
from tame3d.regimes.localisation.examples import Example
from tame3d.regimes.localisation.grid import Cues
from tame3d.regimes.localisation.mentions import mirrored
from tame3d.regimes.localisation.network import (
    HEADINGS_DEG,
    FeatureRows,
    initial_weights,
    layers_of,
    mention_scores,
    place_scores,
)
from tame3d.regimes.localisation.vocabulary import Vocabulary

_BATCH = 96
_STEPS_AN_EPOCH = 20  # at least, so that a small dataset is learned too
_PLACES = 24  # the true one and the negatives
_STEP_SIZE = 0.003
_DROPOUT = 0.1
_WEIGHT_DECAY = 1e-3
_HEADING_SD_DEG = 7.0


def train(vocabulary: Vocabulary, examples: Sequence[Example], epochs: int, seed: int) -> Weights:
    """Fit one network by Adam, and return its layers, averaged over the last steps."""
    rng, features = np.random.default_rng(seed), len(vocabulary.features)
    mirror = np.array([
        (vocabulary.ids([mirrored(feature)]) or [index])[0]
        for index, feature in enumerate(vocabulary.features)
    ])  # fmt: skip
    draws = [_draw_places(example, epochs, rng) for example in examples]
    places, log_proposal = (np.array(each) for each in zip(*draws, strict=True))
    batches = min(len(examples), max(_STEPS_AN_EPOCH, math.ceil(len(examples) / _BATCH)))
    schedule = [
        (epoch, chosen)
        for epoch in range(epochs)
        for chosen in np.array_split(rng.permutation(len(examples)), batches)
    ]
    start = initial_weights(features, rng)

    def loss(weights: Weights, step: int) -> Array:
        epoch, chosen = schedule[step]
        batch = _TrainingBatch.of(
            [examples[i] for i in chosen], places[chosen, epoch], features, rng
        )
        if step % 2:
            batch.reflect(mirror)
        return batch.loss(weights, log_proposal[chosen, epoch])

    decay = dict.fromkeys(start, _WEIGHT_DECAY)
    return layers_of(nn.train(loss, start, len(schedule), _STEP_SIZE, epsilon=1e-5, decay=decay))


def _draw_places(example: Example, epochs: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw negative places for each epoch, after the true one, with their log-probabilities.

    Most are drawn near the named objects, where they are hard to tell from the truth.
    """
    grid, clues = example.grid, example.clues
    proposal, start = np.full(len(grid.place_cues), 0.5 / len(grid.place_cues)), 0
    for size in clues.sizes:
        nearness = grid.nearness(clues.objects[start : start + size])
        proposal += nearness / (nearness.sum() * len(clues.sizes))
        start += size
    edges = proposal.cumsum()
    quantiles = (np.arange(_PLACES - 1) + rng.random((epochs, _PLACES - 1))) / (_PLACES - 1)
    places = np.full((epochs, _PLACES), example.place)
    places[:, 1:] = edges[:-1].searchsorted(quantiles * edges[-1])
    return places, np.log(proposal[places], dtype=np.float32)


@dataclass
class _TrainingBatch:
    sentences: sparse.csr_array
    place_cues: Cues
    pairs: sparse.csr_array  # a row for each mention and object
    object_cues: Cues
    by_mention: sparse.csr_array
    by_example: sparse.csr_array
    headings_deg: Array

    @classmethod
    def of(
        cls, examples: Sequence[Example], places: Array, features: int, rng: np.random.Generator
    ) -> "_TrainingBatch":
        """Pair each description with one of its pose's questions, and drop out some features."""
        texts, place_cues, object_cues, mentions = [], [], [], []
        for example, at in zip(examples, places, strict=True):
            own = [example.clues]
            if example.questions:
                own.append(example.questions[rng.integers(len(example.questions))])
            texts += own
            mentions.append(sum(len(text.sizes) for text in own))
            place_cues.append(example.grid.place_cues.take(at, axis=0))
            object_cues.append(example.grid.cues_of([i for text in own for i in text.objects], at))
        sentences = FeatureRows.concatenate([example.sentence for example in examples]).matrix(
            features
        )
        pairs = FeatureRows.concatenate([text.rows for text in texts]).matrix(features)
        for rows in (sentences, pairs):
            rows.data *= (rng.random(rows.nnz) > _DROPOUT) / np.float32(1 - _DROPOUT)
        return cls(
            sentences,
            np.array(place_cues),
            pairs,
            np.concatenate(object_cues),
            nn.segment_matrix([size for text in texts for size in text.sizes]),
            nn.segment_matrix(mentions),
            np.array([example.heading_deg for example in examples]),
        )

    def reflect(self, mirror: Array) -> None:
        """Mirror the rooms. `mirror` maps each feature to that with left and right exchanged."""
        self.headings_deg = -self.headings_deg
        for cues in (self.place_cues, self.object_cues):
            cues[..., 1] = -cues[..., 1]
        for rows in (self.sentences, self.pairs):
            rows.indices[:] = mirror[rows.indices]

    def loss(self, weights: Weights, log_proposal: Array) -> Array:
        """Return the cross-entropy of the true poses, corrected for how places were sampled."""
        layers = layers_of(weights)
        scores = place_scores([layers], self.sentences, self.place_cues)
        if len(self.object_cues):
            named = mention_scores([layers], self.pairs, self.object_cues, self.by_mention)
            scores = scores + anp.reshape(nn.embed(self.by_example, named), scores.shape)
        scores = scores - log_proposal[..., None]
        off_deg = angle_between_deg(self.headings_deg[:, None], HEADINGS_DEG)
        targets = np.exp(-0.5 * (off_deg / _HEADING_SD_DEG) ** 2, dtype=np.float32)
        true = anp.sum(scores[:, 0] * (targets / targets.sum(axis=1, keepdims=True)), axis=1)
        return anp.mean(nn.logsumexp(scores, axis=(1, 2)) - true)
