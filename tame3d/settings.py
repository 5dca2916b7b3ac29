"""The base of every config group's options."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Settings(BaseModel):
    """Checked, read-only settings. Hydra's structured configs are derived from the subclasses."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _existing(path: Path) -> Path:
    path = path.expanduser().resolve()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


# Made absolute, so that a stored config means the same from any folder.
InputPath = Annotated[Path, AfterValidator(_existing)]
