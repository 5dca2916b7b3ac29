"""One seed of the five-seed study: the paper's rows, and what the paper left unmeasured."""

import statistics
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from tame3d.analysis.metrics import measure
from tame3d.analysis.study_scene_size import by_questions_per_scene
from tame3d.calibration.alarm import log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.fusion import Alignment, Fused, Fusion, FusionName, fuse
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import Stops, stop
from tame3d.calibration.table import Bools, ScoreTable, tabulate
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split
from tame3d.records.trajectory import Trajectory

CONDITIONS: dict[str, Split] = {"test": "test", "shift": "test_shifted"}

_FORCED_ROWS: dict[str, FusionName] = {
    "egocentric": "egocentric",
    "global": "global",
    "unscaled_fusion": "unscaled",
    "aligned_fusion": "aligned",
}
_ANSWER_METRICS = ("answer_rate", "selective_accuracy", "joint_error", "acquisitions")
_SET_METRICS = ("forced_accuracy", "coverage", "set_size", *_ANSWER_METRICS)
_ALARM_ORDERS = 20


def study_metrics(
    trajectories: Mapping[Split, Sequence[Trajectory]],
    answer_key: AnswerKey,
    rule: Rule,
    *,
    seed: int,
) -> JsonObject:
    """Rates are fractions. Only the rule's levels matter: each row names its rule and fusion."""
    learnt_from = (trajectories["development"], trajectories["calibration"], answer_key)
    rounds = len(trajectories["test"][0].rounds)
    sets_rule = rule.named("conformal_sets")
    aligned, pooled = (
        calibrate(*learnt_from, sets_rule, fusion, rounds=rounds, seed=seed)
        for fusion in (Fusion(name="aligned"), Fusion(name="log_pool"))
    )
    tables = {split: tabulate(found, rounds, answer_key) for split, found in trajectories.items()}
    fused = {split: fuse(table, aligned) for split, table in tables.items()}
    study: JsonObject = {
        "setting": {"budget": rounds - 1, **rule.model_dump(exclude={"name"})},
        "scenes": {split: found.room_count for split, found in fused.items()},
    }
    for condition, split in CONDITIONS.items():
        kinds = np.array([answer_key.kinds[found.question_id] for found in trajectories[split]])
        study[condition] = {
            **_forced_rows(tables[split], aligned, pooled, kinds),
            **_stopping_rows(fused["calibration"], fused[split], sets_rule, kinds),
            "rules": {
                found.fusion: _every_rule(found, tables[split]) for found in (aligned, pooled)
            },
            "matched": _at_matched_answer_rate(aligned, fused[split]),
            "alarm": _alarm(aligned, fused[split], rng_for(seed, "alarm orders", split)),
        }
    study["questions_per_scene"] = by_questions_per_scene(
        fused["development"],
        aligned.fused([*trajectories["calibration"], *trajectories["test"]], answer_key),
        rule,
        rng_for(seed, "scene sizes"),
    )
    return study


def _forced_rows(
    table: ScoreTable, aligned: Calibration, pooled: Calibration, kinds: NDArray[np.str_]
) -> JsonObject:
    """Accuracy in round 0, with no abstaining."""
    alignments = {
        row: Alignment(fusion=fusion, temperatures=aligned.temperatures)
        for row, fusion in _FORCED_ROWS.items()
    }
    rows: JsonObject = {"candidate_recall": float((table.mapped != table.other)[:, 0].mean())}
    for row, alignment in (alignments | {"log_pool": pooled}).items():
        right = fuse(table, alignment).right[:, 0]
        rows[row] = {"forced_accuracy": float(right.mean()), **_by_kind(right, kinds)}
    return rows


def _stopping_rows(
    calibration: Fused, test: Fused, rule: Rule, kinds: NDArray[np.str_]
) -> JsonObject:
    def row(calibrating: Fused, tested: Fused, names: Sequence[str]) -> JsonObject:
        stops = stop(rule.name, rule.thresholds(calibrating), tested)
        return _measured(tested, stops, names) | _by_kind(stops.at_stop(tested.right), kinds)

    fixed = {
        f"fixed_{r}": row(calibration.at_round(r), test.at_round(r), _SET_METRICS)
        | {"acquisitions": float(r)}
        for r in range(test.played.shape[1])
    }
    return fixed | {"adaptive": row(calibration, test, (*_SET_METRICS, "all_round_coverage"))}


def _every_rule(calibration: Calibration, table: ScoreTable) -> JsonObject:
    fused, names = fuse(table, calibration), ("forced_accuracy", *_ANSWER_METRICS)
    return {
        name: _measured(fused, stop(name, calibration.thresholds_of(name), fused), names)
        for name in RULE_NAMES
    }


def _at_matched_answer_rate(calibration: Calibration, test: Fused) -> JsonObject:
    """Confidence gates set to answer as often as the adaptive rule. None of them is certified."""
    adaptive = stop("conformal_sets", calibration.thresholds_of("conformal_sets"), test)

    def gated(fused: Fused) -> Stops:
        peaks = np.append(np.sort(fused.confidence.max(axis=1))[::-1], 0.0)
        return stop("scene_risk", [peaks[adaptive.accepted.sum()]], fused)

    rows = {}
    for r in range(test.played.shape[1]):
        only = test.at_round(r)
        rows[f"fixed_{r}"] = _measured(only, gated(only)) | {"acquisitions": float(r)}
    return rows | {
        "adaptive": _measured(test, adaptive),
        "adaptive_gate": _measured(test, gated(test)),
    }


def _alarm(calibration: Calibration, test: Fused, rng: np.random.Generator) -> JsonObject:
    """Over several orders of the same test scenes; the median is over those in which it fired."""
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


def _measured(fused: Fused, stops: Stops, names: Sequence[str] = _ANSWER_METRICS) -> JsonObject:
    measured = measure(fused, stops)
    return {name: measured[name] for name in names}


def _by_kind(right: Bools, kinds: NDArray[np.str_]) -> dict[str, float]:
    return {str(kind): float(right[kinds == kind].mean()) for kind in np.unique(kinds)}
