"""What the experts learnt, as JSON files in a run's `policy/` folder."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from tame3d.backends.offline.prior import Prior
from tame3d.backends.offline.scorer import Scorer
from tame3d.errors import InputError
from tame3d.records.hashes import file_checksum
from tame3d.records.record import JsonObject
from tame3d.records.splits import room_of
from tame3d.records.storage import read_json, write_text
from tame3d.records.trajectory import Expert

INDEX = "offline.json"
WHOLE = "all_rooms"
_SCALE = 10_000  # weights are stored as whole multiples of its inverse


@dataclass(frozen=True)
class Fit:
    prior: Prior
    scorers: dict[Expert, Scorer]  # none if nothing was learnt


UNFITTED = Fit(Prior({}), {})


def write_fit(policy_dir: Path, name: str, fit: Fit, config_hash: str) -> str:
    """Returns the file's checksum."""
    scorers = {
        expert: {part: np.rint(w * _SCALE).astype(int).tolist() for part, w in s.weights.items()}
        for expert, s in fit.scorers.items()
    }
    content = {"config_hash": config_hash, "prior": fit.prior.counts, "scorers": scorers}
    write_text(_path(policy_dir, name), json.dumps(content, separators=(",", ":")) + "\n")
    return file_checksum(_path(policy_dir, name))


class Fits:
    """Gives a development room the fit that left it out, and any other room the fit on all."""

    def __init__(self, policy_dir: Path | None) -> None:
        self._policy_dir = policy_dir
        self._index: JsonObject = read_json(policy_dir / INDEX) if policy_dir else {}

    def for_scene(self, scene_id: str) -> Fit:
        if self._policy_dir is None:
            return UNFITTED
        name = self._index["fit_without"].get(room_of(scene_id), WHOLE)
        return _read_fit(self._policy_dir, name, self._index["checksums"][name])


def _path(policy_dir: Path, name: str) -> Path:
    return policy_dir / f"offline_{name}.json"


@lru_cache(maxsize=12)
def _read_fit(policy_dir: Path, name: str, checksum: str) -> Fit:
    """A worker opens the backend once a scene. With the checksum, no entry goes stale."""
    path = _path(policy_dir, name)
    content = read_json(path)
    if file_checksum(path) != checksum:
        raise InputError(f"{path} has changed since it was fitted")
    scorers = {
        expert: Scorer({part: np.array(w, dtype=np.float32) / _SCALE for part, w in parts.items()})
        for expert, parts in content["scorers"].items()
    }
    return Fit(Prior(content["prior"]), scorers)
