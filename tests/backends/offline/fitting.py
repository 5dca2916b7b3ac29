"""Fitting the offline experts on copies of one small room, and asking them."""

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.geometry.scene import Scene
from tame3d.records.questions import Question
from tests.programs.worlds import POSE, STUDY

ONE_ROUND = Policy(acquisition=Acquisition(budget=0))
SOURCE = OfflineSource(folds=2)
DESK, CHAIRS = "Is the desk neat or messy?", "How many chairs are on my left?"


def question(text, scene_id="study", number=0, **fields):
    fields = {"pose": POSE} | fields
    return Question(question_id=f"{scene_id}-{number}", scene_id=scene_id, text=text, **fields)


def rounds(text, objects=STUDY, policy=None, policy_dir=None, responses=None, **fields):
    asked = question(text, **fields)
    with SOURCE.open(policy_dir, responses or Responses()) as backend:
        scene = Scene(asked.scene_id, tuple(objects))
        return list(Episode(scene, asked, backend, policy or Policy(), 17))


def chance(last, expert, answer):
    return last.scores[expert][last.candidates.index(answer)]


def usual_answer(asked):
    return "messy" if asked.text == DESK else "2"


def fit(policy_dir, answer_of, rooms=10, texts=(DESK, CHAIRS), untabled=(), **fields):
    """Each room is the study, asked each of `texts` four times."""
    asked = {
        f"room{room}": [question(text, f"room{room}", n) for n, text in enumerate(texts * 4)]
        for room in range(rooms)
    }
    questions = [q for group in asked.values() for q in group]
    untabled = [question(text, "nowhere", n, pose=None) for n, text in enumerate(untabled)]

    def map_scenes(job):
        return (job(Scene(scene_id, STUDY), group) for scene_id, group in asked.items())

    answers = {q.question_id: answer_of(q) for q in (*questions, *untabled)}
    development = Development(
        questions, answers, "plain", ONE_ROUND, 17, 1, map_scenes, texts=untabled, **fields
    )
    SOURCE.fit(development, policy_dir, "abc")
    return policy_dir
