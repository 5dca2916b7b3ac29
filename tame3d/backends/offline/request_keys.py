"""The keys under which the offline backend's responses are recorded."""

import hashlib
from functools import lru_cache

from tame3d.geometry.frames import WeightedPose
from tame3d.geometry.scene import SceneObject
from tame3d.programs.world import World
from tame3d.records.questions import Question


def request_key(role: str, question: Question, world: World, *details: object) -> str:
    """A digest of all that decides a response.

    Fields that stored runs of format 1 lack count only where they are set, so that those replay.
    """
    views = [(sighting.turn_deg, *sighting.shares) for sighting in world.sightings]
    asked = (question.text, question.situation, world.pose, world.camera, world.complete)
    text = repr((asked, views, world.windows, details))
    if question.options or world.pose_sample:
        text += repr(question.options) + _shown_sample(world.pose_sample)
    if photographs := [each.photograph_pose for each in world.sightings if each.photograph_pose]:
        text += repr(photographs)
    if world.everyday:
        text += repr((world.listed_labels, world.has_pose))
    objects = b"".join(map(_object_digest, world.objects))
    return f"{role}-{hashlib.sha256(text.encode(errors='replace') + objects).hexdigest()[:20]}"


@lru_cache(maxsize=4)
def _shown_sample(sample: tuple[WeightedPose, ...]) -> str:
    return repr(sample)


@lru_cache(maxsize=4096)
def _object_digest(item: SceneObject) -> bytes:
    text = repr(item).replace(", section=None, is_open=None)", ")")
    return hashlib.sha256(text.encode(errors="replace")).digest()[:8]
