"""Finds which way is up, the height of the floor, and the direction of the walls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tame3d.errors import InputError, warn
from tame3d.geometry.boxes import rotate_about_z
from tame3d.geometry.frames import Floats
from tame3d.geometry.photograph import Photograph, transform_points

_Z_UP = np.array([0.0, 0.0, 1.0])
_MAX_FRAMES = 200
_GRID_WIDTH = 40
_LEVEL_DEG = 15.0  # how far a floor's normal may be from up, given the noise of depth
_Z_UP_DEG = 8.0  # how far the estimate of up may be from z, for z to count as up
_FLOOR_BAND_M = 0.08
_MIN_FLOOR_SHARE = 0.03  # of the surfaces that face up
_BELOW_FLOOR_M = 0.3  # a surface with things this far below it is a table, not the floor
_MIN_YAW_DEG = 7.0  # the table's reader would take a smaller yaw for radians


@dataclass(frozen=True)
class Layout:
    """The table's frame, which has z up, and the room's place in it."""

    world_to_table: Floats  # (4, 4); the identity if the poses have z up
    floor_z: float
    yaw_deg: float  # of the walls
    plan_bounds: Floats  # (2, 2): the lowest and highest x and y seen or visited, along the walls


def find_layout(photographs: Sequence[Photograph], up_world: Floats | None) -> Layout:
    """Find the room's layout. Without `up_world`, the poses must have z up."""
    points, normals = _sample_surfaces(photographs)
    estimate = _estimate_up(photographs, normals)
    stated = ", ".join(f"{value:.2f}" for value in estimate).replace(" ", "")
    if up_world is None and _angle_deg(estimate, _Z_UP) > _Z_UP_DEG:
        raise InputError(
            "the up direction is unknown: there is no gravity-direction.txt, and the poses do not "
            f"seem to have z up. If the camera was held upright, say task.up=[{stated}]"
        )
    up = _Z_UP if up_world is None else up_world / np.linalg.norm(up_world)
    if _angle_deg(estimate, up) > 2 * _LEVEL_DEG:
        warn(f"The stated up direction is far from what the frames suggest: task.up=[{stated}].")

    world_to_table = np.eye(4)
    if is_rotated := not np.allclose(up, _Z_UP, atol=1e-3):
        world_to_table[:3, :3] = Rotation.align_vectors(_Z_UP, up)[0].as_matrix()
    points, normals = (transform_points(world_to_table, each) for each in (points, normals))
    floor_z = _find_floor_z(points[:, 2], faces_up=_angle_deg(normals, _Z_UP) < _LEVEL_DEG)
    if is_rotated:  # the frame is new anyway, so it may as well have its floor at zero
        world_to_table[2, 3], floor_z = -floor_z, 0.0
    yaw_deg = _find_wall_yaw_deg(normals)
    eyes = transform_points(world_to_table, np.array([each.eye_world for each in photographs]))
    points, eyes = (rotate_about_z(each, np.radians(-yaw_deg))[:, :2] for each in (points, eyes))
    plan = np.vstack([np.quantile(points, [0.005, 0.995], axis=0), eyes])
    return Layout(world_to_table, floor_z, yaw_deg, np.array([plan.min(axis=0), plan.max(axis=0)]))


def _sample_surfaces(photographs: Sequence[Photograph]) -> tuple[Floats, Floats]:
    """Return points of shape (P, 3), and their unit normals, which face the camera."""
    points, normals = [], []
    for photograph in photographs[:: -(-len(photographs) // _MAX_FRAMES)]:
        grid = photograph.points_world(_GRID_WIDTH)
        across = np.cross(np.gradient(grid, axis=0), np.gradient(grid, axis=1))
        lengths = np.linalg.norm(across, axis=-1)
        valid = (lengths > 0) & np.isfinite(grid[..., 0])
        points.append(grid[valid])
        normals.append(across[valid] / lengths[valid, None])
    if not sum(map(len, points)):
        raise InputError("the depth images have too few readings to show any surface")
    return np.vstack(points), np.vstack(normals)


def _estimate_up(photographs: Sequence[Photograph], normals: Floats) -> Floats:
    """Start from the top of the images, and move to the commonest normal near that direction."""
    up = -np.sum([photograph.camera_to_world[:3, 1] for photograph in photographs], axis=0)
    for within_deg in (60, 45, 30, 20, 15, 10, 10):
        near = _angle_deg(normals, up) < within_deg
        if near.mean() > 0.005:
            up = normals[near].sum(axis=0)
    return np.asarray(up / np.linalg.norm(up))


def _find_floor_z(heights: Floats, faces_up: np.ndarray) -> float:
    """Return the height of the lowest large surface that faces up."""
    level, lowest = np.sort(heights[faces_up]), float(np.quantile(heights, 0.005))
    counts = np.searchsorted(level, level + _FLOOR_BAND_M) - np.arange(len(level))
    for start in level[counts >= max(_MIN_FLOOR_SHARE * len(level), 10)][:1]:
        floor_z = float(np.median(level[(level >= start) & (level < start + 2 * _FLOOR_BAND_M)]))
        if floor_z - lowest < _BELOW_FLOOR_M:
            return floor_z
    warn("The frames hardly show the floor, so heights are taken from the lowest thing in them.")
    return lowest


def _find_wall_yaw_deg(normals: Floats) -> float:
    """Return the direction that most upright surfaces face, up to quarter turns."""
    x, y, _ = normals[np.abs(normals[:, 2]) < np.sin(np.radians(_LEVEL_DEG))].T
    yaw_deg = float(np.angle(np.exp(4j * np.arctan2(y, x)).sum(), deg=True)) / 4
    return round(yaw_deg, 1) if abs(yaw_deg) >= _MIN_YAW_DEG else 0.0


def _angle_deg(unit_vectors: Floats, direction: Floats) -> Floats:
    cosines = unit_vectors @ direction / np.linalg.norm(direction)
    return np.asarray(np.degrees(np.arccos(cosines.clip(-1, 1))))
