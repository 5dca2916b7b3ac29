"""What the command line asks for: Hydra's config as plain values, and its options as classes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.utils import get_class
from omegaconf import MISSING, DictConfig, OmegaConf

from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.errors import InputError
from tame3d.pipeline.config import OPTIONS, Config, checked
from tame3d.records.hashes import flatten
from tame3d.records.record import JsonObject
from tame3d.settings import Settings
from tame3d.tasks.schema import defaults_of

S = TypeVar("S", bound=Settings)

_BUILT_IN = OPTIONS | {"rule": dict.fromkeys(RULE_NAMES, Rule)}


@dataclass(frozen=True)
class Command:
    """One job of the command line."""

    values: JsonObject  # resolved; what is still to be filled in reads "???"
    stated: frozenset[str]  # dotted keys that the user chose, as against mere defaults
    overrides: tuple[str, ...]
    output_dir: Path
    sweep_dir: Path | None

    @classmethod
    def of(cls, config: DictConfig) -> "Command":
        hydra = HydraConfig.get()
        written = cast(JsonObject, OmegaConf.to_container(config, resolve=False))
        for key in ("question", "situation"):
            if re.search(r"(?<!\\)\$\{", str(written["task"].get(key))):
                raise InputError(f"task.{key}: Hydra reads ${{ as a variable; write it as \\${{")
        values = cast(JsonObject, OmegaConf.to_container(config, resolve=True))
        for group in _BUILT_IN:
            if "name" not in values[group]:
                values[group]["name"] = written[group]["name"] = _own_name(values[group])
        sweeping = hydra.mode == RunMode.MULTIRUN
        return cls(
            values=values,
            stated=_stated_keys(written, hydra.overrides.task),
            overrides=tuple(hydra.overrides.task),
            output_dir=Path(hydra.runtime.cwd, hydra.runtime.output_dir).resolve(),
            sweep_dir=Path(hydra.runtime.cwd, hydra.sweep.dir).resolve() if sweeping else None,
        )

    def settings(self, kind: type[S], group: str) -> S:
        """One group's values, checked."""
        return checked(kind, _filled(group, self.values[group]), group)


def build_option(group: str, node: JsonObject) -> Settings:
    """A group's option: by `_target_` if the user selected it, by name if a stored run did."""
    if "_target_" in node:
        kind = target_of(node)
    else:
        kind = _BUILT_IN[group].get(node["name"]) or _own_class(group, node["name"])
    return checked(kind, _filled(group, node), group)


def target_of(node: JsonObject) -> type[Settings]:
    """The class that an option's YAML file names."""
    if not (target := node.get("_target_")):
        raise InputError(f"the YAML file of {node.get('name', 'your option')} needs a _target_")
    try:
        kind = get_class(target)
    except (ImportError, ValueError) as error:
        raise InputError(
            f"cannot import _target_ {target}: {error.__cause__ or error}. "
            "Its module must be installed, or on PYTHONPATH"
        ) from error
    if not issubclass(kind, Settings):
        raise InputError(f"_target_ {target} must subclass DataSource, BackendSource or Rule")
    return kind


def _own_class(group: str, name: str) -> type[Settings]:
    """Find a stored run's option among the user's YAML files, since a run names no code."""
    for file in GlobalHydra.instance().config_loader().get_group_options(group):
        with suppress(HydraException, InputError):
            node = compose("config", [f"{group}={file}"])[group]
            if "_target_" in node and (node.get("name") or _own_name(node)) == name:
                return target_of(node)
    raise InputError(
        f"{group}={name} is not among the built-in ones ({', '.join(_BUILT_IN[group])}); if it is "
        "your own, put its YAML file on --config-dir and its module on PYTHONPATH"
    )


def _own_name(node: JsonObject) -> str:
    kind = target_of(node)
    name = defaults_of(kind)["name"]
    return kind.__name__ if name in (MISSING, *RULE_NAMES) else str(name)


def _filled(group: str, node: JsonObject) -> JsonObject:
    if unset := [key for key, value in flatten(node, f"{group}.").items() if value == MISSING]:
        example = " ".join(f"{key}=..." for key in unset)
        raise InputError(f"{group}={node['name']} needs to be filled in: add {example}")
    return {key: value for key, value in node.items() if key != "_target_"}


def _stated_keys(written: JsonObject, overrides: list[str]) -> frozenset[str]:
    """Keys named on the command line, and those that an option or experiment moved."""
    defaults = defaults_of(Config)
    for group in OPTIONS:
        defaults[group] = defaults_of(target_of(written[group])) | {"name": defaults[group]["name"]}
    defaults["data"]["split_seed"] = "${seed}"
    default, given = flatten(defaults), flatten(written)
    moved = {key for key in given.keys() & default.keys() if given[key] != default[key]}
    named = {re.split("[=@]", override.lstrip("+~"))[0] for override in overrides}
    named |= {f"{group}.name" for group in named}
    return frozenset(key for key in moved | (named & given.keys()) if given[key] != MISSING)
