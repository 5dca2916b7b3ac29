"""The test questions that the page lists, read from a run's files."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import Decisions, decide
from tame3d.calibration.fusion import expert_probabilities
from tame3d.calibration.grading import grade
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import nominal_viewpoint
from tame3d.records.combining import combine
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import Bools, Floats, Ints, Scores
from tame3d.records.trajectory import Trajectory

MOST_LISTED = 5000


@dataclass(frozen=True, eq=False)
class Listing:
    """Q test questions with their decisions, and whatever else the run knows of them."""

    test_questions: int  # listed or not
    calibration: Calibration
    decisions: Decisions
    probabilities: Floats  # (Q, R, E, K), each expert's as they entered the fusion
    correct: Bools  # (Q, R, K)
    answer_key: AnswerKey
    # By id. The simulation and a file of scores may have none of these three.
    questions: Mapping[str, Question]
    trajectories: Mapping[str, Trajectory]
    scenes: Mapping[str, Scene]

    def viewpoint(self, question_id: str) -> Pose:
        """Where the views of a question with a trajectory were taken."""
        question = self.questions[question_id]
        return question.pose or nominal_viewpoint(self.scenes[question.scene_id])

    def view_poses(self, question_id: str) -> list[Pose]:
        """The camera's pose in each round of a question with a trajectory."""
        viewpoint, rounds = self.viewpoint(question_id), self.trajectories[question_id].rounds
        return [viewpoint.turned(each.observation.turn_deg) for each in rounds if each.observation]


def read_listing(run: RunFolder, calibration: Calibration) -> Listing:
    """Up to `MOST_LISTED` test questions, decided anew by the code that decided the run."""
    splits, answer_key = run.splits(), run.answer_key()
    questions = {question.question_id: question for question in run.questions()}
    own, *outside = run.score_parts()
    tested = np.flatnonzero(own.in_scenes(splits.scenes["test"]))
    scores = combine(own.subset(_listed(own, tested, questions)), outside, answer_key.matching)
    graded = grade(scores.renamed(list(calibration.temperatures)), answer_key, splits.room_of)
    scene_ids = [name for name in dict.fromkeys(scores.scene_ids) if run.scene_path(name).exists()]
    # Without scenes there were no episodes, and the trajectories only repeat the scores.
    trajectories = run.trajectories("test") if scene_ids else ()
    listed = questions.keys() & set(scores.question_ids)
    return Listing(
        test_questions=len(tested),
        calibration=calibration,
        decisions=decide(calibration, graded),
        probabilities=expert_probabilities(graded, calibration.confidences),
        correct=graded.correct,
        answer_key=answer_key,
        questions=questions,
        trajectories={t.question_id: t for t in trajectories if t.question_id in listed},
        scenes={scene_id: run.scene(scene_id) for scene_id in scene_ids},
    )


def _listed(scores: Scores, rows: Ints, worded: Container[str]) -> Ints:
    """All of `rows`, or evenly spaced ones: of those with a text, if there are enough."""
    if len(rows) <= MOST_LISTED:
        return rows
    with_text = rows[[question_id in worded for question_id in scores.question_ids[rows]]]
    pool = with_text if len(with_text) >= MOST_LISTED else rows
    return pool[np.arange(MOST_LISTED) * len(pool) // MOST_LISTED]
