"""From development and calibration trajectories to everything that deciding needs."""

import math
from collections.abc import Sequence

from tame3d.calibration.alarm import room_scores
from tame3d.calibration.fusion import Alignment, Fused, Fusion, fit_alignment, fuse
from tame3d.calibration.rules import RULE_NAMES, Rule, RuleName
from tame3d.calibration.table import answered, tabulate
from tame3d.calibration.thresholds import gate_sequence
from tame3d.records.questions import AnswerKey
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, require_disjoint_rooms, room_of
from tame3d.records.trajectory import Trajectory


class Calibration(Alignment):
    """The content of `calibration.json`. A threshold of null is infinite."""

    rule: RuleName
    alpha: float
    epsilon: float
    delta: float
    rounds: int
    thresholds: list[float | None]
    thresholds_by_rule: dict[RuleName, list[float | None]]
    gate_sequence: list[float]  # the walk of `selective_risk`, fixed on development
    scenes: dict[Split, list[str]]
    room_scores: list[float]  # the calibration rooms', for the shift alarm

    @property
    def chosen_rule(self) -> Rule:
        return Rule(name=self.rule, alpha=self.alpha, epsilon=self.epsilon, delta=self.delta)

    def thresholds_of(self, rule: RuleName) -> list[float]:
        stored = self.thresholds if rule == self.rule else self.thresholds_by_rule[rule]
        return [math.inf if threshold is None else threshold for threshold in stored]

    def fused(self, found: Sequence[Trajectory], answer_key: AnswerKey | None = None) -> Fused:
        return fuse(tabulate(found, self.rounds, answer_key), self)


def calibrate(
    development: Sequence[Trajectory],
    calibration: Sequence[Trajectory],
    answer_key: AnswerKey,
    rule: Rule,
    fusion: Fusion,
    *,
    rounds: int,
    seed: int,
) -> Calibration:
    """Only questions with answers are fitted on. Without any, T = 1 and thresholds are infinite."""
    development = answered(development, answer_key)
    rooms = {room_of(found.scene_id) for found in answered(calibration, answer_key)}
    calibration = [found for found in calibration if room_of(found.scene_id) in rooms]
    scenes: dict[Split, list[str]] = {
        "development": sorted({found.scene_id for found in development}),
        "calibration": sorted({found.scene_id for found in calibration}),
    }
    require_disjoint_rooms({str(split): ids for split, ids in scenes.items()})
    table = tabulate(development, rounds, answer_key)
    alignment = fit_alignment(table, fusion.name)
    asked = fuse(tabulate(calibration, rounds, answer_key), alignment)
    fused = asked.subset(asked.mapped[:, 0] >= 0)
    sequence = gate_sequence(
        fuse(table, alignment), fused.room_count, rule.epsilon, rule.delta, rng_for(seed, "power")
    )
    by_rule = {
        name: [None if math.isinf(q) else q for q in rule.named(name).thresholds(fused, sequence)]
        for name in RULE_NAMES
    }
    return Calibration(
        **alignment.model_dump(),
        **rule.model_dump(exclude={"name"}),
        rule=rule.name,
        rounds=rounds,
        thresholds=by_rule[rule.name],
        thresholds_by_rule=by_rule,
        gate_sequence=sequence,
        scenes=scenes,
        # Of every question, like a test room's. A mean of fewer would look like a shift.
        room_scores=room_scores(asked).tolist(),
    )
