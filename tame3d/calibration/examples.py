"""Three constructed trajectories that show the three outcomes. They enter no metric."""

from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import decide
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS, Round, Trajectory

_CLEAR, _DOUBTFUL, _TORN = [0.9, 0.07, 0.03], [0.65, 0.3, 0.05], [0.5, 0.45, 0.05]
_EXAMPLES = {
    "answer_at_once": [_CLEAR, _CLEAR, _CLEAR],
    "acquire_then_answer": [_TORN, _CLEAR, _CLEAR],
    "abstain": [_TORN, _TORN, _TORN],
}


def constructed_examples() -> JsonObject:
    """The scores are made up; the thresholds and decisions come from the real code."""
    rule = Rule()
    scenes = [_trajectory(f"scene {n}", [_DOUBTFUL] * 3) for n in range(rule.scenes_needed(3))]
    key = AnswerKey(matching="plain", answers={found.question_id: "right" for found in scenes})
    calibration = calibrate([], scenes, key, rule, Fusion(), rounds=3, seed=0)
    examples = [_trajectory(name, scores) for name, scores in _EXAMPLES.items()]
    return {
        "constructed": True,
        "note": "Constructed scores that illustrate stopping. They are no measurement.",
        "rule": rule.name,
        "thresholds": calibration.thresholds,
        "examples": [
            {
                "name": found.question_id,
                "rounds": [r.model_dump(include={"candidates", "scores"}) for r in found.rounds],
                "decision": decision.model_dump(exclude={"question_id", "scene_id"}),
            }
            for found, decision in zip(examples, decide(calibration, examples), strict=True)
        ],
    }


def _trajectory(name: str, scores_by_round: list[list[float]]) -> Trajectory:
    rounds = [
        Round(candidates=["left", "right", OTHER], scores=dict.fromkeys(EXPERTS, scores))
        for scores in scores_by_round
    ]
    return Trajectory(question_id=name, scene_id=name, rounds=rounds)
