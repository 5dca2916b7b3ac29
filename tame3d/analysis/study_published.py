"""The paper's figures for the five-seed study, and how ours are compared with them."""

import math
from dataclasses import dataclass
from pathlib import Path

from tame3d.analysis.summary.statistics import Spread
from tame3d.records.hashes import flatten
from tame3d.records.storage import read_json

PUBLISHED_SETTING = {"budget": 2, "alpha": 0.1}

_SEEDS = 5
_NOT_RATES = ("set_size", "acquisitions")


@dataclass(frozen=True)
class Finding:
    """The paper found the figure at `higher` above the one at `lower`."""

    claim: str
    comparison: str
    higher: str
    lower: str


FINDINGS = (
    Finding(
        "Alignment helps",
        "Forced accuracy, aligned less unscaled fusion",
        "test.aligned_fusion.forced_accuracy",
        "test.unscaled_fusion.forced_accuracy",
    ),
    Finding(
        "Adaptive stopping saves observations",
        "Acquisitions, fixed at round 2 less adaptive",
        "test.fixed_2.acquisitions",
        "test.adaptive.acquisitions",
    ),
    Finding(
        "Coverage falls under shift",
        "Adaptive coverage, clean less shifted",
        "test.adaptive.coverage",
        "shift.adaptive.coverage",
    ),
)


def published() -> dict[str, Spread]:
    """Read the figures that the paper published for the five-seed study.

    Returns:
        Each figure's `mean`, `sd` and `n` by its dotted key in `study`. Rates are fractions.

    Example:
        >>> published()["test.adaptive.coverage"].mean
    """
    content = read_json(Path(__file__).with_suffix(".json"))
    figures = {}
    for key, (mean, sd) in flatten({part: content[part] for part in ("test", "shift")}).items():
        scale = 1 if key.endswith(_NOT_RATES) else 100
        figures[key] = Spread(mean=mean / scale, sd=sd / scale, n=_SEEDS)
    return figures


def differs(ours: Spread, theirs: Spread) -> bool:
    """Compare two means by Welch's t-test, two-sided at 5%. One seed never differs."""
    if ours.mean is None or theirs.mean is None or ours.sd is None or theirs.sd is None:
        return False
    a, b = ours.sd**2 / ours.n, theirs.sd**2 / theirs.n
    if a + b == 0:
        return ours.mean != theirs.mean
    freedom = (a + b) ** 2 / (a**2 / (ours.n - 1) + b**2 / (theirs.n - 1))
    return abs(ours.mean - theirs.mean) > _critical_t(freedom) * math.sqrt(a + b)


def verdict(gap: Spread) -> str:
    """Say whether a finding replicates, from the 95% interval of its gap, paired by seed."""
    if gap.mean is None or gap.sd is None:
        return "needs two seeds"
    if abs(gap.mean) <= _critical_t(gap.n - 1) * gap.sd / math.sqrt(gap.n):
        return "not replicated: no clear difference"
    return "replicates" if gap.mean > 0 else "not replicated: reversed"


def _critical_t(freedom: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 0.975))
