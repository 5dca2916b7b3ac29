"""Warnings that follow from a run's metrics."""

from tame3d.calibration.calibrate import Calibration
from tame3d.errors import warn
from tame3d.records.record import JsonObject
from tame3d.records.scores import Texts

_NEARLY_NOTHING = 0.05
_MOST_NAMED = 10

_TOO_MANY_MISTAKES = "The calibration scenes hold too many confident mistakes for this level."
_WHY_SO_FEW = {
    "conformal_sets": "Each calibration scene counts by its worst question, so with many questions "
    "to a scene the sets stay wide.",
    "scene_risk": "One confident mistake among a scene's questions raises the threshold for all.",
    "selective_risk": "The calibration scenes give too little evidence that the error is below ε.",
}


def is_uncertified(metrics: JsonObject) -> bool:
    """Tell from a run's metrics whether its calibration did not apply to its questions."""
    return str(metrics.get("guarantee")).startswith("Uncertified.")


def has_overall_bound(metrics: JsonObject) -> bool:
    """Tell whether a run's level bounds an error over all its questions together."""
    return not (metrics.get("per_kind") or is_uncertified(metrics))


def warn_of_results(calibration: Calibration, metrics: JsonObject, kinds: Texts) -> None:
    """Warn of anything that a reader of these metrics should know. `kinds` are the test's."""
    for reason in calibration.uncertified:
        warn(f"Uncertified. {reason}")
    if not calibration.uncertified:
        _warn_of_answering_little(calibration, metrics)
    if calibration.by_kind:
        _warn_of_rare_kinds(calibration, set(kinds), metrics["leave_one_out"])
    if metrics["leave_one_out"] and calibration.is_borderline():
        warn(
            "selective_risk is on the edge of certifying, and leaving one out then gives answers "
            "only to the scenes with the most errors. Their scene_selective_error would not "
            "estimate the bound, so none is given. Add scenes, or raise rule.epsilon."
        )
    counts = metrics["failures"]
    failed = [each["failed"] for each in counts.values() if isinstance(each, dict)]
    if any(failed):
        turns = len(failed) * counts["rounds"]
        warn(f"{sum(failed)} of {turns} expert turns failed and were scored uniformly.")
    for key, split in (("shift_alarm", "test"), ("shift_alarm_shifted", "shifted test")):
        if (alarm := metrics.get(key)) and alarm["fired"]:
            warn(
                f"Shift alarm after {alarm['after_rooms']} {split} scenes: they differ from the "
                "calibration scenes, so the guarantee no longer applies to them."
            )
    if metrics["test"] is None:
        warn("No test question has an answer, so there are decisions and no metrics.")
    elif (scored := metrics["test"]["questions"]) < len(kinds):
        warn(f"Metrics cover the {scored} of {len(kinds)} test questions with answers.")
    if metrics["truncated"]:
        warn("Test episodes stopped at acceptance, so only their own rule is scored.")


def _warn_of_answering_little(calibration: Calibration, metrics: JsonObject) -> None:
    rule, scenes = calibration.rule, len(calibration.room_scores)
    needed = calibration.terms().scenes_needed + metrics["leave_one_out"]
    if calibration.other_half and scenes < needed:
        both = scenes + len(calibration.other_half.room_scores)
        warn(
            f"{both} scenes are too few to cross-fit {rule}; {2 * needed} are needed. "
            "A half with fewer scenes has an infinite threshold, so its questions are abstained on."
        )
    elif scenes < needed:
        warn(
            f"{scenes} calibration scenes certify nothing under {rule}; {needed} are needed. "
            "The threshold is infinite, so every question is abstained on."
        )
    elif metrics["test"] and metrics["test"]["answer_rate"] < _NEARLY_NOTHING:
        warn(f"{rule} answers nearly nothing. {_explain_answering_little(calibration, metrics)}")


def _warn_of_rare_kinds(calibration: Calibration, kinds: set[str], leave_one_out: bool) -> None:
    needed = calibration.terms().scenes_needed + leave_one_out
    halves = [calibration, calibration.other_half or calibration]
    counts = {
        kind: min(len(h.by_kind[kind].room_sizes) if kind in h.by_kind else 0 for h in halves)
        for kind in sorted(kinds)
    }
    if rare := [f"{kind!r} (in {count})" for kind, count in counts.items() if count < needed]:
        more = f" and {len(rare) - _MOST_NAMED} more" if len(rare) > _MOST_NAMED else ""
        where = " in each half" if calibration.other_half else ""
        warn(
            f"Some kinds of question are abstained on, since they are in too few calibration "
            f"scenes; {needed} are needed{where}: {', '.join(rare[:_MOST_NAMED])}{more}."
        )


def _explain_answering_little(calibration: Calibration, metrics: JsonObject) -> str:
    curve = metrics.get("risk_curve")
    if curve is not None and (not curve or curve[-1]["answer_rate"] < _NEARLY_NOTHING):
        return "No threshold would help: nearly every question is withheld, or has no candidate."
    rule = calibration.rule
    cause = _WHY_SO_FEW.get(rule, _TOO_MANY_MISTAKES)
    if rule != "selective_risk" and max(calibration.room_sizes, default=2) == 1:
        cause = _TOO_MANY_MISTAKES
    level = "rule.epsilon" if rule == "selective_risk" else "rule.alpha"
    others = [
        f"rule={name} ({scored['answer_rate']:.0%} answered)"
        for name, scored in metrics["rules"].items()
        if scored["answer_rate"] >= _NEARLY_NOTHING
    ]
    another = f", or another guarantee: {', '.join(others)}" if others else ""
    return (
        f"{cause} What would help: more calibration scenes, a larger {level}{another}. "
        "Fix the choice before the run that you report."
    )
