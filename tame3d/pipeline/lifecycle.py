"""Opening a run's folder, and recording how the run ended."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from tame3d import __version__
from tame3d.errors import MismatchError, RunStoppedError
from tame3d.records.hashes import config_hash, decisive, file_checksum, fingerprint, require_same
from tame3d.records.manifest import Manifest, seal_of
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import write_json

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pillow", "pydantic", "hydra-core", "httpx")


@dataclass(frozen=True)
class Launch:
    """Where a run goes, and how it was asked for."""

    folder: RunFolder
    config: JsonObject
    overrides: tuple[str, ...] = ()
    sweep_dir: Path | None = None

    def manifest(self, parts: JsonObject, inputs: dict[str, str], **more: object) -> Manifest:
        versions = {"python": platform.python_version(), "tame3d": __version__}
        return Manifest.model_validate(
            {
                "config_hash": config_hash(self.config),
                "fingerprint": fingerprint(parts),
                "fingerprint_parts": parts,
                "config": self.config,
                "overrides": self.overrides,
                "versions": versions | {name: version(name) for name in _LIBRARIES},
                "inputs": inputs,
                **more,
            }
        )


def amend(folder: RunFolder, **changes: object) -> None:
    _write(folder, folder.manifest().model_copy(update=changes))


@contextmanager
def running(folder: RunFolder, manifest: Manifest) -> Iterator[bool]:
    """Hold the folder for this run, and yield whether there is work left to do.

    A folder that holds another run is refused before anything in it is touched.
    """
    _require_room_for(folder, manifest)
    with _sole_writer(folder):
        _require_room_for(folder, manifest)  # another run may have come and gone meanwhile
        if _is_done(folder, manifest):
            yield False
            return
        _write(folder, manifest)
        try:
            yield True
            files = {name: file_checksum(path) for name, path in folder.files().items()}
            amend(folder, status="complete", files=files)
        except BaseException as error:
            stopped = isinstance(error, KeyboardInterrupt | RunStoppedError | OSError)
            # On a full disk the status stays "running", which resumes just as well.
            with suppress(OSError):
                amend(folder, status="interrupted" if stopped else "failed", error=str(error))
            raise


@contextmanager
def _sole_writer(folder: RunFolder) -> Iterator[None]:
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder.path / ".lock").acquire(blocking=False)
    except Timeout:
        raise MismatchError(f"another process is running in {folder.path}") from None
    with held:
        yield


def _require_room_for(folder: RunFolder, manifest: Manifest) -> None:
    if not folder.manifest_path.exists():
        if clashes := list(folder.files()):
            raise MismatchError(
                f"{folder.path} is not a run's folder, and a run would write where "
                f"{clashes[0]} is; choose another folder"
            )
        return
    stored = folder.manifest()
    paid = stored.config.get("backend", {}).get("name") == "http"
    advice = f" and pass responses=[{folder.path}] to keep what was paid for" if paid else ""
    refusal = f"{folder.path} holds another run; choose another folder{advice}"
    require_same(decisive(stored.config), decisive(manifest.config), refusal)
    require_same(stored.fingerprint_parts, manifest.fingerprint_parts, refusal)
    require_same({"input": stored.inputs}, {"input": manifest.inputs}, refusal)


def _is_done(folder: RunFolder, manifest: Manifest) -> bool:
    return (
        folder.manifest_path.exists()
        and folder.manifest().status == "complete"
        and (folder.report_path.exists() or not manifest.config["report"])
        and not folder.changed_files()
    )


def _write(folder: RunFolder, manifest: Manifest) -> None:
    content = manifest.model_dump(mode="json")
    write_json(folder.manifest_path, content | {"seal": seal_of(content)}, durably=True)
