"""Chooses whether a scene is drawn from its boxes, its points or its mesh."""

from importlib.util import find_spec
from typing import Literal, TypeAlias

from tame3d.errors import warn
from tame3d.geometry.box_raster import BoxRaster
from tame3d.geometry.boxes import prepare_boxes
from tame3d.geometry.memo import weak_cache
from tame3d.geometry.mesh import MeshRaster
from tame3d.geometry.scene import Scene
from tame3d.geometry.splats import Splats, prepare_splats

GeometryKind: TypeAlias = Literal["boxes", "points", "mesh", "photographs"]


def geometry_kind(scene: Scene) -> GeometryKind:
    """Return what a scene's pictures and visibility come from on this machine.

    Experts see different things under each kind, so a calibration holds for one kind only.

    Args:
        scene: A scene, such as `Room.scene`.

    Returns:
        "boxes" for an object table, "points" for a cloud, "mesh" for a scan with faces, or
        "photographs" for a scene with frames. Without Embree, a mesh gives "points" and a warning.

    Example:
        >>> geometry_kind(Scene("empty", objects=()))
        'boxes'
    """
    if scene.photographs:
        return "photographs"
    if scene.points is None:
        return "boxes"
    return scan_geometry(scene.points.faces is not None and len(scene.points.faces) > 0)


def scan_geometry(has_faces: bool) -> GeometryKind:
    """Return the `geometry_kind` of a scan, for a caller that has not loaded it."""
    if has_faces and find_spec("embreex") is None:
        warn(
            "Scans are drawn as points, though they have faces: drawing a mesh needs embreex, "
            "which the `scannet` extra installs everywhere but on ARM under Linux or Windows."
        )
        return "points"
    return "mesh" if has_faces else "points"


@weak_cache
def prepare_raster(scene: Scene) -> BoxRaster | Splats | MeshRaster:
    """Build the raster for the scene's `geometry_kind`. The result is cached."""
    if scene.points is None:
        return BoxRaster(prepare_boxes(scene))
    if scene.points.faces is not None and geometry_kind(scene) == "mesh":
        return MeshRaster(scene.points, scene.points.faces)
    return prepare_splats(scene.points)
