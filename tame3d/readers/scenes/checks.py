"""Signs that a scene is in another unit, axis or convention. Every way in passes these checks.

A scene is refused where no room could be so, and gets a note where one seldom is.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.limits import MAX_ROOM_M

# The longest side of kinds whose size varies little, by the last word of their label.
_USUAL_LENGTH_M = {
    **{"chair": 0.85, "armchair": 0.95, "stool": 0.65, "sofa": 1.9, "couch": 1.9, "bed": 2.1},
    **{"table": 1.1, "desk": 1.4, "nightstand": 0.6, "dresser": 1.1, "door": 2.0, "toilet": 0.75},
    **{"bathtub": 1.5, "refrigerator": 1.7, "fridge": 1.7, "monitor": 0.55, "tv": 1.0},
}
_STANDING = (_USUAL_LENGTH_M.keys() - {"monitor", "tv"}) | {
    *("wall", "wardrobe", "bookshelf", "bench", "ottoman", "can", "bin", "washer", "dishwasher")
}
_UNITS_PER_METRE = {"feet": 3.28, "inches": 39.37, "centimetres": 100, "millimetres": 1000}
_TALLEST_M = 6.0  # a door is taller than this in feet, and little indoors is in metres
_FULL_TURN_RAD = 6.3


def check_scene(scene: Scene, where: Path | str) -> list[str]:
    """Refuse a scene that cannot be in metres with z up, and return notes on a doubtful one."""
    if scene.objects or scene.points:
        _require_room_width(scene, where)
    if not scene.objects:
        return []
    objects, name = scene.objects, where.name if isinstance(where, Path) else where
    if (scale := _scale(objects)) > 15:
        raise InputError(f"{where}: things are {scale:,.0f} times their usual size. {_unit(scale)}")
    if sign := _sign_of_lying_down(objects):
        raise InputError(f"{where}: {sign}; turn the scene so that z is up")
    doubts = (
        _doubt_of_size(objects, scale) or _doubt_of_up(objects) or _doubt_of_centers(objects),
        _doubt_of_yaws(objects),
        _doubt_of_repeats(objects),
    )
    return [f"{name}: {doubt}" for doubt in doubts if doubt]


def notes_on_labels(labels: Iterable[str], is_known: Callable[[str], bool]) -> list[str]:
    """Return one note on the objects whose labels are in no vocabulary, if there are any."""
    counts = Counter(labels)
    unknown = Counter({label: count for label, count in counts.items() if not is_known(label)})
    if not unknown:
        return []
    examples = ", ".join(repr(label) for label, _ in unknown.most_common(5))
    return [
        f"Labels: {unknown.total():,} of {counts.total():,} objects have one that matches no known "
        f"word ({examples}). A question finds them only by that very name."
    ]


def bounds(scene: Scene) -> tuple[Floats, Floats]:
    """Return the lowest and highest corner of a scene's boxes or, with none, of its points."""
    if not scene.objects and scene.points:
        xyz = scene.points.xyz_world
        return xyz.min(axis=0).astype(float), xyz.max(axis=0).astype(float)
    centers, sizes = _boxes(scene.objects)
    return (centers - sizes / 2).min(axis=0), (centers + sizes / 2).max(axis=0)


def lowest_floor(objects: Sequence[SceneObject]) -> SceneObject | None:
    floors = (item for item in objects if item.label == "floor")
    return min(floors, key=lambda item: item.center[2], default=None)


def _require_room_width(scene: Scene, where: Path | str) -> None:
    low, high = bounds(scene)
    if (width := (high - low).max()) > MAX_ROOM_M:
        scale = 1000 if width >= 10 * MAX_ROOM_M else 100
        raise InputError(
            f"{where}: the room is {width:,.0f} units across, and the limit is {MAX_ROOM_M} "
            f"metres. {_unit(usual if (usual := _scale(scene.objects)) > 15 else scale)}"
        )


def _scale(objects: Sequence[SceneObject]) -> float:
    """Return how many times their usual size the objects are; 1 if no kind of theirs has one."""
    known = _of_kinds(objects, _USUAL_LENGTH_M)
    ratios = [max(item.size) / _USUAL_LENGTH_M[_kind(item)] for item in known]
    if not ratios:
        return 1.0
    # A scan cuts some things short and merges others, so nearly all must agree.
    lower, upper = np.quantile(ratios, [0.25, 0.8]).tolist()
    return float(lower if lower > 1 else min(upper, 1) if len(ratios) >= 3 else 1)


def _unit(scale: float) -> str:
    unit = min(_UNITS_PER_METRE, key=lambda unit: abs(np.log(_UNITS_PER_METRE[unit] / scale)))
    return f"If it is in {unit}, divide by {_UNITS_PER_METRE[unit]}"


def _doubt_of_size(objects: Sequence[SceneObject], scale: float) -> str | None:
    if (tallest := max(item.size[2] for item in objects)) > _TALLEST_M:
        advice = f" {_unit(scale)}." if scale > 2 else ""
        return f"an object is {tallest:.1f} tall. Is the scene in metres, with z up?{advice}"
    if scale > 2.1:
        return f"things are {scale:.1f} times their usual size. {_unit(scale)}."
    if scale < 0.65:
        return (
            f"things are {scale:.2f} times their usual size. "
            "Sizes must be full extents in metres, not half extents."
        )
    return None


def _sign_of_lying_down(objects: Sequence[SceneObject]) -> str | None:
    """Say what shows that z is not up, if the floor or the walls do."""
    floors = [item.size for item in objects if item.label == "floor"]
    if floors and all(z > max(1.0, 4 * min(x, y)) for x, y, z in floors):
        return f"the floor stands upright, so {'xy'[np.argmin(floors[0][:2])]} seems to be up"
    _, sizes = _boxes(_of_kinds(objects, ("wall", "door")))
    lying = (sizes[:, 2] < 0.35) & (sizes[:, :2].min(axis=1) > 0.6) & (sizes.max(axis=1) > 1.7)
    if not floors and lying.any() and lying.mean() >= 0.2:
        # Walls share their height, and differ in length and in the way that they face.
        up = "x" if 2 * sizes[:, 0].std() < sizes[:, 1].std() else "y"
        return f"walls or doors lie flat, so {up} seems to be up"
    return None


def _doubt_of_up(objects: Sequence[SceneObject]) -> str | None:
    """Look for a direction other than z in which the furniture stands on one level."""
    standing = _of_kinds(objects, _STANDING)
    centers, sizes = _boxes(standing if len(standing) >= 3 else objects)
    if len(centers) < 3:
        return None
    lows, highs = centers - sizes / 2, centers + sizes / 2
    if floor := lowest_floor(objects):  # it lies flat, so only the sign is in doubt
        hanging = np.median(highs[:, 2]) < floor.center[2] + 0.1
        return (
            "things hang below the floor. If -z is up, turn it so that z is." if hanging else None
        )
    bottoms = {"y": lows[:, 1], "x": lows[:, 0], "-y": -highs[:, 1], "-z": -highs[:, 2]}
    for up, heights in bottoms.items():
        if _spread(heights) < 0.4 and _spread(lows[:, 2]) > 0.6 + 2 * _spread(heights):
            return f"things stand level along {up}, not z. If {up} is up, turn it so that z is."
    return None


def _doubt_of_centers(objects: Sequence[SceneObject]) -> str | None:
    """Look for furniture whose centres are not half its height above the floor."""
    centers, sizes = _boxes(_of_kinds(objects, _STANDING) or objects)
    centers_z, heights = centers[sizes[:, 2] > 0.3, 2], sizes[sizes[:, 2] > 0.3, 2]
    if not len(heights):
        return None
    floor, spread = lowest_floor(objects), np.std(centers_z - heights / 2)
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


def _doubt_of_yaws(objects: Sequence[SceneObject]) -> str | None:
    if 0.5 < max(abs(item.yaw_deg) for item in objects) < _FULL_TURN_RAD:
        return "every yaw_deg is within 2π of zero. Are they in radians?"
    return None


def _doubt_of_repeats(objects: Sequence[SceneObject]) -> str | None:
    """Count repeated annotations. A detector's repeats are left to `instances.duplicate_iou`."""
    boxes = [(o.label, o.center, o.size, o.yaw_deg) for o in objects if o.score is None]
    if repeats := len(boxes) - len(set(boxes)):
        return f"{repeats} object(s) repeat another's label and box, and are counted again."
    return None


def _spread(heights: Floats) -> float:
    """Return the least range that holds three in four of the heights, and at least three."""
    ordered, held = np.sort(heights), max(3, math.ceil(0.75 * len(heights)))
    return float((ordered[held - 1 :] - ordered[: len(ordered) - held + 1]).min())


def _kind(item: SceneObject) -> str:
    return item.label.rpartition(" ")[2]


def _of_kinds(objects: Sequence[SceneObject], kinds: Iterable[str]) -> list[SceneObject]:
    wanted = set(kinds)
    return [item for item in objects if _kind(item) in wanted]


def _boxes(objects: Sequence[SceneObject]) -> tuple[Floats, Floats]:
    """Return centres and sizes, each of shape (objects, 3)."""
    boxes = np.array([(item.center, item.size) for item in objects], dtype=float).reshape(-1, 2, 3)
    return boxes[:, 0], boxes[:, 1]
