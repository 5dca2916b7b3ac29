"""Every rule's thresholds for one set of questions: all of them, or those of one kind."""

import math
from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np

from tame3d.calibration.fusion import Fused
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import Rule
from tame3d.errors import InputError
from tame3d.records.record import Record
from tame3d.records.scores import Floats, Texts
from tame3d.records.splits import room_of

Thresholds: TypeAlias = list[float | None]  # null is infinite


class LeftOutThresholds(Record):
    """For each calibration room, the thresholds that all the other rooms give."""

    rooms: list[str]
    by_rule: dict[str, list[Thresholds]]  # a list over the rooms for each of a rule's thresholds


class RuleThresholds(Record):
    """The thresholds that a set of calibration questions gives."""

    thresholds: Thresholds  # the chosen rule's
    thresholds_by_rule: dict[str, Thresholds]
    gate_sequence: list[float]  # what `selective_risk` tested, fixed on development
    room_sizes: list[int] = []  # the number of these questions in each calibration room
    withholding_thresholds: Thresholds | None = None  # the chosen rule's, had it withheld
    left_out: LeftOutThresholds | None = None

    def for_rooms(self, rooms: Texts, rule: str, is_chosen: bool) -> Floats:
        """Return a row of thresholds for each room. A calibration room's leave it out."""
        stored = self.thresholds if is_chosen else self.thresholds_by_rule[rule]
        by_room = np.tile(with_infinities(stored), (len(rooms), 1))
        if self.left_out:
            index = {room: number for number, room in enumerate(self.left_out.rooms)}
            # Version 0.2 stored a ScanNet room under its whole path.
            index = {room_of(room): number for room, number in index.items()} | index
            rows = np.array([index.get(room, -1) for room in rooms], np.int64)
            left_out = np.transpose([with_infinities(t) for t in self.left_out.by_rule[rule]])
            by_room[rows >= 0] = left_out[rows[rows >= 0]]
        return by_room

    def for_withholding(self, rule: str) -> Self:
        """Keep the thresholds that the chosen `rule` has for a new room under withholding."""
        thresholds = self.withholding_thresholds or self.thresholds
        changes = {"thresholds": thresholds, "thresholds_by_rule": {rule: thresholds}}
        return self.model_copy(update=changes | {"left_out": None})

    def made_infinite(self) -> Self:
        """Return a copy that certifies nothing."""
        by_rule = {name: [None] * len(each) for name, each in self.thresholds_by_rule.items()}
        changes = {"thresholds": [None] * len(self.thresholds), "thresholds_by_rule": by_rule}
        return self.model_copy(update=changes | {"withholding_thresholds": None, "left_out": None})

    @property
    def certifies_some_rooms_only(self) -> bool:
        """Whether `selective_risk` is finite for some left-out rooms and infinite for others."""
        [gates] = self.left_out.by_rule["selective_risk"] if self.left_out else [[]]
        return 0 < gates.count(None) < len(gates)


def fit_thresholds(
    chosen: str,
    rules: Sequence[Rule],
    calibration: GradedScores,
    fused: Fused,
    gate_sequence: list[float],
    floors: Mapping[str, Sequence[float]],
    leave_one_out: bool = False,
) -> RuleThresholds:
    """Compute each rule's thresholds, among which are those of the `chosen` one.

    `fused` holds the scores of `calibration`, each of whose rooms has a true answer.
    """
    labelled, by_rule, left_out = fused.labelled(), {}, {}
    for rule in rules:
        # Where any error spoils a room, a question without a true answer has to count as one.
        counted = fused if rule.terms(calibration.scores.rounds).bounds_any_error else labelled
        taken = counted.giving_up(floors.get(rule.name, ()))
        by_rule[rule.name] = _to_stored(rule, rule.thresholds(taken, gate_sequence))
        if leave_one_out and taken.room_count:
            columns = rule.left_out_thresholds(taken, gate_sequence).T.tolist()
            left_out[rule.name] = [_to_stored(rule, column) for column in columns]
    rooms = calibration.rooms.tolist()
    return RuleThresholds(
        thresholds=by_rule[chosen],
        thresholds_by_rule=by_rule,
        gate_sequence=gate_sequence,
        room_sizes=np.bincount(fused.room).tolist(),
        left_out=LeftOutThresholds(rooms=rooms, by_rule=left_out) if left_out else None,
    )


def with_infinities(thresholds: Thresholds) -> list[float]:
    return [math.inf if threshold is None else threshold for threshold in thresholds]


def with_nulls(thresholds: Sequence[float]) -> Thresholds:
    return [None if math.isinf(threshold) else threshold for threshold in thresholds]


def _to_stored(rule: Rule, thresholds: Sequence[float]) -> Thresholds:
    # A negative gate would accept a round that has no answer.
    if not (len(thresholds) and all(threshold >= 0 for threshold in thresholds)):
        raise InputError(f"rule {rule.name} must give a list of one threshold that is 0 or more")
    return with_nulls(thresholds)
