"""A calibration applied to test trajectories: the decisions, and all of `metrics.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tame3d.analysis import diagnostics
from tame3d.analysis.benchmark import last_forced_answers, paired_comparison, sqa3d_scores
from tame3d.analysis.metrics import auroc, intervals, measure, resamples, tallies
from tame3d.analysis.notices import notices
from tame3d.analysis.resplits import repeated_splits
from tame3d.calibration.alarm import ALARM_LEVEL, log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused, fuse
from tame3d.calibration.rules import RULE_NAMES, RuleName
from tame3d.calibration.stopping import decide, stop
from tame3d.calibration.table import Floats, answered, tabulate
from tame3d.records.decision import Decision
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, require_disjoint_rooms
from tame3d.records.trajectory import Trajectory

_TEST_SPLITS: tuple[Split, ...] = ("test", "test_shifted")


@dataclass(frozen=True)
class Evaluation:
    decisions: dict[Split, list[Decision]]
    metrics: JsonObject
    benchmark_answers: dict[str, str | None] | None


def evaluate(
    calibration: Calibration,
    trajectories: Mapping[Split, Sequence[Trajectory]],
    answer_key: AnswerKey,
    *,
    seed: int,
) -> Evaluation:
    """Keys for the simulation's shifted split repeat the test split's, ending in `_shifted`."""
    tests = {split: trajectories[split] for split in _TEST_SPLITS if split in trajectories}
    tested = {split: [found.scene_id for found in tests[split]] for split in tests}
    require_disjoint_rooms({str(s): ids for s, ids in (calibration.scenes | tested).items()})
    truncated = any(found.truncated for found in tests["test"])
    metrics: JsonObject = {
        "rule": calibration.rule,
        "fusion": calibration.fusion,
        "guarantee": calibration.chosen_rule.guarantee(),
        "calibration_scenes": len(calibration.room_scores),
        "truncated": truncated,
    }
    for split, found in tests.items():
        block = _split_metrics(calibration, found, answer_key, truncated, seed)
        metrics |= {key + split.removeprefix("test"): value for key, value in block.items()}
    metrics["failures"] = diagnostics.failures(chain.from_iterable(trajectories.values()))
    benchmark_answers = None
    if metrics["test"] and not truncated:
        held_out, benchmark_answers = _held_out_metrics(calibration, trajectories, answer_key, seed)
        metrics |= held_out
    metrics["notices"] = notices(calibration, metrics, len(tests["test"]))
    decisions = {split: decide(calibration, found) for split, found in tests.items()}
    return Evaluation(decisions, metrics, benchmark_answers)


def _split_metrics(
    calibration: Calibration,
    trajectories: Sequence[Trajectory],
    answer_key: AnswerKey,
    truncated: bool,
    seed: int,
) -> JsonObject:
    block: JsonObject = {"test": None, "rules": {}}
    scored = answered(trajectories, answer_key)
    table = tabulate(scored, calibration.rounds, answer_key)
    fused = fuse(table, calibration)
    if scored:
        draws = resamples(fused.room_count, rng_for(seed, "intervals"))
        names = (calibration.rule,) if truncated else RULE_NAMES
        block["test"] = _outcomes(calibration, fused)
        block["rules"] = {name: _rule_metrics(calibration, name, fused, draws) for name in names}
        kinds = np.array([answer_key.kinds.get(found.question_id, "") for found in scored])
        block["by_kind"] = {
            kind: _outcomes(calibration, fused.subset(kinds == kind))
            for kind in sorted(set(kinds.tolist()) - {""})
        }
    if scored and not truncated:
        block["by_round"] = diagnostics.by_round(table, calibration)
        block["risk_curve"] = diagnostics.risk_curve(fused)
        block["reliability"] = diagnostics.reliability(table, calibration)
    if trajectories and calibration.room_scores and not truncated:
        everything = fused if len(scored) == len(trajectories) else calibration.fused(trajectories)
        block["shift_alarm"] = _alarm(calibration, everything, seed)
    return block


def _outcomes(calibration: Calibration, fused: Fused) -> JsonObject:
    stops = stop(calibration.rule, calibration.thresholds_of(calibration.rule), fused)
    return {
        **measure(fused, stops),
        "auroc": auroc(stops.at_stop(fused.confidence), stops.at_stop(fused.right)),
        "questions": len(fused.room),
        "scenes": fused.room_count,
        "answered_at_once": int((stops.accepted & (stops.round == 0)).sum()),
        "answered_after_acquiring": int((stops.accepted & (stops.round > 0)).sum()),
        "abstained": int((~stops.accepted).sum()),
    }


def _rule_metrics(
    calibration: Calibration, name: RuleName, fused: Fused, draws: Floats
) -> JsonObject:
    rule, stops = (
        calibration.chosen_rule.named(name),
        stop(name, calibration.thresholds_of(name), fused),
    )
    return {
        **measure(fused, stops),
        "guarantee": rule.guarantee(),
        "bounded_metric": rule.bounded_metric,
        "level": rule.level,
        "thresholds": calibration.thresholds_by_rule[name],
        "scenes_needed": rule.scenes_needed(calibration.rounds),
        "intervals": intervals(tallies(fused, stops), draws),
    }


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


def _held_out_metrics(
    calibration: Calibration,
    trajectories: Mapping[Split, Sequence[Trajectory]],
    answer_key: AnswerKey,
    seed: int,
) -> tuple[JsonObject, dict[str, str | None] | None]:
    """What draws on the calibration scenes as well as the test scenes."""

    def scored(*splits: Split) -> list[Trajectory]:
        return answered([t for split in splits for t in trajectories.get(split, ())], answer_key)

    metrics: JsonObject = {}
    if scored("calibration"):
        held_out = calibration.fused(scored("calibration", "test"), answer_key)
        metrics["repeated_splits"] = repeated_splits(calibration, held_out, rng_for(seed, "splits"))
    compared = scored(*(answer_key.benchmark_splits or ("test",)))
    if not answer_key.benchmark_splits and not any(found.baselines for found in compared):
        return metrics, None
    paired = paired_comparison(calibration, compared, answer_key, seed)
    metrics["baselines"] = paired["baselines"]
    if not answer_key.benchmark_splits:
        return metrics, None
    answers = last_forced_answers(calibration, compared)
    metrics["benchmark"] = sqa3d_scores(answers, answer_key) | {
        "em_interval": paired["interval"],
        "blind_em": paired["baselines"].get("blind", {}).get("accuracy"),
    }
    return metrics, answers
