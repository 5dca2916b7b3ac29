"""What the experts learnt, and its JSON files in a `policy/` folder."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from tame3d.backends.offline.experts.scorer import Scorer
from tame3d.backends.offline.experts.text_model import TextModel, TextNetwork
from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import file_checksum
from tame3d.records.record import JsonObject
from tame3d.records.storage import read_json, write_json, write_text

ALL_ROOMS = "all_rooms"  # the name of the fit that leaves no room out
_INDEX = "offline.json"
_FORMAT = 2


@dataclass(frozen=True)
class Fit:
    """What one set of rooms taught both experts."""

    text_model: TextModel
    scorer: Scorer | None
    traits: frozenset[str]  # of the questions that the scorer was taught


UNFITTED = Fit(TextModel(), None, frozenset())


def write_fits(
    policy_dir: Path, fits: Mapping[str, Fit], fit_without: Mapping[str, str], config_hash: str
) -> None:
    """Write each fit by name. `fit_without` names the fit that left out each development scene."""
    stamp = {"config_hash": config_hash}
    for name, fit in fits.items():
        text = json.dumps(stamp | _as_json(fit), separators=(",", ":"))
        write_text(_path(policy_dir, name), text + "\n")
    checksums = {name: file_checksum(_path(policy_dir, name)) for name in fits}
    index = {"format": _FORMAT, "fit_without": dict(fit_without), "checksums": checksums}
    write_json(policy_dir / _INDEX, stamp | index)


class Fits:
    """Gives a development scene the fit that left its room out, and any other the fit on all.

    Nothing is read until a fit is asked for, so a replay needs none.
    """

    def __init__(self, policy_dir: Path | None) -> None:
        self._policy_dir = policy_dir

    def for_scene(self, scene_id: str) -> Fit:
        if self._policy_dir is None:
            return UNFITTED
        name = self._index["fit_without"].get(scene_id, ALL_ROOMS)
        return _read_fit(_path(self._policy_dir, name), self._index["checksums"][name])

    @cached_property
    def _index(self) -> JsonObject:
        assert self._policy_dir
        index = read_json(self._policy_dir / _INDEX)
        if index.get("format") != _FORMAT:
            raise MismatchError(
                f"the experts in {self._policy_dir} were fitted by another version; fit them again"
            )
        return index


def _path(policy_dir: Path, name: str) -> Path:
    return policy_dir / f"offline_{name}.json"


def _as_json(fit: Fit) -> JsonObject:
    return {
        "text_networks": [_packed(network) for network in fit.text_model.networks],
        "scorer": fit.scorer and _packed(fit.scorer),
        "traits": sorted(fit.traits),
    }


@lru_cache(maxsize=12)
def _read_fit(path: Path, checksum: str) -> Fit:
    """A worker opens the backend once a scene. With the checksum, no entry goes stale."""
    content = read_json(path)
    if file_checksum(path) != checksum:
        raise InputError(f"{path} has changed since it was fitted")
    networks = tuple(TextNetwork(**_unpacked(each)) for each in content["text_networks"])
    scorer = Scorer(**_unpacked(content["scorer"])) if content["scorer"] else None
    return Fit(TextModel(networks), scorer, frozenset(content["traits"]))


def _packed(network: TextNetwork | Scorer) -> JsonObject:
    """Its fields, with each array as its shape and its half-precision numbers in base 64."""
    weights = {
        name: [array.shape, base64.b64encode(array.astype("<f2").tobytes()).decode()]
        for name, array in network.weights.items()
    }
    return vars(network) | {"weights": weights}


def _unpacked(stored: JsonObject) -> JsonObject:
    weights = {
        name: np.frombuffer(base64.b64decode(numbers), "<f2").reshape(shape).astype(np.float32)
        for name, (shape, numbers) in stored["weights"].items()
    }
    return stored | {"weights": weights}
