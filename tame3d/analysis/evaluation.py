"""A calibration applied to the test scores: all the figures of `metrics.json`."""

from collections import Counter

import numpy as np

from tame3d.analysis import diagnostics
from tame3d.analysis.benchmark import (
    last_forced_answers,
    paired_comparison,
    sqa3d_scores,
    vsibench_scores,
)
from tame3d.analysis.metrics import auroc, intervals, measure, ratio, resamples, tallies
from tame3d.analysis.notices import warn_of_results
from tame3d.analysis.resplits import repeated_splits
from tame3d.analysis.study import study_metrics
from tame3d.calibration.alarm import ALARM_LEVEL, log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused, Fusion
from tame3d.calibration.grading import GradedScores, rows_by_kind
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import Stops
from tame3d.errors import MismatchError, collect_warnings
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Splits, require_disjoint_rooms

_MOST_KINDS = 200  # the commonest are broken out


def evaluate(
    calibration: Calibration,
    graded: GradedScores,
    splits: Splits,
    answer_key: AnswerKey,
    rule: Rule | None = None,
    *,
    seed: int,
) -> JsonObject:
    """Measure every rule on the test split of `graded`, which holds all the splits.

    Args:
        calibration: What `calibrate` returned.
        graded: Scores from `grade`.
        splits: Which scenes are in which split.
        answer_key: The key that graded the scores.
        rule: The rule that was calibrated. With it, the held-out scenes are also split anew many
            times, for `repeated_splits`.
        seed: Seeds the intervals, the repeated splits and the shift alarm.

    Returns:
        The content of `metrics.json`. Each of its `notices` is also emitted as a warning. Keys for
        the simulation's shifted split repeat the test split's, ending in `_shifted`.

    Raises:
        MismatchError: If a test room was used in the calibration, or has more questions than the
            rule's guarantee covers.

    Example:
        >>> evaluate(calibration, graded, splits, answer_key, seed=0)["test"]["answer_rate"]
    """
    used = {str(split): scene_ids for split, scene_ids in calibration.scenes.items()}
    if splits.leave_one_out:
        del used["calibration"]
    if splits.cross_fit_seed is None:
        require_disjoint_rooms(used | {s: splits.scenes[s] for s in splits.tested}, splits.room_of)
    _require_comparable_sizes(calibration, graded, splits)
    truncated = not graded.scores.reached.all()
    metrics: JsonObject = {
        "rule": calibration.rule,
        "fusion": calibration.fusion,
        "guarantee": calibration.terms().guarantee,
        "calibration_scenes": len(calibration.room_scores),
        "leave_one_out": splits.leave_one_out,
        "cross_fit": splits.cross_fit_seed is not None,
        "per_kind": bool(calibration.by_kind),
        "truncated": truncated,
    }
    for split in splits.tested:
        block = _split_metrics(calibration, graded.in_scenes(splits.scenes[split]), truncated, seed)
        metrics |= {key + split.removeprefix("test"): value for key, value in block.items()}
    metrics["failures"] = diagnostics.failures(graded.scores)
    if metrics["test"] and not truncated:
        if rule and splits.scenes["calibration"] and calibration.room_scores and not rule.per_kind:
            held_out = graded.in_scenes(splits.scenes["calibration"] + splits.scenes["test"])
            if not calibration.room_sizes:  # version 0.2 ignored questions without a true answer
                held_out = held_out.answered()
            fused, rng = (
                calibration.fused(held_out.without_unlabelled_rooms()),
                rng_for(seed, "splits"),
            )
            metrics["repeated_splits"] = repeated_splits(calibration, rule, fused, rng)
        metrics |= _comparisons(calibration, compared(graded, splits, answer_key), answer_key, seed)
        if answer_key.subset:
            metrics["subset"] = _subset_metrics(calibration, graded, splits, answer_key)
    if rule and "test_shifted" in splits.scenes:
        fusion = Fusion(name=calibration.fusion, ties=calibration.ties)
        metrics["study"] = study_metrics(graded, splits, rule, fusion, seed=seed)
    kinds = graded.kinds[graded.scores.in_scenes(splits.scenes["test"])]
    with collect_warnings() as notices:
        if rule:
            rule.warn_of_unused_levels()
        warn_of_results(calibration, metrics, kinds)
    return metrics | {"notices": notices}


def _require_comparable_sizes(
    calibration: Calibration, graded: GradedScores, splits: Splits
) -> None:
    """Check the test rooms that were not drawn from the same pool as the calibration rooms."""
    if splits.redrawable or not calibration.terms().bounds_any_error:
        return
    new = graded.in_scenes([*set(splits.scenes["test"]).difference(*calibration.scenes.values())])
    for kind in calibration.by_kind or [None]:
        sizes = np.bincount(new.room if kind is None else new.room[new.kinds == kind])
        if mismatch := calibration.size_mismatch(sizes[sizes > 0].tolist(), kind):
            raise MismatchError(mismatch if kind is None else f"For the kind {kind!r}: {mismatch}")


def compared(graded: GradedScores, splits: Splits, answer_key: AnswerKey) -> GradedScores:
    """Select the questions on which forced answers are compared: a benchmark's, or the test's."""
    names = answer_key.benchmark_splits or ("test",)
    return graded.in_scenes([scene for name in names for scene in splits.scenes[name]]).answered()


def _split_metrics(
    calibration: Calibration, asked: GradedScores, truncated: bool, seed: int
) -> JsonObject:
    block: JsonObject = {"test": None, "rules": {}}
    graded = asked.answered()
    fused = calibration.fused(graded)
    if len(graded):
        taken, stops = calibration.apply(graded, fused)
        block["test"] = _outcomes(taken, stops)
        block["by_kind"] = _by_kind(calibration, graded, taken, stops)
        draws = resamples(fused.room_count, rng_for(seed, "intervals"))
        for name in [calibration.rule] if truncated else calibration.thresholds_by_rule:
            counted = tallies(*calibration.apply(graded, fused, name))
            block["rules"][name] = {
                **{metric: ratio(each) for metric, each in counted.items()},
                **calibration.terms(name).model_dump(),
                "thresholds": calibration.thresholds_by_rule[name],
                "intervals": intervals(counted, draws),
            }
    if len(graded) and not truncated:
        block["by_round"] = diagnostics.by_round(graded, calibration)
        block["risk_curve"] = diagnostics.risk_curve(fused)
        block["reliability"] = diagnostics.reliability(graded, calibration)
    # Under leave-one-out the test rooms are the alarm's own reference.
    has_reference = calibration.room_scores and not _is_reference(calibration, asked)
    if len(asked) and has_reference and not truncated:
        block["shift_alarm"] = _alarm(calibration, calibration.fused(asked), seed)
    return block


def _by_kind(
    calibration: Calibration, graded: GradedScores, taken: Fused, stops: Stops
) -> JsonObject:
    """Break the chosen rule's outcomes down by kind, with any thresholds of that kind's own."""
    commonest = {kind for kind, _ in Counter(graded.kinds).most_common(_MOST_KINDS)}
    by_kind = {}
    for kind, rows in rows_by_kind(graded.kinds).items():
        if kind and kind in commonest:
            by_kind[kind] = _outcomes(taken.subset(rows), stops.subset(rows))
            if calibration.by_kind:
                own = calibration.by_kind.get(kind)
                by_kind[kind]["thresholds"] = (own or calibration).thresholds
                by_kind[kind]["calibration_scenes"] = len(own.room_sizes) if own else 0
    return by_kind


def _is_reference(calibration: Calibration, asked: GradedScores) -> bool:
    return not set(calibration.scenes["calibration"]).isdisjoint(asked.scores.scene_ids)


def _outcomes(fused: Fused, stops: Stops) -> JsonObject:
    return {
        **measure(fused, stops),
        "auroc": auroc(stops.at_stop(fused.confidence), stops.at_stop(fused.right)),
        "questions": len(fused.room),
        "scenes": fused.room_count,
        "answered_at_once": int((stops.accepted & (stops.round == 0)).sum()),
        "answered_after_acquiring": int((stops.accepted & (stops.round > 0)).sum()),
        "abstained": int((~stops.accepted).sum()),
    }


def _subset_metrics(
    calibration: Calibration, graded: GradedScores, splits: Splits, answer_key: AnswerKey
) -> JsonObject:
    """Score a subset of questions under the whole calibration, whose bound does not cover it."""
    chosen = graded.subset(np.isin(graded.scores.question_ids, answer_key.subset))
    answers = last_forced_answers(compared(chosen, splits, answer_key), calibration)
    tested = chosen.in_scenes(splits.scenes["test"]).answered()
    decided = _outcomes(*calibration.apply(tested, calibration.fused(tested))) if tested else None
    return sqa3d_scores(answers, answer_key) | {"test": decided}


def _alarm(calibration: Calibration, fused: Fused, seed: int) -> JsonObject:
    path = log_martingale(calibration.room_scores, room_scores(fused), rng_for(seed, "alarm"))
    after_rooms = rooms_until_alarm(path)
    return {
        "fired": after_rooms is not None,
        "after_rooms": after_rooms,
        "rooms": len(path),
        "log10_peak": float(path.max() / np.log(10)),
        "level": ALARM_LEVEL,
    }


def _comparisons(
    calibration: Calibration, graded: GradedScores, answer_key: AnswerKey, seed: int
) -> JsonObject:
    paired = paired_comparison(graded, calibration, answer_key, seed)
    metrics: JsonObject = {"experts": paired["experts"], "baselines": paired["baselines"]}
    if answer_key.benchmark == "vsibench":
        metrics["vsibench"] = vsibench_scores(last_forced_answers(graded, calibration), answer_key)
    elif answer_key.benchmark_splits:
        scores = sqa3d_scores(last_forced_answers(graded, calibration), answer_key)
        metrics["benchmark"] = scores | {
            "em_interval": paired["interval"],
            "blind_em": paired["baselines"].get("blind", {}).get("accuracy"),
        }
    return metrics
