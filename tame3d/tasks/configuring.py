"""Builds a command's `Config`, from its overrides and any run that it builds on."""

from pathlib import Path

from tame3d.errors import InputError, warn
from tame3d.pipeline.config import Agents, Config, require_every_round
from tame3d.pipeline.defaults import (
    AGENT_KEYS,
    REUSE_KEYS,
    complete_agents,
    complete_config,
    complete_reuse,
    keys_under,
    overlay,
    require_unchanged,
    stored_settings,
)
from tame3d.pipeline.migration import is_outdated_offline
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import flatten, without_operational
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.settings import validate_settings
from tame3d.tasks.command import Command
from tame3d.tasks.schema import Replay


def config_of(command: Command) -> Config:
    """Validate a command's values, under any `reuse=`, `backend=replay` or `calibration=`."""
    values, is_replay = command.values, command.values["backend"]["name"] == "replay"
    if values["reuse"] is not None:
        if is_replay:
            raise InputError("reuse= and backend=replay exclude each other; choose one")
        run = RunFolder.finished(str(values["reuse"]))
        require_every_round(run)
        return _reuse_config(command, run)
    if is_replay:
        source = command.settings(Replay, "backend").source
        return _replay_config(command, RunFolder.finished(source))
    return _build(command, _given_values(command))


def agents_of(command: Command) -> Agents:
    """Return the settings of an episode, for a command that asks single questions."""
    values, stored = command.values, None
    if values["calibration"] is not None:
        run = RunFolder.finished(str(values["calibration"]))
        require_unchanged(run, command.stated_values("rule", "fusion", "acquisition.give_up"))
        stored = stored_settings(run)
    elif checkpoint := values["backend"].get("checkpoint"):
        stored = Checkpoint.open(checkpoint).provenance.config
    given = command.stated_values(*AGENT_KEYS, "conventions") if stored else _given_values(command)
    return validate_settings(Agents, complete_agents(given, stored, command.find_class))


def _given_values(command: Command) -> JsonObject:
    """Return the command's values, less the defaults that the data or a calibration may replace."""
    open_keys = ["rule", "fusion", "withhold", "conventions"]
    if command.values["calibration"] is not None:
        open_keys += AGENT_KEYS
    fixed = [key for key in command.values if key not in ("task", "reuse", *open_keys)]
    values = {key: command.filled_in(key) for key in fixed} | command.stated_values(*open_keys)
    if "data.matching" not in command.stated:
        values["data"].pop("matching", None)
    return values


def _build(command: Command, values: JsonObject) -> Config:
    return validate_settings(Config, complete_config(values, command.find_class))


def _reuse_config(command: Command, run: RunFolder, *ignored: str) -> Config:
    """Build the config of `reuse=`. Keys under `ignored` may be stated, and have no effect."""
    changes = _changes(command, *ignored)
    return validate_settings(Config, complete_reuse(run, changes, command.find_class))


def _replay_config(command: Command, run: RunFolder) -> Config:
    """Build the config of `backend=replay`: the run's own, except for files that have moved."""
    stored = without_operational(stored_settings(run))
    inputs = keys_under(command.stated, "data", "pose", "instances")
    moved = [key for key in inputs if _is_path(flatten(stored).get(key))]
    if is_outdated_offline(run):
        run.require_intact("replay/")
        warn(f"The policy has changed since {run.path} was made, so its recorded scores are used.")
        return _reuse_config(command, run, "backend", *moved)
    changes = _changes(command, "backend", "outside", *moved)
    require_unchanged(run, {"data": changes.pop("data", {})})
    values = overlay(stored, command.stated_values("outside", *moved))
    values["backend"]["checkpoint"] = None  # the run has a copy of it
    reuse = complete_reuse(run, changes, command.find_class)
    values |= {key: reuse[key] for key in REUSE_KEYS}
    return _build(command, values | {"replay": run.path, "allow_uncertified": True})


def _changes(command: Command, *ignored: str) -> JsonObject:
    """Return what the command states about a stored run, except under the `ignored` keys."""
    stated = command.stated - set(keys_under(command.stated, "task", "reuse", *ignored))
    own = {key: command.values[key] for key in ("workers", "report")}
    return command.stated_values(*stated) | own


def _is_path(stored: object) -> bool:
    return isinstance(stored, str) and Path(stored).anchor != ""
