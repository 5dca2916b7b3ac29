"""Revises a detector's scores in the light of one question.

People who wrote SQA3D's questions were looking at the room, so what a question names is nearly
always there, even if the detector rejected it. An everyday question implies no such thing.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.geometry.boxes import aligned_bounds, box_iou
from tame3d.geometry.scene import SceneObject
from tame3d.programs.labels import affinities
from tame3d.programs.world import World

_SHARPNESS = 2  # detectors overrate their middling boxes, so scores are raised to this power
_MIN_SCORE = 0.01
_MAX_REJECTED_SCORE = 0.025
_DUPLICATE_IOU = 0.25
_UNDETECTED_ODDS = 0.01  # that a named object is none of the detections


def revise_detections(parse: Parse, world: World) -> World:
    """Add the rejected detections at a low score, and raise the scores of those that are named."""
    is_annotated = all(item.score in (None, 1) for item in (*world.objects, *world.rejected))
    if is_annotated or world.everyday or not world.complete:
        return world
    objects = _rescore(world.objects, world.rejected)
    labels, scores = tuple(item.label for item in objects), np.array([o.score for o in objects])
    absence = np.ones(len(objects))
    for noun in dict.fromkeys(t.value for t in parse.sentence.tokens if t.tag == "noun"):
        weights = scores * affinities((noun,), labels) ** 4
        absence *= 1 - weights / (weights.sum() + _UNDETECTED_ODDS)
    raised = (1 - absence * (1 - scores)).tolist()
    revised = (
        replace(item, score=score) if is_named else item
        for item, score, is_named in zip(objects, raised, absence < 1, strict=True)
    )
    return replace(world, objects=tuple(revised))


@lru_cache(maxsize=16)
def _rescore(
    accepted: tuple[SceneObject, ...], rejected: tuple[SceneObject, ...]
) -> tuple[SceneObject, ...]:
    """Rescore all detections, less the rejected ones that repeat another with their label."""
    objects = [*accepted, *sorted(rejected, key=lambda item: -(item.score or 0))]
    scores = np.array([1 if item.score is None else item.score for item in objects]) ** _SHARPNESS
    scores[len(accepted) :] = np.minimum(scores[len(accepted) :] / 4, _MAX_REJECTED_SCORE)
    kept, bounds = list(range(len(accepted))), aligned_bounds(objects, min_size_m=0.05)
    for index in range(len(accepted), len(objects)):
        alike = [other for other in kept if objects[other].label == objects[index].label]
        if not (box_iou(bounds[index], bounds[alike]) > _DUPLICATE_IOU).any():
            kept.append(index)
    return tuple(replace(objects[i], score=max(scores.item(i), _MIN_SCORE)) for i in kept)
