"""A scan's triangles, ray-cast with Embree and coloured by interpolating their vertices."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tame3d.geometry.frames import Floats
from tame3d.geometry.pinhole import Pinhole, Singles
from tame3d.geometry.pixels import BACKGROUND_RGB, NOTHING, IdMap
from tame3d.geometry.scene import PointCloud

_GAMMA = 0.8  # scanned colours are dark
_BRIGHTNESS = np.array([0.84, 0.92, 1.0])  # of surfaces that lie across x, y and z


@dataclass(frozen=True, eq=False)
class Hits:
    """Where a picture's rays first meet the mesh. Arrays begin with (height, width)."""

    faces: NDArray[np.int32]  # `NOTHING` for a ray that meets none
    weights: Singles  # (..., 3), of the face's three vertices
    distances: Singles  # in lengths of the ray's direction


class MeshRaster:
    """Draws `faces`, of shape (F, 3), which index `points`. Both sides of a face show."""

    visibility_width = 512

    def __init__(self, points: PointCloud, faces: NDArray[np.int32]) -> None:
        from embreex.mesh_construction import TriangleMesh  # only the `scannet` extra has it
        from embreex.rtcore_scene import EmbreeScene

        self._embree = EmbreeScene(robust=True)  # or rays slip between adjacent faces
        TriangleMesh(self._embree, points.xyz_world, faces)
        self._faces = faces
        self._object_index = points.object_index
        lit = 255 * (points.rgb / 255) ** _GAMMA * _brightness(points.xyz_world, faces)[:, None]
        self._rgb = lit.astype(np.float32)
        self.cast(np.zeros(3), np.ones((1, 1, 3)))  # builds the tree, before threads can share it

    def id_map(self, pinhole: Pinhole) -> IdMap:
        """Return the index of the object that each pixel shows."""
        return self.hit_objects(self.cast(pinhole.eye_world, pinhole.rays_world()))

    def picture(self, pinhole: Pinhole) -> tuple[Image.Image, IdMap]:
        """Return the view and its id map."""
        hits = self.cast(pinhole.eye_world, pinhole.rays_world())
        return Image.fromarray(self.hit_colours(hits)), self.hit_objects(hits)

    def cast(
        self, origins_world: NDArray[np.floating], directions_world: NDArray[np.floating]
    ) -> Hits:
        """Cast one ray for each pixel. The arguments broadcast to (height, width, 3)."""
        origins, directions = (
            np.array(rays, dtype=np.float32, order="C")
            for rays in np.broadcast_arrays(origins_world, directions_world)
        )
        hit = self._embree.run(origins.reshape(-1, 3), directions.reshape(-1, 3), output=True)
        faces, u, v, distances = (
            hit[key].reshape(origins.shape[:2]) for key in ("primID", "u", "v", "tfar")
        )
        u, v = (np.where(faces == NOTHING, 0, weight) for weight in (u, v))
        return Hits(faces, np.stack([1 - u - v, u, v], axis=-1), distances)

    def hit_objects(self, hits: Hits) -> IdMap:
        """Return the object of each hit, which is that of its face's nearest vertex."""
        vertices = self._faces.take(3 * hits.faces + hits.weights.argmax(axis=-1))
        return np.where(hits.faces == NOTHING, NOTHING, self._object_index.take(vertices))

    def hit_colours(self, hits: Hits) -> NDArray[np.uint8]:
        """Return the colour of each hit, with shape (height, width, 3)."""
        corners = self._rgb.take(self._faces.take(hits.faces, axis=0), axis=0)
        rgb = (hits.weights[..., None, :] @ corners)[..., 0, :].astype(np.uint8)
        rgb[hits.faces == NOTHING] = BACKGROUND_RGB
        return np.asarray(rgb)


def _brightness(xyz_world: Singles, faces: NDArray[np.int32]) -> Floats:
    """Compute each vertex's shading, so that an evenly coloured thing shows its shape."""
    first, second, third = xyz_world[faces.T]
    # Squared, the normals of a vertex's faces add up however each face is wound.
    squares = np.cross(second - first, third - first) ** 2
    sums = [np.bincount(faces.ravel(), axis.repeat(3), len(xyz_world)) for axis in squares.T]
    across = np.column_stack(sums) + np.finfo(float).tiny
    return np.asarray(across @ _BRIGHTNESS / across.sum(axis=1))
