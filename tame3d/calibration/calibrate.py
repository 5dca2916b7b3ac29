"""From development and calibration scores to everything that deciding needs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from tame3d.calibration.alarm import room_scores
from tame3d.calibration.alignment import fit_alignment
from tame3d.calibration.fusion import Alignment, Fused, Fusion, fuse
from tame3d.calibration.giving_up import fit_floors
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import LEVEL_NAMES, RULE_NAMES, Rule, Terms
from tame3d.calibration.scene_sizes import describe_excess, require_labels
from tame3d.calibration.stopping import Stops, stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, MismatchError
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
    room_sizes: list[int] = []  # their numbers of questions
    own_terms: Terms | None = None  # of a rule that is not built in
    withhold: bool = False  # questions that were not understood get no answer
    withholding_thresholds: Thresholds | None = None  # the chosen rule's, if they get none
    give_up_floors: dict[str, list[float]] = {}  # by rule, for each round but the last
    left_out: LeftOutThresholds | None = None
    uncertified: list[str] = []  # why it does not apply to the run that holds it

    def terms(self, rule: str | None = None) -> Terms:
        """Return what the chosen rule promises, or another `rule` at the same levels."""
        name = rule or self.rule
        levels = {level: getattr(self, level) for level in LEVEL_NAMES}
        own_terms = self.own_terms if name == self.rule else None
        terms = own_terms or Rule(name=name, **levels).terms(self.rounds)
        if self.uncertified:
            return terms.model_copy(update={"guarantee": self.why_uncertified})
        return terms

    @property
    def why_uncertified(self) -> str:
        return " ".join(["Uncertified.", *self.uncertified])

    def withholding(self) -> "Calibration":
        """Return the calibration that answers no question that was not understood."""
        thresholds = self.withholding_thresholds or self.thresholds
        changes = {"thresholds": thresholds, "thresholds_by_rule": {self.rule: thresholds}}
        return self.model_copy(update=changes | {"withhold": True, "left_out": None})

    def void(self, reasons: Sequence[str] = ()) -> "Calibration":
        """Return the same fusion with every threshold infinite, so that it only gives guesses."""
        by_rule = {name: [None] * len(each) for name, each in self.thresholds_by_rule.items()}
        gone: dict[str, object] = {
            "withholding_thresholds": None,
            "left_out": None,
            "room_scores": [],
            "give_up_floors": {},
            "uncertified": list(reasons),
        }
        changes = {"thresholds": by_rule[self.rule], "thresholds_by_rule": by_rule}
        return self.model_copy(update=changes | gone)

    def matched(self, graded: GradedScores) -> GradedScores:
        """Return another run's scores, with their experts named as in this calibration.

        Experts from files must have the same names in the same order, unless there is only one.
        A run's experts are identified by its fingerprint, whatever its folder is called.
        """
        ours, theirs = list(self.temperatures), graded.scores.experts
        files = [name for name, form in graded.scores.forms.items() if not form.startswith("run ")]
        mismatched = (
            (len(files) > 1 and new in files and not _is_same_file(old, new))
            or (new in ours and new != old)
            for old, new in zip(ours, theirs, strict=False)
        )
        if len(ours) != len(theirs) or any(mismatched):
            raise MismatchError(
                f"the calibration's experts are {', '.join(ours)}, in that order, but this run's "
                f"are {', '.join(theirs)}; give each model's file the same name and place"
            )
        if self.kinds and len(graded) and not any(graded.kinds):
            raise MismatchError(
                f"the calibration scores a question by its kind ({', '.join(self.kinds[:5])}), but "
                "these questions have none; give them the same `kind` or `question` column"
            )
        return replace(graded, scores=graded.scores.renamed(ours))

    def fused(self, graded: GradedScores) -> Fused:
        """Fuse the scores, with no confidence in what this calibration withholds."""
        return fuse(graded, self, self.withhold)

    def limits(self, rule: str | None = None) -> list[float]:
        """Return a rule's thresholds for a new room, with inf for null."""
        name = rule or self.rule
        return _with_infinities(
            self.thresholds if name == self.rule else self.thresholds_by_rule[name]
        )

    def thresholds_for(self, graded: GradedScores, rule: str | None = None) -> Floats:
        """Return thresholds for each question. A calibration room gets those that left it out."""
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
        """Return the rounds that a rule takes of `fused(graded)`, and where it stops in them."""
        name = rule or self.rule
        taken = fused.giving_up(self.give_up_floors.get(name, ()))
        stops = stop(name, self.thresholds_for(graded, name), taken)
        return taken, replace(stops, borderline=self.is_borderline(name))

    def is_borderline(self, rule: str | None = None) -> bool:
        """Return whether `selective_risk` certifies only when some of the rooms are left out.

        Those are the rooms with the most errors. As only they get answers, the error among the
        answers is then far above the one that the rule bounds.
        """
        if (rule or self.rule) != "selective_risk" or not self.left_out:
            return False
        [gates] = self.left_out.by_rule["selective_risk"]
        return 0 < gates.count(None) < len(gates)

    def size_mismatch(self, sizes: Sequence[int]) -> str | None:
        """Say why the guarantee fails for new rooms with these numbers of questions, if it does."""
        if self.uncertified or not self.terms().bounds_any_error:
            return None
        return describe_excess(self.rule, self.room_sizes, sizes)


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

    Args:
        development: Scores from `grade`. Without true answers, every temperature is 1.
        calibration: Scores of other rooms. With too few of them, the thresholds are infinite.
        rule: The rule that decides, and the levels of all rules.
        fusion: How the experts are fused.
        seed: Seeds the choice of `selective_risk`'s sequence.
        give_up: Also fit when to stop looking.
        withhold: Answer no question that was not understood.
        leave_one_out: Add, for each calibration room, the thresholds that the others give.

    Returns:
        Everything that `decide` and `evaluate` need.

    Raises:
        MismatchError: If a room is in both splits.
        InputError: If the rule bounds any error in a scene, and many true answers are missing.

    Example:
        >>> calibration = calibrate(development, held_out, Rule(alpha=0.2), Fusion(), seed=0)
    """
    require_disjoint_rooms(
        {"development": development.rooms, "calibration": calibration.rooms}, str
    )
    development = development.answered()
    calibration = calibration.subset(
        np.isin(calibration.room, calibration.room[calibration.has_answer])
    )
    require_labels(rule, calibration)
    rule.warn_of_unused_levels()
    alignment, known = fit_alignment(development, fusion), calibration.has_answer
    rounds, rooms = calibration.scores.rounds, calibration.rooms.tolist()
    rules = {name: rule.named(name) for name in (*RULE_NAMES, rule.name)}

    def fused_splits(withhold: bool) -> tuple[Fused, Fused, list[float]]:
        """Fuse development and calibration, and choose the sequence of `selective_risk`."""
        developed, asked = (fuse(each, alignment, withhold) for each in (development, calibration))
        power = (asked.room_count, rule.epsilon, rule.delta, rng_for(seed, "power"))
        return developed, asked, gate_sequence(developed, *power)

    def calibrated_on(each: Rule, fused: Fused) -> Fused:
        """Select the questions and rounds that set a rule's thresholds."""
        counted = fused if each.terms(rounds).bounds_any_error else fused.subset(known)
        return counted.giving_up(floors.get(each.name, ()))

    developed, asked, sequence = fused_splits(withhold)
    floors: dict[str, list[float]] = {}
    by_rule, left_out = {}, {}
    for name, each in rules.items():
        if give_up:
            floors[name] = fit_floors(developed, each, sequence)
        taken = calibrated_on(each, asked)
        by_rule[name] = _stored(each, each.thresholds(taken, sequence))
        if leave_one_out and taken.room_count:
            columns = each.left_out_thresholds(taken, sequence).T.tolist()
            left_out[name] = [_stored(each, column) for column in columns]

    withholding = None
    if not withhold and any(is_text(s.scores.withheld).any() for s in (development, calibration)):
        _, understood, its_sequence = fused_splits(True)
        withholding = _stored(rule, rule.thresholds(calibrated_on(rule, understood), its_sequence))
    return Calibration(
        **alignment.model_dump(),
        **rule.model_dump(include={*LEVEL_NAMES}),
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
        room_sizes=np.bincount(asked.room).tolist(),
        own_terms=None if rule.name in RULE_NAMES else rule.terms(rounds),
        withhold=withhold,
        withholding_thresholds=withholding,
        give_up_floors=floors,
        left_out=LeftOutThresholds(rooms=rooms, by_rule=left_out) if left_out else None,
    )


def _is_same_file(name: str, other: str) -> bool:
    """Return whether two experts' names agree, where one may include more of its folders."""
    return f"/{name}".endswith(f"/{other}") or f"/{other}".endswith(f"/{name}")


def _stored(rule: Rule, thresholds: Sequence[float]) -> Thresholds:
    """Replace inf by null. Refuse a negative gate, which would accept a round without an answer."""
    if not (len(thresholds) and all(threshold >= 0 for threshold in thresholds)):
        raise InputError(f"rule {rule.name} must give a list of one threshold that is 0 or more")
    return [None if math.isinf(threshold) else threshold for threshold in thresholds]


def _with_infinities(thresholds: Thresholds) -> list[float]:
    return [math.inf if threshold is None else threshold for threshold in thresholds]
