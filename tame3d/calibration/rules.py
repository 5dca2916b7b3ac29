"""The stopping rules: what each guarantees, needs and computes."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from tame3d.calibration import thresholds
from tame3d.calibration.fusion import Fused
from tame3d.errors import warn
from tame3d.records.record import Record
from tame3d.records.scores import Floats
from tame3d.settings import Settings

RULE_NAMES = ("conformal_sets", "scene_risk", "question_risk", "selective_risk")
LEVEL_NAMES = ("alpha", "epsilon", "delta")

# 1 − 0.9 is not 0.1 in floating point, and would need one more scene.
Level = Annotated[float, AfterValidator(lambda level: float(f"{level:.12g}")), Field(gt=0, lt=1)]


class Terms(Record):
    """What a rule promises, and what it needs for that."""

    guarantee: str
    bounded_metric: str  # a key of `metrics.json`'s `test`
    level: float
    scenes_needed: int  # with fewer calibration scenes, even flawless ones, nothing is certified
    per_kind: bool = False  # the level holds in each of `by_kind`, and not for `test` as a whole

    @property
    def bounds_any_error(self) -> bool:
        """Whether one wrong answer spoils a scene, so that the risk grows with its size."""
        return self.bounded_metric == "scene_error"

    def qualified(self, per_kind: bool, partial_credit: bool) -> "Terms":
        """Add what the guarantee means for each kind of question, and for fractional verdicts."""
        sentences = [self.guarantee]
        if per_kind:
            sentences.append(
                "This holds for each kind of question separately, not for all at once."
            )
        if partial_credit and self.bounds_any_error:
            sentences.append("An answer that scores below 1 counts as wrong.")
        elif partial_credit:
            sentences.append("An answer that scores s counts as 1 − s of a wrong one.")
        return self.model_copy(update={"guarantee": " ".join(sentences), "per_kind": per_kind})


class Rule(Settings):
    """A stopping rule with its levels: an option of the `rule` group.

    To add a confidence gate, subclass it with another `name`, `terms` and `thresholds`.

    Args:
        name: `conformal_sets` and `scene_risk` bound the chance of any wrong answer in a scene,
            `question_risk` the share of its questions that are answered wrongly, and
            `selective_risk` the share of its answers that are wrong.
        alpha: The bound of the first three.
        epsilon: The bound of `selective_risk`.
        delta: The chance that a calibration of `selective_risk` misses its bound.
        per_kind: Keep the bound for each kind of question separately.

    Raises:
        pydantic.ValidationError: If the name is unknown, or a level is not between 0 and 1.

    Example:
        >>> Rule(name="question_risk", alpha=0.05).terms(rounds=1).scenes_needed
        19
    """

    name: str = "conformal_sets"
    alpha: Level = 0.1
    epsilon: Level = Field(0.3, ge=0.0001)
    delta: Level = 0.1
    per_kind: bool = False

    @model_validator(mode="after")
    def _name_has_one_meaning(self) -> Self:
        if (self.name in RULE_NAMES) != (type(self) is Rule):
            raise ValueError(
                f"the built-in rules are {', '.join(RULE_NAMES)}; "
                "any other needs its own name and its own class"
            )
        inherited = [n for n in ("terms", "thresholds") if getattr(type(self), n) is vars(Rule)[n]]
        if inherited and type(self) is not Rule:
            raise ValueError(f"rule {self.name} must define {' and '.join(inherited)}")
        return self

    def named(self, name: str) -> "Rule":
        """Return this rule, or a built-in one at the same levels."""
        levels = self.model_dump(include={*LEVEL_NAMES, "per_kind"})
        return self if name == self.name else Rule(name=name, **levels)

    def warn_of_unused_levels(self, stated: Iterable[str] | None = None) -> None:
        """Warn of a level that the user stated and that plays no part in this rule's bound.

        By default, the stated levels are those that were passed to the constructor.
        """
        if stated is None:
            stated = self.model_fields_set
            if stated.issuperset(LEVEL_NAMES):  # as a stored or composed config fills them in
                stated = {"alpha"} if self.alpha != Rule().alpha else set()
        used = ["epsilon", "delta"] if self.name == "selective_risk" else ["alpha"]
        unused = sorted({*stated} & {*LEVEL_NAMES} - {*used})
        if unused and self.name in RULE_NAMES:
            level = f"{used[0]}, here {getattr(self, used[0]):g}"
            warn(f"{self.name} does not use {' or '.join(unused)}; its level is {level}.")

    def terms(self, rounds: int) -> Terms:
        """Return the rule's guarantee, for episodes of this many rounds."""
        level = self.epsilon if self.name == "selective_risk" else self.alpha
        percent = f"{100 * level:g}%"
        shares = rounds if self.name == "conformal_sets" else 1
        needed = math.ceil(shares / Fraction(str(self.alpha))) - 1
        metric = "scene_error"
        words = f"The chance that a new scene gets any wrong answer is at most {percent}."
        if self.name == "question_risk":
            metric = "scene_joint_error"
            words = (
                f"On average, at most {percent} of a new scene's questions are answered wrongly."
            )
        elif self.name == "selective_risk":
            metric = "scene_selective_error"
            words = (
                f"With {100 * (1 - self.delta):g}% confidence, on average at most {percent} "
                "of the answers given in a new scene are wrong."
            )
            best_payoffs = 1 + thresholds.BETS * self.epsilon / (1 - self.epsilon)
            needed = next(n for n in count(1) if (best_payoffs**n).mean() >= 1 / self.delta)
        return Terms(guarantee=words, bounded_metric=metric, level=level, scenes_needed=needed)

    def thresholds(self, calibration: Fused, gate_sequence: Sequence[float] = ()) -> list[float]:
        """Compute the gate λ, or `conformal_sets`' q for each round; inf certifies nothing."""
        return [float(each) for each in self._solve(calibration, gate_sequence, False)[0]]

    def left_out_thresholds(self, calibration: Fused, gate_sequence: Sequence[float]) -> Floats:
        """Compute a row for each room: the `thresholds` that all the other rooms give."""
        if self.name in RULE_NAMES:
            return self._solve(calibration, gate_sequence, True)
        others = (calibration.subset(calibration.room != n) for n in range(calibration.room_count))
        return np.array([self.thresholds(rest, gate_sequence) for rest in others])

    def _solve(self, fused: Fused, sequence: Sequence[float], leave_one_out: bool) -> Floats:
        if self.name == "selective_risk":
            levels = (self.epsilon, self.delta)
            return thresholds.selective_risk(fused, *levels, sequence, leave_one_out)
        solvers = {
            "conformal_sets": thresholds.conformal_sets,
            "scene_risk": thresholds.scene_risk,
            "question_risk": thresholds.question_risk,
        }
        return solvers[self.name](fused, Fraction(str(self.alpha)), leave_one_out)
