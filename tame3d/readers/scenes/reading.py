"""A scene as read from a file, and the height of its floor."""

from dataclasses import dataclass, replace

import numpy as np

from tame3d.errors import InputError
from tame3d.geometry.scene import Scene
from tame3d.readers.scenes.checks import FLOOR_STANDING, lowest_floor, of_kinds, scene_bounds
from tame3d.readers.scenes.scan_frame import ScanFrame

_FLOOR_TOLERANCE_M = 0.1
_SCANNET_FLOOR_TOLERANCE_M = 0.6  # its floors slope and step, so their boxes are centred off zero
_CEILING_M = 3.0


@dataclass(frozen=True)
class SceneReading:
    scene: Scene
    frame: ScanFrame | None = None
    floor_z: float = 0.0  # the height in the file that is z = 0 in `scene`
    axis_alignment: tuple[float, ...] | None = None  # of a table: from its frames' poses to itself

    @property
    def alignment(self) -> tuple[float, ...] | None:
        """The transform from the capture's frame to the file's, if the file states one."""
        return self.frame.axis_alignment if self.frame else self.axis_alignment


def shift_floor_to_zero(reading: SceneReading) -> SceneReading:
    """Move the scene vertically so that its floor is at z = 0, unless it is already near there."""
    floor_z = floor_height(reading.scene)
    if abs(floor_z) <= (_SCANNET_FLOOR_TOLERANCE_M if reading.frame else _FLOOR_TOLERANCE_M):
        return reading
    return replace(reading, scene=lower_scene(reading.scene, floor_z), floor_z=floor_z)


def floor_height(scene: Scene) -> float:
    """Estimate the floor's z from a floor object, the lowest points or the lowest box."""
    if floor := lowest_floor(scene.objects):
        return floor.center[2]
    if scene.points:  # the floor was scanned even if unlabelled; outliers lie below it
        return float(np.percentile(scene.points.xyz_world[:, 2], 1))
    lowest_z = float(scene_bounds(scene)[0][2])
    # A detector misses the legs of furniture, and a table may list only what hangs on the walls.
    standing = [item for item in of_kinds(scene.objects, FLOOR_STANDING) if item.score is None]
    return 0.0 if 0 < lowest_z < _CEILING_M and not standing else lowest_z


def select_storey(scene: Scene, storey: int | None = None) -> Scene:
    """Return one storey, by default the lowest, with its floor at z = 0."""
    storeys = sorted({item.storey for item in scene.objects})
    if storey is not None and storey not in storeys:
        raise InputError(f"{scene.scene_id} has no storey {storey}; it has {storeys}")
    if len(storeys) < 2:
        return scene
    chosen = storeys[0] if storey is None else storey
    level = replace(scene, objects=tuple(item for item in scene.objects if item.storey == chosen))
    floor = lowest_floor(level.objects)
    return lower_scene(level, floor.center[2] if floor else float(scene_bounds(level)[0][2]))


def lower_scene(scene: Scene, by_m: float) -> Scene:
    objects = tuple(
        replace(item, center=(*item.center[:2], item.center[2] - by_m)) for item in scene.objects
    )
    points = scene.points
    if points:
        points = replace(points, xyz_world=points.xyz_world - np.array([0, 0, by_m], np.float32))
    return replace(scene, objects=objects, points=points)
