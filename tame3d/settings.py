"""The base of every config group's options."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from tame3d.errors import invalid


class Settings(BaseModel):
    """Checked, read-only settings. Hydra's structured configs are derived from the subclasses."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


S = TypeVar("S", bound=Settings)


def _existing(path: Path) -> Path:
    path = path.expanduser().resolve()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


# Made absolute, so that a stored config means the same from any folder.
InputPath = Annotated[Path, AfterValidator(_existing)]


def validate_settings(kind: type[S], values: Mapping[str, object], group: str = "") -> S:
    """Build settings from plain values, or raise an error that names the config key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise invalid("bad setting", error, group) from None


def config_dir() -> Path:
    """Return `conf/`, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"
