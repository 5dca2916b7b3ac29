"""Fits and calibrates an earlier release's offline run again, from its own copy of the data."""

from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.rules import RULE_NAMES
from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import warn
from tame3d.pipeline.config import Config
from tame3d.pipeline.defaults import (
    AGENT_KEYS,
    complete_reuse,
    default_conventions,
    stored_settings,
)
from tame3d.pipeline.fingerprints import code_versions, is_current
from tame3d.readers.scenes.cache import default_cache_dir
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import locked
from tame3d.settings import validate_settings


def is_outdated_offline(run: RunFolder) -> bool:
    """Return whether `run` is an offline run on boxes whose policy has since changed."""
    parts = run.manifest().fingerprint_parts
    offline = parts.get("backend", {}).get("name") == "offline" and parts["geometry"] == "boxes"
    return offline and not is_current(run, OfflineSource())


def migrate_calibration(run: RunFolder) -> RunFolder:
    """Return `run` or, if it is outdated and holds all its inputs, a rebuilt copy.

    The copy is made once, in the cache. The run's own folder is left as it is.
    """
    if not (is_outdated_offline(run) and _holds_all_inputs(run)):
        return run
    from tame3d.pipeline.storing import store_run  # it opens calibrations itself

    key = digest([file_checksum(run.manifest_path), code_versions(OfflineSource())])[:32]
    copy = RunFolder(default_cache_dir() / "renewed" / key)
    warn(
        f"The policy has changed since {run.path} was calibrated, so it is fitted and calibrated "
        f"again from its own data, once, into {copy.path}."
    )
    copy.path.mkdir(parents=True, exist_ok=True)
    with locked(copy.path.with_suffix(".lock")):
        if not (copy.manifest_path.exists() and copy.manifest().status == "complete"):
            store_run(_rebuilding_config(run), copy.path)
    return copy


def _holds_all_inputs(run: RunFolder) -> bool:
    """Training questions, a localiser's descriptions and a user's code are not kept with a run."""
    stored = stored_settings(run)
    return stored["rule"]["name"] in RULE_NAMES and not (
        stored["data"].get("train")
        or stored["backend"].get("checkpoint")
        or stored["pose"]["name"] == "text"
        or stored["outside"]  # their reader may have changed too, and only its output is kept
    )


def _rebuilding_config(run: RunFolder) -> Config:
    stored = stored_settings(run)
    # The stored boxes and poses are the regimes' output, so their files are not needed.
    regimes = {
        group: stored[group]
        | {key: run.path for key in ("path", "labels") if stored[group].get(key)}
        for group in ("pose", "instances")
    }
    agents = {key: stored[key] for key in AGENT_KEYS}
    # A run of an earlier release has none in its fingerprint, and neither has a reuse of one.
    conventions = run.manifest().fingerprint_parts.get("conventions")
    agents["conventions"] = conventions or default_conventions(stored["data"]["name"])
    unscored = {"data": StoredRun(path=run.path, scored=False), "report": False}
    return validate_settings(Config, complete_reuse(run, {}) | regimes | agents | unscored)
