"""The experts' trained models, and their files in a `policy/` folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from tame3d import nn
from tame3d.backends.offline.experts.scorer import Scorer
from tame3d.backends.offline.experts.text_model import TextModel, TextNetwork
from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import file_checksum
from tame3d.records.record import JsonObject
from tame3d.records.storage import read_json, write_json

ALL_ROOMS = "all_rooms"  # the name of the fit that leaves no room out
_INDEX = "offline.json"
_FORMAT = 3


@dataclass(frozen=True)
class Fit:
    """The models that both experts share, trained on one set of rooms."""

    text_model: TextModel
    scorer: Scorer | None
    question_types: frozenset[str]  # those that the scorer was trained on


UNFITTED = Fit(TextModel(), None, frozenset())


def write_fits(
    policy_dir: Path, fits: Mapping[str, Fit], fit_without: Mapping[str, str], config_hash: str
) -> None:
    """Write each fit by name. `fit_without` names the fit that left out each development scene."""
    stamp = {"config_hash": config_hash}
    for name, fit in fits.items():
        models = {f"text{i}": vars(each) for i, each in enumerate(fit.text_model.networks)}
        if fit.scorer:
            models["scorer"] = vars(fit.scorer)
        weights = {key: fields["weights"] for key, fields in models.items()}
        tables = {key: fields | {"weights": None} for key, fields in models.items()}
        metadata = stamp | {"models": tables, "question_types": sorted(fit.question_types)}
        nn.save_networks(_path(policy_dir, name), weights, metadata)
    checksums = {name: file_checksum(_path(policy_dir, name)) for name in fits}
    index = {"format": _FORMAT, "fit_without": dict(fit_without), "checksums": checksums}
    write_json(policy_dir / _INDEX, stamp | index)


class Fits:
    """Gives a development scene the fit that left its room out, and any other the fit on all.

    Nothing is read until a fit is requested, so a replay needs none.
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
    return policy_dir / f"offline_{name}.safetensors"


@lru_cache(maxsize=12)
def _read_fit(path: Path, checksum: str) -> Fit:
    """Read a fit. A worker reopens the backend for each scene, so fits are cached by checksum."""
    weights, metadata = nn.load_networks(path)
    if file_checksum(path) != checksum:
        raise InputError(f"{path} has changed since it was fitted")
    models = {key: tables | {"weights": weights[key]} for key, tables in metadata["models"].items()}
    scorer = Scorer(**models.pop("scorer")) if "scorer" in models else None
    text_model = TextModel(tuple(TextNetwork(**fields) for fields in models.values()))
    return Fit(text_model, scorer, frozenset(metadata["question_types"]))
