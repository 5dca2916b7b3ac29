"""The `instances` group: which objects episodes are told that a scene holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import Literal

import numpy as np
from pydantic import Field

from tame3d.datasets.dataset import Dataset, NoScenes, Regime, SceneStore
from tame3d.errors import InputError, warn
from tame3d.geometry.boxes import aligned_bounds, box_iou, rotate_about_z
from tame3d.geometry.rasters import GeometryKind
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.readers.scenes.cache import cached
from tame3d.readers.scenes.checks import scene_bounds
from tame3d.readers.scenes.files import SceneFolder, require_instances
from tame3d.readers.scenes.masks import LabelIds, read_label_table, read_mask_list
from tame3d.readers.scenes.object_tables import read_object_table
from tame3d.readers.scenes.point_clouds import UNLABELLED, Vertices
from tame3d.readers.scenes.reading import SceneReading, lower_scene
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.seeds import rng_for
from tame3d.regimes.simulated_detector import SimulatedDetector
from tame3d.settings import InputPath

_STRUCTURE = ("floor", "wall", "ceiling")
_BOX_MARGIN_M = 0.02  # a box drawn tight around points must not lose them to rounding


class OracleInstances(Regime):
    name: Literal["oracle"] = "oracle"

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        if isinstance(dataset.scenes, NoScenes):
            return dataset
        return replace(dataset, scenes=_Annotated(dataset.scenes))


class DegradedInstances(Regime):
    """Annotated objects with a detector's kinds of fault. Floor, walls and ceiling are spared."""

    name: Literal["degraded"] = "degraded"
    drop_rate: float = Field(0.15, ge=0, le=1)
    mislabel_rate: float = Field(0.1, ge=0, le=1)  # as another label of the same scene
    center_sd_m: float = Field(0.08, ge=0, le=10)
    log_size_sd: float = Field(0.1, ge=0, le=2)

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        annotated = _Annotated(scenes_for(dataset, "instances=degraded"))
        return replace(dataset, scenes=_Degraded(annotated, self, seed))

    def degrade(self, scene: Scene, seed: int) -> Scene:
        labels = {item.label for item in scene.objects if item.label.lower() not in _STRUCTURE}
        kept = {}
        for index, item in enumerate(scene.objects):
            rng = rng_for(seed, "instances", scene.scene_id, item.id)
            if item.label not in labels:
                kept[index] = item
            elif rng.random() >= self.drop_rate:
                x, y, z = rng.normal(item.center, self.center_sd_m).tolist()
                dx, dy, dz = (item.size * rng.lognormal(0, self.log_size_sd, 3)).tolist()
                others, label = sorted(labels - {item.label}), item.label
                if others and rng.random() < self.mislabel_rate:
                    label = others[rng.integers(len(others))]
                kept[index] = replace(item, label=label, center=(x, y, z), size=(dx, dy, dz))
        return _keep_objects(scene, kept)


class PredictedInstances(Regime):
    """A detector's objects, from tables, clouds or masks. Annotated ones never take their place."""

    name: Literal["predicted"] = "predicted"
    path: InputPath
    identity: str | None = None  # your name for the detector, which a calibration remembers
    min_score: float = Field(0.3, ge=0, le=1)
    duplicate_iou: float = Field(0.25, gt=0, le=1)  # between boxes of one label
    duplicate_iou_any_label: float = Field(0.7, gt=0, le=1)
    labels: InputPath | None = None  # for masks: a table such as scannetv2-labels.combined.tsv
    label_ids: LabelIds | None = None  # for masks: its column that the detector's ids refer to

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        base, scene_ids = scenes_for(dataset, "instances=predicted"), dataset.scene_ids
        training = {q.scene_id for q in (*dataset.training, *dataset.training_situations)}
        listed = {path.stem for path in self.path.glob("*")}
        undetected = sorted(training - listed - set(scene_ids))
        scene_ids = sorted(training & listed | set(scene_ids))
        masked = any((self.path / f"{scene_id}.txt").is_file() for scene_id in scene_ids)
        store = (_Masks if masked else _Detections).open(self, base, scene_ids)
        dataset = replace(dataset, scenes=store, checksums=dataset.checksums | store.checksums)
        if not undetected:
            return dataset
        annotated = _Annotated(base)
        examples = sorted({*dataset.splits.scenes["development"], *(training & listed)})
        detector = SimulatedDetector.fit((annotated.load(n), store.load(n)) for n in examples)
        boxes = detector.detect(map(annotated.load, undetected), seed)
        caveat = (
            f"{len(undetected):,} training scenes have no detections. Theirs were simulated, "
            "from their annotations and the detector's errors where it was run."
        )
        simulated = _Simulated(base, store, self, boxes)
        return replace(dataset, scenes=simulated, caveats=(*dataset.caveats, caveat))

    def warn_if_none_kept(self, scene_id: str, scores: Iterable[float | None]) -> None:
        if all(score is not None and score < self.min_score for score in scores):
            warn(f"No object of {scene_id} scores instances.min_score or more.")

    def filtered(self, scene: Scene) -> Scene:
        """Move low-scoring objects, and those that a better one overlaps, to `Scene.rejected`."""
        if unscored := [item.id for item in scene.objects if item.score is None]:
            raise InputError(
                f"object {unscored[0]} of {scene.scene_id} has no score, so it is no detection. "
                "Use instances=oracle for annotations, or score 1 if the detector gives none"
            )
        scores = np.array([item.score for item in scene.objects], dtype=float)
        usual_yaw_deg = mode([item.yaw_deg for item in scene.objects] or [0.0])
        extents = aligned_bounds(scene.objects, min_size_m=0.001, axes_yaw_deg=usual_yaw_deg)
        labels = np.array([item.label.lower() for item in scene.objects])
        alive, kept = scores >= self.min_score, []
        for index in np.argsort(-scores, kind="stable").tolist():
            if alive[index]:
                kept.append(index)
                iou = box_iou(extents[index], extents)
                alike = labels == labels[index]
                alive &= iou <= np.where(alike, self.duplicate_iou, self.duplicate_iou_any_label)
        objects = {index: scene.objects[index] for index in sorted(kept)}
        rejected = (item for index, item in enumerate(scene.objects) if index not in objects)
        return replace(_keep_objects(scene, objects), rejected=(*scene.rejected, *rejected))


def scenes_for(dataset: Dataset, option: str) -> SceneStore:
    """Return the dataset's scenes, or fail with the name of the option that needs them."""
    if isinstance(dataset.scenes, NoScenes):
        raise InputError(f"{option} needs scenes, and this data has none; give data.scenes")
    return dataset.scenes


def source_folder(store: SceneStore) -> SceneFolder | None:
    """Return the folder that scenes were read from before any regime altered them, if any."""
    while isinstance(store, AlteredScenes):
        store = store.base
    return store if isinstance(store, SceneFolder) else None


def require_annotated(scene: Scene) -> None:
    require_instances(scene)
    if any(item.score not in (None, 1) for item in scene.objects):
        raise InputError(
            f"the objects of {scene.scene_id} have scores, so they are a detector's and not "
            "annotations; say instances=predicted (in a run, with instances.path=FOLDER)"
        )


@dataclass(frozen=True)
class AlteredScenes:
    """The base of a store that alters the scenes of another."""

    base: SceneStore

    @property
    def geometry(self) -> GeometryKind:
        return self.base.geometry


@dataclass(frozen=True)
class _Annotated(AlteredScenes):
    """Checks each scene as it is loaded, which a run does with all before any episode."""

    def load(self, scene_id: str) -> Scene:
        require_annotated(scene := self.base.load(scene_id))
        return scene


@dataclass(frozen=True)
class _Degraded(AlteredScenes):
    regime: DegradedInstances
    seed: int

    def load(self, scene_id: str) -> Scene:
        return self.regime.degrade(self.base.load(scene_id), self.seed)


@dataclass(frozen=True)
class _Detections(AlteredScenes):
    """Scored object tables, or clouds whose label tables have scores."""

    folder: SceneFolder
    regime: PredictedInstances
    floors_z: dict[str, float]  # the scenes' own, since a detector may miss all that is low
    alignments: dict[str, tuple[float, ...] | None]  # the scenes' own
    checksums: dict[str, str]

    @classmethod
    def open(
        cls, regime: PredictedInstances, base: SceneStore, scene_ids: list[str]
    ) -> "_Detections":
        cache_dir = base.cache_dir if isinstance(base, SceneFolder) else None
        folder = SceneFolder.open(regime.path, scene_ids, cache_dir)
        if base.geometry == "boxes" != folder.geometry:
            raise InputError(f"the clouds in {regime.path} need points as data.scenes too")
        floors_z, alignments = {}, {}
        for name in scene_ids:
            given = (
                base.read(name) if isinstance(base, SceneFolder) else SceneReading(base.load(name))
            )
            floors_z[name], alignments[name] = given.floor_z, given.alignment
            detected = _read_detections(folder, name, given.alignment)
            _require_same_place(detected.scene, given.scene)
            regime.warn_if_none_kept(name, (item.score for item in detected.scene.objects))
        return cls(base, folder, regime, floors_z, alignments, folder.checksums("instances"))

    def load(self, scene_id: str) -> Scene:
        detected = _read_detections(self.folder, scene_id, self.alignments[scene_id])
        scene = self.regime.filtered(
            lower_scene(detected.scene, self.floors_z[scene_id] - detected.floor_z)
        )
        if self.geometry == "boxes" or self.folder.geometry != "boxes":
            return scene
        points = self.base.load(scene_id).points
        assert points
        return replace(scene, points=_assign_points(points, scene.objects))


@dataclass(frozen=True)
class _Masks(AlteredScenes):
    base: SceneFolder
    regime: PredictedInstances
    labels: dict[int, str]
    checksums: dict[str, str]

    @classmethod
    def open(cls, regime: PredictedInstances, base: SceneStore, scene_ids: list[str]) -> "_Masks":
        if not (isinstance(base, SceneFolder) and base.geometry != "boxes"):
            raise InputError(f"the masks in {regime.path} need the scans themselves as data.scenes")
        if not (regime.labels and regime.label_ids):
            raise InputError(
                "masks need instances.labels, a table such as scannetv2-labels.combined.tsv, and "
                "instances.label_ids: nyu40id for the 18-class benchmark, or id for ScanNet200"
            )
        labels, checksums = read_label_table(regime.labels, regime.label_ids), {}
        for scene_id in scene_ids:
            masks = read_mask_list(regime.path / f"{scene_id}.txt", labels)
            content = [(file_checksum(mask.path), mask.label, mask.score) for mask in masks]
            checksums[f"instances/{scene_id}"] = digest(content)
            regime.warn_if_none_kept(scene_id, (mask.score for mask in masks))
        return cls(base, regime, labels, checksums)

    def load(self, scene_id: str) -> Scene:
        sources = (self.base.files[scene_id].checksum, self.checksums[f"instances/{scene_id}"])
        key = (scene_id, *sources, self.regime.model_dump(exclude={"path", "labels", "identity"}))
        return cached(self.base.cache_dir, key, lambda: self._convert(scene_id)).scene

    def _convert(self, scene_id: str) -> SceneReading:
        points = self.base.load(scene_id).points
        assert points
        vertices = Vertices(points.xyz_world, points.rgb, faces=points.faces)
        members, boxes = {}, []
        masks = read_mask_list(Path(self.regime.path, f"{scene_id}.txt"), self.labels)
        for number, mask in enumerate(masks):
            if mask.score >= self.regime.min_score and len(held := mask.members(len(points.rgb))):
                members[str(number)] = held
                boxes.append(vertices.box(held, str(number), mask.label, mask.score))
        objects = self.regime.filtered(Scene(scene_id, tuple(boxes))).objects
        object_index = np.full_like(points.object_index, UNLABELLED)
        for index, item in sorted(enumerate(objects), key=lambda pair: pair[1].score or 0):
            object_index[members[item.id]] = index  # the highest-scoring mask wins
        return SceneReading(Scene(scene_id, objects, vertices.cloud(object_index)))


@dataclass(frozen=True)
class _Simulated(AlteredScenes):
    """Real detections where there are any, and a simulated detector's in the other scenes."""

    real: SceneStore
    regime: PredictedInstances
    boxes: dict[str, tuple[SceneObject, ...]]

    def load(self, scene_id: str) -> Scene:
        if scene_id not in self.boxes:
            return self.real.load(scene_id)
        scene = self.regime.filtered(Scene(scene_id, self.boxes[scene_id]))
        points = None if self.geometry == "boxes" else self.base.load(scene_id).points
        return replace(scene, points=_assign_points(points, scene.objects)) if points else scene


def _read_detections(
    folder: SceneFolder, scene_id: str, alignment: tuple[float, ...] | None
) -> SceneReading:
    """Read a scene's detections. A table that states another `axis_alignment` gets the scene's."""
    if folder.geometry != "boxes":
        return folder.read(scene_id)
    reading = read_object_table(folder.files[scene_id].paths[0])
    if reading.frame or not (alignment and reading.alignment) or alignment == reading.alignment:
        return reading
    move = np.reshape(alignment, (4, 4)) @ np.linalg.inv(np.reshape(reading.alignment, (4, 4)))
    turn_deg = float(np.degrees(np.arctan2(move[1, 0], move[0, 0])))
    objects = tuple(
        replace(o, center=tuple((move[:3] @ (*o.center, 1)).tolist()), yaw_deg=o.yaw_deg + turn_deg)
        for o in reading.scene.objects
    )
    return SceneReading(replace(reading.scene, objects=objects))


def _keep_objects(scene: Scene, kept: dict[int, SceneObject]) -> Scene:
    """Keep these objects, keyed by their former index. The others' points become unlabelled."""
    points = scene.points
    if points:
        new_index = np.full(len(scene.objects) + 1, UNLABELLED, np.int32)  # the last is for −1
        new_index[list(kept)] = np.arange(len(kept))
        points = replace(points, object_index=new_index[points.object_index])
    return replace(scene, objects=tuple(kept.values()), points=points, rejected=())


def _assign_points(points: PointCloud, objects: Sequence[SceneObject]) -> PointCloud:
    """Assign each point to the smallest box around it, whatever its annotation was."""
    object_index = np.full_like(points.object_index, UNLABELLED)
    for index, item in sorted(enumerate(objects), key=lambda pair: -np.prod(pair[1].size)):
        local = rotate_about_z(
            np.subtract(points.xyz_world, item.center), np.radians(-item.yaw_deg)
        )
        object_index[(np.abs(local) <= np.divide(item.size, 2) + _BOX_MARGIN_M).all(axis=1)] = index
    return replace(points, object_index=object_index)


def _require_same_place(detected: Scene, scene: Scene) -> None:
    """Refuse detections in another frame than the scene's, such as the scan's raw frame."""
    if not detected.objects:
        return
    low, high = scene_bounds(replace(scene, objects=()) if scene.points else scene)
    plan = np.array([item.center[:2] for item in detected.objects])
    if ((plan < low[:2] - 1) | (plan > high[:2] + 1)).any(axis=1).mean() > 0.5:
        raise InputError(
            f"most predicted objects of {scene.scene_id} lie outside that scene; "
            "they must be in its aligned frame, in metres"
        )
