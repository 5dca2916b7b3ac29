"""One seed of the five-seed study: the paper's rows, and what the paper left unmeasured."""

import statistics
from collections.abc import Sequence

import numpy as np

from tame3d.analysis.metrics import measure
from tame3d.analysis.study_scene_size import by_questions_per_scene
from tame3d.calibration.alarm import log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.fusion import Fused, Fusion, fuse
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import Stops, stop
from tame3d.records.record import JsonObject
from tame3d.records.scores import Bools, Texts, pick
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, Splits

CONDITIONS: dict[str, Split] = {"test": "test", "shift": "test_shifted"}

_FORCED_ROWS: dict[str, str] = {
    "egocentric": "egocentric",
    "global": "global",
    "unscaled_fusion": "unscaled",
}
_ANSWER_METRICS = ("answer_rate", "selective_accuracy", "joint_error", "acquisitions")
_SET_METRICS = ("forced_accuracy", "coverage", "set_size", *_ANSWER_METRICS)
_ALARM_ORDERS = 20
_HELD_OUT: tuple[Split, ...] = ("calibration", "test")


def study_metrics(
    graded: GradedScores, splits: Splits, rule: Rule, fusion: Fusion, *, seed: int
) -> JsonObject:
    """Compute the `study` block of `metrics.json`. Rates are fractions.

    Each row names its rule and fusion, so only the levels of `rule` and the ties of `fusion` count.
    """
    by_split = {split: graded.in_scenes(scene_ids) for split, scene_ids in splits.scenes.items()}
    sets_rule = rule.named("conformal_sets")

    def calibrated(name: str, give_up: bool = False) -> Calibration:
        learnt_from = (by_split["development"], by_split["calibration"])
        named = fusion.model_copy(update={"name": name})
        return calibrate(*learnt_from, sets_rule, named, seed=seed, give_up=give_up)

    aligned, pooled = calibrated("aligned"), calibrated("log_pool")
    giving_up = calibrated("aligned", give_up=True)
    fused = {split: aligned.fused(each) for split, each in by_split.items()}
    study: JsonObject = {
        "setting": {"budget": aligned.rounds - 1, **sets_rule.model_dump(exclude={"name"})},
        "scenes": {split: each.room_count for split, each in fused.items()},
    }
    for condition, split in CONDITIONS.items():
        tested, pooled_test = by_split[split], pooled.fused(by_split[split])
        study[condition] = {
            **_forced_rows(
                tested, aligned, {"aligned_fusion": fused[split], "log_pool": pooled_test}
            ),
            **_stopping_rows(fused["calibration"], fused[split], sets_rule, tested.kinds),
            "rules": {
                "aligned": _every_rule(aligned, tested, fused[split]),
                "log_pool": _every_rule(pooled, tested, pooled_test),
                "give_up": _every_rule(giving_up, tested, fused[split]),
            },
            "matched": _at_matched_answer_rate(aligned, fused[split]),
            "alarm": _alarm(aligned, fused[split], rng_for(seed, "alarm orders", split)),
        }
    held_out = graded.subset(
        np.concatenate(
            [np.flatnonzero(graded.scores.in_scenes(splits.scenes[split])) for split in _HELD_OUT]
        )
    )
    study["questions_per_scene"] = by_questions_per_scene(
        fused["development"], aligned.fused(held_out), rule, rng_for(seed, "scene sizes")
    )
    return study


def _forced_rows(graded: GradedScores, aligned: Calibration, fused: dict[str, Fused]) -> JsonObject:
    """Measure forced accuracy in round 0, for `_FORCED_ROWS` and the rows in `fused`."""
    others = {
        row: fuse(graded, aligned.model_copy(update={"fusion": name}))
        for row, name in _FORCED_ROWS.items()
    }
    rows: JsonObject = {
        "candidate_recall": float(1 - pick(graded.correct, graded.scores.other)[:, 0].mean())
    }
    for row, each in (others | fused).items():
        correct = each.right[:, 0]
        rows[row] = {"forced_accuracy": float(correct.mean()), **_by_kind(correct, graded.kinds)}
    return rows


def _stopping_rows(calibration: Fused, test: Fused, rule: Rule, kinds: Texts) -> JsonObject:
    """Measure the conformal rule at each fixed round, and with adaptive stopping."""

    def row(calibrating: Fused, tested: Fused, names: Sequence[str]) -> JsonObject:
        stops = stop(rule.name, rule.thresholds(calibrating), tested)
        return _select_metrics(tested, stops, names) | _by_kind(stops.at_stop(tested.right), kinds)

    fixed = {
        f"fixed_{r}": row(calibration.at_round(r), test.at_round(r), _SET_METRICS)
        | {"acquisitions": float(r)}
        for r in range(test.reached.shape[1])
    }
    return fixed | {"adaptive": row(calibration, test, (*_SET_METRICS, "all_round_coverage"))}


def _every_rule(calibration: Calibration, graded: GradedScores, fused: Fused) -> JsonObject:
    names = ("forced_accuracy", *_ANSWER_METRICS)
    return {
        name: _select_metrics(*calibration.apply(graded, fused, name), names) for name in RULE_NAMES
    }


def _at_matched_answer_rate(calibration: Calibration, test: Fused) -> JsonObject:
    """Measure uncertified confidence gates that answer as often as the adaptive rule."""
    adaptive = stop("conformal_sets", calibration.limits(), test)

    def gated(fused: Fused) -> Stops:
        peaks = np.append(np.sort(fused.confidence.max(axis=1))[::-1], 0.0)
        return stop("scene_risk", [peaks[adaptive.accepted.sum()]], fused)

    rows = {}
    for r in range(test.reached.shape[1]):
        only = test.at_round(r)
        rows[f"fixed_{r}"] = _select_metrics(only, gated(only)) | {"acquisitions": float(r)}
    return rows | {
        "adaptive": _select_metrics(test, adaptive),
        "adaptive_gate": _select_metrics(test, gated(test)),
    }


def _alarm(calibration: Calibration, test: Fused, rng: np.random.Generator) -> JsonObject:
    """Measure how often and how soon the alarm fires, over several orders of the scenes."""
    scores = room_scores(test)
    delays = [
        rooms_until_alarm(log_martingale(calibration.room_scores, scores, rng))
        for _ in range(_ALARM_ORDERS)
    ]
    fired = [delay for delay in delays if delay is not None]
    return {
        "fired_share": len(fired) / len(delays),
        "median_scenes": float(statistics.median(fired)) if fired else None,
    }


def _select_metrics(
    fused: Fused, stops: Stops, names: Sequence[str] = _ANSWER_METRICS
) -> JsonObject:
    measured = measure(fused, stops)
    return {name: measured[name] for name in names}


def _by_kind(correct: Bools, kinds: Texts) -> dict[str, float]:
    return {str(kind): float(correct[kinds == kind].mean()) for kind in sorted(set(kinds))}
