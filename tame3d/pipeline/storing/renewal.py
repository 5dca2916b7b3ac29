"""Calibrating an earlier release's offline run again, from its own copy of the data."""

from pathlib import Path

from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.rules import RULE_NAMES
from tame3d.datasets.stored_run import StoredRun
from tame3d.errors import warn
from tame3d.pipeline.config import Config, option, settings_of
from tame3d.pipeline.fingerprints import code_versions
from tame3d.pipeline.transfer import is_current, open_calibrated
from tame3d.readers.scenes.cache import default_cache_dir
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import locked


def is_outdated_offline(run: RunFolder) -> bool:
    """Whether it is an offline run on boxes, of a policy that has changed since."""
    parts = run.manifest().fingerprint_parts
    offline = parts.get("backend", {}).get("name") == "offline" and parts["geometry"] == "boxes"
    return offline and not is_current(run, OfflineSource())


def renewed(path: str | Path) -> RunFolder:
    """The calibrated run in `path` or, if it is outdated and can be renewed, its renewal.

    That is made once, in the cache. The run's own folder is left as it is.
    """
    run = open_calibrated(path)
    stored = settings_of(run)
    # Training questions and a localiser's descriptions are not kept with a run.
    needs_more = stored["data"].get("train") or stored["backend"].get("checkpoint")
    needs_more = needs_more or stored["pose"]["name"] == "text" or stored["calibration"]
    if needs_more or stored["rule"]["name"] not in RULE_NAMES or not is_outdated_offline(run):
        return run
    from tame3d.pipeline.storing.store import store_run  # slow to import, and seldom needed

    key = digest([file_checksum(run.manifest_path), code_versions(OfflineSource())])[:32]
    renewal = RunFolder(default_cache_dir() / "renewed" / key)
    warn(
        f"The policy has changed since {run.path} was calibrated, so it is fitted and calibrated "
        f"again from its own data, once, into {renewal.path}."
    )
    renewal.path.mkdir(parents=True, exist_ok=True)
    with locked(renewal.path.with_suffix(".lock")):
        if not (renewal.manifest_path.exists() and renewal.manifest().status == "complete"):
            # The stored boxes and poses are the regimes' output, so their files are not needed.
            groups = {
                group: option(
                    group,
                    stored[group]
                    | {key: run.path for key in ("path", "labels") if stored[group].get(key)},
                )
                for group in ("backend", "pose", "instances")
            }
            agents = {group: stored[group] for group in ("critic", "camera")}
            data = StoredRun(path=run.path, scored=False)
            config = Config.reusing(run.path, data=data, report=False, **groups, **agents)
            store_run(config, renewal.path)
    return renewal
