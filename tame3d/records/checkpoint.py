"""What was fitted, with the rooms that it was fitted on."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass, field
from pathlib import Path

from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import require_sealed, write_sealed
from tame3d.records.record import JsonObject, Record
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import duplicate, read_json, read_record

CHECKPOINT_NAME = "checkpoint.json"


class Provenance(Record):
    """The content of `checkpoint.json`."""

    config_hash: str = ""
    config: JsonObject = {}  # of the command that fitted it, less its operational keys
    fingerprint_parts: JsonObject = {}
    backend_fitted: bool = False  # a regime alone may have written the files
    scenes: list[str] = []  # that it was trained on, which may never calibrate or test
    held_out_scenes: list[str] = []  # those of them that some fit left out, and scores
    signatures: JsonObject = {}  # by scene, to know one under another name
    caveats: list[str] = []
    files: dict[str, str] = {}  # checksums


@dataclass(eq=False)
class Checkpoint:
    """The files that a backend and its regimes wrote when they were fitted. It may have none."""

    path: Path | None = None
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def scratch(cls) -> "Checkpoint":
        """An empty one in a temporary folder, which lasts as long as the object."""
        checkpoint = cls(path := Path(tempfile.mkdtemp(prefix="tame3d-")))
        weakref.finalize(checkpoint, shutil.rmtree, path, ignore_errors=True)
        return checkpoint

    @classmethod
    def open(cls, path: str | Path) -> "Checkpoint":
        """What `task=train` wrote to `path`, or the run in `path` fitted, once it is checked."""
        path = Path(path).expanduser().resolve()
        if RunFolder(path).manifest_path.exists():
            return cls.of_run(RunFolder.finished(path))
        if not (index := path / CHECKPOINT_NAME).is_file():
            raise InputError(f"{path} holds no checkpoint or run; make one with task=train")
        require_sealed(index, read_json(index))
        provenance = read_record(index, Provenance)
        for name, checksum in provenance.files.items():
            inside = (path / name).resolve().is_relative_to(path) and (path / name).is_file()
            if not inside or file_checksum(path / name) != checksum:
                raise MismatchError(f"{path / name} was changed or removed after it was fitted")
        return cls(path, provenance)

    @classmethod
    def of_run(cls, run: RunFolder) -> "Checkpoint":
        """A finished run's `policy/`."""
        run.require_intact("policy/")
        if (run.policy_dir / CHECKPOINT_NAME).exists():
            return cls.open(run.policy_dir)
        manifest = run.manifest()  # it fitted nothing, or is of format 1
        names = run.files("policy/")
        provenance = Provenance(
            config=manifest.config,
            fingerprint_parts=manifest.fingerprint_parts,
            backend_fitted=bool(names),
            scenes=run.splits().scenes["development"] if names else [],
            files={name.removeprefix("policy/"): manifest.files[name] for name in names},
        )
        return cls(run.policy_dir if names else None, provenance)

    @property
    def scenes(self) -> list[str]:
        return self.provenance.scenes

    @property
    def policy_dir(self) -> Path | None:
        """What to open a backend with: the folder, if the backend wrote anything there."""
        return self.path if self.provenance.backend_fitted else None

    def checksums(self) -> dict[str, str]:
        """Of the files that are in its folder now."""
        files = sorted(self.path.rglob("*")) if self.path else []
        return {
            file.relative_to(self.path or "").as_posix(): file_checksum(file)
            for file in files
            if file.is_file()
        }

    def save(self, folder: str | Path) -> None:
        """Copy it to where `open` and `backend.checkpoint` can read it."""
        if self.path and self.provenance.files:
            for name in self.provenance.files:
                duplicate(self.path / name, Path(folder, name))
            write_sealed(Path(folder, CHECKPOINT_NAME), self.provenance)
