"""What the command line asks for: Hydra's config as plain values and as checked settings."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from hydra.utils import get_class
from omegaconf import MISSING, DictConfig, OmegaConf

from tame3d.errors import InputError
from tame3d.pipeline.job import OPTIONS, Job, checked, option
from tame3d.pipeline.lifecycle import Launch
from tame3d.records.hashes import flatten
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.settings import Settings
from tame3d.tasks.schema import CLASS_GROUPS, defaults_of

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Request:
    values: JsonObject  # resolved; what is still to be filled in reads "???"
    stated: frozenset[str]  # dotted keys that the user chose, as against mere defaults
    overrides: tuple[str, ...]
    output_dir: Path
    sweep_dir: Path | None

    @classmethod
    def of(cls, config: DictConfig) -> "Request":
        hydra = HydraConfig.get()
        overrides = tuple(hydra.overrides.task)
        values = cast(JsonObject, OmegaConf.to_container(config, resolve=True))
        written = cast(JsonObject, OmegaConf.to_container(config, resolve=False))
        sweeping = hydra.mode == RunMode.MULTIRUN
        return cls(
            values=values,
            stated=_stated_keys(written, overrides),
            overrides=overrides,
            output_dir=Path(hydra.runtime.output_dir).resolve(),
            sweep_dir=Path(hydra.runtime.cwd, hydra.sweep.dir).resolve() if sweeping else None,
        )

    def settings(self, kind: type[S], group: str) -> S:
        return checked(kind, _filled(group, self.values[group]), group)

    def launch(self, config: JsonObject) -> Launch:
        return Launch(RunFolder(self.output_dir), config, self.overrides, self.sweep_dir)


def build_group(group: str, node: JsonObject) -> Settings:
    """By `_target_` if the user selected the option, by name if a stored run did."""
    if "_target_" not in node:
        return option(group, node)
    return checked(_target_of(node), _filled(group, node), group)


def build_job(values: JsonObject) -> Job:
    groups = {group: build_group(group, values[group]) for group in OPTIONS}
    rest = {key: value for key, value in values.items() if key not in ("task", "reuse")}
    return checked(Job, rest | groups)


def _target_of(node: JsonObject) -> type[Settings]:
    try:
        return get_class(node["_target_"])
    except (ImportError, ValueError) as error:
        raise InputError(f"cannot import _target_ {node['_target_']}") from error


def _filled(group: str, node: JsonObject) -> JsonObject:
    if unset := [key for key, value in flatten(node, f"{group}.").items() if value == MISSING]:
        example = " ".join(f"{key}=..." for key in unset)
        raise InputError(f"{group}={node['name']} needs to be filled in: add {example}")
    return {key: value for key, value in node.items() if key != "_target_"}


def _stated_keys(written: JsonObject, overrides: tuple[str, ...]) -> frozenset[str]:
    """Keys named on the command line, and those that an option or experiment moved."""
    defaults = defaults_of(Job)
    for group in OPTIONS:
        first = next(iter(CLASS_GROUPS[group]))
        defaults[group] = defaults_of(_target_of(written[group])) | {"name": first}
    defaults["data"]["split_seed"] = "${seed}"
    default, given = flatten(defaults), flatten(written)
    moved = {key for key in given.keys() & default.keys() if given[key] != default[key]}
    named = {re.split("[=@]", override.lstrip("+~"))[0] for override in overrides}
    named |= {f"{group}.name" for group in named}
    return frozenset(key for key in moved | (named & given.keys()) if given[key] != MISSING)
