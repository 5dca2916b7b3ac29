"""From development and calibration scores to everything that deciding needs."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from tame3d.calibration.alarm import room_scores
from tame3d.calibration.alignment import fit_alignment
from tame3d.calibration.fusion import Alignment, Fused, Fusion, fuse
from tame3d.calibration.giving_up import fit_floors
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import RULE_NAMES, Rule, Terms
from tame3d.calibration.stopping import Stops, stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.records.record import Record
from tame3d.records.scores import Floats, is_text
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, require_disjoint_rooms

Thresholds: TypeAlias = list[float | None]  # null is infinite


class LeftOutThresholds(Record):
    """For each calibration room, the thresholds that all the other rooms give."""

    rooms: list[str]
    by_rule: dict[str, list[Thresholds]]  # a list over the rooms for each of a rule's thresholds


class Calibration(Alignment):
    """The content of `calibration.json`."""

    rule: str
    alpha: float
    epsilon: float
    delta: float
    rounds: int
    thresholds: Thresholds
    thresholds_by_rule: dict[str, Thresholds]
    gate_sequence: list[float]  # the walk of `selective_risk`, fixed on development
    scenes: dict[Split, list[str]]
    room_scores: list[float]  # the calibration rooms', for the shift alarm
    own_terms: Terms | None = None  # of a rule that is not built in
    withhold: bool = False  # questions that were not understood get no answer
    withholding_thresholds: Thresholds | None = None  # the chosen rule's, if they get none
    give_up_floors: dict[str, list[float]] = {}  # by rule, for each round but the last
    left_out: LeftOutThresholds | None = None

    def terms(self, rule: str | None = None) -> Terms:
        """What the chosen rule promises, or another `rule` at the same levels."""
        name = rule or self.rule
        if name == self.rule and self.own_terms:
            return self.own_terms
        levels = {"alpha": self.alpha, "epsilon": self.epsilon, "delta": self.delta}
        return Rule(name=name, **levels).terms(self.rounds)

    def withholding(self) -> "Calibration":
        """The calibration under which a question that was not understood gets no answer."""
        thresholds = self.withholding_thresholds or self.thresholds
        changes = {"thresholds": thresholds, "thresholds_by_rule": {self.rule: thresholds}}
        return self.model_copy(update=changes | {"withhold": True, "left_out": None})

    def void(self) -> "Calibration":
        """The same fusion with every threshold infinite, for a policy that has since changed."""
        by_rule = {name: [None] * len(each) for name, each in self.thresholds_by_rule.items()}
        gone: dict[str, object] = {
            "withholding_thresholds": None,
            "left_out": None,
            "room_scores": [],
        }
        changes = {"thresholds": by_rule[self.rule], "thresholds_by_rule": by_rule}
        return self.model_copy(update=changes | gone)

    def fused(self, graded: GradedScores) -> Fused:
        return fuse(graded, self, self.withhold)

    def limits(self, rule: str | None = None) -> list[float]:
        """The thresholds for a new room, of the chosen rule or another, with inf for null."""
        name = rule or self.rule
        return _with_infinities(
            self.thresholds if name == self.rule else self.thresholds_by_rule[name]
        )

    def thresholds_for(self, graded: GradedScores, rule: str | None = None) -> Floats:
        """A row of thresholds for each question. A calibration room gets those that left it out."""
        name = rule or self.rule
        by_room = np.tile(self.limits(name), (len(graded.rooms), 1))
        if self.left_out:
            index = {room: number for number, room in enumerate(self.left_out.rooms)}
            rows = np.array([index.get(room, -1) for room in graded.rooms], np.int64)
            left_out = np.transpose([_with_infinities(t) for t in self.left_out.by_rule[name]])
            by_room[rows >= 0] = left_out[rows[rows >= 0]]
        return by_room[graded.room]

    def apply(
        self, graded: GradedScores, fused: Fused, rule: str | None = None
    ) -> tuple[Fused, Stops]:
        """The rounds that a rule takes of `fused(graded)`, and where it stops in them."""
        name = rule or self.rule
        taken = fused.giving_up(self.give_up_floors.get(name, ()))
        return taken, stop(name, self.thresholds_for(graded, name), taken)


def calibrate(
    development: GradedScores,
    calibration: GradedScores,
    rule: Rule,
    fusion: Fusion,
    *,
    seed: int,
    give_up: bool = False,
    withhold: bool = False,
    leave_one_out: bool = False,
) -> Calibration:
    """Fit the fusion on `development`, then every rule's thresholds on `calibration`.

    Only questions with answers are fitted on. Without any, T = 1 and thresholds are infinite.
    `give_up` fits when to stop looking, and `withhold` answers no question that was not understood.
    `leave_one_out` adds, for each calibration room, the thresholds that the others give.
    """
    require_disjoint_rooms(
        {"development": development.rooms, "calibration": calibration.rooms}, str
    )
    development = development.answered()
    calibration = calibration.subset(
        np.isin(calibration.room, calibration.room[calibration.has_answer])
    )
    alignment, known = fit_alignment(development, fusion), calibration.has_answer
    rules = [rule.named(name) for name in dict.fromkeys((*RULE_NAMES, rule.name))]

    def fused_and_sequence(withhold: bool) -> tuple[Fused, Fused, list[float]]:
        developed, asked = (fuse(each, alignment, withhold) for each in (development, calibration))
        power = (asked.room_count, rule.epsilon, rule.delta, rng_for(seed, "power"))
        return developed, asked, gate_sequence(developed, *power)

    developed, asked, sequence = fused_and_sequence(withhold)
    floors = {each.name: fit_floors(developed, each, sequence) for each in rules if give_up}
    answered = asked.subset(known)
    taken = {each.name: answered.giving_up(floors.get(each.name, ())) for each in rules}
    by_rule = {each.name: _nullable(each.thresholds(taken[each.name], sequence)) for each in rules}
    left_out = None
    if leave_one_out and answered.room_count:
        columns = {e.name: e.left_out_thresholds(taken[e.name], sequence).T.tolist() for e in rules}
        left_out = LeftOutThresholds(
            rooms=calibration.rooms.tolist(),
            by_rule={name: list(map(_nullable, each)) for name, each in columns.items()},
        )
    withholding = None
    if not withhold and any(is_text(s.scores.withheld).any() for s in (development, calibration)):
        _, understood, its_sequence = fused_and_sequence(True)
        understood = understood.subset(known).giving_up(floors.get(rule.name, ()))
        withholding = _nullable(rule.thresholds(understood, its_sequence))
    rounds = calibration.scores.rounds
    return Calibration(
        **alignment.model_dump(),
        **rule.model_dump(include={"alpha", "epsilon", "delta"}),
        rule=rule.name,
        rounds=rounds,
        thresholds=by_rule[rule.name],
        thresholds_by_rule=by_rule,
        gate_sequence=sequence,
        scenes={
            "development": sorted(set(development.scores.scene_ids)),
            "calibration": sorted(set(calibration.scores.scene_ids)),
        },
        # Of every question, like a test room's. A mean of fewer would look like a shift.
        room_scores=room_scores(asked).tolist(),
        own_terms=None if rule.name in RULE_NAMES else rule.terms(rounds),
        withhold=withhold,
        withholding_thresholds=withholding,
        give_up_floors=floors,
        left_out=left_out,
    )


def _nullable(thresholds: Iterable[float]) -> Thresholds:
    return [None if math.isinf(threshold) else threshold for threshold in thresholds]


def _with_infinities(thresholds: Thresholds) -> list[float]:
    return [math.inf if threshold is None else threshold for threshold in thresholds]
