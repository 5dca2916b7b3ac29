"""A room as labelled boxes and, where it was scanned, coloured points."""

from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.geometry.photograph import Photograph

MAX_CORNERS = 1_000  # of an outline

Outline: TypeAlias = tuple[tuple[float, float], ...]  # a polygon's corners in the world frame


@dataclass(frozen=True)
class SceneObject:
    """An upright box in the world frame. `size` is its full extent before `yaw_deg` turns it."""

    id: str
    label: str
    center: tuple[float, float, float]
    size: tuple[float, float, float]
    color: tuple[int, int, int] | None = None
    score: float | None = None  # a detector's confidence; None for an annotated box
    yaw_deg: float = 0.0
    section: str | None = None  # the named part of the scene that holds it, such as "kitchen"
    is_open: bool | None = None  # of a door or window, where the scan says
    outline: Outline | None = None  # its footprint, where that is not the box's
    storey: int = 0
    is_oriented: bool = False  # `size` is (width, depth, height), as the source states them

    def __repr__(self) -> str:
        # Stored checksums hash this text, so the fields from `outline` on show only where set.
        shown = [(each.name, getattr(self, each.name)) for each in fields(self)]
        shown = shown[:9] + [(name, value) for name, value in shown[9:] if value]
        return f"SceneObject({', '.join(f'{name}={value!r}' for name, value in shown)})"


@dataclass(frozen=True, eq=False)
class PointCloud:
    """A scan's coloured points, and the triangles between them if it is a mesh."""

    xyz_world: NDArray[np.float32]  # (P, 3)
    rgb: NDArray[np.uint8]  # (P, 3)
    object_index: NDArray[np.int32]  # (P,), into `Scene.objects`; −1 where unlabelled
    faces: NDArray[np.int32] | None = None  # (F, 3), into the points, where they are a mesh's


@dataclass(frozen=True, eq=False)
class Scene:
    """A room's objects and scan. Hashed by identity, so that it can key a cache of its views."""

    scene_id: str
    objects: tuple[SceneObject, ...]
    points: PointCloud | None = None
    rejected: tuple[SceneObject, ...] = ()  # detections with low scores, and duplicates
    # The labels that the source would have listed, such as a detector's classes. None for a
    # plain table, which is trusted to list furniture and appliances but not every small thing.
    listed_labels: tuple[str, ...] | None = None
    photographs: tuple[Photograph, ...] = ()  # if there are any, looks return these
