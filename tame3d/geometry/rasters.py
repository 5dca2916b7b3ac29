"""Which of the three rasters draws a scene: its boxes, its points or its mesh."""

import warnings
from importlib.util import find_spec
from typing import Literal, TypeAlias

from tame3d.errors import Tame3DWarning
from tame3d.geometry.box_raster import BoxRaster
from tame3d.geometry.boxes import boxes_of
from tame3d.geometry.memo import while_alive
from tame3d.geometry.mesh import MeshRaster
from tame3d.geometry.scene import Scene
from tame3d.geometry.splats import Splats, splats_of

GeometryKind: TypeAlias = Literal["boxes", "points", "mesh"]


def geometry_kind(scene: Scene) -> GeometryKind:
    """What a scene's pictures and visibility come from on this machine.

    Experts see different things under each, so a calibration holds for one kind only.
    """
    if scene.points is None:
        return "boxes"
    return scan_geometry(scene.points.faces is not None and len(scene.points.faces) > 0)


def scan_geometry(has_faces: bool) -> GeometryKind:
    """The `geometry_kind` of a scan, for a caller that has not loaded it."""
    if has_faces and find_spec("embreex") is None:
        warnings.warn(
            "Scans are drawn as points, though they have faces: drawing a mesh needs embreex, "
            "which the `scannet` extra installs everywhere but on ARM under Linux or Windows.",
            Tame3DWarning,
            stacklevel=1,
        )
        return "points"
    return "mesh" if has_faces else "points"


@while_alive
def raster_of(scene: Scene) -> BoxRaster | Splats | MeshRaster:
    """The raster for the scene's `geometry_kind`, prepared once."""
    if scene.points is None:
        return BoxRaster(boxes_of(scene))
    if scene.points.faces is not None and geometry_kind(scene) == "mesh":
        return MeshRaster(scene.points, scene.points.faces)
    return splats_of(scene.points)
