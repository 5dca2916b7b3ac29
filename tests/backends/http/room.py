"""One small room, and episodes in it."""

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.http.source import HttpSource
from tame3d.backends.recording import Responses
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.records.questions import Question

# The observer stands at the origin and faces +y, so the piano is behind.
SCENE = Scene(
    "room",
    (
        SceneObject("1", "chair", (-1.0, 2.0, 0.4), (0.5, 0.5, 0.8), (200, 40, 40)),
        SceneObject("2", "chair", (1.0, 2.5, 0.4), (0.5, 0.5, 0.8)),
        SceneObject("3", "piano", (0.0, -3.0, 0.6), (1.5, 0.6, 1.2), (20, 20, 20)),
    ),
)
QUESTION = Question(
    question_id="q", scene_id="room", text="How many chairs are there?", pose=Pose(0, 0, 90)
)


def source_for(server, **settings):
    named = {"base_url": server and server.url, "text_model": "text", "vision_model": "vision"}
    return HttpSource(**{"samples": 8, **named, **settings})


def policy_for(source, rounds=1):
    acquisition = Acquisition(budget=rounds - 1, policy="sweep")
    camera, independent = Camera(width=64, height=48), source.independent_experts
    return Policy(camera, acquisition, samples=source.samples, independent_experts=independent)


def episode(backend, source, rounds=1, question=QUESTION, scene=SCENE, seed=17):
    return Episode(scene, question, backend, policy_for(source, rounds), seed)


def play(source, responses=None, **options):
    with source.open(None, responses or Responses()) as backend:
        return list(episode(backend, source, **options))
