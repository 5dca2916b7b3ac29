"""The text-only model, which predicts an answer from the question without the room."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import autograd.numpy as anp
import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from tame3d import nn
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.language.meanings import meaning
from tame3d.language.words import stems
from tame3d.nn import Array, Weights

_IDLE_TAGS = ("determiner", "boundary", "filler", "me")
_UNITS = 64
_EPOCHS, _STEP_SIZE = 10, 0.012
_UNIT_DROPOUT, _TERM_DROPOUT = 0.3, 0.2
_STEPS_PER_EPOCH = 24
_MIN_TERM_COUNT, _MIN_ANSWER_COUNT = 3, 2


@lru_cache(maxsize=64)
def terms(parse: Parse) -> tuple[str, ...]:
    """Return the question as a bag of terms: its words, and the structure of its parse."""
    subject, rule = parse.match.subject, parse.rule
    kind = " ".join(subject.labels[:1]) if subject else ""
    anchor = " ".join(subject.anchors[0].labels[:1]) if subject and subject.anchors else ""
    structure = (
        f"rule:{rule}",
        f"subject:{rule} {kind}",
        f"anchor:{rule} {subject.relation if subject else None} {anchor}",
        "options:" + " ".join(sorted(map(meaning, parse.options))),
        *(f"option{place}:{meaning(option)}" for place, option in enumerate(parse.options)),
        *(f"use:{label}" for label in parse.sentence.uses[:1]),
    )
    values = [token.value for token in parse.sentence.tokens if token.tag not in _IDLE_TAGS]
    opening = map(" ".join, pairwise(["^", *parse.sentence.words[:3]]))
    return tuple(dict.fromkeys([*structure, *values, *parse.sentence.words, *opening]))


@dataclass(frozen=True)
class TextNetwork:
    """A bag of terms, one hidden layer, and a softmax over the training answers."""

    vocabulary: dict[str, int]
    answers: dict[str, int]  # output 0 stands for any other
    weights: Weights

    def probabilities(self, bags: Sequence[Sequence[str]]) -> Array:
        """Return an array of shape (bags, answers + 1)."""
        return softmax(_logits(self.weights, nn.encode_bags(bags, self.vocabulary)), axis=1)

    @classmethod
    def train(
        cls, bags: Sequence[Sequence[str]], truths: Sequence[str], seed: int
    ) -> "TextNetwork":
        """Fit it to each bag's true answer, in its canonical form."""
        rng = np.random.default_rng(seed)
        vocabulary = nn.build_vocabulary(bags, _MIN_TERM_COUNT)
        answers = nn.build_vocabulary([truths], _MIN_ANSWER_COUNT)
        everything = nn.encode_bags(bags, vocabulary)
        targets = np.array([answers.get(truth, 0) for truth in truths], int)
        counts = np.bincount(targets, minlength=len(answers) + 1)
        start = {
            "terms": rng.normal(0, 0.03, (len(vocabulary) + 1, _UNITS)),
            "hidden_bias": np.zeros(_UNITS),
            "output": rng.normal(0, 0.05, (_UNITS, len(counts))),
            "output_bias": np.log((counts + 0.5) / (len(targets) + 1)),
        }
        start["terms"][0] = 0
        longest = np.diff(everything.indptr).max(initial=0)
        per_epoch = min(_STEPS_PER_EPOCH, len(targets) // 160 + 2)
        epochs = (rng.permutation(len(targets)) for _ in range(_EPOCHS))
        batches = [batch for order in epochs for batch in np.array_split(order, per_epoch)]

        def loss(weights: Weights, step: int) -> Array:
            kept, true = everything[batches[step]], targets[batches[step]]
            used = np.arange(longest) < np.diff(kept.indptr)[:, None]
            kept.data *= rng.random(used.shape)[used] >= _TERM_DROPOUT
            mask = rng.random((len(true), _UNITS), np.float32) >= _UNIT_DROPOUT
            scale = np.float32(1 / (1 - _UNIT_DROPOUT) / (1 - _TERM_DROPOUT))
            logits = _logits(weights, kept, mask * scale)
            losses = nn.logsumexp(logits, axis=1) - logits[np.arange(len(true)), true]
            return anp.sum(losses) / max(len(true), 1)

        return cls(vocabulary, answers, nn.train(loss, start, len(batches), _STEP_SIZE))


def _logits(weights: Weights, bags: csr_array, dropout: Array | bool = True) -> Array:
    summed = nn.embed(bags, weights["terms"]) + weights["hidden_bias"]
    return anp.dot(summed * ((summed > 0) * dropout), weights["output"]) + weights["output_bias"]


@dataclass(frozen=True, eq=False)
class TextModel:
    """The mean of some networks. With none, it knows no answer."""

    networks: tuple[TextNetwork, ...] = ()

    def predict(self, bags: Sequence[Sequence[str]]) -> list["TextPrediction"]:
        """Predict the answer to each bag of `terms`."""
        scores = np.zeros((len(bags), len(self.answers)))
        for network, columns in zip(self.networks, self._columns, strict=True):
            scores[:, columns] += network.probabilities(bags)[:, 1:] / len(self.networks)
        return [TextPrediction(self, row) for row in scores]

    def knows(self, word: str) -> bool:
        """Return whether a word is in its vocabulary."""
        return any(word in network.vocabulary for network in self.networks)

    @cached_property
    def answers(self) -> list[str]:
        return sorted({answer for network in self.networks for answer in network.answers})

    @cached_property
    def index(self) -> dict[str, int]:
        return {answer: index for index, answer in enumerate(self.answers)}

    @cached_property
    def spellings(self) -> dict[str, list[int]]:
        """The answers that have each meaning."""
        spellings = defaultdict(list)
        for index, answer in enumerate(self.answers):
            spellings[meaning(answer)].append(index)
        return dict(spellings)

    @cached_property
    def inflections(self) -> dict[str, list[str]]:
        """The answers that have each stem, as `window` and `windows`."""
        inflections = defaultdict(list)
        for answer in self.answers:
            inflections[stems(answer)].append(answer)
        return dict(inflections)

    @cached_property
    def _columns(self) -> list[Array]:
        return [np.array([self.index[a] for a in n.answers], int) for n in self.networks]


class TextPrediction:
    """A text model's probabilities for one question."""

    def __init__(self, model: TextModel, scores: Array) -> None:
        self.model = model
        self._scores = scores

    def of_answer(self, answer: str) -> float:
        """Return the probability of an answer in its canonical form."""
        index = self.model.index.get(answer)
        return 0.0 if index is None else self._scores.item(index)

    def of_meaning(self, meant: str) -> float:
        """Return the probability of all the answers that have a meaning."""
        return float(sum(map(self._scores.item, self.model.spellings.get(meant, ()))))

    def spellings(self, meant: str, min_share: float) -> list[str]:
        """Return the phrasings that have at least `min_share` of a meaning's probability."""
        least = min_share * self.of_meaning(meant)
        indices = self.model.spellings.get(meant, ())
        return [self.model.answers[i] for i in indices if self._scores.item(i) >= least]

    def best(self) -> str | None:
        """Return the likeliest answer, if the model knows any."""
        return self.model.answers[self._scores.argmax()] if self.model.answers else None

    def likeliest(self, min_probability: float) -> list[str]:
        """Return the answers that are at least so likely, the likeliest first."""
        indices = np.flatnonzero(self._scores >= min_probability).tolist()
        return [self.model.answers[i] for i in sorted(indices, key=self._scores.item)[::-1]]
