"""What the package's small networks share: sparse embeddings, a trainer and a weight file."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from autograd import grad
from autograd.extend import defvjp, primitive
from autograd.misc.optimizers import adam
from scipy import special
from scipy.sparse import csr_array

from tame3d.errors import InputError
from tame3d.records.record import JsonObject
from tame3d.records.storage import replacing

Array: TypeAlias = Any  # a float32 array, or autograd's box around one
Weights: TypeAlias = dict[str, Array]

_AVERAGED_SHARE = 0.4  # the weights are averaged over this last share of the steps


def build_vocabulary(bags: Iterable[Iterable[str]], min_count: int) -> dict[str, int]:
    """Number the terms that occur at least `min_count` times from 1, leaving 0 for unknown ones."""
    counts = Counter(chain.from_iterable(bags))
    kept = sorted(term for term, count in counts.items() if count >= min_count)
    return {term: index for index, term in enumerate(kept, start=1)}


def bag_matrix(ids: Array, sizes: Array, columns: int) -> csr_array:
    """Return a matrix with a row for each bag, and a 1 in the column of each of its ids.

    `ids` holds the bags end to end, and `sizes` their lengths.
    """
    ends = np.append(0, np.cumsum(sizes)).astype(np.int32)
    ones = np.ones(len(ids), np.float32)
    return csr_array((ones, np.asarray(ids, np.int32), ends), (len(sizes), columns))


def encode_bags(bags: Sequence[Sequence[str]], vocabulary: Mapping[str, int]) -> csr_array:
    """Return the `bag_matrix` of bags of terms, leaving out those that the vocabulary lacks."""
    known = [[vocabulary[term] for term in bag if term in vocabulary] for bag in bags]
    return bag_matrix(list(chain(*known)), list(map(len, known)), len(vocabulary) + 1)


def segment_matrix(sizes: Array) -> csr_array:
    """Return the `bag_matrix` that sums consecutive runs of rows, of these lengths."""
    total = int(np.sum(sizes))
    return bag_matrix(np.arange(total), sizes, total)


@primitive  # type: ignore[untyped-decorator]
def embed(bags: csr_array, table: Array) -> Array:
    """Sum the rows of `table` that each bag names."""
    return bags @ table


@primitive  # type: ignore[untyped-decorator]
def look_up(ids: Array, table: Array) -> Array:
    """Select rows of `table`. This is `embed` for bags of one id, without building a matrix."""
    return table[ids]


# Autograd's own derivative of indexing takes ten times as long as these sparse products.
defvjp(
    look_up,
    lambda _, ids, table: lambda g: bag_matrix(ids, np.ones_like(ids), len(table)).T @ g,
    argnums=[1],
)
defvjp(embed, lambda _, bags, table: lambda gradient: bags.T @ gradient, argnums=[1])


@primitive  # type: ignore[untyped-decorator]
def logsumexp(logits: Array, axis: int | tuple[int, ...]) -> Array:
    """Differentiate SciPy's `logsumexp`. Importing autograd's own takes half a second."""
    return special.logsumexp(logits, axis)


defvjp(
    logsumexp,
    lambda total, logits, axis: (
        lambda gradient: (
            np.expand_dims(gradient, axis) * np.exp(logits - np.expand_dims(total, axis))
        )
    ),
)


def train(
    loss: Callable[[Weights, int], Array],
    initial: Weights,
    steps: int,
    step_size: float,
    epsilon: float = 1e-4,
    decay: Mapping[str, float] | None = None,
) -> Weights:
    """Minimise `loss(weights, step)` with Adam, and return the mean weights of the last steps.

    `decay` gives the L2 penalty of each array that has one.
    """
    sizes = [array.size for array in initial.values()]
    penalty = np.repeat([(decay or {}).get(name, 0.0) for name in initial], sizes).astype("f")
    gradient, total = grad(loss), np.zeros(sum(sizes), np.float32)
    averaged = range(int(steps * (1 - _AVERAGED_SHARE)), steps)

    def unflatten(vector: Array) -> Weights:
        parts = zip(initial.items(), np.split(vector, np.cumsum(sizes[:-1])), strict=True)
        return {name: part.reshape(array.shape) for (name, array), part in parts}

    def flatten(weights: Weights) -> Array:
        return np.concatenate([weights[name].ravel() for name in initial])

    def gradient_at(vector: Array, step: int) -> Array:
        single = vector.astype(np.float32)
        if step in averaged:
            np.add(total, single, out=total)
        return flatten(gradient(unflatten(single), step)) + penalty * single

    adam(gradient_at, flatten(initial), num_iters=steps, step_size=step_size, b2=0.99, eps=epsilon)
    return unflatten(total / len(averaged))


def save_networks(path: Path, networks: Mapping[str, Weights], metadata: JsonObject) -> None:
    """Write named networks, and the JSON that describes them, to a safetensors file."""
    arrays = {
        f"{network}.{name}": np.ascontiguousarray(array)
        for network, weights in networks.items()
        for name, array in weights.items()
    }
    with replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, {"tame3d": json.dumps(metadata)}))


def load_networks(path: Path) -> tuple[dict[str, Weights], JsonObject]:
    """Read the networks and the metadata that `save_networks` wrote."""
    networks = defaultdict[str, Weights](dict)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            for key, array in file.get_tensors().items():
                network, name = key.split(".")
                networks[network][name] = array
            return dict(networks), json.loads(file.metadata()["tame3d"])
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is damaged or missing: {error}") from error
