"""Builds a scene from posed frames and their 2D detections."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tame3d.geometry.boxes import rotate_about_z, shared_volume
from tame3d.geometry.frames import Floats
from tame3d.geometry.photograph import Photograph
from tame3d.geometry.scene import SceneObject
from tame3d.perception.detections import Detection
from tame3d.perception.joining import Instance, join_segments
from tame3d.perception.layout import Layout
from tame3d.perception.lifting import lift_frame
from tame3d.readers.scenes.checks import FLOOR_STANDING

_MIN_OBJECT_SCORE = 0.4  # an object that most of its frames miss is more often a false one
_OUTLIER_SHARE = 0.02  # of an object's points, at each end of each axis
# A box this near the floor is extended to it: lifting drops the lowest points, and a table may
# hide all of a chair but its back.
_NEAR_FLOOR_M, _HIDDEN_LEGS_M = 0.2, 0.8
_UNITE = 0.4  # of the smaller box's volume
_MIN_SIZE_M = 0.02


def find_objects(
    photographs: Iterable[Photograph],
    detections: Sequence[Detection],
    layout: Layout,
    min_score: float,
) -> tuple[SceneObject, ...]:
    """Return scored boxes in the layout's frame: the floor, then the objects from the surest down.

    Detections that score under `min_score` are ignored.
    """
    by_frame = defaultdict(list)
    for detection in sorted(detections, key=lambda detection: -detection.score):
        if detection.score >= min_score:
            by_frame[detection.frame].append(detection)
    seen, segments = {}, []
    for photograph in photographs:
        placed, name = photograph.transformed(layout.world_to_table), photograph.name
        seen[name], found = lift_frame(placed, by_frame[name], layout.floor_z)
        segments += found

    instances = [each for each in join_segments(segments, seen) if each.score >= _MIN_OBJECT_SCORE]
    floor = np.column_stack([layout.plan_bounds, [layout.floor_z] * 2])
    objects = [SceneObject("0", "floor", *_place(floor, layout), score=1.0)]
    for instance, bounds in _fit_boxes(instances, layout):
        red, green, blue = np.median(instance.rgb, axis=0).astype(int).tolist()
        box = (*_place(bounds, layout), (red, green, blue), round(instance.score, 3))
        objects.append(SceneObject(str(len(objects)), instance.label, *box))
    return tuple(replace(item, yaw_deg=layout.yaw_deg) for item in objects)


def _fit_boxes(instances: Sequence[Instance], layout: Layout) -> list[tuple[Instance, Floats]]:
    """Pair instances with their bounds, surest first, uniting those of a label that overlap.

    Two sides of one couch share no surface, so only their boxes show that they belong together.
    """
    boxes: list[tuple[Instance, Floats]] = []
    for instance in sorted(instances, key=lambda instance: -instance.score):
        bounds = _fit_bounds(instance, layout)
        for surer, other in boxes:
            smaller = min(shared_volume(bounds, bounds), shared_volume(other, other))
            if surer.label == instance.label and shared_volume(bounds, other) > _UNITE * smaller:
                other[:] = np.minimum(bounds[0], other[0]), np.maximum(bounds[1], other[1])
                break
        else:
            boxes.append((instance, bounds))
    return boxes


def _fit_bounds(instance: Instance, layout: Layout) -> Floats:
    """Return the lowest and highest corner along the walls, to which most furniture is parallel."""
    along_walls = rotate_about_z(instance.points_world, np.radians(-layout.yaw_deg))
    bounds = np.quantile(along_walls, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE], axis=0)
    bounds += np.outer((-0.5, 0.5), (_MIN_SIZE_M - np.ptp(bounds, axis=0)).clip(min=0))
    is_furniture = instance.label.rpartition(" ")[2] in FLOOR_STANDING
    if bounds[0, 2] - layout.floor_z < (_HIDDEN_LEGS_M if is_furniture else _NEAR_FLOOR_M):
        bounds[0, 2] = layout.floor_z
    return bounds


def _place(
    bounds: Floats, layout: Layout
) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    """Convert bounds along the walls to a centre and a size."""
    center = rotate_about_z(bounds.mean(axis=0), np.radians(layout.yaw_deg))
    size = np.ptp(bounds, axis=0).clip(min=_MIN_SIZE_M)
    return tuple(center.round(3).tolist()), tuple(size.round(3).tolist())
