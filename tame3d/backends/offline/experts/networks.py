"""What the text model and the scorer share: embeddings, and training with autograd."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from autograd import grad
from autograd.extend import defvjp, primitive
from autograd.misc.optimizers import adam
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Weights: TypeAlias = dict[str, Array]

_AVERAGED_SHARE = 0.4  # of the steps, the last
_FEW_BAGS = 64


def vocabulary_of(bags: Iterable[Iterable[str]], least_count: int) -> dict[str, int]:
    """Number the terms that occur often enough, from 1. Row 0 of an embedding table is padding."""
    counts = Counter(term for bag in bags for term in bag)
    kept = sorted(term for term, count in counts.items() if count >= least_count)
    return {term: index for index, term in enumerate(kept, start=1)}


@dataclass(frozen=True)
class Bags:
    """Sets of rows of an embedding table."""

    ids: Array  # (bags, most members), padded with 0
    table_rows: int

    @classmethod
    def of(cls, bags: Sequence[Sequence[str]], vocabulary: Mapping[str, int]) -> "Bags":
        """Each bag's terms by their numbers. Unknown ones are left out."""
        known = [[vocabulary[term] for term in bag if term in vocabulary] for bag in bags]
        width = max(map(len, known), default=0)
        padded = np.array([ids + [0] * (width - len(ids)) for ids in known], dtype=np.int32)
        return cls(padded.reshape(len(bags), width), len(vocabulary) + 1)

    @cached_property
    def incidence(self) -> Any:
        """As a sparse matrix of shape (bags, table rows)."""
        from scipy.sparse import csr_array  # slow to import, and `ask` fits nothing

        used = self.ids != 0
        starts = np.append(0, np.count_nonzero(used, axis=1).cumsum())
        ones = np.ones(starts[-1], np.float32)
        return csr_array((ones, self.ids[used], starts), (len(self.ids), self.table_rows))

    @cached_property
    def transposed(self) -> Any:
        return self.incidence.T


def _summed_rows(table: Array, bags: Bags) -> Array:
    if len(bags.ids) < _FEW_BAGS:
        return np.asarray(table[bags.ids].sum(axis=1))
    return np.asarray(bags.incidence @ table)


# Sums the rows of a table that each bag names. Its row 0 must be zeros, and training keeps it so.
# Autograd's own derivative of indexing takes ten times as long as a sparse product.
embedded: Callable[[Array, Bags], Array] = primitive(_summed_rows)
defvjp(embedded, lambda _, table, bags: lambda sums: bags.transposed @ sums)


def minimise(
    loss: Callable[[Weights, int], Any],
    start: Weights,
    steps: int,
    step_size: float,
    decay: Mapping[str, float],
) -> Weights:
    """Minimise `loss(weights, step)` with Adam, with an L2 penalty on the arrays in `decay`.

    Returns the mean weights of the last steps, rounded to half precision as a checkpoint has them.
    """
    sizes = [array.size for array in start.values()]
    penalty = np.repeat([decay.get(name, 0.0) for name in start], sizes).astype(np.float32)
    gradient, total = grad(loss), np.zeros(sum(sizes), np.float32)
    averaged = range(int(steps * (1 - _AVERAGED_SHARE)), steps)

    def named(vector: Array) -> Weights:
        parts = zip(start.items(), np.split(vector, np.cumsum(sizes[:-1])), strict=True)
        return {name: part.reshape(array.shape) for (name, array), part in parts}

    def joined(weights: Weights) -> Array:
        return np.concatenate([weights[name].ravel() for name in start])

    def gradient_at(vector: Array, step: int) -> Array:
        single = vector.astype(np.float32)
        if step in averaged:
            np.add(total, single, out=total)
        return np.asarray(joined(gradient(named(single), step)) + penalty * single)

    adam(gradient_at, joined(start), num_iters=steps, step_size=step_size, b2=0.99, eps=1e-4)
    return named((total / len(averaged)).astype(np.float16).astype(np.float32))
