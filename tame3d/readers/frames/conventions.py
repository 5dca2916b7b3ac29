"""Detects frames whose depth or poses follow another unit or convention.

Overlapping frames agree on where surfaces are only if they are read correctly. So a sequence is
refused when some other reading makes its frames agree much better, and that reading is named.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from tame3d.errors import InputError, warn
from tame3d.geometry.frames import Floats
from tame3d.geometry.photograph import Photograph, transform_points
from tame3d.geometry.pinhole import Singles

_PAIRS = 12
_PAIR_ANGLE_DEG = 12.0  # frames that are closer than this agree under any convention
_PAIR_WITHIN_FRAMES = 60
_GRID_WIDTH = 32
_DEPTH_TOLERANCE = 0.03  # relative
_USUAL_DEPTH_M = (0.3, 12.0)  # of a sequence's median
_DEPTH_UNITS = {  # by how many of them make a millimetre
    0.001: "metres",
    0.1: "centimetres",
    4: "quarters of a millimetre",
    5: "fifths of a millimetre, as in TUM RGB-D",
    10: "tenths of a millimetre",
}
_POSE_UNITS = {100: "centimetres", 1000: "millimetres"}  # by how many of them make a metre
_FLIP_Y_AND_Z = np.diag([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True)
class _Convention:
    """One way to read the files. The defaults are the documented one."""

    inverted: bool = False
    opengl: bool = False
    units_per_mm: float = 1  # of depth
    units_per_m: int = 1  # of the poses' translations

    def camera_to_world(self, photograph: Photograph) -> Floats:
        pose = photograph.camera_to_world.copy()
        pose[:3, 3] /= self.units_per_m
        pose = np.asarray(np.linalg.inv(pose), float) if self.inverted else pose
        return pose @ _FLIP_Y_AND_Z if self.opengl else pose

    def causes(self) -> Iterator[str]:
        if self.inverted:
            yield "the poses seem to be world-to-camera; invert them to camera-to-world"
        if self.opengl:
            yield (
                "the poses seem to be for a camera with +y up and -z forward, as in OpenGL and "
                "ARKit; negate the second and third columns of each camera-to-world matrix"
            )
        if self.units_per_mm != 1:
            yield f"depth seems to be in {_DEPTH_UNITS[self.units_per_mm]}; it must be millimetres"
        if self.units_per_m != 1:
            yield f"the poses seem to be in {_POSE_UNITS[self.units_per_m]}; they must be metres"


@dataclass(frozen=True)
class _Pair:
    first: Photograph
    second: Photograph
    points_first: Floats  # (P, 3), in the first camera's frame
    depths_second_m: Singles

    def count_agreeing(self, convention: _Convention) -> int:
        """Count the first frame's points that lie on a surface of the second."""
        first, second = map(convention.camera_to_world, (self.first, self.second))
        first_to_second = np.linalg.inv(second) @ first
        first_to_second[:3, 3] *= convention.units_per_mm
        points = transform_points(first_to_second, self.points_first)
        pixels = self.second.depth_intrinsics.project(points)
        inside = self.second.depth_intrinsics.contains(pixels)
        columns, rows = pixels[inside].astype(int).T
        errors = np.abs(self.depths_second_m[rows, columns] / points[inside, 2] - 1)
        return int(np.count_nonzero(errors < _DEPTH_TOLERANCE))


def check_conventions(photographs: Sequence[Photograph], folder: Path) -> None:
    """Refuse frames that are not in millimetres with camera-to-world poses in metres."""
    pairs = list(_sample_pairs(photographs))
    depths_m = np.concatenate([pair.points_first[:, 2] for pair in pairs])
    if not depths_m.size:
        raise InputError(f"{folder}: the depth images hold no readings")
    median_m, (nearest_m, farthest_m) = float(np.median(depths_m)), _USUAL_DEPTH_M
    is_usual = nearest_m <= median_m <= farthest_m
    pairs = [pair for pair in pairs if pair.first is not pair.second]

    # The depth's unit and the poses' unit cannot be told apart by agreement, only by the median.
    depth_units = [u for u in (1, *_DEPTH_UNITS) if nearest_m <= median_m / u <= farthest_m]
    units = [(unit, 1) for unit in depth_units] + [(1, unit) for unit in _POSE_UNITS if is_usual]
    agreement = {
        convention: sum(pair.count_agreeing(convention) for pair in pairs) / depths_m.size
        for inverted, opengl, unit in product((False, True), (False, True), units)
        for convention in [_Convention(inverted, opengl, *unit)]
    }
    best = max(agreement, key=agreement.__getitem__, default=_Convention())
    as_stated = agreement.get(_Convention(), 0.0)
    if agreement.get(best, 0.0) > 1.3 * as_stated + 0.05:
        raise InputError(f"{folder}: {'. Also, '.join(best.causes())}")
    if not is_usual:
        likely = f" It may be in {_DEPTH_UNITS[depth_units[0]]}." if len(depth_units) == 1 else ""
        raise InputError(
            f"{folder}: depth must be in millimetres, but its median is {1000 * median_m:,.0f}, "
            f"which is no distance in a room.{likely}"
        )
    if len(pairs) == _PAIRS and as_stated < 0.05:
        warn(
            f"{folder.name}: neighbouring frames hardly agree on where surfaces are. "
            "Unless they do not overlap, their poses or intrinsics are wrong."
        )


def _sample_pairs(photographs: Sequence[Photograph]) -> Iterator[_Pair]:
    """Pair evenly spaced frames each with the next one that has turned far enough."""
    last_start = max(len(photographs) - 2, 0)
    for start in np.unique(np.linspace(0, last_start, _PAIRS).astype(int)):
        first = second = photographs[start]
        for second in photographs[start + 1 : start + _PAIR_WITHIN_FRAMES]:
            # The angle between two rotations is the same under every convention.
            trace = np.sum(first.camera_to_world[:3, :3] * second.camera_to_world[:3, :3])
            if (trace - 1) / 2 < np.cos(np.radians(_PAIR_ANGLE_DEG)):
                break
        points = first.points_camera(_GRID_WIDTH)
        yield _Pair(first, second, points[np.isfinite(points[..., 2])], second.read_depth_m())
