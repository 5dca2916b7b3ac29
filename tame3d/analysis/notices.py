"""What a reader must be told beside a run's figures."""

from tame3d.calibration.calibrate import Calibration
from tame3d.records.record import JsonObject

_NEARLY_NOTHING = 0.05

_TOO_MANY_MISTAKES = "The calibration scenes hold too many confident mistakes for this level."
_WHY_SO_FEW = {
    "conformal_sets": "Each calibration scene counts by its worst question, so with many questions "
    "to a scene the sets stay wide.",
    "scene_risk": "One confident mistake among a scene's questions raises the threshold for all.",
    "selective_risk": "The calibration scenes give too little evidence that the error is below ε.",
}


def notices(calibration: Calibration, metrics: JsonObject, test_questions: int) -> list[str]:
    """The sentences that a run's metrics call for."""
    told = [_on_answering_little(calibration, metrics), _on_failures(metrics["failures"])]
    for key in ("shift_alarm", "shift_alarm_shifted"):
        if (alarm := metrics.get(key)) and alarm["fired"]:
            which = "shifted test" if key.endswith("shifted") else "test"
            told.append(
                f"Shift alarm after {alarm['after_rooms']} {which} scenes: they differ from the "
                "calibration scenes, so the guarantee no longer applies to them."
            )
    if metrics["test"] is None:
        told.append("No test question has an answer, so there are decisions and no metrics.")
    elif (scored := metrics["test"]["questions"]) < test_questions:
        told.append(f"Metrics cover the {scored} of {test_questions} test questions with answers.")
    if metrics["truncated"]:
        told.append("Test episodes stopped at acceptance, so only their own rule is scored.")
    return [notice for notice in told if notice]


def _on_answering_little(calibration: Calibration, metrics: JsonObject) -> str | None:
    rule, scenes = calibration.rule, len(calibration.room_scores)
    needed = calibration.terms().scenes_needed + (calibration.left_out is not None)
    if scenes < needed:
        return (
            f"{scenes} calibration scenes certify nothing under {rule}; {needed} are needed. "
            "The threshold is infinite, so every question is abstained on."
        )
    if metrics["test"] is None or metrics["test"]["answer_rate"] >= _NEARLY_NOTHING:
        return None
    level = "rule.epsilon" if rule == "selective_risk" else "rule.alpha"
    others = [
        f"rule={name} ({scored['answer_rate']:.0%} answered)"
        for name, scored in metrics["rules"].items()
        if scored["answer_rate"] >= _NEARLY_NOTHING
    ]
    another = f", or another guarantee: {', '.join(others)}" if others else ""
    return (
        f"{rule} answers nearly nothing. {_WHY_SO_FEW.get(rule, _TOO_MANY_MISTAKES)} "
        f"What would help: more calibration scenes, a larger {level}{another}. "
        "Fix the choice before the run that you report."
    )


def _on_failures(counts: JsonObject) -> str | None:
    by_expert = [each["failed"] for each in counts.values() if isinstance(each, dict)]
    failed, turns = sum(by_expert), len(by_expert) * counts["rounds"]
    return f"{failed} of {turns} expert turns failed and were scored uniformly." if failed else None
