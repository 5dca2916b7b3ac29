"""A pose as a row of a user's table."""

import math
from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from tame3d.errors import warn
from tame3d.geometry.frames import Pose
from tame3d.readers.cells import Id
from tame3d.readers.tables import Row


class PoseRow(Row):
    """A question's pose in the scene's aligned frame, whole or absent."""

    key = "question_id"
    question_id: Id
    x: float | None = None
    y: float | None = None
    heading_deg: float | None = None

    @model_validator(mode="after")
    def _whole_pose(self) -> Self:
        missing = [name for name in ("x", "y", "heading_deg") if getattr(self, name) is None]
        if len(missing) in (1, 2):
            raise ValueError(f"the pose lacks {' and '.join(missing)}")
        return self

    @property
    def pose(self) -> Pose | None:
        if self.x is None or self.y is None or self.heading_deg is None:
            return None
        return Pose(self.x, self.y, self.heading_deg % 360)


def warn_of_radians(headings_deg: Sequence[float | None], file_name: str) -> None:
    turns = {abs(heading) for heading in headings_deg if heading}
    if len(turns) > 1 and max(turns) < math.tau + 0.02:
        warn(f"{file_name}: every heading_deg is within 2π of zero. Are they in radians?")
