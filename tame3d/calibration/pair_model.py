"""`log_pool` with outside experts: a log-linear model over (question, candidate) pairs.

A pair's logit is a sum of terms. Each is a signal, such as an expert's log-probability, times a
weight that depends on one trait of the pair, such as the kind of answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tame3d.calibration.grading import GradedScores
from tame3d.calibration.traits import QUESTION, answer_kind, top_candidates
from tame3d.records.matching import OTHER
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats, Ints, Texts
from tame3d.records.trajectory import Expert

# Models write a confidence of 1 and are wrong. Taken at their word, they would get no weight.
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True, eq=False)
class Trait:
    """A categorical feature of P pairs."""

    names: Sequence[str]
    index: Ints  # (P,), into `names`

    @classmethod
    def of(cls, values: Texts) -> "Trait":
        numbers = {name: number for number, name in enumerate(dict.fromkeys(values))}
        return cls(list(numbers), np.fromiter(map(numbers.__getitem__, values), np.int64))

    def at(self, rows: Ints) -> "Trait":
        return Trait(self.names, self.index[rows])

    def renamed(self, names: Sequence[str]) -> "Trait":
        """Give each value a new name. Those that get the same one are merged."""
        return Trait.of(np.array(names, object)).at(self.index)

    def prefixed(self, prefix: str) -> "Trait":
        return Trait([prefix + name for name in self.names], self.index)

    def crossed(self, other: "Trait") -> "Trait":
        names = [f"{first}, {second}" for first, second in product(self.names, other.names)]
        return Trait(names, self.index * len(other.names) + other.index)


@dataclass(frozen=True, eq=False)
class Term:
    signal: str
    values: Floats | Bools  # (P,)
    trait: Trait
    is_main: bool  # else its weights only adjust a main term's, and are kept small


class PairModel(Record):
    """The fitted model."""

    outside: list[Expert]
    bare: list[Expert]  # those that give an answer and no confidence
    weights: dict[str, dict[str, float]] = {}  # by signal, then by trait
    # Unless the model clearly beat the best expert on development, that expert gives every answer
    # that it can, and the model only the confidence.
    leader: Expert | None = None

    def logits(self, graded: GradedScores) -> Floats:
        """Compute every label's logit, (Q, R, K). Padding gets −inf."""
        pairs = find_pairs(graded)
        total = np.zeros(pairs.sum())
        for term in self.terms(graded):
            by_trait = self.weights.get(term.signal, {})
            weights = np.array([by_trait.get(name, 0.0) for name in term.trait.names])
            total += term.values * weights[term.trait.index]
        logits = np.full(pairs.shape, -np.inf)
        logits[pairs] = total
        return logits

    def terms(self, graded: GradedScores) -> Iterator[Term]:
        """Yield the terms for the pairs of `find_pairs`. They use no true answer."""
        scores = graded.scores
        q, r, k = np.nonzero(find_pairs(graded))
        is_candidate, tops = k < scores.other[q, r], top_candidates(scores)[q, r]
        labels = Trait.of(scores.labels[q, r, k])
        answer = labels.renamed([name.lower() for name in labels.names])
        kind = labels.renamed([n if n == OTHER else answer_kind(n.lower()) for n in labels.names])
        role = Trait([OTHER, "candidate"], is_candidate.astype(np.int64))
        question = Trait.of(graded.kinds).prefixed(QUESTION).at(q)
        main = [role]
        if len(self.outside) < len(scores.experts):  # our own experts see more in each round
            main.append(Trait([f"round {n}" for n in range(scores.rounds)], r).crossed(role))
        adjusting = [question.crossed(role), kind.prefixed("kind: ")]
        of_choices = [answer.prefixed("answer: "), question.crossed(kind.prefixed("kind: "))]

        for expert in self.outside:
            top = tops[:, scores.experts.index(expert)]
            # An expert without a candidate counts as choosing `<OTHER>`.
            top_kind = kind.at(np.arange(len(k)) - k + np.where(top < 0, scores.other[q, r], top))
            adjusting.append(top_kind.prefixed(f"{expert}: ").crossed(role))
            is_alike = is_candidate & (top_kind.index == kind.index)
            yield Term(f"{expert}: same kind", is_alike, role, is_main=True)

        choices, others = {"constant": np.ones(len(k), bool)}, dict[str, Floats | Bools]()
        for e, expert in enumerate(scores.experts):
            if expert in self.outside:
                choices[f"{expert}: top"] = tops[:, e] == k
            if expert not in self.bare:
                probability = scores.probabilities[q, r, e, k]
                # Scaled so that one prior suits all signals.
                others[f"{expert}: log"] = np.log(probability.clip(min=_LEAST_PROBABILITY)) / 2
                others[f"{expert}: probability"] = 2 * probability
                is_unlisted = is_candidate & ~scores.listed[q, r, e, k]
                yield Term(f"{expert}: unlisted", is_unlisted, role, is_main=True)
        for signal, values in (choices | others).items():
            for trait in (*main, *adjusting, *(of_choices if signal in choices else ())):
                yield Term(signal, values, trait, is_main=trait is role)


def find_pairs(graded: GradedScores) -> Bools:
    """Mark the labels, (Q, R, K), that are candidates or `<OTHER>`."""
    scores = graded.scores
    return np.asarray(np.arange(scores.labels.shape[-1]) <= scores.other[..., None])
