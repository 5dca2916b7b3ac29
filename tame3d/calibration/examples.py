"""Three constructed trajectories that show the three outcomes. They enter no metric."""

from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import Rule
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.scores import Scores
from tame3d.records.trajectory import EXPERTS, Round, Trajectory

_CLEAR, _LIKELY, _TIED = [0.9, 0.07, 0.03], [0.65, 0.3, 0.05], [0.5, 0.45, 0.05]
_EXAMPLES = {
    "answer_at_once": [_CLEAR, _CLEAR, _CLEAR],
    "acquire_then_answer": [_TIED, _CLEAR, _CLEAR],
    "abstain": [_TIED, _TIED, _TIED],
}


def constructed_examples() -> JsonObject:
    """Build `constructed_examples.json`: made-up scores, decided by the real code."""
    rule = Rule()
    scenes = [_trajectory(f"scene {n}", [_LIKELY] * 3) for n in range(rule.terms(3).scenes_needed)]
    key = AnswerKey(matching="plain", answers={each.question_id: "right" for each in scenes})
    graded = grade(Scores.from_trajectories(scenes, 3, EXPERTS), key)
    calibration = calibrate(graded.in_scenes([]), graded, rule, Fusion(), seed=0)
    examples = [_trajectory(name, scores) for name, scores in _EXAMPLES.items()]
    decisions = decide(calibration, grade(Scores.from_trajectories(examples, 3, EXPERTS)))
    return {
        "constructed": True,
        "note": "Constructed scores that illustrate stopping. They are no measurement.",
        "rule": rule.name,
        "thresholds": calibration.thresholds,
        "examples": [
            {
                "name": each.question_id,
                "rounds": [r.model_dump(include={"candidates", "scores"}) for r in each.rounds],
                "decision": decision.model_dump(exclude={"question_id", "scene_id"}),
            }
            for each, decision in zip(examples, decisions, strict=True)
        ],
    }


def _trajectory(name: str, scores_by_round: list[list[float]]) -> Trajectory:
    rounds = [
        Round(candidates=["left", "right", OTHER], scores=dict.fromkeys(EXPERTS, scores))
        for scores in scores_by_round
    ]
    return Trajectory(question_id=name, scene_id=name, rounds=rounds)
