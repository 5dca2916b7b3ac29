"""The layout of a run's folder, and readers that check each file against the manifest."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import get_args

from tame3d.errors import InputError, MismatchError
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.records.combining import combine
from tame3d.records.decision import Decision
from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import FORMAT_VERSION, Manifest, require_sealed
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject, Record
from tame3d.records.score_storage import read_scores
from tame3d.records.scores import Scores
from tame3d.records.splits import Split, Splits
from tame3d.records.storage import file_stem, read_json, read_lines, read_record
from tame3d.records.trajectory import EXPERTS, Trajectory

# The files that a run writes beside its manifest, as patterns. The folders named here belong to
# the run. Anything else in its folder is the user's own.
_LAYOUT = (
    "benchmark_answers.json",
    "calibration.json",
    "constructed_examples.json",
    "data/annotations.json",
    "data/answers.json",
    "data/outside_runs.json",
    "data/questions.jsonl",
    "data/scenes/*.json",
    "data/signatures.json",
    "data/splits.json",
    "metrics.json",
    "policy/*",
    "predictions.jsonl",
    "predictions_shifted.jsonl",
    "replay/*.jsonl",
    "report.html",
    *(f"scores/{part}.{kind}" for part in ("own", "outside_*[0-9]") for kind in ("json", "npz")),
    *(f"trajectories/{split}.jsonl" for split in get_args(Split)),
    "views/*.png",
)
_CONTENTS = sorted({pattern.partition("/")[0] for pattern in _LAYOUT})
REPORT_FILES = ("report.html", "views/")


class StoredScene(Record):
    """A scene's boxes as the episodes saw them, in the object table format."""

    scene_id: str
    objects: tuple[SceneObject, ...]
    classes: tuple[str, ...] | None = None  # `Scene.listed_labels`


class Annotations(Record):
    """The truth that a run's regimes kept from its episodes. Only the report reads it."""

    poses: dict[str, Pose] = {}  # by question, where the episodes were given another
    objects: dict[str, tuple[SceneObject, ...]] = {}  # by scene, where they were given others


@dataclass(frozen=True)
class RunFolder:
    """A run's files, in any format that a release has written."""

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
    def annotations_path(self) -> Path:
        return self.data_dir / "annotations.json"

    @property
    def answers_path(self) -> Path:
        return self.data_dir / "answers.json"

    @property
    def questions_path(self) -> Path:
        return self.data_dir / "questions.jsonl"

    @property
    def signatures_path(self) -> Path:
        return self.data_dir / "signatures.json"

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

    def scores_path(self, part: int) -> Path:
        """Part 0 holds the run's own experts, and each later one an entry of `outside`."""
        return self.path / "scores" / f"{f'outside_{part}' if part else 'own'}.npz"

    def files(self, *under: str) -> dict[str, Path]:
        """Return the files other than the manifest by name, optionally `under` some prefixes."""
        tops = [top for top in _CONTENTS if any(top.startswith(u.split("/")[0]) for u in under)]
        paths = (self.path / top for top in tops or _CONTENTS)
        named = {
            path.relative_to(self.path).as_posix(): path
            for path in sorted(path for top in paths for path in (top, *top.rglob("*")))
            # Half-written, or left by a file browser.
            if not path.name.startswith(".") and path.name not in ("Thumbs.db", "desktop.ini")
        }
        return {
            n: path for n, path in named.items() if n.startswith(under or "") and path.is_file()
        }

    def foreign_files(self) -> list[str]:
        """List the files in the run's subfolders whose names no run would write."""
        return [name for name in self.files() if not any(fnmatchcase(name, p) for p in _LAYOUT)]

    def changed_files(self, *under: str) -> list[str]:
        """List the files that differ from the manifest, optionally only `under` some prefixes."""
        listed, present = self.manifest().files, self.files(*under)
        names = set(present)
        if self.report_path.name not in listed:  # an interrupted report is no part of the run
            names = {name for name in names if not name.startswith(REPORT_FILES)}
        return [
            name
            for name in sorted(names | listed.keys())
            if name.startswith(under or "")
            and (name not in present or file_checksum(present[name]) != listed.get(name))
        ]

    def require_intact(self, *under: str) -> None:
        if changed := self.changed_files(*under):
            raise _changed(self.path / changed[0])

    def checked(self, path: Path) -> Path:
        """Return `path` after checking it against the manifest, if the run has finished."""
        manifest = self.manifest()
        if manifest.status == "complete":
            listed = manifest.files.get(path.relative_to(self.path).as_posix())
            if not path.is_file() or file_checksum(path) != listed:
                raise _changed(path)
        return path

    def manifest(self) -> Manifest:
        if not self.manifest_path.is_file():
            raise InputError(f"{self.path} is not a run's folder: it has no manifest.json")
        return _read_manifest(self.manifest_path, file_checksum(self.manifest_path))

    def splits(self) -> Splits:
        return Splits.from_stored(read_json(self.checked(self.splits_path)))

    def answer_key(self) -> AnswerKey:
        return read_record(self.checked(self.answers_path), AnswerKey)

    def annotations(self) -> Annotations:
        if not self.annotations_path.exists():
            return Annotations()
        return read_record(self.checked(self.annotations_path), Annotations)

    def questions(self) -> list[Question]:
        """Read the questions as the episodes received them. The simulation has none."""
        return list(read_lines(self.checked(self.questions_path), Question))

    def scene(self, scene_id: str) -> Scene:
        """Read a scene's boxes as the episodes saw them."""
        stored = read_record(self.checked(self.scene_path(scene_id)), StoredScene)
        return Scene(scene_id, stored.objects, listed_labels=stored.classes)

    def trajectories(self, split: Split) -> Iterator[Trajectory]:
        return read_lines(self.checked(self.trajectories_path(split)), Trajectory)

    def score_parts(self) -> list[Scores]:
        """Read the scores of the run's own experts, and then those of each entry of `outside`."""
        manifest = self.manifest()
        if manifest.format_version == 1:
            trajectories = [t for split in self.splits().scenes for t in self.trajectories(split)]
            trajectories.sort(key=lambda trajectory: trajectory.scene_id)
            rounds = manifest.config["acquisition"]["budget"] + 1
            return [Scores.from_trajectories(trajectories, rounds, EXPERTS)]
        paths = map(self.scores_path, range(len(manifest.config["outside"]) + 1))
        return [
            read_scores(self.checked(self.checked(path).with_suffix(".json"))) for path in paths
        ]

    def scores(self) -> Scores:
        """Read every expert's scores on every question, as arrays."""
        own, *outside = self.score_parts()
        return combine(own, outside, self.answer_key().matching) if outside else own

    def decisions(self, split: Split = "test") -> list[Decision]:
        return list(read_lines(self.checked(self.predictions_path(split)), Decision))

    def metrics(self) -> JsonObject:
        return read_json(self.checked(self.metrics_path))


def runs_with_responses(path: Path) -> list[RunFolder]:
    """Find the runs in or under `path` that have recorded responses."""
    folders = (RunFolder(manifest.parent) for manifest in sorted(path.rglob("manifest.json")))
    return [folder for folder in folders if folder.replay_dir.is_dir()]


@lru_cache(maxsize=8)
def _read_manifest(path: Path, checksum: str) -> Manifest:
    """Read a manifest. Every file access needs it, so it is cached by its checksum."""
    content = read_json(path)
    if "format_version" not in content:
        raise InputError(f"{path} is not a run's manifest: it has no format_version")
    if (version := content["format_version"]) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format_version {version}, "
            f"and this release reads up to {FORMAT_VERSION}; upgrade Tame3D"
        )
    require_sealed(path, content)
    return read_record(path, Manifest)


def _changed(path: Path) -> MismatchError:
    return MismatchError(f"{path} was changed, added or removed after its run finished")
