"""The `pose` group: where episodes are told that the observer stands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from tame3d.datasets.dataset import Dataset, Regime, SceneStore
from tame3d.errors import InputError, warn
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.readers.scenes.checks import FAR_OUTSIDE_M, OUTSIDE_M, distances_outside_m
from tame3d.records.hashes import file_checksum
from tame3d.records.questions import Question
from tame3d.records.seeds import rng_for
from tame3d.regimes.instances import scenes_for, source_folder
from tame3d.regimes.pose_files import read_guesses
from tame3d.regimes.pose_metrics import pose_metrics
from tame3d.settings import InputPath


class OraclePose(Regime):
    name: Literal["oracle"] = "oracle"

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        return dataset


class NoisyPose(Regime):
    """Adds Gaussian noise. Questions asked from one pose keep sharing one, as under a localiser."""

    name: Literal["noisy"] = "noisy"
    position_sd_m: float = Field(0.25, ge=0, le=100)  # along each axis
    heading_sd_deg: float = Field(15.0, ge=0, le=360)

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        posed = (q for q in (*dataset.questions, *dataset.training))
        return with_poses(
            dataset, {q.question_id: self._add_noise(q, q.pose, seed) for q in posed if q.pose}
        )

    def _add_noise(self, question: Question, true: Pose, seed: int) -> Pose:
        # Rounded, so that the last bits of a platform's arithmetic do not change the draw.
        place = (round(1000 * value) for value in (true.x, true.y, true.heading_deg))
        spreads = (self.position_sd_m, self.position_sd_m, self.heading_sd_deg)
        dx, dy, turn = rng_for(seed, "pose", question.scene_id, *place).normal(0, spreads).tolist()
        return Pose(true.x + dx, true.y + dy, true.heading_deg).turned(turn)


class PredictedPose(Regime):
    """Reads a localiser's output, which must have a pose for every scored question."""

    name: Literal["predicted"] = "predicted"
    path: InputPath
    identity: str | None = None  # your name for the localiser, which a calibration remembers

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        scenes = scenes_for(dataset, "pose=predicted")
        guesses = read_guesses(self.path, (*dataset.questions, *dataset.training), scenes)
        if missing := [q.question_id for q in dataset.questions if q.question_id not in guesses]:
            raise InputError(
                f"{self.path} has no pose for question_id {missing[0]} ({len(missing):,} of "
                f"{len(dataset.questions):,} lack one); every split's questions need a prediction"
            )
        if untouched := sum(q.question_id not in guesses for q in dataset.training):
            note = (
                f"{untouched:,} training questions have no prediction, so their true poses are used"
            )
            warn(f"{self.path.name}: {note}.")
        poses = {question_id: each[0] for question_id, each in guesses.items()}
        self._check_places(dataset.questions, scenes, poses)
        checksums = dataset.checksums | {"pose": file_checksum(self.path)}
        return replace(with_poses(dataset, poses, guesses), checksums=checksums)

    def _check_places(
        self, questions: Sequence[Question], scenes: SceneStore, poses: Mapping[str, Pose]
    ) -> None:
        """Refuse poses in another frame. A localiser may miss by any distance, but not mostly."""
        by_scene = defaultdict(list)
        for question in questions:
            by_scene[question.scene_id].append(poses[question.question_id])
        rooms = source_folder(scenes) or scenes  # a detector may have missed half of a room
        outside_m = np.concatenate(
            [distances_outside_m(rooms.load(name), each) for name, each in by_scene.items()]
        )
        outside = np.sum(outside_m > OUTSIDE_M)
        note = (
            f"{self.path.name}: {outside:,} of {len(questions):,} poses are over {OUTSIDE_M:g} m "
            "outside their scene; x and y must be in its aligned frame, in metres"
        )
        if np.median(outside_m) > FAR_OUTSIDE_M:
            raise InputError(note)
        if outside:
            warn(f"{note}.")


def with_poses(
    dataset: Dataset,
    poses: Mapping[str, Pose],
    guesses: Mapping[str, Sequence[Pose]] | None = None,
    samples: Mapping[str, tuple[WeightedPose, ...]] | None = None,
) -> Dataset:
    """Give questions new poses, and measure them on the held-out questions with a true one.

    All three are keyed by question id. `guesses` are those for the question's situation, best
    first, which SQA3D's localisation task scores. Only a training question may keep its true pose.
    """
    if missing := [q for q in dataset.questions if q.pose and q.question_id not in poses]:
        raise InputError(
            f"no pose was predicted for question_id {missing[0].question_id} or "
            f"{len(missing) - 1:,} others; a scored question never falls back on its true pose"
        )
    splits = dataset.answer_key.benchmark_splits or ("calibration", "test")
    held_out = {scene_id for split in splits for scene_id in dataset.splits.scenes[split]}
    known = [q for q in dataset.questions if q.scene_id in held_out and q.pose]
    measurements = dict(dataset.measurements)
    if known:
        measurements["pose"] = pose_metrics(known, poses, guesses)

    def move(question: Question) -> Question:
        pose = poses.get(question.question_id, question.pose)
        sample = (samples or {}).get(question.question_id, ())
        return question.model_copy(update={"pose": pose, "pose_sample": sample})

    return replace(
        dataset,
        questions=tuple(map(move, dataset.questions)),
        training=tuple(map(move, dataset.training)),
        measurements=measurements,
    )
