"""Where each file of a run lives, and how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tame3d.errors import InputError, MismatchError
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.records.decision import Decision
from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import FORMAT_VERSION, Manifest
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject, Record
from tame3d.records.splits import Split, Splits
from tame3d.records.storage import file_stem, read_json, read_lines, read_record
from tame3d.records.trajectory import Trajectory

# What a run writes beside its manifest. Anything else in the folder is the user's own.
_CONTENTS = (
    "benchmark_answers.json",
    "calibration.json",
    "constructed_examples.json",
    "data",
    "metrics.json",
    "policy",
    "predictions.jsonl",
    "predictions_shifted.jsonl",
    "replay",
    "report.html",
    "trajectories",
    "views",
)


class StoredScene(Record):
    """A scene's boxes as the episodes saw them, in the object table format."""

    scene_id: str
    objects: tuple[SceneObject, ...]


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def finished(cls, path: str | Path) -> "RunFolder":
        """Open a run whose results may be used."""
        folder = cls(Path(path).expanduser().resolve())
        status = folder.manifest().status
        if status != "complete":
            raise InputError(f"the run in {path} did not finish (status: {status}); resume it")
        return folder

    @property
    def manifest_path(self) -> Path:
        return self.path / "manifest.json"

    @property
    def calibration_path(self) -> Path:
        return self.path / "calibration.json"

    @property
    def metrics_path(self) -> Path:
        return self.path / "metrics.json"

    @property
    def benchmark_answers_path(self) -> Path:
        return self.path / "benchmark_answers.json"

    @property
    def examples_path(self) -> Path:
        return self.path / "constructed_examples.json"

    @property
    def report_path(self) -> Path:
        return self.path / "report.html"

    @property
    def data_dir(self) -> Path:
        return self.path / "data"

    @property
    def splits_path(self) -> Path:
        return self.data_dir / "splits.json"

    @property
    def answers_path(self) -> Path:
        return self.data_dir / "answers.json"

    @property
    def questions_path(self) -> Path:
        return self.data_dir / "questions.jsonl"

    @property
    def policy_dir(self) -> Path:
        return self.path / "policy"

    @property
    def replay_dir(self) -> Path:
        return self.path / "replay"

    @property
    def views_dir(self) -> Path:
        return self.path / "views"

    def scene_path(self, scene_id: str) -> Path:
        return self.data_dir / "scenes" / f"{file_stem(scene_id)}.json"

    def trajectories_path(self, split: Split) -> Path:
        return self.path / "trajectories" / f"{split}.jsonl"

    def predictions_path(self, split: Split = "test") -> Path:
        return self.path / f"predictions{split.removeprefix('test')}.jsonl"

    def files(self) -> dict[str, Path]:
        """The run's files less the manifest, by their name within the folder."""
        tops = [self.path / name for name in _CONTENTS]
        paths = sorted(path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
        return {
            path.relative_to(self.path).as_posix(): path
            for path in paths
            # Half-written, or left by a file browser.
            if not path.name.startswith(".") and path.name not in ("Thumbs.db", "desktop.ini")
        }

    def changed_files(self, *under: str) -> list[str]:
        """Files that differ from the manifest's list; only those `under` some names, if given."""
        listed, found = self.manifest().files, self.files()
        return [
            name
            for name in sorted(listed.keys() | found.keys())
            if name.startswith(under or "")
            and (name not in found or file_checksum(found[name]) != listed.get(name))
        ]

    def require_intact(self, *under: str) -> None:
        if changed := self.changed_files(*under):
            raise MismatchError(
                f"{self.path / changed[0]} was changed, added or removed after its run finished"
            )

    def manifest(self) -> Manifest:
        if not self.manifest_path.is_file():
            raise InputError(f"{self.path} is not a run's folder: it has no manifest.json")
        version = read_json(self.manifest_path).get("format_version")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{self.manifest_path} has format_version {version}, "
                f"and this release reads {FORMAT_VERSION}; upgrade Tame3D"
            )
        return read_record(self.manifest_path, Manifest)

    def splits(self) -> Splits:
        return read_record(self.splits_path, Splits)

    def answer_key(self) -> AnswerKey:
        return read_record(self.answers_path, AnswerKey)

    def questions(self) -> list[Question]:
        """Empty for the simulation, whose questions have no text."""
        return list(read_lines(self.questions_path, Question))

    def scene(self, scene_id: str) -> Scene:
        return Scene(scene_id, read_record(self.scene_path(scene_id), StoredScene).objects)

    def trajectories(self, split: Split) -> Iterator[Trajectory]:
        return read_lines(self.trajectories_path(split), Trajectory)

    def decisions(self, split: Split = "test") -> list[Decision]:
        return list(read_lines(self.predictions_path(split), Decision))

    def metrics(self) -> JsonObject:
        return read_json(self.metrics_path)


def replay_dirs_in(path: Path) -> list[Path]:
    """The recorded responses of the run in `path`, or of every run below it."""
    folders = (RunFolder(manifest.parent) for manifest in sorted(path.rglob("manifest.json")))
    return [folder.replay_dir for folder in folders if folder.replay_dir.is_dir()]
