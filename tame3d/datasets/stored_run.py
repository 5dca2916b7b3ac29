"""`reuse=`: a finished run's own copy of its data, with its scores."""

from dataclasses import dataclass
from itertools import chain
from typing import Literal

from tame3d.datasets.copies import room_signature
from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.errors import InputError, MismatchError
from tame3d.geometry.scene import Scene
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import RUN_FORM, Scores
from tame3d.records.splits import Splits
from tame3d.records.storage import read_json
from tame3d.settings import InputPath


@dataclass(frozen=True)
class _StoredScenes:
    folder: RunFolder
    geometry: Literal["boxes"] = "boxes"

    def load(self, scene_id: str) -> Scene:
        return self.folder.scene(scene_id)


def signatures_of(folder: RunFolder) -> JsonObject:
    """What `find_copies` needs of a run's scenes. Format 1 has only the boxes that episodes saw."""
    if "data/signatures.json" in folder.manifest().files:
        return dict(read_json(folder.checked(folder.signatures_path))["scenes"])
    scene_ids = chain.from_iterable(folder.splits().scenes.values())
    return {scene_id: room_signature(folder.scene(scene_id)) for scene_id in scene_ids}


def _has_fitted_on_development(folder: RunFolder, own: Scores, outside: list[Scores]) -> bool:
    """Return whether a run's development rooms may differ from the rest, and cannot be tested."""
    forms = (form for part in outside for form in part.forms.values())
    return bool(
        Checkpoint.of_run(folder).scenes
        or own.baselines  # only held-out rooms have them
        or folder.answer_key().benchmark_splits
        or any(form.startswith(RUN_FORM) for form in forms)
    )


class StoredRun(DataSource):
    """The run in `path`, split as it was unless `split_seed` or `protocol` says otherwise."""

    name: Literal["run"] = "run"
    path: InputPath
    split_seed: int | None = None  # type: ignore[assignment]
    protocol: Literal["leave_one_out", "cross_fit"] | None = None
    subset: InputPath | None = None  # a JSON list of question ids that get figures of their own
    scored: bool = True  # if not, its questions and boxes serve for new episodes

    @property
    def folder(self) -> RunFolder:
        return RunFolder.finished(self.path)

    def apply_protocol(self, splits: Splits) -> Splits:
        if self.cross_fits and self.split_seed is None:
            return splits.cross_fitting(self.folder.manifest().config["data"]["split_seed"])
        return super().apply_protocol(splits)

    def load(self, seed: int) -> Dataset:
        folder, manifest = self.folder, self.folder.manifest()
        splits = folder.splits()
        if self.split_seed not in (None, manifest.config["data"]["split_seed"]):
            if not splits.redrawable and not splits.leave_one_out:
                raise InputError(f"the splits of {self.path} are fixed; drop data.split_seed")
            splits = splits.redrawn(self.split_seed or 0)
        if self.protocol and manifest.config["data"].get("protocol") == "official":
            raise MismatchError(f"{self.path} calibrates on another split than it tests; run anew")
        if self.protocol == "leave_one_out" and splits.cross_fit_seed is not None:
            raise MismatchError(f"{self.path} was cross-fitted, and has no development rooms")
        own, *outside = folder.score_parts()
        if self.cross_fits and _has_fitted_on_development(folder, own, outside):
            splits = Splits(scenes=splits.scenes | {"development": []}, groups=splits.groups)
            held_out = own.in_scenes(splits.scenes["calibration"] + splits.scenes["test"])
            own, *outside = (part.subset(held_out) for part in (own, *outside))
        return Dataset(
            questions=() if self.scored else tuple(folder.questions()),
            answer_key=folder.answer_key(),
            splits=splits,
            scenes=_StoredScenes(folder),
            checksums=manifest.inputs,
            caveats=tuple(manifest.caveats),
            measurements=manifest.measurements,
            scores=own if self.scored else None,
            outside=tuple(outside),
            signatures={} if self.scored else signatures_of(folder),
        )
