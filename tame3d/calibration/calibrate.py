"""From development and calibration scores to everything that deciding needs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from tame3d.calibration.alarm import room_scores
from tame3d.calibration.alignment import fit_alignment
from tame3d.calibration.fusion import Alignment, Fused, Fusion, fuse
from tame3d.calibration.giving_up import fit_floors
from tame3d.calibration.grading import GradedScores, rows_by_kind
from tame3d.calibration.rule_thresholds import RuleThresholds, fit_thresholds, with_infinities
from tame3d.calibration.rules import LEVEL_NAMES, RULE_NAMES, Rule, Terms
from tame3d.calibration.scene_sizes import describe_excess, require_labels
from tame3d.calibration.stopping import Stops, stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, MismatchError
from tame3d.records.scores import RUN_FORM, Bools, Floats, Ints, is_text
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, require_disjoint_rooms

_MOST_KINDS = 200


class Calibration(Alignment, RuleThresholds):
    """The content of `calibration.json`."""

    rule: str
    alpha: float
    epsilon: float
    delta: float
    rounds: int
    scenes: dict[Split, list[str]]
    room_scores: list[float]  # the calibration rooms', for the shift alarm
    own_terms: Terms | None = None  # of a rule that is not built in
    withhold: bool = False  # questions that were not understood get no answer
    give_up_floors: dict[str, list[float]] = {}  # by rule, for each round but the last
    # Under `rule.per_kind`. The overall thresholds are then infinite, and serve any other kind.
    by_kind: dict[str, RuleThresholds] = {}
    partial_credit: bool = False  # whether a judge gave scores between 0 and 1
    other_half: "Calibration | None" = None
    uncertified: list[str] = []  # why it does not apply to the run that holds it

    def terms(self, rule: str | None = None) -> Terms:
        """Return what the chosen rule promises, or another `rule` at the same levels."""
        name = rule or self.rule
        levels = {level: getattr(self, level) for level in LEVEL_NAMES}
        own_terms = self.own_terms if name == self.rule else None
        terms = own_terms or Rule(name=name, **levels).terms(self.rounds)
        if self.uncertified:
            return terms.model_copy(update={"guarantee": self.why_uncertified})
        return terms.qualified(bool(self.by_kind), self.partial_credit)

    @property
    def why_uncertified(self) -> str:
        return " ".join(["Uncertified.", *self.uncertified])

    def withholding(self) -> "Calibration":
        """Return the calibration that answers no question that was not understood."""
        by_kind = {kind: each.for_withholding(self.rule) for kind, each in self.by_kind.items()}
        changes = {"withhold": True, "by_kind": by_kind, "other_half": None}
        return self.for_withholding(self.rule).model_copy(update=changes)

    def void(self, reasons: Sequence[str] = ()) -> "Calibration":
        """Return the same fusion with every threshold infinite, so that it only gives guesses."""
        changes: dict[str, object] = {
            "room_scores": [],
            "give_up_floors": {},
            "by_kind": {},
            "other_half": None,
            "uncertified": list(reasons),
        }
        return self.made_infinite().model_copy(update=changes)

    def matched(self, graded: GradedScores) -> GradedScores:
        """Return another run's scores, with their experts named as in this calibration.

        Experts from files must have the same names in the same order, unless there is only one.
        A run's experts are identified by its fingerprint, whatever its folder is called.
        """
        ours, theirs = list(self.temperatures), graded.scores.experts
        files = [
            name for name, form in graded.scores.forms.items() if not form.startswith(RUN_FORM)
        ]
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
        if graded.scores.rounds > self.rounds:
            raise MismatchError(
                f"the calibration covers {self.rounds} round(s), but these questions have up to "
                f"{graded.scores.rounds}; each further round is another chance of a wrong answer"
            )
        if (kinds := self.kinds or [*self.by_kind]) and len(graded) and not any(graded.kinds):
            raise MismatchError(
                f"the calibration scores a question by its kind ({', '.join(kinds[:5])}), but "
                "these questions have none; give them the same `kind` or `question` column"
            )
        return replace(graded, scores=graded.scores.renamed(ours))

    def fused(self, graded: GradedScores) -> Fused:
        """Fuse the scores, with no confidence in what this calibration withholds."""
        return fuse(graded, self, self.withhold)

    def limits(self, rule: str | None = None) -> list[float]:
        """Return a rule's thresholds for a new room, with inf for null."""
        name = rule or self.rule
        return with_infinities(
            self.thresholds if name == self.rule else self.thresholds_by_rule[name]
        )

    def thresholds_for(self, graded: GradedScores, rule: str | None = None) -> Floats:
        """Return thresholds for each question. A calibration room gets those that left it out."""
        name = rule or self.rule
        thresholds = self.for_rooms(graded.rooms, name, name == self.rule)[graded.room]
        for kind, rows in rows_by_kind(graded.kinds).items() if self.by_kind else ():
            if own := self.by_kind.get(kind):
                by_room = own.for_rooms(graded.rooms, name, name == self.rule)
                thresholds[rows] = by_room[graded.room[rows]]
        thresholds = thresholds[:, : graded.scores.rounds]
        if self.other_half and (in_other := graded.in_rooms(self.other_rooms)).any():
            thresholds[in_other] = self.other_half.thresholds_for(graded.subset(in_other), name)
        return thresholds

    def apply(
        self, graded: GradedScores, fused: Fused, rule: str | None = None
    ) -> tuple[Fused, Stops]:
        """Return the rounds that a rule takes of `fused(graded)`, and where it stops in them."""
        name = rule or self.rule
        taken = fused.giving_up(self.give_up_floors.get(name, ()))
        stops = stop(name, self.thresholds_for(graded, name), taken)
        used = chain.from_iterable(self.scenes.values())
        # New rooms get the thresholds of all the calibration rooms, with none left out.
        borderline = self.is_borderline(name) and not {*used}.isdisjoint(graded.scores.scene_ids)
        return taken, replace(stops, borderline=borderline)

    def is_borderline(self, rule: str | None = None) -> bool:
        """Return whether `selective_risk` certifies only when some of the rooms are left out.

        Those are the rooms with the most errors. As only they get answers, the error among the
        answers is then far above the one that the rule bounds.
        """
        parts = [self, *self.by_kind.values()]
        return (rule or self.rule) == "selective_risk" and (
            any(part.certifies_some_rooms_only for part in parts)
            or bool(self.other_half and self.other_half.is_borderline(rule))
        )

    def size_mismatch(self, sizes: Sequence[int], kind: str | None = None) -> str | None:
        """Say why the guarantee fails for new rooms with these numbers of questions, if it does.

        Under `rule.per_kind`, give the `kind` and count only its questions.
        """
        if self.uncertified or not self.terms().bounds_any_error:
            return None
        calibrated = self if kind is None else self.by_kind[kind]
        return describe_excess(self.rule, calibrated.room_sizes, sizes)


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
    calibration = calibration.without_unlabelled_rooms()
    require_labels(rule, calibration)
    alignment = fit_alignment(development, fusion)
    rules = [rule.named(name) for name in dict.fromkeys((*RULE_NAMES, rule.name))]
    fused = {withhold: [fuse(each, alignment, withhold) for each in (development, calibration)]}
    if not withhold and any(is_text(s.scores.withheld).any() for s in (development, calibration)):
        fused[True] = [fuse(each, alignment, True) for each in (development, calibration)]

    def choose_sequence(developed: Fused, rooms: int) -> list[float]:
        return gate_sequence(developed, rooms, rule.epsilon, rule.delta, rng_for(seed, "power"))

    floors = {}
    if give_up:
        developed = fused[withhold][0]
        sequence = choose_sequence(developed, len(calibration.rooms))
        floors = {each.name: fit_floors(developed, each, sequence) for each in rules}

    def fit(development_rows: Ints | Bools, rows: Ints | Bools) -> RuleThresholds:
        """Fit the thresholds of some of the questions, and those that withholding would give."""
        graded, fitted = calibration.subset(rows), {}
        for withholds, (developed, asked) in fused.items():
            sequence = choose_sequence(developed.subset(development_rows), len(graded.rooms))
            wanted, leave_out = (rules, leave_one_out) if withholds == withhold else ([rule], False)
            fitted[withholds] = fit_thresholds(
                rule.name, wanted, graded, asked.subset(rows), sequence, floors, leave_out
            )
        withholding = fitted[True].thresholds if len(fitted) > 1 else None
        return fitted[withhold].model_copy(update={"withholding_thresholds": withholding})

    overall = fit(np.ones(len(development), bool), np.ones(len(calibration), bool))
    kinds = _labelled_rows_by_kind(calibration) if rule.per_kind else {}
    rounds = calibration.scores.rounds
    return Calibration(
        **dict(alignment),
        **dict(overall.made_infinite() if rule.per_kind else overall),
        **rule.model_dump(include={*LEVEL_NAMES}),
        rule=rule.name,
        rounds=rounds,
        scenes={
            "development": sorted(set(development.scores.scene_ids)),
            "calibration": sorted(set(calibration.scores.scene_ids)),
        },
        # Of every question, like a test room's. A mean of fewer would look like a shift.
        room_scores=room_scores(fused[withhold][1]).tolist(),
        own_terms=None if rule.name in RULE_NAMES else rule.terms(rounds),
        withhold=withhold,
        give_up_floors=floors,
        by_kind={kind: fit(development.kinds == kind, rows) for kind, rows in kinds.items()},
        partial_credit=calibration.partial_credit is not None,
    )


def _labelled_rows_by_kind(calibration: GradedScores) -> dict[str, Ints]:
    """Select each kind's questions, in the rooms that have a true answer for that kind."""
    by_kind = rows_by_kind(calibration.kinds)
    if [*by_kind] == [""]:
        raise InputError(
            "rule.per_kind needs each question's kind; add a `kind` column, or name one with "
            "data.columns.kind=COLUMN"
        )
    if len(by_kind) > _MOST_KINDS:
        raise InputError(
            f"rule.per_kind takes up to {_MOST_KINDS} kinds of question, but there are "
            f"{len(by_kind):,}; is the `kind` column the one that you meant?"
        )
    return {kind: calibration.in_labelled_rooms(rows) for kind, rows in by_kind.items()}


def _is_same_file(name: str, other: str) -> bool:
    """Return whether two experts' names agree, where one may include more of its folders."""
    return f"/{name}".endswith(f"/{other}") or f"/{other}".endswith(f"/{name}")
