"""One job of the command line: Hydra's config as plain values, and its options as classes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, cast

from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.utils import get_class
from omegaconf import MISSING, DictConfig, OmegaConf

from tame3d.calibration.rules import RULE_NAMES
from tame3d.errors import InputError
from tame3d.pipeline.config import Config
from tame3d.pipeline.defaults import AUTO, keys_under
from tame3d.pipeline.options import BUILT_IN_CLASSES, OPTIONS
from tame3d.records.hashes import flatten
from tame3d.records.record import JsonObject
from tame3d.settings import Settings, config_dir, validate_settings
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
        _refuse_renaming(hydra.overrides.task)
        values = cast(JsonObject, OmegaConf.to_container(config, resolve=True))
        for group in BUILT_IN_CLASSES:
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
        """Validate one group's values."""
        return validate_settings(kind, self.filled_in(group), group)

    def filled_in(self, key: str) -> Any:
        """Return a top-level key's value, and refuse a group that still has placeholders."""
        node = self.values[key]
        if not isinstance(node, dict):
            return node
        if unset := [name for name, value in flatten(node, f"{key}.").items() if value == MISSING]:
            example = " ".join(f"{name}=..." for name in unset)
            raise InputError(f"{key}={node['name']} needs to be filled in: add {example}")
        return {name: value for name, value in node.items() if name != "_target_"}

    def stated_values(self, *parents: str) -> JsonObject:
        """Return the nested values that the user stated at or under some dotted keys."""
        values, nested = flatten(self.values), dict[str, Any]()
        for key in keys_under(sorted(self.stated), *parents):
            *path, name = key.split(".")
            reduce(lambda node, part: node.setdefault(part, {}), path, nested)[name] = values[key]
        return nested

    def find_class(self, group: str, name: str) -> type[Settings]:
        """Return an option's class: by `_target_` if the user selected it, or else by name."""
        selected = self.values[group]
        if "_target_" in selected and selected["name"] == name:
            return target_of(selected)
        return BUILT_IN_CLASSES[group].get(name) or _own_class(group, name)


def target_of(node: JsonObject) -> type[Settings]:
    """Return the class that an option's YAML file names."""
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
    built_in = ", ".join(BUILT_IN_CLASSES[group])
    raise InputError(
        f"{group}={name} is not among the built-in ones ({built_in}); if it is your own, "
        "put its YAML file on --config-dir and its module on PYTHONPATH"
    )


def _own_name(node: JsonObject) -> str:
    kind = target_of(node)
    name = defaults_of(kind)["name"]
    return kind.__name__ if name in (MISSING, *RULE_NAMES) else str(name)


def _refuse_renaming(overrides: list[str]) -> None:
    """Refuse `GROUP.name=OPTION`, which would give one option's values another's name."""
    typed = dict(override.partition("=")[::2] for override in overrides)
    for key, value in typed.items():
        group = key.removesuffix(".name")
        # The options of these groups differ in nothing but their names.
        if (
            group == key
            or group in ("rule", "fusion", "critic", "map")
            or f"{group}.budget" in typed
        ):
            continue
        folder = "backend/profile" if group.endswith(".profile") else group
        options = [file.stem for file in (config_dir() / folder).glob("*.yaml")]
        if group == "acquisition" or value in options:
            selector = folder if folder == group.replace(".", "/") else f"{folder}@{group}"
            raise InputError(
                f"{key}={value} would only rename the option; write {selector}={value}"
            )


def _stated_keys(written: JsonObject, overrides: list[str]) -> frozenset[str]:
    """Return the keys named on the command line, and those that an option or experiment set."""
    defaults: JsonObject = defaults_of(Config) | {
        "withhold": AUTO,
        "conventions": AUTO,
        "reuse": None,
    }
    for group in OPTIONS:
        defaults[group] = defaults_of(target_of(written[group])) | {"name": defaults[group]["name"]}
    defaults["data"]["split_seed"] = "${seed}"
    defaults["rule"]["name"] = defaults["fusion"]["name"] = AUTO
    default, given = flatten(defaults), flatten(written)
    named = {re.split("[=@]", override.lstrip("+~"))[0] for override in overrides}
    named |= {f"{group}.name" for group in named}
    return frozenset(
        key
        for key, value in given.items()
        if (key in named or value != default.get(key))
        and value not in (MISSING, AUTO)
        and not key.endswith("._target_")
    )
