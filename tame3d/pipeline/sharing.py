"""Taking over another run's episodes, for a reuse or between the jobs of a sweep."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tame3d.records.hashes import file_checksum
from tame3d.records.record import Record
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import Splits
from tame3d.records.storage import read_record, replacing, write_json

EPISODE_FILES = ("trajectories/", "policy/", "replay/")


def copy_files(source: RunFolder, folder: RunFolder, *under: str) -> None:
    """Copies, not links, so that each run's folder stands alone."""
    for name, path in source.files().items():
        if name.startswith(under):
            with replacing(folder.path / name) as partial:
                shutil.copyfile(path, partial)


def take_over(source: RunFolder, folder: RunFolder, splits: Splits) -> None:
    """Bring the source's episodes here, dealing its trajectories, line for line, into `splits`."""
    copy_files(source, folder, "policy/", "replay/")
    if source.manifest().status == "complete":
        copy_files(source, folder, "views/")
    lines_of: dict[str, list[bytes]] = {}
    for split in splits.scenes:
        with source.trajectories_path(split).open("rb") as file:
            for line in file:
                lines_of.setdefault(json.loads(line)["scene_id"], []).append(line)
    for split, scene_ids in splits.scenes.items():
        with replacing(folder.trajectories_path(split)) as partial, partial.open("wb") as file:
            file.writelines(line for scene_id in sorted(scene_ids) for line in lines_of[scene_id])


class _Ledger(Record):
    """Which of a sweep's jobs has built one set of episodes."""

    builder: str  # its folder, within the sweep's
    checksums: dict[str, str]


@dataclass
class SharedEpisodes:
    """One job's turn at a set of episodes that several jobs of a sweep need."""

    sweep_dir: Path
    ledger_path: Path
    folder: RunFolder

    def builder(self) -> RunFolder | None:
        """The job that has these episodes whole, if one has."""
        if not self.ledger_path.exists():
            return None
        ledger = read_record(self.ledger_path, _Ledger)
        builder = RunFolder(self.sweep_dir / ledger.builder)
        return builder if _episode_checksums(builder) == ledger.checksums else None

    def offer(self) -> None:
        name = self.folder.path.relative_to(self.sweep_dir).as_posix()
        ledger = _Ledger(builder=name, checksums=_episode_checksums(self.folder))
        write_json(self.ledger_path, ledger.model_dump(mode="json"))


@contextmanager
def shared_episodes(sweep_dir: Path, key: str, folder: RunFolder) -> Iterator[SharedEpisodes]:
    """Wait for this job's turn. The lock is the operating system's, so it dies with its holder."""
    ledger_path = sweep_dir / ".shared" / f"{key}.json"
    ledger_path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(ledger_path.with_suffix(".lock")):
        yield SharedEpisodes(sweep_dir, ledger_path, folder)


def _episode_checksums(folder: RunFolder) -> dict[str, str]:
    files = folder.files().items()
    return {name: file_checksum(path) for name, path in files if name.startswith(EPISODE_FILES)}
