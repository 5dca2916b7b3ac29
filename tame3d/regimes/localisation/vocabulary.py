"""The localiser's vocabulary: nouns, and the features that have a weight."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tame3d.geometry.scene import SceneObject
from tame3d.programs.labels import kind_of, known_names
from tame3d.regimes.simulated_detector import log_shape


@dataclass(frozen=True, eq=False)
class Vocabulary:
    shapes: dict[str, list[float]]  # the usual `log_shape` of each kind of object seen
    features: Sequence[str] = ()

    @classmethod
    def of(cls, objects: Iterable[SceneObject]) -> "Vocabulary":
        """Collect the nouns for these objects, with no features yet."""
        shapes = defaultdict(list)
        for item in objects:
            if item.score is None or item.score >= 0.5:
                shapes[kind_of(item.label)].append(log_shape(item))
        return cls({kind: np.median(shapes[kind], axis=0).tolist() for kind in sorted(shapes)})

    @cached_property
    def nouns(self) -> frozenset[str]:
        return frozenset([*self.shapes, *map(kind_of, known_names())])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {feature: index for index, feature in enumerate(self.features)}

    def ids(self, features: Iterable[str]) -> list[int]:
        """Return the features' ids, leaving out those that have no weight."""
        return [index for index in map(self._ids.get, features) if index is not None]
