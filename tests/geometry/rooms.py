"""Small rooms whose views can be worked out by hand. The observer stands at the origin."""

import numpy as np
import pytest

from tame3d.geometry.boxes import prepare_boxes
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import PointCloud, Scene, SceneObject

NORTH = Pose(0.0, 0.0, 90.0)


def box(label, center, size, color=(150, 150, 150), yaw_deg=0.0):
    return SceneObject(label, label, center, size, color, yaw_deg=yaw_deg)


def scene_of(*objects):
    return Scene("room", objects)


def scan_of(*objects, spacing_m=0.04, scattered=False):
    """Each box's faces as points, on a grid or as many at random."""
    rng = np.random.default_rng(0)
    faces, indices = [], []
    for index, item in enumerate(objects):
        size = np.array(item.size)
        for axis in range(3):
            counts = np.ceil(size / spacing_m).astype(int) + 1
            counts[axis] = 2
            face = np.stack(np.meshgrid(*(np.linspace(-0.5, 0.5, n) for n in counts)), axis=-1)
            face = face.reshape(-1, 3)
            if scattered:
                face = np.where(np.arange(3) == axis, face, rng.uniform(-0.5, 0.5, face.shape))
            faces.append(face * size + item.center)
            indices += [index] * len(face)
    rgb = np.array([item.color for item in objects], dtype=np.uint8)[indices]
    points = PointCloud(np.vstack(faces).astype(np.float32), rgb, np.array(indices, dtype=np.int32))
    return Scene("scan", objects, points)


def mesh_of(*objects):
    """Each box as twelve triangles."""
    pytest.importorskip("embreex")
    corners = prepare_boxes(scene_of(*objects)).corners_world.reshape(-1, 3).astype(np.float32)
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = np.array(sides)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    faces = np.vstack([triangles + 8 * index for index in range(len(objects))]).astype(np.int32)
    indices = np.arange(len(objects), dtype=np.int32).repeat(8)
    rgb = np.array([item.color for item in objects], dtype=np.uint8)[indices]
    return Scene("mesh", objects, PointCloud(corners, rgb, indices, faces))


def pixels_like(picture, rgb):
    """Rows and columns where the strongest channel of `rgb` clearly leads, whatever the shading."""
    channels = np.asarray(picture).astype(int)
    lead = int(np.argmax(rgb))
    return np.nonzero(channels[..., lead] - np.delete(channels, lead, axis=2).max(axis=2) > 80)
