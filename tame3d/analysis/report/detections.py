"""A detector's objects matched with the annotated ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tame3d.geometry.boxes import aligned_bounds, box_iou
from tame3d.geometry.overhead import is_shell
from tame3d.geometry.scene import SceneObject
from tame3d.programs.labels import BROADER, affinity

_THINNEST_M = 0.15  # so that two boxes of one picture or door can overlap
_SAME_LABEL_IOU = 0.1
_OTHER_LABEL_IOU = 0.25


@dataclass(frozen=True)
class DetectionErrors:
    """How one scene's detections differ from its annotations, apart from walls and floors."""

    annotated: tuple[SceneObject, ...]  # under ids that no detection has
    missed: tuple[SceneObject, ...]  # annotated objects that no detection overlaps
    spurious: tuple[SceneObject, ...]  # detections of nothing, or of an object already detected
    true_labels: dict[str, str]  # by id, of the detections that have another label


def match_detections(
    detected: Sequence[SceneObject], annotated: Sequence[SceneObject]
) -> DetectionErrors:
    """Pair the objects one to one: first those of one kind, then the rest, by falling overlap."""
    renamed = tuple(replace(item, id=f"annotated {item.id}") for item in annotated)
    found, true = ([item for item in each if not is_shell(item)] for each in (detected, renamed))
    iou = box_iou(aligned_bounds(found, _THINNEST_M)[:, None], aligned_bounds(true, _THINNEST_M))
    overlaps = [
        (affinity(found[f].label, true[t].label) < BROADER, -iou[f, t], f, t)
        for f, t in np.argwhere(iou >= _SAME_LABEL_IOU).tolist()
    ]
    spurious, missed, true_labels = dict(enumerate(found)), dict(enumerate(true)), {}
    for other_kind, _, f, t in sorted(overlaps):
        if f in spurious and t in missed and (not other_kind or iou[f, t] >= _OTHER_LABEL_IOU):
            del spurious[f], missed[t]
            if other_kind:
                true_labels[found[f].id] = true[t].label
    return DetectionErrors(renamed, tuple(missed.values()), tuple(spurious.values()), true_labels)
