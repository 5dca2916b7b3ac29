"""Fills in the settings that a user left unstated, for the command line and for Python alike.

An explicit value comes first, then the setting of a run named by `reuse=` or `calibration=`, then
the default for the kind of data.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tame3d.calibration.rules import Rule
from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.options import BUILT_IN_CLASSES, ClassFinder, find_built_in_class, read_preset
from tame3d.records.hashes import OPERATIONAL_KEYS, flatten, without_operational
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.settings import Settings, config_dir, validate_settings

AUTO = "auto"  # the value of a setting that the data decides
# The settings of an episode, which new questions take from a calibration.
AGENT_KEYS = ("backend", "critic", "acquisition", "map", "camera")
# What only acts on scores, and so may change in a reuse or between jobs that share episodes.
DECISION_KEYS = ("rule", "fusion", "withhold", "acquisition.give_up")
# What a reuse has in its own config. The rest of its settings are its source's.
REUSE_KEYS = (
    "fusion",
    "rule",
    "withhold",
    "acquisition",
    "assume_exchangeable",
    "workers",
    "report",
)
_SPLIT_KEYS = ("split_seed", "protocol", "subset")  # those of `data` that a reuse may change

_PAPER_DEFAULTS = {"rule": "conformal_sets", "fusion": "aligned", "withhold": False}
# With dozens of questions in a room, the paper's rule answers next to nothing. A benchmark's own
# questions calibrate it, so the threshold covers those that the grammar did not understand.
_BENCHMARK_DEFAULTS = {"rule": "question_risk", "fusion": "log_pool", "withhold": False}
_DEFAULTS_BY_DATA = {
    "sqa3d": _BENCHMARK_DEFAULTS,
    "scanqa": _BENCHMARK_DEFAULTS,
    "vsibench": _BENCHMARK_DEFAULTS,
    "files": _BENCHMARK_DEFAULTS | {"withhold": True},
    "scores": _BENCHMARK_DEFAULTS | {"withhold": True},
}
# How a run behaved whose format did not have these keys yet.
_ADDED_KEYS: JsonObject = {
    "outside": [],
    "withhold": False,
    "assume_exchangeable": False,
    "conventions": "sqa3d",
    "map": {"name": "known"},
    "fusion": {"ties": "first"},
    "rule": {"per_kind": False},
    "acquisition": {"give_up": False},
}


def stored_settings(run: RunFolder) -> JsonObject:
    """Return a run's config, with the keys that later releases added."""
    return overlay(_ADDED_KEYS, run.manifest().config)


def overlay(base: Mapping[str, object], changes: Mapping[str, object]) -> JsonObject:
    """Return nested settings with `changes` laid over `base`."""
    merged = dict(base)
    for key, new in changes.items():
        old = merged.get(key)
        merged[key] = overlay(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return merged


def complete_agents(
    given: Mapping[str, object],
    stored: Mapping[str, object] | None = None,
    find_class: ClassFinder = find_built_in_class,
) -> JsonObject:
    """Return the settings of an episode, taking what is unstated from a `stored` config.

    Endpoints and key names are never taken over, or a downloaded run could have a key sent to a
    server of its choosing.
    """
    inherited = without_operational(stored or {})
    if "backend" in inherited:  # the run has a copy of its checkpoint
        inherited["backend"] = inherited["backend"] | {"checkpoint": None}
    groups = {
        key: _merge(key, inherited.get(key), given.get(key, {}), find_class)
        for key in AGENT_KEYS
        if key in given or key in inherited
    }
    # Conventions belong to the questions, so they are never taken over.
    return groups | {key: given[key] for key in ("conventions",) if key in given}


def default_conventions(data_name: str) -> str:
    return "sqa3d" if data_name in ("sqa3d", "scanqa") else "everyday"


def complete_config(
    given: Mapping[str, object], find_class: ClassFinder = find_built_in_class
) -> JsonObject:
    """Return the fields of a `Config`, given those that the user stated."""
    values = _without_auto(given)
    run = RunFolder.finished(str(values["calibration"])) if values.get("calibration") else None
    stored = stored_settings(run) if run else {}
    values |= complete_agents({"backend": {}} | values, stored, find_class)
    for group in ("data", "pose", "instances"):
        values[group] = _merge(group, None, values.get(group, {}), find_class)
    values["data"] = _complete_data(values["data"], values.get("seed"), run)

    defaults = dict(_DEFAULTS_BY_DATA.get(values["data"].name, _PAPER_DEFAULTS))
    values.setdefault("conventions", default_conventions(values["data"].name))
    if values.get("outside") or values["backend"].independent_experts:
        defaults["fusion"] = "log_pool"
    if run:
        _require_same_decisions(run, values)
    for group in ("rule", "fusion"):
        base = stored.get(group, {"name": defaults[group]})
        values[group] = _merge(group, base, values.get(group, {}), find_class)
    return {"withhold": defaults["withhold"] or stored.get("withhold", False)} | values


def complete_reuse(
    run: RunFolder, changes: Mapping[str, object], find_class: ClassFinder = find_built_in_class
) -> JsonObject:
    """Return the settings under which a finished run's scores are decided again.

    Raises:
        MismatchError: A change would need new episodes, or is to what a calibration has frozen.
    """
    stored, values = stored_settings(run), _without_auto(changes)
    if isinstance(data := values.get("data"), StoredRun):
        values["data"] = data.model_dump(include={*_SPLIT_KEYS}, exclude_none=True)
    stated = flatten({key: _stated(key, value) for key, value in values.items()})
    free = ["data.split_seed", "data.subset"]
    if not stored["calibration"]:  # which has frozen the experts, the fusion and the rule
        free += ["data.protocol", "outside", "assume_exchangeable", *DECISION_KEYS]
    require_unchanged(run, {key: stated[key] for key in stated.keys() - keys_under(stated, *free)})

    split = {key: stated[f"data.{key}"] for key in _SPLIT_KEYS if f"data.{key}" in stated}
    if split.get("protocol") == stored["data"].get("protocol"):
        split.pop("protocol", None)
    outside = () if stored["calibration"] else values.get("outside", ())
    if "fusion.name" in stated and not stored["calibration"]:
        stored["fusion"] = {}
    elif outside:
        stored["fusion"] = {"name": "log_pool"}
    settings = {key: values.get(key, stored[key]) for key in ("seed", *REUSE_KEYS)}
    for group in ("rule", "fusion", "acquisition"):
        settings[group] = _merge(group, stored[group], values.get(group, {}), find_class)
    data = validate_settings(StoredRun, {"path": run.path, **split}, "data")
    return settings | {"data": data, "outside": outside}


def require_unchanged(run: RunFolder, stated: Mapping[str, object]) -> None:
    """Refuse stated settings, nested or dotted, that differ from those of `run`."""
    stored = flatten(stored_settings(run))
    conflicts = [
        f"{key.removesuffix('.name')}={value} (it has {stored.get(key, 'no such key')})"
        for key, value in sorted(flatten(stated).items())
        if key.rpartition(".")[2] not in OPERATIONAL_KEYS
        and stored.get(key) not in (value, str(Path(str(value)).expanduser().resolve()))
    ]
    if conflicts:
        raise MismatchError(
            f"the run in {run.path} fixes these settings; drop {', '.join(conflicts)}"
        )


def keys_under(keys: Iterable[str], *parents: str) -> list[str]:
    """Return the dotted keys that are among `parents`, or lie under one."""
    return [key for key in keys if f"{key}.".startswith(tuple(f"{each}." for each in parents))]


def _complete_data(data: Settings, seed: object, calibrated: RunFolder | None) -> Settings:
    """Let the split seed follow the seed, and the answer matching follow a calibration."""
    inherited: JsonObject = {}
    if isinstance(seed, int) and not isinstance(data, StoredRun):
        inherited["split_seed"] = seed
    if calibrated and "matching" in type(data).model_fields:
        inherited["matching"] = calibrated.manifest().fingerprint_parts.get("matching", "plain")
    unstated = {key: value for key, value in inherited.items() if key not in data.model_fields_set}
    return data.model_copy(update=unstated)


def _require_same_decisions(run: RunFolder, values: JsonObject) -> None:
    """Refuse another rule or fusion than the calibration's."""
    groups = ("rule", "fusion", "acquisition")
    stated = flatten({group: _stated(group, values.get(group, {})) for group in groups})
    # A run also calibrates thresholds for withholding, so that alone may be switched on.
    if values.get("withhold") is False:
        stated["withhold"] = False
    require_unchanged(run, {key: stated[key] for key in keys_under(stated, *DECISION_KEYS)})


def _without_auto(values: Mapping[str, object]) -> JsonObject:
    return {key: value for key, value in values.items() if value != AUTO}


def _stated(group: str, given: object) -> object:
    """Return what the user stated of a group, given as an option's name, a dict or an object."""
    if isinstance(given, str) and (config_dir() / group).is_dir():
        # A preset's levels are only defaults, as on the command line.
        return {"name": given} if group == "rule" else read_preset(group, given)
    if isinstance(given, Settings):
        stated = given.model_dump(exclude_unset=True)
        is_named_by_class = group in BUILT_IN_CLASSES and type(given) is not Rule
        return stated | {"name": dict(given)["name"]} if is_named_by_class else stated
    return given


def _merge(group: str, base: object, given: object, find_class: ClassFinder) -> object:
    """Lay what was stated of a group over `base`, and build the option if it is a class."""
    if isinstance(given, Settings) and not base:
        return given
    stated, base = _stated(group, given), base or {}
    if not (isinstance(stated, dict) and isinstance(base, dict)):
        if group in BUILT_IN_CLASSES:
            raise InputError(f"{group} must be an option's name, a dict or a settings object")
        return stated
    if stated.get("name", base.get("name")) != base.get("name"):
        # Another option has other keys. Only a rule's levels carry over.
        base = {k: v for k, v in base.items() if group == "rule" and k in Rule.model_fields}
    values = overlay(base, stated)
    if group not in BUILT_IN_CLASSES:
        return values
    name = values.get("name", next(iter(BUILT_IN_CLASSES[group])))
    is_own_class = isinstance(given, Settings) and type(given) is not Rule
    kind = type(given) if isinstance(given, Settings) and is_own_class else find_class(group, name)
    return validate_settings(kind, values, group)
