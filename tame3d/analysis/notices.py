"""What a reader must be told beside a run's figures."""

from tame3d.calibration.calibrate import Calibration
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS

_NEARLY_NOTHING = 0.05

_WHY_SO_FEW = {
    "conformal_sets": "Each calibration scene counts by its worst question, so with many questions "
    "to a scene the sets stay wide.",
    "scene_risk": "One confident mistake among a scene's questions raises the threshold for all.",
    "question_risk": "The calibration scenes hold too many confident mistakes for this level.",
    "selective_risk": "The calibration scenes give too little evidence that the error is below ε.",
}


def notices(calibration: Calibration, metrics: JsonObject, test_questions: int) -> list[str]:
    found = [_on_answering_little(calibration, metrics), _on_failures(metrics["failures"])]
    for key in ("shift_alarm", "shift_alarm_shifted"):
        if (alarm := metrics.get(key)) and alarm["fired"]:
            which = "shifted test" if key.endswith("shifted") else "test"
            found.append(
                f"Shift alarm after {alarm['after_rooms']} {which} scenes: they differ from the "
                "calibration scenes, so the guarantee no longer applies to them."
            )
    if metrics["test"] is None:
        found.append("No test question has an answer, so there are decisions and no metrics.")
    elif (scored := metrics["test"]["questions"]) < test_questions:
        found.append(f"Metrics cover the {scored} of {test_questions} test questions with answers.")
    if metrics["truncated"]:
        found.append("Test episodes stopped at acceptance, so only their own rule is scored.")
    return [notice for notice in found if notice]


def _on_answering_little(calibration: Calibration, metrics: JsonObject) -> str | None:
    rule, scenes = calibration.chosen_rule, len(calibration.room_scores)
    needed = rule.scenes_needed(calibration.rounds)
    if scenes < needed:
        return (
            f"{scenes} calibration scenes certify nothing under {rule.name}; {needed} are needed. "
            "The threshold is infinite, so every question is abstained on."
        )
    if metrics["test"] is None or metrics["test"]["answer_rate"] >= _NEARLY_NOTHING:
        return None
    level = "rule.epsilon" if rule.name == "selective_risk" else "rule.alpha"
    others = [
        f"rule={name} ({scored['answer_rate']:.0%} answered)"
        for name, scored in metrics["rules"].items()
        if scored["answer_rate"] >= _NEARLY_NOTHING
    ]
    another = f", or another guarantee: {', '.join(others)}" if others else ""
    return (
        f"{rule.name} answers nearly nothing. {_WHY_SO_FEW[rule.name]} "
        f"What would help: more calibration scenes, a larger {level}{another}. "
        "Fix the choice before the run that you report."
    )


def _on_failures(counts: JsonObject) -> str | None:
    failed = sum(counts[expert]["failed"] for expert in EXPERTS)
    turns = len(EXPERTS) * counts["rounds"]
    return f"{failed} of {turns} expert turns failed and were scored uniformly." if failed else None
