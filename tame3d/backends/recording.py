"""Record every backend response as it arrives, so that a run can be resumed and replayed."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tame3d.errors import InputError, MismatchError, RunStoppedError
from tame3d.records.record import JsonObject
from tame3d.records.storage import file_stem

_LOCAL_FOLDER = "offline"


def recorded_lines(path: Path, checksummed: bool = False) -> Iterator[JsonObject]:
    """Yield the complete lines of one file, skipping a last line that a crash cut short.

    Unless `checksummed`, a line may lack its checksum, as those of run format 1 do.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if line.endswith(b"\n"):
                try:
                    record = json.loads(line)
                    exempt = "checksum" not in record and not checksummed
                    intact = exempt or record["checksum"] == _checksum(record)
                except (ValueError, KeyError, TypeError):
                    intact = False
                if not intact:
                    raise InputError(
                        f"{path}, line {number} is changed or damaged; delete it to ask again"
                    )
                yield record


def _checksum(record: JsonObject) -> str:
    text = json.dumps([record["key"], record["response"]], allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _append(path: Path, line: JsonObject) -> None:
    """Append a whole line or nothing, so that a full disk cannot leave half of one behind."""
    rest = (json.dumps(line, separators=(",", ":"), allow_nan=False) + "\n").encode()
    try:
        with path.open("ab", buffering=0) as file:
            end = file.tell()
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            finally:
                if rest:
                    file.truncate(end)
    except OSError as error:
        raise RunStoppedError(f"cannot record a response in {path}: {error.strerror}") from error


@dataclass(frozen=True)
class SweepLedger:
    """Where the jobs of a sweep record their spending, so that one cap holds for them all."""

    path: Path
    paid_jobs: int  # the jobs that ask a server, counting once those that share their episodes


@dataclass(eq=False)
class Responses:
    """Stores responses in one append-only file per scene, and loads only the active scenes.

    Responses found in `earlier` folders are reused, and copied so that `folder` is self-contained.
    With `replaying`, a missing response is an error. Without a `folder`, nothing is stored. A
    `dry_run` reads the records but adds none.
    """

    folder: Path | None = None
    config_hash: str = ""
    earlier: Sequence[Path] = ()
    replaying: bool = False
    ledger: SweepLedger | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        self._scenes: dict[str, tuple[dict[str, JsonObject], dict[str, JsonObject]]] = {}
        self._lock = threading.Lock()

    @cached_property
    def local(self) -> "Responses":
        """The records of a remote backend's local part.

        They depend on the fit, which their keys do not cover. So only a replay uses another run's.
        """
        earlier = [folder / _LOCAL_FOLDER for folder in self.earlier if self.replaying]
        return replace(self, folder=self.folder and self.folder / _LOCAL_FOLDER, earlier=earlier)

    def fetch(self, scene_id: str, key: str, ask: Callable[[], JsonObject]) -> JsonObject:
        """Return the response recorded under `key`, or call `ask` and record its result.

        Args:
            scene_id: The scene whose file holds the record.
            key: Identifies everything that decides the response, including the seed. It must be
                the same in every process.
            ask: Computes the response as a JSON object.

        Returns:
            The recorded or newly computed response.

        Raises:
            MismatchError: If the run is a replay and nothing is recorded under `key`.
            RunStoppedError: If the response cannot be written.

        Example:
            >>> responses.fetch(question.scene_id, f"votes-{request.seed}", lambda: {"yes": 0.9})
        """
        if self.folder is None:
            return ask()
        path = self.folder / f"{file_stem(scene_id)}.jsonl"
        with self._lock:
            if scene_id not in self._scenes:
                self._scenes[scene_id] = self._open(path)
            own, inherited = self._scenes[scene_id]
        if key not in own:
            if key not in inherited and self.replaying:
                raise MismatchError(
                    f"cannot replay: {self.earlier[0] / path.name} has no response to request "
                    f"{key}. If the prompts or pictures have changed since, use reuse= instead"
                )
            line = inherited.get(key) or {
                "key": key,
                "response": ask(),
                "config_hash": self.config_hash,
            }
            line["checksum"] = _checksum(line)
            with self._lock:
                if key not in own:
                    if not self.dry_run:
                        _append(path, line)
                    own[key] = line
        response: JsonObject = own[key]["response"]
        return response

    def release(self, scene_id: str) -> None:
        """Forget a finished scene's responses; they stay on disk."""
        with self._lock:
            self._scenes.pop(scene_id, None)
        if "local" in vars(self):
            self.local.release(scene_id)

    def _open(self, path: Path) -> tuple[dict[str, JsonObject], dict[str, JsonObject]]:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            with path.open("rb+") as file:
                file.truncate(file.read().rfind(b"\n") + 1)
        own = {line["key"]: line for line in recorded_lines(path, checksummed=True)}
        inherited = {
            line["key"]: line
            for folder in self.earlier
            for line in recorded_lines(folder / path.name)
        }
        return own, inherited
