"""Copying another run's episodes, for a reuse or between the jobs of a sweep."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tame3d.analysis.jobs import PLAN_NAME, SweepPlan
from tame3d.backends.recording import SweepLedger
from tame3d.datasets.dataset import Dataset
from tame3d.pipeline.config import Config
from tame3d.pipeline.defaults import DECISION_KEYS
from tame3d.pipeline.fingerprints import code_versions
from tame3d.records.hashes import digest, flatten, without_operational
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import Splits
from tame3d.records.storage import duplicate, locked, read_json, read_record, replacing, write_json

_EPISODE_FILES = (
    "data/annotations",
    "data/questions",
    "data/scenes/",
    "data/signatures",
    "policy/",
    "replay/",
)


def take_over(source: RunFolder, folder: RunFolder, splits: Splits) -> None:
    """Copy a finished run's episodes into `folder`, with the trajectories sorted into `splits`."""
    same_splits = source.splits().scenes == splits.scenes
    # Views of boxes can be drawn again, but those of a scan cannot.
    scanned = source.manifest().fingerprint_parts.get("geometry", "boxes") != "boxes"
    copied = list(_EPISODE_FILES)
    if scanned or folder.manifest().config["report"]:
        copied.append("views/")
    if sum(map(len, source.splits().scenes.values())) == sum(map(len, splits.scenes.values())):
        copied.append("scores/own")  # else some scenes were dropped, and the run writes the rest
    if same_splits:
        copied.append("trajectories/")
    source.require_intact(*copied, "trajectories/")
    for name, path in source.files(*copied).items():
        duplicate(path, folder.path / name)
    if same_splits:
        return
    lines_of: dict[str, list[bytes]] = {}
    for split in splits.scenes:
        with source.trajectories_path(split).open("rb") as file:
            for line in file:
                lines_of.setdefault(json.loads(line)["scene_id"], []).append(line)
    for split, scene_ids in splits.scenes.items():
        with replacing(folder.trajectories_path(split)) as partial, partial.open("wb") as file:
            file.writelines(line for scene_id in sorted(scene_ids) for line in lines_of[scene_id])


def sweep_ledger(sweep_dir: Path | None, config: Config) -> SweepLedger | None:
    """Return where a sweep's jobs count their spending, and how many of them pay as this one."""
    if sweep_dir is None or not config.calls_server:
        return None
    plan = sweep_dir / PLAN_NAME
    jobs = read_record(plan, SweepPlan).jobs if plan.exists() else []
    paid = {
        digest(_episode_settings(job.config))
        for job in jobs
        if job.config and job.config["backend"]["name"] == config.backend.name
    }
    return SweepLedger(sweep_dir / ".shared" / "spending.json", len(paid))


def _episode_settings(settings: JsonObject) -> JsonObject:
    """Return the settings in which jobs must agree to share their episodes."""
    free = (*DECISION_KEYS, "outside", "data.split_seed", "data.protocol")
    flat = flatten(without_operational(settings))
    return {key: value for key, value in flat.items() if not key.startswith(free)}


@contextmanager
def shared_episodes(
    sweep_dir: Path | None, config: Config, dataset: Dataset, folder: RunFolder
) -> Iterator[RunFolder | None]:
    """Yield the job of this sweep that has already run the same episodes, or None.

    If there is none, this job runs them while the others wait.
    """
    shareable = config.needs_episodes(dataset) and not (config.stop_at_acceptance or config.replay)
    if sweep_dir is None or not shareable:
        yield None
        return
    settings = _episode_settings(config.settings())
    inputs = {
        name: value for name, value in dataset.checksums.items() if not name.startswith("outside/")
    }
    asked = [dataset.splits.scenes["development"], [q.question_id for q in dataset.questions]]
    key = digest([settings, inputs, asked, code_versions(config.backend)])[:16]
    ledger = sweep_dir / ".shared" / f"{key}.json"
    with locked(ledger.with_suffix(".lock")):
        entry = read_json(ledger) if ledger.exists() else {"builder": "", "config_hash": ""}
        builder = RunFolder(sweep_dir / entry["builder"])
        built = builder.manifest() if builder != folder and builder.manifest_path.exists() else None
        if not (built and built.status == "complete" and built.config_hash == entry["config_hash"]):
            yield None
            name = folder.path.relative_to(sweep_dir).as_posix()
            write_json(ledger, {"builder": name, "config_hash": folder.manifest().config_hash})
            return
    yield builder
