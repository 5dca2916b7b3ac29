"""The `pose` group: where episodes are told that the observer stands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tame3d.datasets.cells import Id
from tame3d.datasets.dataset import Dataset, Regime
from tame3d.datasets.limits import MAX_ROOM_M
from tame3d.datasets.reading import bounds
from tame3d.datasets.scan_frame import Position, Rotation, ScanFrame
from tame3d.datasets.scene_files import SceneFolder, warn_of
from tame3d.datasets.tables import Row, read_rows
from tame3d.errors import InputError
from tame3d.geometry.frames import Floats, Pose, angle_between_deg
from tame3d.geometry.scene import Scene
from tame3d.records.hashes import file_checksum
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.seeds import rng_for
from tame3d.settings import InputPath

_OUTSIDE_M = 3.0  # a table need not list the walls, so an observer may stand beyond its boxes
_ASTRAY_M = MAX_ROOM_M / 4


class OraclePose(Regime):
    name: Literal["oracle"] = "oracle"

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        return dataset


class NoisyPose(Regime):
    """Gaussian noise. Questions asked from one pose keep sharing one, as under a localiser."""

    name: Literal["noisy"] = "noisy"
    position_sd_m: float = Field(0.25, ge=0, le=100)  # along each axis
    heading_sd_deg: float = Field(15.0, ge=0, le=360)

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        posed = (q for q in (*dataset.questions, *dataset.training))
        return _moved(
            dataset, {q.question_id: self._noisy(q, q.pose, seed) for q in posed if q.pose}
        )

    def _noisy(self, question: Question, true: Pose, seed: int) -> Pose:
        # Rounded, so that the last bits of a platform's arithmetic do not change the draw.
        place = (round(1000 * value) for value in (true.x, true.y, true.heading_deg))
        spreads = (self.position_sd_m, self.position_sd_m, self.heading_sd_deg)
        dx, dy, turn = rng_for(seed, "pose", question.scene_id, *place).normal(0, spreads).tolist()
        return Pose(true.x + dx, true.y + dy, true.heading_deg).turned(turn)


class PoseRow(Row):
    """A question's pose in the scene's aligned frame, whole or absent."""

    key = "question_id"
    question_id: Id
    x: float | None = None
    y: float | None = None
    heading_deg: float | None = None

    @model_validator(mode="after")
    def _whole_pose(self) -> Self:
        missing = [name for name in ("x", "y", "heading_deg") if getattr(self, name) is None]
        if len(missing) in (1, 2):
            raise ValueError(f"the pose lacks {' and '.join(missing)}")
        return self

    @property
    def pose(self) -> Pose | None:
        if self.x is None or self.y is None or self.heading_deg is None:
            return None
        return Pose(self.x, self.y, self.heading_deg % 360)


class _Prediction(PoseRow):
    position: Position | None = None
    rotation: Rotation | None = None


class PredictedPose(Regime):
    """A localiser's output. Every question needs one: the true pose is never put in its place."""

    name: Literal["predicted"] = "predicted"
    path: InputPath

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        rows = {row.question_id: row for row in read_rows(self.path, _Prediction)}
        if missing := [q.question_id for q in dataset.questions if q.question_id not in rows]:
            raise InputError(
                f"{self.path} has no pose for question_id {missing[0]} ({len(missing):,} of "
                f"{len(dataset.questions):,} lack one); every split's questions need a prediction"
            )
        warn_of_radians([row.heading_deg for row in rows.values()], self.path.name)
        frames: dict[str, ScanFrame] = {}
        poses = {}
        for question in dataset.questions:
            row, scene_id = rows[question.question_id], question.scene_id
            where = f"{self.path}, question_id {row.question_id}"
            if row.pose and not (row.position or row.rotation):
                poses[row.question_id] = row.pose
            elif row.position and row.rotation and not row.pose:
                if not isinstance(folder := dataset.scenes, SceneFolder):
                    raise InputError(f"{where}: these scenes are no scans; give x, y, heading_deg")
                if scene_id not in frames:
                    frames[scene_id] = folder.frame_of(folder.read(scene_id))
                poses[row.question_id] = frames[scene_id].pose(row.position, row.rotation)
            else:
                raise InputError(f"{where}: give either x, y, heading_deg or position, rotation")
        self._check_places(dataset, poses)
        checksums = dataset.checksums | {"pose": file_checksum(self.path)}
        return replace(_moved(dataset, poses), checksums=checksums)

    def _check_places(self, dataset: Dataset, poses: Mapping[str, Pose]) -> None:
        """A localiser may miss by any distance, but most poses outside mean another frame."""
        by_scene = defaultdict(list)
        for question in dataset.questions:
            by_scene[question.scene_id].append(poses[question.question_id])
        outside_m = np.concatenate(
            [_outside_m(dataset.scenes.load(name), each) for name, each in by_scene.items()]
        )
        outside = np.sum(outside_m > _OUTSIDE_M)
        note = (
            f"{self.path.name}: {outside:,} of {len(poses):,} poses are over {_OUTSIDE_M:g} m "
            "outside their scene; x and y must be in its aligned frame, in metres"
        )
        if np.median(outside_m) > _ASTRAY_M:
            raise InputError(note)
        if outside:
            warn_of([f"{note}."])


def pose_accuracy(true: Sequence[Pose], given: Sequence[Pose]) -> JsonObject:
    """SQA3D's localisation metrics: the share within each distance in the plan, and each angle."""
    first, second = (np.array([(p.x, p.y, p.heading_deg) for p in side]) for side in (true, given))
    off_m = np.linalg.norm(first[:, :2] - second[:, :2], axis=1).round(9)
    off_deg = angle_between_deg(first[:, 2], second[:, 2]).round(9)
    return {
        "questions": len(true),
        **{f"acc@{limit:g}m": float(np.mean(off_m <= limit)) for limit in (0.5, 1)},
        **{f"acc@{limit}deg": float(np.mean(off_deg <= limit)) for limit in (15, 30)},
    }


def notes_on_poses(scene: Scene, poses: Mapping[str, Pose]) -> list[str]:
    """A warning for each named observer outside the scene; an error if one is nowhere near it."""
    notes = []
    distances_m = _outside_m(scene, list(poses.values()))
    for (where, pose), outside_m in zip(poses.items(), distances_m, strict=True):
        note = f"{where}: ({pose.x:g}, {pose.y:g}) is {outside_m:,.1f} m outside {scene.scene_id}"
        if outside_m > _ASTRAY_M:
            raise InputError(f"{note}; x and y must be in the scene's frame, in metres")
        if outside_m > _OUTSIDE_M:
            notes.append(f"{note}.")
    return notes


def _outside_m(scene: Scene, poses: Sequence[Pose]) -> Floats:
    low, high = bounds(scene)
    places = np.array([(pose.x, pose.y) for pose in poses]).reshape(-1, 2)
    return np.asarray(np.linalg.norm(places - places.clip(low[:2], high[:2]), axis=1))


def warn_of_radians(headings_deg: Sequence[float | None], file_name: str) -> None:
    turns = {abs(heading) for heading in headings_deg if heading}
    if len(turns) > 1 and max(turns) < 6.3:
        warn_of([f"{file_name}: every heading_deg is within 2π of zero. Are they in radians?"])


def _moved(dataset: Dataset, poses: Mapping[str, Pose]) -> Dataset:
    """With the new poses, and their accuracy on the held-out questions that have a true one."""
    splits = dataset.answer_key.benchmark_splits or ("calibration", "test")
    held_out = {scene_id for split in splits for scene_id in dataset.splits.scenes[split]}
    known = [q for q in dataset.questions if q.scene_id in held_out and q.pose]
    measurements = dict(dataset.measurements)
    if known:
        given = [poses[question.question_id] for question in known]
        measurements["pose"] = pose_accuracy([q.pose for q in known if q.pose], given)
    questions, training = (
        tuple(q.model_copy(update={"pose": poses.get(q.question_id, q.pose)}) for q in each)
        for each in (dataset.questions, dataset.training)
    )
    return replace(dataset, questions=questions, training=training, measurements=measurements)
