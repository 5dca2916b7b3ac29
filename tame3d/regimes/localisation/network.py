"""The network that scores poses. Up to a constant,

    log p(pose) = s(situation, place cues) + Σ log(1 + Σ exp s(mention, object, object cues))

where the outer sum is over mentions, and the inner over the objects that one may mean. The 1 stands
for an object that the table lacks, or a mention that says nothing of the pose.

For each s, a perceptron reads the words and writes a table: for each cue and each bin of distance,
a Fourier series in the angle between the cue's direction and the heading. So it runs once a mention
and object, and each pose costs a few look-ups.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from numpy.typing import NDArray
from scipy import sparse

from tame3d.nn import Array, Weights, bag_matrix, embed
from tame3d.regimes.localisation.grid import BINS, OBJECT_CUES, PLACE_CUES, Cues

HEADINGS = 24
HEADINGS_DEG = np.arange(HEADINGS) * 360 / HEADINGS

_GAIN = 0.3  # so that the tables change more slowly than the embeddings
_HARMONICS = np.arange(5)
_EMBEDDING, _HIDDEN = 48, 96
_MAX_SCORE = 30.0  # so that its exponential fits a float32

_TURNS = np.exp(2j * np.pi * np.outer(np.arange(256) / 256, _HARMONICS)).astype(np.complex64)
_TO_HEADINGS = np.ascontiguousarray(
    np.exp(2j * np.pi * np.outer(np.arange(HEADINGS) / HEADINGS, _HARMONICS))
    .astype(np.complex64)
    .view(np.float32)
    .T
)
# Neighbouring bins share weights, so that what is learned at one distance holds near it.
_BLUR = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / 0.9) ** 2)
_BLUR = (0.4 * _BLUR + 0.15).astype(np.float32)


def initial_weights(features: int, rng: np.random.Generator) -> Weights:
    weights = {"embedding": rng.normal(0, 0.08, (features, _EMBEDDING))}
    for head, cues in (("object", OBJECT_CUES), ("place", PLACE_CUES)):
        weights[f"{head}_hidden"] = rng.normal(0, _EMBEDDING**-0.5, (_EMBEDDING, _HIDDEN))
        weights[f"{head}_output"] = np.zeros((BINS, _HIDDEN + 1, cues, 2 * len(_HARMONICS)))
    weights["heading_output"] = np.zeros((_HIDDEN + 1, HEADINGS))
    return {name: values.astype(np.float32) for name, values in weights.items()}


@dataclass(frozen=True)
class FeatureRows:
    """Rows of feature ids, stored end to end."""

    ids: NDArray[np.int32]
    sizes: list[int]

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "FeatureRows":
        return cls(np.fromiter(chain(*rows), np.int32), list(map(len, rows)))

    @classmethod
    def concatenate(cls, parts: Sequence["FeatureRows"]) -> "FeatureRows":
        sizes = [size for part in parts for size in part.sizes]
        return cls(np.concatenate([part.ids for part in parts]), sizes)

    def matrix(self, features: int) -> sparse.csr_array:
        """Return a matrix with a 1 for each feature of each row."""
        return bag_matrix(self.ids, self.sizes, features)


def layers_of(weights: Weights) -> Weights:
    """Convert the weights to the form that `place_scores` and `mention_scores` take."""
    layers = dict(weights)
    for name in ("object_output", "place_output"):
        by_bin = anp.dot(_BLUR, anp.reshape(weights[name], (BINS, -1)))
        blurred = anp.transpose(anp.reshape(by_bin, weights[name].shape), (1, 2, 0, 3))
        layers[name] = anp.reshape(blurred, (_HIDDEN + 1, -1))
    return layers


def place_scores(networks: Sequence[Weights], sentences: sparse.csr_array, cues: Cues) -> Array:
    """Score (sentences, places, headings), from cues of shape (sentences, places, cues, 2)."""
    by_heading = _outputs(networks, "place", "heading", sentences)  # people face along the walls
    return _look_up(_outputs(networks, "place", "place", sentences), cues) + by_heading[:, None]


def mention_scores(
    networks: Sequence[Weights], pairs: sparse.csr_array, cues: Cues, by_mention: sparse.csr_array
) -> Array:
    """Score (mentions, places × headings), from a row for each mention and object."""
    scores = _look_up(_outputs(networks, "object", "object", pairs), cues)
    return anp.log(1 + embed(by_mention, _capped_exp(anp.reshape(scores, (len(cues), -1)))))


def _outputs(networks: Sequence[Weights], trunk: str, head: str, rows: sparse.csr_array) -> Array:
    """Compute the perceptron's tables, averaged over the networks."""
    total, bias = 0, np.ones((rows.shape[0], 1), np.float32)
    for layers in networks:
        hidden = anp.dot(embed(rows, layers["embedding"]), layers[f"{trunk}_hidden"])
        hidden = anp.concatenate([hidden * (hidden > 0) * _GAIN, bias], axis=1) / len(networks)
        total = total + anp.dot(hidden, layers[f"{head}_output"])
    return total


@primitive  # type: ignore[untyped-decorator]
def _capped_exp(scores: Array) -> Array:
    return np.exp(np.minimum(scores, _MAX_SCORE))


@primitive  # type: ignore[untyped-decorator]
def _look_up(tables: Array, cues: Cues) -> Array:
    """Sum the series that the cues pick from their rows' tables, at each heading."""
    series = (
        np.ascontiguousarray(tables, np.float32).view(np.complex64).reshape(-1, len(_HARMONICS))
    )
    picked = series.take(_entries(cues), axis=0)
    picked *= _TURNS.take(np.moveaxis(cues[..., 1], 2, 0), axis=0)
    summed = picked.sum(axis=0).view(np.float32).reshape(-1, len(_TO_HEADINGS))
    return (summed @ _TO_HEADINGS).reshape(*cues.shape[:2], HEADINGS)


def _look_up_transposed(scores: Array, tables: Array, cues: Cues) -> Array:
    """`_look_up` is linear in the tables, so its transpose is its gradient."""
    summed = (scores.reshape(-1, HEADINGS).astype(np.float32, copy=False) @ _TO_HEADINGS.T).view(
        np.complex64
    )
    picked = _TURNS.conj().take(np.moveaxis(cues[..., 1], 2, 0), axis=0)
    picked *= summed.reshape(*cues.shape[:2], -1)
    entries, width = _entries(cues).ravel(), len(_TO_HEADINGS)
    spread = sparse.csc_array(
        (np.ones(len(entries), np.float32), entries, np.arange(len(entries) + 1)),
        (tables.size // width, len(entries)),
    )
    return (spread @ picked.view(np.float32).reshape(-1, width)).reshape(tables.shape)


def _entries(cues: Cues) -> NDArray[np.intp]:
    """Index each cue's series in the flattened tables. The shape is (cues, rows, places)."""
    rows, _, kinds, _ = cues.shape
    starts = BINS * np.arange(rows * kinds).reshape(rows, kinds).T
    return np.asarray(np.add(starts[..., None], np.moveaxis(cues[..., 0], 2, 0), order="C"))


defvjp(_capped_exp, lambda odds, scores: lambda g: g * odds)
defvjp(_look_up, lambda _, tables, cues: lambda g: _look_up_transposed(g, tables, cues))
