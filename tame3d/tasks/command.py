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
from tame3d.pipeline.config import OPTIONS, Config, checked, option
from tame3d.records.hashes import flatten
from tame3d.records.record import JsonObject
from tame3d.settings import Settings
from tame3d.tasks.schema import defaults_of

S = TypeVar("S", bound=Settings)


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
        for group in (*OPTIONS, "rule"):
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
    """A group's option: by `_target_` if the user selected it, by name if a stored run did.

    A stored run names no code. An option that is not built in is sought among the user's configs.
    """
    built_in = RULE_NAMES if group == "rule" else OPTIONS[group]
    if "_target_" not in node and node["name"] not in built_in:
        for name in GlobalHydra.instance().config_loader().get_group_options(group):
            with suppress(HydraException, InputError):
                theirs = (
                    compose("config", [f"{group}={name}"])[group] if name not in built_in else {}
                )
                if (
                    "_target_" in theirs
                    and (theirs.get("name") or _own_name(theirs)) == node["name"]
                ):
                    node = node | {"_target_": theirs["_target_"]}
    if "_target_" in node:
        return checked(target_of(node), _filled(group, node), group)
    return checked(Rule, node, group) if group == "rule" else option(group, node)


def target_of(node: JsonObject) -> type[Settings]:
    try:
        return get_class(node["_target_"])
    except (ImportError, KeyError, ValueError) as error:
        raise InputError(
            f"cannot import _target_ {node.get('_target_')}: {error.__cause__ or error}"
        ) from error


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
