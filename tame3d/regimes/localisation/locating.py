"""Gives every question of a dataset the poses that a localiser finds for it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from tame3d.datasets.dataset import Dataset
from tame3d.errors import warn
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.scene import Scene
from tame3d.regimes.instances import scenes_for
from tame3d.regimes.localisation.localiser import Localiser
from tame3d.regimes.pose_metrics import OFFICIAL_GUESSES
from tame3d.regimes.poses import with_poses

_SCENES_A_TASK = 12  # each task is sent the networks


@dataclass(frozen=True)
class _Text:
    """All of a question that the localiser is shown."""

    question_id: str
    situation: str
    question: str


@dataclass(frozen=True)
class _Location:
    pose: Pose
    sample: tuple[WeightedPose, ...]
    guesses: list[Pose]  # from the situation alone, as in SQA3D's localisation task
    has_landmarks: bool


def localise(dataset: Dataset, localiser: Localiser) -> Dataset:
    """Find each question's `pose` and `pose_sample` from text, training questions included."""
    scenes, texts = scenes_for(dataset, "pose=text"), defaultdict(list)
    for q in (*dataset.questions, *dataset.training):
        texts[q.scene_id].append(_Text(q.question_id, q.situation, q.text))
    scene_ids = list(texts)
    tasks = (scene_ids[i : i + _SCENES_A_TASK] for i in range(0, len(texts), _SCENES_A_TASK))
    parts = Parallel()(
        delayed(_locate)(localiser, [(_boxes(scenes.load(name)), texts[name]) for name in task])
        for task in tasks
    )
    locations = dict(chain.from_iterable(parts))
    if vague := sum(not locations[q.question_id].has_landmarks for q in dataset.questions):
        warn(
            f"The situations of {vague:,} of {len(dataset.questions):,} questions name nothing "
            "that their scene is known to hold, so their poses are little more than guesses."
        )
    return with_poses(
        dataset,
        poses={key: each.pose for key, each in locations.items()},
        guesses={key: each.guesses for key, each in locations.items()},
        samples={key: each.sample for key, each in locations.items()},
    )


def _boxes(scene: Scene) -> Scene:
    return Scene(scene.scene_id, scene.objects, rejected=scene.rejected)


def _locate(
    localiser: Localiser, scenes: Sequence[tuple[Scene, list[_Text]]]
) -> list[tuple[str, _Location]]:
    locations = []
    with threadpool_limits(1):
        for scene, texts in scenes:
            here, situation = localiser.in_scene(scene), None
            for text in sorted(texts, key=lambda text: text.situation):
                if text.situation != situation:
                    situation = text.situation
                    guesses = here.posterior(situation).guesses(OFFICIAL_GUESSES)
                    has_landmarks = bool(here.landmarks(situation))
                posterior = here.posterior(situation, text.question)
                location = _Location(
                    posterior.guesses()[0], posterior.sample(), guesses, has_landmarks
                )
                locations.append((text.question_id, location))
    return locations
