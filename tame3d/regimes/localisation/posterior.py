"""Where the observer may be: a probability for every pose of a grid, and summaries of it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tame3d.geometry.frames import Floats, Pose, WeightedPose, angle_between_deg
from tame3d.regimes.localisation.grid import Grid
from tame3d.regimes.localisation.network import HEADINGS_DEG

SAMPLE_SIZE = 40  # so that weights are short decimals
_NEAR_M = 0.6  # the spread of the kernel that says how near a guess is
_ANSWERED_M = 0.8  # a later guess gains little from poses this near an earlier one
_ALIGNED = np.exp(-((angle_between_deg(HEADINGS_DEG[:, None], HEADINGS_DEG) / 30) ** 2.5))
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Posterior:
    grid: Grid
    probabilities: Floats  # (places, headings)

    def guesses(self, count: int = 1) -> list[Pose]:
        """Pick the pose likeliest to be near the truth, then those that best cover the rest."""
        xs, ys = self.grid.xs, self.grid.ys
        near_x, near_y = (np.exp(-0.5 * ((t[:, None] - t) / _NEAR_M) ** 2) for t in (xs, ys))
        by_place = self.probabilities @ np.ones(len(HEADINGS_DEG), self.probabilities.dtype)
        by_place = by_place.reshape(len(xs), len(ys))
        uncovered, guesses = np.ones(len(HEADINGS_DEG)), []
        for _ in range(count):
            i, j = divmod(int((near_x @ by_place @ near_y).argmax()), len(ys))
            around = np.exp(
                -((((xs[:, None] - xs[i]) ** 2 + (ys - ys[j]) ** 2) / _ANSWERED_M**2) ** 2)
            )
            by_heading = (around.ravel() + 0.3) @ self.probabilities * uncovered
            k = int((_ALIGNED @ by_heading).argmax())
            guesses.append(Pose(float(xs[i]), float(ys[j]), float(HEADINGS_DEG[k])))
            by_place, uncovered = by_place * (1 - around), uncovered * (1 - _ALIGNED[k])
        return guesses

    def sample(self) -> tuple[WeightedPose, ...]:
        """Draw at most `SAMPLE_SIZE` poses, the heaviest first, at evenly spread quantiles."""
        steps = np.arange(SAMPLE_SIZE) + 0.5
        by_place = self.probabilities.sum(axis=1).cumsum(dtype=float)
        places = by_place[:-1].searchsorted(steps / SAMPLE_SIZE * by_place[-1])
        by_heading = self.probabilities[places].cumsum(axis=1)
        quantiles = (steps * _GOLDEN % 1)[:, None] * by_heading[:, -1:]
        headings_deg = HEADINGS_DEG[(by_heading[:, :-1] < quantiles).sum(axis=1)]
        i, j = np.divmod(places, len(self.grid.ys))
        draws = Counter(
            zip(
                self.grid.xs[i].tolist(),
                self.grid.ys[j].tolist(),
                headings_deg.tolist(),
                strict=True,
            )
        )
        return tuple(WeightedPose(*pose, n / SAMPLE_SIZE) for pose, n in draws.most_common())
