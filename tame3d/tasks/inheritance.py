"""The config of a run that builds on a stored one: `reuse=`, `backend=replay`, `calibration=`."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tame3d.errors import MismatchError
from tame3d.records.hashes import OPERATIONAL_KEYS, decisive, flatten
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.tasks.request import Request

_OWN_KEYS = ("task", "reuse", "workers", "report")
_RIGHT_OF_TRAJECTORIES = ("rule", "fusion")
_CALIBRATED_GROUPS = ("backend", "critic", "acquisition", "camera")


def for_reuse(request: Request, source: RunFolder) -> JsonObject:
    """The source's config with the stated rule, fusion and split seed."""
    return _amended(request, source, lambda key: key == "data.split_seed")


def for_replay(request: Request, source: RunFolder) -> tuple[JsonObject, JsonObject]:
    """The config to record, and the values to play it with, whose input files may have moved."""
    stored = flatten(source.manifest().config)
    moved = [
        key
        for key in request.stated
        if key.startswith(("data.", "pose.", "instances.")) and _is_path(stored.get(key))
    ]
    config = _amended(
        request, source, lambda _: False, ignored=[*moved, *_keys(request, "backend")]
    )
    own = {key: request.values[key] for key in _OWN_KEYS}
    return config, _overlaid(decisive(config), request, moved) | own


def for_calibration(request: Request, source: RunFolder) -> JsonObject:
    """The request, with what it leaves unstated about the policy taken from the source.

    What it does state is left for the fingerprint to judge. Endpoints and key names are never
    taken over, or a downloaded run could have a key sent to a server of its choosing.
    """
    stored, values = decisive(source.manifest().config), dict(request.values)
    _refuse_conflicts(request, source, _keys(request, *_RIGHT_OF_TRAJECTORIES))
    for group in (*_CALIBRATED_GROUPS, *_RIGHT_OF_TRAJECTORIES):
        node, stated = values[group], _keys(request, group)
        if node.get("name") == stored[group].get("name") or f"{group}.name" not in stated:
            values[group] = _overlaid(stored, request, stated)[group]
            if "_target_" in node and node["name"] == stored[group]["name"]:
                values[group]["_target_"] = node["_target_"]
    return values


def _amended(
    request: Request, source: RunFolder, free: Callable[[str], bool], ignored: Iterable[str] = ()
) -> JsonObject:
    stored = source.manifest().config
    # A calibration that the source took over has its rule and fusion frozen.
    open_groups = () if stored["calibration"] else _RIGHT_OF_TRAJECTORIES
    changed = {*_keys(request, *open_groups), *filter(free, request.stated)}
    _refuse_conflicts(request, source, request.stated - changed - set(ignored))
    own = {key: request.values[key] for key in ("workers", "report")}
    return _overlaid(stored, request, changed) | own


def _refuse_conflicts(request: Request, source: RunFolder, keys: Iterable[str]) -> None:
    stored, wanted = flatten(source.manifest().config), flatten(request.values)
    conflicts = [
        f"{key.removesuffix('.name')}={wanted[key]} (it has {stored.get(key, 'no such key')})"
        for key in sorted(keys)
        if key.split(".")[0] not in _OWN_KEYS
        and key.split(".")[-1] not in OPERATIONAL_KEYS
        and not _same(stored.get(key), wanted[key])
    ]
    if conflicts:
        raise MismatchError(
            f"the run in {source.path} fixes these settings; drop {', '.join(conflicts)}"
        )


def _keys(request: Request, *groups: str) -> list[str]:
    return [key for key in request.stated if key.split(".")[0] in groups]


def _overlaid(config: JsonObject, request: Request, keys: Iterable[str]) -> JsonObject:
    config, wanted = copy.deepcopy(config), flatten(request.values)
    for key in keys:
        *parents, name = key.split(".")
        node = config
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = wanted[key]
    return config


def _is_path(stored: object) -> bool:
    return isinstance(stored, str) and Path(stored).anchor != ""


def _same(stored: Any, wanted: Any) -> bool:
    if _is_path(stored) and isinstance(wanted, str):
        return Path(stored) == Path(wanted).expanduser().resolve()
    return bool(stored == wanted)
