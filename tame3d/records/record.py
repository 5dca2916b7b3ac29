"""The base of everything that is stored."""

from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict

JsonObject: TypeAlias = dict[str, Any]


class Record(BaseModel):
    """Read-only. Unknown keys are ignored, since later releases add keys freely."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)
