"""The tasks' settings, and Hydra's structured configs, which are derived from all settings."""

import copy
from dataclasses import field, make_dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING
from pydantic import Field, TypeAdapter, field_validator
from pydantic_core import to_jsonable_python

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.critic import Critic
from tame3d.agents.exploring import Map
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.pipeline.config import Config
from tame3d.pipeline.defaults import AUTO
from tame3d.pipeline.options import OPTIONS, by_name
from tame3d.readers.scenes.masks import LabelIds
from tame3d.records.record import JsonObject
from tame3d.settings import InputPath, Settings


class RunTask(Settings):
    name: Literal["run"] = "run"


class TrainTask(Settings):
    name: Literal["train"] = "train"


class ProbeTask(Settings):
    name: Literal["probe"] = "probe"


class VerifyTask(Settings):
    name: Literal["verify"] = "verify"
    path: InputPath
    runs: InputPath | None = None


class SummarizeTask(Settings):
    name: Literal["summarize"] = "summarize"
    path: InputPath | Annotated[tuple[InputPath, ...], Field(min_length=1)]
    output: Path | None = None

    @field_validator("path", mode="before")
    @classmethod
    def _paths_exist(cls, path: object) -> object:
        """Check each path here, since a union would report a missing one twice and obscurely."""
        for each in path if isinstance(path, list) else [path]:
            TypeAdapter(InputPath).validate_python(each)
        return path


class AskTask(Settings):
    name: Literal["ask"] = "ask"
    scene: InputPath
    frames: InputPath | None = None
    question: str | None = None
    situation: str = ""
    options: tuple[str | int | float, ...] = ()
    x: float | None = None
    y: float | None = None
    heading_deg: float | None = None
    storey: int | None = None
    floor_plan: bool = False
    details: bool = False


class DetectTask(Settings):
    name: Literal["detect"] = "detect"
    frames: InputPath
    output: Path
    model: str = "facebook/detr-resnet-50"
    detections: InputPath | None = None
    classes: tuple[str, ...] = ()
    min_score: float = Field(0.8, ge=0, le=1)
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | tuple[float, float, float] | None = None


class PrepareTask(Settings):
    name: Literal["prepare"] = "prepare"
    source: InputPath
    output: Path
    masks: InputPath | None = None
    labels: InputPath | None = None
    label_ids: LabelIds | None = None


class Replay(Settings):
    name: Literal["replay"] = "replay"
    source: InputPath


# Groups whose option picks a class, through `_target_`.
CLASS_GROUPS = OPTIONS | {
    "backend": OPTIONS["backend"] | by_name(Replay),
    "task": by_name(
        RunTask, TrainTask, AskTask, DetectTask, PrepareTask, ProbeTask, SummarizeTask, VerifyTask
    ),
}
# Groups with one schema for all their options.
VALUE_GROUPS: dict[str, type[Settings]] = {
    "critic": Critic,
    "map": Map,
    "acquisition": Acquisition,
    "fusion": Fusion,
    "rule": Rule,
}


def register_schemas() -> None:
    """A group's YAML files take these as `/schema/<group>/<option>` or `/schema/<group>`."""
    store = ConfigStore.instance()
    groups = dict.fromkeys([*CLASS_GROUPS, *VALUE_GROUPS], MISSING)
    store.store(
        "config",
        _structured(Config, groups | {"reuse": None, "withhold": AUTO}),
        "schema",
        "_global_",
    )
    for group, kind in VALUE_GROUPS.items():
        store.store(group, _structured(kind, {}), "schema")
    for group, options in CLASS_GROUPS.items():
        for name, kind in options.items():
            target = {"_target_": f"{kind.__module__}.{kind.__name__}"}
            store.store(name, _structured(kind, target), f"schema/{group}")


def defaults_of(kind: type[Settings]) -> JsonObject:
    return {
        name: MISSING
        if info.is_required()
        else to_jsonable_python(info.get_default(call_default_factory=True))
        for name, info in kind.model_fields.items()
        if not info.exclude
    }


def _structured(kind: type[Settings], values: JsonObject) -> type:
    """A dataclass with the keys of `kind` and of `values`, whose defaults `values` override."""
    fields: list[Any] = []
    for name, default in (defaults_of(kind) | values).items():
        hint: Any = kind.model_fields[name].annotation if name in kind.model_fields else Any
        if isinstance(default, dict) and isinstance(hint, type) and issubclass(hint, Settings):
            nested = _structured(hint, default)
            fields.append((name, nested, field(default_factory=nested)))
        else:
            # Text is left untyped: OmegaConf would turn an unquoted `yes` into "True", unnoticed.
            hint = hint if hint in (int, float, bool) and default != AUTO else Any
            fields.append((name, hint, field(default_factory=partial(copy.deepcopy, default))))
    return make_dataclass(kind.__name__, fields)
