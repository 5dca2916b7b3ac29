"""Imitates a detector in rooms that it was never run on, so that they can be trained on.

Each annotated object copies the outcome of a similar object in a room with real detections: missed,
mislabelled, split or detected, with the same scores and the same errors relative to its box.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.boxes import aligned_bounds, box_iou
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.records.seeds import rng_for

_DONORS = 8  # an object draws among this many of the most alike
_COMMON = 4  # a label seen less often than this is pooled with the other rare ones
_OTHER_LABEL = 4.0  # how unlike another label is, in squared log ratios of size
_THINNEST_M = 0.1  # errors are not scaled by extents below this


@dataclass(frozen=True, eq=False)
class SimulatedDetector:
    donors: tuple[SceneObject, ...]  # annotated
    detections: tuple[tuple[SceneObject, ...], ...]  # of each donor

    @classmethod
    def fit(cls, rooms: Iterable[tuple[Scene, Scene]]) -> "SimulatedDetector":
        """Fit it to pairs of a room's annotated and detected boxes."""
        donors: list[SceneObject] = []
        detections: list[tuple[SceneObject, ...]] = []
        for annotated, detected in rooms:
            owned: list[list[SceneObject]] = [[] for _ in annotated.objects]
            found = (*detected.objects, *detected.rejected)
            true_bounds = aligned_bounds(annotated.objects, _THINNEST_M)
            for item, bounds in zip(found, aligned_bounds(found, _THINNEST_M), strict=True):
                if (iou := box_iou(bounds, true_bounds)).max() > 0:
                    owned[iou.argmax()].append(item)
            donors += annotated.objects
            detections += map(tuple, owned)
        if not donors:
            raise InputError(
                "to simulate detections, some development or training scene needs real ones"
            )
        return cls(tuple(donors), tuple(detections))

    def detect(self, scenes: Iterable[Scene], seed: int) -> dict[str, tuple[SceneObject, ...]]:
        """Simulate scored boxes for each annotated scene, by its id."""
        counts = Counter(item.label for item in self.donors)
        labels = np.array([item.label for item in self.donors])
        common = np.array([counts[item.label] >= _COMMON for item in self.donors])
        shapes = np.array([log_shape(item) for item in self.donors])
        detected = {}
        for scene in scenes:
            rng, boxes = rng_for(seed, "detector", scene.scene_id), list[SceneObject]()
            for item in scene.objects:
                same = labels == item.label
                unlike = ((shapes - log_shape(item)) ** 2).sum(axis=1) + _OTHER_LABEL * ~same
                unlike += _OTHER_LABEL * (common & ~same)
                nearest = np.argsort(unlike.round(9), kind="stable")
                index = rng.choice(nearest[: min(max(counts[item.label], _COMMON), _DONORS)])
                boxes += (
                    _transfer(each, self.donors[index], item) for each in self.detections[index]
                )
            detected[scene.scene_id] = tuple(
                replace(box, id=str(number)) for number, box in enumerate(boxes)
            )
        return detected


def log_shape(item: SceneObject) -> Floats:
    """Return the logarithms of length, width and height, and the height above the floor."""
    size = np.maximum([max(item.size[:2]), min(item.size[:2]), item.size[2]], _THINNEST_M)
    return np.append(np.log(size), item.center[2])


def _transfer(detection: SceneObject, donor: SceneObject, item: SceneObject) -> SceneObject:
    """Give `item` the errors that `detection` has relative to `donor`, with long sides matched."""
    crosswise = (donor.size[0] > donor.size[1]) != (item.size[0] > item.size[1])
    axes = [1, 0, 2] if crosswise else [0, 1, 2]
    scale = np.maximum(item.size, _THINNEST_M) / np.maximum(donor.size, _THINNEST_M)[axes]
    x, y, z = (item.center + np.subtract(detection.center, donor.center)[axes] * scale).tolist()
    dx, dy, dz = (np.array(detection.size)[axes] * scale).tolist()
    color = None
    if item.color and donor.color and detection.color:
        shifted = np.add(item.color, detection.color) - donor.color
        red, green, blue = shifted.clip(0, 255).tolist()
        color = (red, green, blue)
    label = item.label if detection.label == donor.label else detection.label
    return replace(
        item, label=label, center=(x, y, z), size=(dx, dy, dz), color=color, score=detection.score
    )
