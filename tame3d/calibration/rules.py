"""The four stopping rules: what each guarantees, needs and computes."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import Literal, TypeAlias, get_args

from pydantic import Field

from tame3d.calibration import thresholds
from tame3d.calibration.fusion import Fused
from tame3d.settings import Settings

RuleName: TypeAlias = Literal["conformal_sets", "scene_risk", "question_risk", "selective_risk"]
RULE_NAMES: tuple[RuleName, ...] = get_args(RuleName)


class Rule(Settings):
    name: RuleName = "conformal_sets"
    alpha: float = Field(0.1, gt=0, lt=1)
    epsilon: float = Field(0.3, ge=0.0001, lt=1)
    delta: float = Field(0.1, gt=0, lt=1)

    def named(self, name: RuleName) -> "Rule":
        """Another rule at the same levels."""
        return self.model_copy(update={"name": name})

    @property
    def bounded_metric(self) -> str:
        metrics = {"question_risk": "scene_joint_error", "selective_risk": "scene_selective_error"}
        return metrics.get(self.name, "scene_error")

    @property
    def level(self) -> float:
        return self.epsilon if self.name == "selective_risk" else self.alpha

    def guarantee(self) -> str:
        level = f"{100 * self.level:g}%"
        match self.name:
            case "conformal_sets" | "scene_risk":
                return f"The chance that a new scene gets any wrong answer is at most {level}."
            case "question_risk":
                return (
                    f"On average, at most {level} of a new scene's questions are answered wrongly."
                )
            case "selective_risk":
                return (
                    f"With {100 * (1 - self.delta):g}% confidence, on average at most {level} "
                    "of the answers given in a new scene are wrong."
                )

    def scenes_needed(self, rounds: int) -> int:
        """With fewer calibration scenes, even flawless ones, the threshold is infinite."""
        if self.name == "selective_risk":
            best_payoffs = 1 + thresholds.BETS * self.epsilon / (1 - self.epsilon)
            return next(n for n in count(1) if (best_payoffs**n).mean() >= 1 / self.delta)
        shares = rounds if self.name == "conformal_sets" else 1
        return math.ceil(shares / Fraction(str(self.alpha))) - 1

    def thresholds(self, calibration: Fused, gate_sequence: Sequence[float] = ()) -> list[float]:
        """One for each round under `conformal_sets`, and the single gate λ under the others."""
        alpha = Fraction(str(self.alpha))
        match self.name:
            case "conformal_sets":
                return thresholds.conformal_sets(calibration, alpha)
            case "scene_risk":
                return [thresholds.scene_risk(calibration, alpha)]
            case "question_risk":
                return [thresholds.question_risk(calibration, alpha)]
            case "selective_risk":
                levels = (self.epsilon, self.delta)
                return [thresholds.selective_risk(calibration, *levels, gate_sequence)]
