"""Convert SQA3D's poses, which refer to the raw mesh, to the aligned frame of a scan."""

import math
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from tame3d.errors import invalid
from tame3d.geometry.frames import Pose
from tame3d.readers.tables import read_text
from tame3d.records.record import Record

IDENTITY = tuple(np.eye(4).ravel().tolist())


def flatten_matrix(rows: object) -> object:
    if isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [number for row in rows for number in row]
    return rows


def _require_rigid(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if len(numbers) != 16:
        raise ValueError(f"needs 16 numbers, not {len(numbers)}")
    matrix = np.reshape(numbers, (4, 4))
    if not np.isfinite(matrix).all():
        raise ValueError("must be finite")
    is_rotation = abs(np.linalg.det(matrix[:3, :3]) - 1) < 0.01
    if not (is_rotation and np.allclose(matrix[3], (0, 0, 0, 1))):
        raise ValueError("must be a rotation and a translation, written row by row")
    return numbers


def _require_z_up(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if numbers[10] <= 0.9:
        raise ValueError("must be a rotation about z and a translation")
    return numbers


RigidTransform = Annotated[
    tuple[float, ...], BeforeValidator(flatten_matrix), AfterValidator(_require_rigid)
]
Alignment = Annotated[RigidTransform, AfterValidator(_require_z_up)]


def read_alignment(info: Path) -> tuple[float, ...] | None:
    """Read `axisAlignment` from a scan's `<id>.txt`, which some scans lack."""
    lines = (line.partition("=") for line in read_text(info).splitlines())
    numbers = {key.strip(): value for key, _, value in lines}.get("axisAlignment")
    try:
        return None if numbers is None else TypeAdapter(Alignment).validate_python(numbers.split())
    except ValidationError as error:
        raise invalid(f"{info}, axisAlignment", error) from error


class Position(Record):
    x: float
    y: float


class Rotation(Record):
    x: float = Field(0.0, alias="_x")
    y: float = Field(0.0, alias="_y")
    z: float = Field(alias="_z")
    w: float = Field(alias="_w")

    @model_validator(mode="after")
    def _require_heading(self) -> Self:
        if math.hypot(self.z, self.w) < 1e-6:
            raise ValueError("_z and _w are both zero, so the quaternion gives no heading")
        return self


class ScanFrame(Record):
    axis_alignment: Alignment = IDENTITY  # raw to aligned, row-major
    mesh_center: tuple[float, float, float]  # of the raw mesh's bounding box
    mesh_center_source: str = "mesh"  # or what it was estimated from, such as "boxes"

    def pose(self, position: Position, rotation: Rotation) -> Pose:
        """Convert a pose. SQA3D's origin is the raw mesh's centre, and its agent faces −x."""
        raw_to_aligned = np.reshape(self.axis_alignment, (4, 4))
        raw = (position.x + self.mesh_center[0], position.y + self.mesh_center[1], 0.0, 1.0)
        x, y = (raw_to_aligned @ raw)[:2].tolist()
        alignment_rad = math.atan2(raw_to_aligned[1, 0], raw_to_aligned[0, 0])
        heading_rad = 2 * math.atan2(rotation.z, rotation.w) + math.pi + alignment_rad
        return Pose(x, y, math.degrees(heading_rad) % 360)
