"""Lettered options in rotating order, since models favour a letter whatever it stands for."""

import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal, TypeAlias

from tame3d.backends.http.client.settings import Sampling
from tame3d.errors import warn

Scoring: TypeAlias = Literal["samples", "logprobs"]


@dataclass(frozen=True)
class Ballot:
    """One order of the options, and the samples that are drawn under it."""

    labels: dict[str, int]  # each letter's label, by its index
    first_sample: int
    samples: int

    @property
    def letters(self) -> str:
        return "".join(self.labels)


def make_ballots(
    label_count: int, scoring: Scoring, samples: int, sampling: Sampling, seed: int
) -> list[Ballot]:
    """Spread the samples evenly over evenly spaced rotations of the labels.

    Log-probabilities need one reply per rotation. The first rotation comes from the seed, so that
    no label gains where the spread is uneven.
    """
    count = min(label_count, samples, sampling.rotations)
    if scoring == "logprobs":
        samples = count = min(label_count, sampling.logprob_rotations)
    ballots = []
    for index in range(count):
        shift = seed + index * label_count // count
        letters = enumerate(ascii_uppercase[:label_count])
        labels = {letter: (place + shift) % label_count for place, letter in letters}
        first, end = index * samples // count, (index + 1) * samples // count
        ballots.append(Ballot(labels, first, end - first))
    return ballots


class BallotMonitor:
    """Warns when an expert's ballots are nearly all unanimous, or all go to one letter."""

    MIN_BALLOTS = 8
    EARLY_BALLOTS = 200  # a long run is warned at this point, as well as at its end
    LIMIT = 0.98

    def __init__(self, expert: str) -> None:
        self._expert = expert
        self._ballots = 0
        self._unanimous: Counter[bool] = Counter()
        self._favourites: Counter[str] = Counter()
        self._lock = threading.Lock()

    def count(self, weights: Mapping[str, float], unanimous: bool | None) -> None:
        """Record one ballot's weight for each letter. `unanimous` is None if it is unknown."""
        most = max(weights.values())
        favourite, *tied = (letter for letter, weight in weights.items() if weight == most)
        with self._lock:
            self._ballots += 1
            self._favourites[favourite] += not tied
            if unanimous is not None:
                self._unanimous[unanimous] += 1
            if self._ballots == self.EARLY_BALLOTS:
                self.check()

    def check(self) -> None:
        if self._dominates(self._unanimous[True], self._unanimous.total()):
            self._warn(
                "is unanimous, so its scores show no uncertainty. The server may be greedy: "
                "check its top_k, speculative decoding, and backend.sampling.vote_temperature"
            )
        for letter, count in self._favourites.most_common(1):
            if self._dominates(count, self._ballots):
                self._warn(f"goes to the letter {letter}, whatever it stands for")

    def _dominates(self, count: int, total: int) -> bool:
        return total >= self.MIN_BALLOTS and count >= self.LIMIT * total

    def _warn(self, problem: str) -> None:
        warn(f"nearly every ballot of the {self._expert} expert {problem}")
