"""The test questions that the page lists, read from a run's files."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np

from tame3d.analysis.report.detections import DetectionErrors, match_detections
from tame3d.analysis.report.influence import Influence, measure_influence
from tame3d.analysis.report.pictures import ViewSource
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import Decisions, decide
from tame3d.calibration.fusion import POOLS, Fusion, unscaled_probabilities
from tame3d.calibration.grading import GradedScores, grade
from tame3d.calibration.protocols import calibrate_splits
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import nominal_viewpoint
from tame3d.records.combining import combine
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import Bools, Floats, Ints, Scores
from tame3d.records.splits import Splits
from tame3d.records.trajectory import Trajectory

MOST_LISTED = 5000


@dataclass(frozen=True, eq=False)
class Listing:
    """Q test questions with their decisions, and whatever else the run knows of them."""

    test_questions: int  # listed or not
    calibration: Calibration
    decisions: Decisions
    probabilities: Floats  # (Q, R, E, K), each expert's as they entered the fusion
    influence: Influence | None
    correct: Bools  # (Q, R, K)
    answer_key: AnswerKey
    before: Decisions | None  # without the outside experts, if the run has others
    # By id. The simulation and a file of scores may have none of these.
    questions: Mapping[str, Question]
    trajectories: Mapping[str, Trajectory]
    scenes: Mapping[str, Scene]
    true_poses: Mapping[str, Pose]  # where the episode was given another
    detections: Mapping[str, DetectionErrors]  # where a scene has annotations as well
    camera: Camera
    everyday: bool  # as in `World`
    is_explored: bool  # the experts knew only what their looks had shown

    def viewpoint(self, question_id: str) -> Pose:
        """Return where the views of a question with a trajectory were taken."""
        question = self.questions[question_id]
        return question.pose or nominal_viewpoint(self.scenes[question.scene_id])

    def view_sources(self, question_id: str) -> list[ViewSource]:
        """Return what each round of a question with a trajectory looked at."""
        viewpoint, rounds = self.viewpoint(question_id), self.trajectories[question_id].rounds
        observations = filter(None, (each.observation for each in rounds))
        return [each.photograph or viewpoint.turned(each.turn_deg) for each in observations]


def read_listing(run: RunFolder, calibration: Calibration) -> Listing:
    """Read up to `MOST_LISTED` test questions, and decide them again as the run did."""
    config, splits, answer_key = run.manifest().config, run.splits(), run.answer_key()
    questions = {question.question_id: question for question in run.questions()}
    own, *outside = run.score_parts()
    tested = np.flatnonzero(own.in_scenes(splits.scenes["test"]))
    rows = _listed(own, tested, questions)
    scores = combine(own.subset(rows), outside, answer_key.matching)
    graded = grade(scores.renamed(list(calibration.temperatures)), answer_key, splits.room_of)
    scene_ids = [name for name in dict.fromkeys(scores.scene_ids) if run.scene_path(name).exists()]
    scenes, annotations = {name: run.scene(name) for name in scene_ids}, run.annotations()
    # Without scenes there were no episodes, and the trajectories only repeat the scores.
    trajectories = run.trajectories("test") if scene_ids else ()
    listed = questions.keys() & set(scores.question_ids)
    decisions, before = decide(calibration, graded), None
    if outside and own.experts:
        alone = grade(own, answer_key, splits.room_of)
        before = decide(
            _recalibrate(calibration, alone, splits, config["seed"]), alone.subset(rows)
        )
    return Listing(
        test_questions=len(tested),
        calibration=calibration,
        decisions=decisions,
        probabilities=unscaled_probabilities(graded, calibration),
        influence=measure_influence(graded, calibration, decisions.fused),
        correct=graded.correct,
        answer_key=answer_key,
        before=before,
        questions=questions,
        trajectories={t.question_id: t for t in trajectories if t.question_id in listed},
        scenes=scenes,
        true_poses=annotations.poses,
        detections={
            name: match_detections(scene.objects, annotations.objects[name])
            for name, scene in scenes.items()
            if name in annotations.objects
        },
        camera=Camera.model_validate(config["camera"]),
        everyday=config.get("conventions") == "everyday",
        is_explored=config.get("map", {}).get("name") == "explored",
    )


def _recalibrate(
    stored: Calibration, graded: GradedScores, splits: Splits, seed: int
) -> Calibration:
    """Calibrate other scores with the settings of `stored`."""
    levels = stored.model_dump(include={"alpha", "epsilon", "delta"}) | {
        "per_kind": bool(stored.by_kind)
    }
    return calibrate_splits(
        graded,
        splits,
        Rule(name=stored.rule if stored.rule in RULE_NAMES else "question_risk", **levels),
        Fusion(name=stored.fusion if stored.fusion in POOLS else "log_pool"),
        seed=seed,
        give_up=bool(stored.give_up_floors),
        withhold=stored.withhold,
    )


def _listed(scores: Scores, rows: Ints, worded: Container[str]) -> Ints:
    """Choose all of `rows`, or evenly spaced ones, preferring questions that have a text."""
    if len(rows) <= MOST_LISTED:
        return rows
    with_text = rows[[question_id in worded for question_id in scores.question_ids[rows]]]
    pool = with_text if len(with_text) >= MOST_LISTED else rows
    return pool[np.arange(MOST_LISTED) * len(pool) // MOST_LISTED]
