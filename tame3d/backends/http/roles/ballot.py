"""Lettered options in rotating order, since models favour a letter whatever it stands for."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal, TypeAlias

from tame3d.backends.http.client.settings import Sampling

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


def orders_of(
    label_count: int, scoring: Scoring, samples: int, sampling: Sampling, seed: int
) -> list[Ballot]:
    """Return the ballots of one expert's turn. Log-probabilities take one reply to each."""
    if scoring == "logprobs":
        count = min(label_count, sampling.logprob_rotations)
        return ballots(label_count, count, count, seed)
    return ballots(label_count, samples, sampling.rotations, seed)


def ballots(label_count: int, samples: int, rotations: int, seed: int) -> list[Ballot]:
    """Spread `samples` evenly over evenly spaced rotations of the labels.

    The first rotation comes from the seed, so that no label gains where the spread is uneven.
    """
    count = min(label_count, samples, rotations)
    made = []
    for index in range(count):
        shift = seed + index * label_count // count
        letters = enumerate(ascii_uppercase[:label_count])
        labels = {letter: (place + shift) % label_count for place, letter in letters}
        first, end = index * samples // count, (index + 1) * samples // count
        made.append(Ballot(labels, first, end - first))
    return made
