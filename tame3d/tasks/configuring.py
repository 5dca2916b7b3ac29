"""A command's `Config`, with what it leaves unstated taken from any run that it builds on."""

import copy
from collections.abc import Iterable
from pathlib import Path

from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import InputError, MismatchError, warn
from tame3d.pipeline.config import (
    DECIDING,
    OPTIONS,
    REUSE_KEYS,
    Agents,
    Config,
    checked,
    require_every_round,
    settings_of,
)
from tame3d.pipeline.storing.renewal import is_outdated_offline, renewed
from tame3d.records.hashes import OPERATIONAL_KEYS, flatten, without_operational
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.tasks.command import Command, build_option
from tame3d.tasks.schema import Replay

_OWN_KEYS = ("task", "reuse", "workers", "report")


def config_of(command: Command) -> Config:
    """Check a command's values, under any `reuse=`, `backend=replay` or `calibration=`."""
    values, replaying = command.values, command.values["backend"]["name"] == "replay"
    if values["reuse"] is not None:
        if replaying:
            raise InputError("reuse= and backend=replay exclude each other; choose one")
        run = RunFolder.finished(str(values["reuse"]))
        require_every_round(run)
        return _reusing(command, run)
    if replaying:
        return _replaying(command, RunFolder.finished(command.settings(Replay, "backend").source))
    if values["calibration"] is not None:
        values = under_calibration(command, renewed(str(values["calibration"])))
    return _built(values)


def under_calibration(command: Command, run: RunFolder) -> JsonObject:
    """The command's values, with what it leaves unstated about the policy taken from `run`.

    What it does state is left for the fingerprint to judge. Endpoints and key names are never
    taken over, or a downloaded run could have a key sent to a server of its choosing.
    """
    stored, values = without_operational(settings_of(run)), dict(command.values)
    stored["backend"] = stored["backend"] | {"checkpoint": None}  # the run has a copy of it
    _refuse_conflicts(command, run, _stated(command, *DECIDING))
    for group in (*Agents.model_fields, "rule", "fusion"):
        if (
            values[group].get("name") == stored[group].get("name")
            or f"{group}.name" not in command.stated
        ):
            values[group] = _overlaid(stored, command, _stated(command, group))[group]
    return values | {"calibration": run.path, "withhold": stored["withhold"]}


def _built(values: JsonObject, **more: object) -> Config:
    groups = {group: build_option(group, values[group]) for group in (*OPTIONS, "rule")}
    return checked(
        Config, {k: v for k, v in values.items() if k not in ("task", "reuse")} | groups | more
    )


def _reusing(command: Command, run: RunFolder, *ignored: str) -> Config:
    """The config of `reuse=`. Keys under `ignored` may be stated, to no effect."""
    split = {
        key: command.values["data"][key]
        for key in ("split_seed", "protocol")
        if f"data.{key}" in command.stated
    }
    if split.get("protocol") == run.manifest().config["data"].get("protocol"):
        split.pop("protocol", None)
    free = () if run.manifest().config["calibration"] else ("outside", "data.protocol")
    values = _amended(command, run, "data.split_seed", *free, *ignored)
    own = {key: values[key] for key in REUSE_KEYS} | {"rule": build_option("rule", values["rule"])}
    data = checked(StoredRun, {"path": run.path, **split}, "data")
    return Config.reusing(run.path, **own, data=data, outside=command.values["outside"])


def _replaying(command: Command, run: RunFolder) -> Config:
    """The config of `backend=replay`: the run's own, but for input files that have moved."""
    stored = flatten(run.manifest().config)
    moved = [
        key for key in _stated(command, "data", "pose", "instances") if _is_path(stored.get(key))
    ]
    if is_outdated_offline(run):
        run.require_intact("replay/")
        warn(f"The policy has changed since {run.path} was made, so its recorded scores are used.")
        return _reusing(command, run, "backend", *moved)
    values = _overlaid(
        without_operational(_amended(command, run, "backend", "outside", *moved)),
        command,
        [*moved, *_stated(command, "outside")],
    )
    values["backend"]["checkpoint"] = None  # the run has a copy of it
    own = {key: command.values[key] for key in ("workers", "report")}
    return _built(values, **own, replay=run.path, allow_uncertified=True)


def _amended(command: Command, run: RunFolder, *free: str) -> JsonObject:
    """The run's config with the stated rule and fusion. Any other change must be `free`."""
    stored = settings_of(run)
    # A calibration that the run took over has its rule and fusion frozen.
    changed = [] if stored["calibration"] else _stated(command, *DECIDING)
    _refuse_conflicts(command, run, command.stated - {*changed, *_stated(command, *free)})
    if "fusion.name" in changed:
        changed.append("fusion.ties")
    if "rule.name" in changed:  # only the levels carry over, since a user's rule has its own keys
        levels = {key: stored["rule"][key] for key in ("alpha", "epsilon", "delta")}
        stored["rule"] = command.values["rule"] | levels
    return _overlaid(stored, command, [*changed, "workers", "report"])


def _refuse_conflicts(command: Command, run: RunFolder, keys: Iterable[str]) -> None:
    stored, wanted = flatten(settings_of(run)), flatten(command.values)
    conflicts = [
        f"{key.removesuffix('.name')}={wanted[key]} (it has {stored.get(key, 'no such key')})"
        for key in sorted(keys)
        if key.split(".")[0] not in _OWN_KEYS
        and key.split(".")[-1] not in OPERATIONAL_KEYS
        and stored.get(key) not in (wanted[key], str(Path(str(wanted[key])).expanduser().resolve()))
    ]
    if conflicts:
        raise MismatchError(
            f"the run in {run.path} fixes these settings; drop {', '.join(conflicts)}"
        )


def _stated(command: Command, *under: str) -> list[str]:
    """The stated keys that are among, or lie under, some dotted keys."""
    return [key for key in command.stated if f"{key}.".startswith(tuple(f"{u}." for u in under))]


def _overlaid(config: JsonObject, command: Command, keys: Iterable[str]) -> JsonObject:
    """A copy of `config` with the command's value at each dotted key."""
    config, wanted = copy.deepcopy(config), flatten(command.values)
    for key in keys:
        *parents, name = key.split(".")
        node = config
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = wanted[key]
    return config


def _is_path(stored: object) -> bool:
    return isinstance(stored, str) and Path(stored).anchor != ""
