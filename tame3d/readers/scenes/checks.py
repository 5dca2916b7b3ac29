"""Checks that a scene, and a pose in it, are in metres with z up. Every reader applies them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from tame3d.errors import InputError, warn
from tame3d.geometry.frames import Floats, Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.limits import MAX_ROOM_M

OUTSIDE_M = 3.0  # a table need not list the walls, so an observer may stand beyond its boxes
FAR_OUTSIDE_M = MAX_ROOM_M / 4

# The longest side and the height of kinds whose size varies little, by the label's last word.
_USUAL_SIZE_M = {
    **{"chair": (0.85, 0.85), "armchair": (0.95, 0.85), "stool": (0.65, 0.55), "bed": (2.1, 0.65)},
    **{"sofa": (1.9, 0.85), "couch": (1.9, 0.85), "table": (1.1, 0.65), "desk": (1.4, 0.8)},
    **{"nightstand": (0.6, 0.6), "dresser": (1.1, 0.95), "toilet": (0.75, 0.75), "door": (2, 2)},
    **{"bathtub": (1.5, 0.55), "refrigerator": (1.7, 1.6), "fridge": (1.7, 1.6)},
    **{"monitor": (0.55, 0.45), "tv": (1.0, 0.65), "coffee table": (1.0, 0.45)},
}
FLOOR_STANDING = (_USUAL_SIZE_M.keys() - {"monitor", "tv"}) | {
    *("wall", "wardrobe", "bookshelf", "bench", "ottoman", "can", "bin", "washer", "dishwasher")
}
_UNITS_PER_METRE = {"feet": 3.28, "inches": 39.37, "centimetres": 100, "millimetres": 1000}
_TALLEST_M = 6.0  # a door is taller than this in feet, and little indoors is in metres
_SKETCH_OBJECTS = 5  # so few small or wall-hung things may be at any height
_LEVEL_M = 0.05
_FULL_TURN_RAD = 6.3
_OVERRIDE = "TAME3D_UNUSUAL_SCENES"


def check_scene(scene: Scene, where: Path | str) -> None:
    """Refuse a scene that appears to use another unit, up axis or box convention."""
    lowest_storey = min((item.storey for item in scene.objects), default=0)
    objects = [item for item in scene.objects if item.storey == lowest_storey]
    scale = _estimate_scale(objects)
    if objects or scene.points:
        low, high = scene_bounds(scene)
        if (width := (high - low).max()) > MAX_ROOM_M:
            scale = scale if scale > 15 else 1000 if width >= 10 * MAX_ROOM_M else 100
            raise InputError(
                f"{where}: the room is {width:,.0f} units across, and the limit is {MAX_ROOM_M} "
                f"metres. {_unit_advice(scale)}"
            )
    # Boxes lifted from photographs often hold only the visible part of an object.
    partial = scene.listed_labels is not None and any(item.score for item in objects)
    if objects and (
        problem := _size_problem(objects, max(scale, 1) if partial else scale)
        or _up_axis_problem(objects)
        or (None if partial else _center_problem(objects))
        or _yaw_problem(objects)
    ):
        if not os.environ.get(_OVERRIDE):
            raise InputError(f"{where}: {problem} If the scene is correct, set {_OVERRIDE}=1")
        warn(f"{Path(where).name}: {problem}")


def check_poses(scene: Scene, poses: Mapping[str, Pose]) -> None:
    """Refuse poses far outside the scene. The keys of `poses` name them in the message."""
    if poses and len({item.storey for item in scene.objects}) > 1:
        raise InputError(
            f"{next(iter(poses))}: {scene.scene_id} has several storeys, and a pose does not say "
            "which one it is on; give each storey as a scene of its own"
        )
    limit_m = OUTSIDE_M if lowest_floor(scene.objects) else FAR_OUTSIDE_M
    distances_m = distances_outside_m(scene, list(poses.values()))
    for (where, pose), outside_m in zip(poses.items(), distances_m, strict=True):
        if outside_m > limit_m:
            raise InputError(
                f"{where}: ({pose.x:g}, {pose.y:g}) is {outside_m:,.1f} m outside "
                f"{scene.scene_id}; x and y must be in the scene's frame, in metres"
            )


def warn_unknown_labels(labels: Iterable[str], is_known: Callable[[str], bool]) -> None:
    """Warn once about the objects whose labels are in no vocabulary, if there are any."""
    counts = Counter(labels)
    if unknown := Counter({label: n for label, n in counts.items() if not is_known(label)}):
        examples = ", ".join(repr(label) for label, _ in unknown.most_common(5))
        warn(
            f"{unknown.total():,} of {counts.total():,} objects have a label that matches no known "
            f"word ({examples}). A question finds them only by that exact name."
        )


def scene_bounds(scene: Scene) -> tuple[Floats, Floats]:
    """Return the lowest and highest corner of a scene's boxes or, with none, of its points."""
    if not scene.objects and scene.points:
        xyz = scene.points.xyz_world
        return xyz.min(axis=0).astype(float), xyz.max(axis=0).astype(float)
    centers, sizes = _boxes(scene.objects)
    return (centers - sizes / 2).min(axis=0), (centers + sizes / 2).max(axis=0)


def distances_outside_m(scene: Scene, poses: Sequence[Pose]) -> Floats:
    """Return each pose's distance from the scene's bounding rectangle, or 0 inside it."""
    low, high = scene_bounds(scene)
    places = np.array([(pose.x, pose.y) for pose in poses]).reshape(-1, 2)
    return np.asarray(np.linalg.norm(places - places.clip(low[:2], high[:2]), axis=1))


def lowest_floor(objects: Sequence[SceneObject]) -> SceneObject | None:
    floors = (item for item in objects if item.label == "floor")
    return min(floors, key=lambda item: item.center[2], default=None)


def of_kinds(objects: Sequence[SceneObject], kinds: Iterable[str]) -> list[SceneObject]:
    """Return the objects whose label ends with one of the words in `kinds`."""
    return [item for item in objects if _kind(item) in kinds]


def _estimate_scale(objects: Sequence[SceneObject]) -> float:
    """Return how many times their usual size the objects are, or 1 if that is unknown."""
    known = of_kinds(objects, _USUAL_SIZE_M)
    ratios = [max(item.size) / _USUAL_SIZE_M[_kind(item)][0] for item in known]
    if not ratios:
        return 1.0
    # A scan cuts some things short and merges others, so nearly all must agree.
    lower, upper = np.quantile(ratios, [0.25, 0.8]).tolist()
    return float(lower if lower > 1 else min(upper, 1) if len(ratios) >= 3 else 1)


def _unit_advice(scale: float) -> str:
    unit = min(_UNITS_PER_METRE, key=lambda unit: abs(np.log(_UNITS_PER_METRE[unit] / scale)))
    return f"If it is in {unit}, divide by {_UNITS_PER_METRE[unit]}."


def _size_problem(objects: Sequence[SceneObject], scale: float) -> str | None:
    is_furnished = len(of_kinds(objects, _USUAL_SIZE_M)) >= 2  # one table may be very long
    tallest = max(item.size[2] for item in objects)
    if scale > 15 or (scale > 2.1 and (is_furnished or tallest > _TALLEST_M / 3)):
        return f"objects are {scale:,.1f} times their usual size. {_unit_advice(scale)}"
    are_placeholders = all(len(set(item.size)) == 1 for item in objects)  # cubes, typed by hand
    if scale < 0.65 and not are_placeholders:
        return f"objects are {scale:.2f} times their usual size. Give full, not half extents."
    if tallest > _TALLEST_M and not is_furnished:
        return f"an object is {tallest:.1f} tall. The scene must be in metres, with z up."
    return None


def _up_axis_problem(objects: Sequence[SceneObject]) -> str | None:
    """Look for a direction other than +z along which the floor is flat or the furniture upright."""
    advice = "seems to be up; rotate the scene so that z is."
    if floors := [item for item in objects if item.label == "floor"]:
        if all(z > max(1.0, 4 * min(x, y)) for x, y, z in _boxes(floors)[1]):
            return f"the floor stands upright, so {'xy'[np.argmin(floors[0].size[:2])]} {advice}"
        centers, sizes = _boxes(objects)
        tops = centers[:, 2] + sizes[:, 2] / 2
        hanging = len(objects) > 3 and np.median(tops) < min(f.center[2] for f in floors) + 0.1
        return f"objects hang below the floor, so -z {advice}" if hanging else None
    if len(objects) <= _SKETCH_OBJECTS and not of_kinds(objects, {*FLOOR_STANDING, *_USUAL_SIZE_M}):
        return None
    misfits = {up: _upright_misfit(objects, up) for up in ("z", "y", "x", "-y", "-z")}
    up = min(misfits, key=misfits.__getitem__)
    is_clear = misfits["z"] > 0.3 + 1.5 * misfits[up]
    return f"the furniture is not upright: {up} {advice}" if is_clear else None


def _upright_misfit(objects: Sequence[SceneObject], up: str) -> float:
    """Score how far objects are from their usual heights and from one level, if `up` is up."""
    axis, sign = "xyz".index(up[-1]), -1 if up.startswith("-") else 1
    standing = of_kinds(objects, FLOOR_STANDING)
    centers, sizes = _boxes(standing if len(standing) >= 2 else objects)
    bottoms = sign * centers[:, axis] - sizes[:, axis] / 2
    unevenness = np.abs(bottoms - np.median(bottoms)).clip(max=1).sum()
    if len(standing) < 2 and len(objects) <= _SKETCH_OBJECTS:
        unevenness = 0
    usual_m = {kind: height for kind, (_, height) in _USUAL_SIZE_M.items()} | {"wall": 2.4}
    ratios = [item.size[axis] / usual_m[_kind(item)] for item in of_kinds(objects, usual_m)]
    height_error = (np.abs(np.log(np.maximum(ratios, 0.01))) - 0.3).clip(0, 1).sum()
    rests_on_zero = np.abs(bottoms.min()) < 0.1
    return float((unevenness + 2 * height_error) / np.sqrt(len(bottoms)) + 0.3 * ~rests_on_zero)


def _center_problem(objects: Sequence[SceneObject]) -> str | None:
    """Look for furniture whose centres are not half its height above the floor."""
    floor = lowest_floor(objects)
    is_sketch = not floor and len(objects) <= _SKETCH_OBJECTS
    centers, sizes = _boxes(of_kinds(objects, FLOOR_STANDING) or ([] if is_sketch else objects))
    centers_z, heights = centers[sizes[:, 2] > 0.3, 2], sizes[sizes[:, 2] > 0.3, 2]
    if not len(heights):
        return None
    spread = np.std(centers_z - heights / 2)
    if not floor and spread < _LEVEL_M:  # the boxes stand on one level, which becomes the floor
        return None
    floor_z = floor.center[2] - floor.size[2] / 4 if floor else 0.0  # a sloping one's box is thick
    on_floor = np.median(np.abs(centers_z - floor_z) / heights) < 0.2
    # With no floor given, z = 0 may be anywhere, and the centres must also be the more level.
    if (on_floor and (floor or centers_z.std() <= spread)) or (
        len(heights) >= 4 and 5 * centers_z.std() < spread - 0.02
    ):
        return "z seems to be the bottom of each box. It must be the centre: add half the height."
    if len(heights) >= 4 and 5 * np.std(centers_z - heights) < spread - 0.02:
        return "z seems to be the top of each box, or sizes half extents. Give centres, full sizes."
    return None


def _yaw_problem(objects: Sequence[SceneObject]) -> str | None:
    yaws = np.unique(np.abs([item.yaw_deg for item in objects if item.yaw_deg % 0.5]))
    is_quarter_turn = np.abs(np.sin(2 * yaws[yaws > 1])) < 0.01
    all_small = all(abs(item.yaw_deg) < _FULL_TURN_RAD for item in objects)
    if all_small and (is_quarter_turn.any() or (len(yaws) > 3 and yaws.max() > 1)):
        return "every yaw_deg is within 2π of zero, as in radians. Give degrees."
    return None


def _kind(item: SceneObject) -> str:
    return item.label if item.label in _USUAL_SIZE_M else item.label.rpartition(" ")[2]


def _boxes(objects: Sequence[SceneObject]) -> tuple[Floats, Floats]:
    """Return centres and sizes, each of shape (objects, 3)."""
    boxes = np.array([(item.center, item.size) for item in objects], dtype=float).reshape(-1, 2, 3)
    return boxes[:, 0], boxes[:, 1]
