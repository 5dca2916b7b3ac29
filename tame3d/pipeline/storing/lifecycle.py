"""Locking a run's folder, and recording how the run ended."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version

from tame3d import __version__
from tame3d.errors import InputError, MismatchError, RunStoppedError
from tame3d.records.hashes import (
    config_hash,
    file_checksum,
    fingerprint,
    require_same,
    without_operational,
)
from tame3d.records.manifest import Manifest, write_sealed
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import locked

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pillow", "pydantic", "hydra-core", "httpx")


def new_manifest(
    settings: JsonObject, overrides: Sequence[str], parts: JsonObject, inputs: dict[str, str]
) -> Manifest:
    """Build the manifest of a new run, from the fingerprint's parts that are known so far."""
    versions = {"python": platform.python_version(), "tame3d": __version__}
    return Manifest(
        config_hash=config_hash(settings),
        fingerprint=fingerprint(parts),
        fingerprint_parts=parts,
        config=settings,
        overrides=list(overrides),
        versions=versions | {name: version(name) for name in _LIBRARIES},
        inputs=inputs,
    )


def amend(folder: RunFolder, **changes: object) -> None:
    write_sealed(folder.manifest_path, folder.manifest().model_copy(update=changes))


def checksums(folder: RunFolder, *under: str) -> dict[str, str]:
    return {name: file_checksum(path) for name, path in folder.files(*under).items()}


@contextmanager
def running(folder: RunFolder, manifest: Manifest) -> Iterator[bool]:
    """Lock the folder for this run, and yield whether the run has yet to finish.

    A folder that holds another run is refused before anything in it is touched. A finished run
    stays finished, whatever happens in the block.
    """
    _check_folder(folder, manifest)
    with locked(lock_path := folder.path / ".lock", wait=False):
        _check_folder(folder, manifest)  # another run may have come and gone meanwhile
        if folder.manifest_path.exists() and folder.manifest().status == "complete":
            yield False
            return
        # A resumed run overwrites its other files, but would take these for finished copies.
        for path in folder.files("scores/").values():
            path.unlink()
        write_sealed(folder.manifest_path, manifest)
        try:
            yield True
            amend(folder, status="complete", files=checksums(folder))
        except BaseException as error:
            stopped = isinstance(error, KeyboardInterrupt | RunStoppedError | OSError)
            # On a full disk the status stays "running", which resumes just as well.
            with suppress(OSError):
                amend(folder, status="interrupted" if stopped else "failed", error=str(error))
                if isinstance(error, InputError | MismatchError) and not folder.files():
                    folder.manifest_path.unlink()  # so that the corrected command can use it
                    lock_path.unlink()
            raise


def _check_folder(folder: RunFolder, manifest: Manifest) -> None:
    """Refuse a folder that holds another run, or a user's files where this run would write."""
    if not folder.manifest_path.exists():
        if clashes := list(folder.files()):
            raise MismatchError(
                f"{folder.path} is not a run's folder, and a run would write where "
                f"{clashes[0]} is; choose another folder"
            )
        return
    stored = folder.manifest()
    paid = stored.config.get("backend", {}).get("name") in ("http", "hybrid")
    advice = f" and pass responses=[{folder.path}] to keep what was paid for" if paid else ""
    refusal = f"{folder.path} holds another run; choose another folder{advice}"
    require_same(without_operational(stored.config), without_operational(manifest.config), refusal)
    known = {part: stored.fingerprint_parts.get(part) for part in manifest.fingerprint_parts}
    require_same(known, manifest.fingerprint_parts, refusal)
    require_same({"input": stored.inputs}, {"input": manifest.inputs}, refusal)
    if stored.status != "complete" and (foreign := folder.foreign_files()):
        raise MismatchError(
            f"{folder.path / foreign[0]} was not written by the run, which keeps that place for "
            "its own files; move it elsewhere, and then resume"
        )
