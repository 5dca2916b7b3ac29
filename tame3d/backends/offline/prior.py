"""The language prior: which answers followed such words in development, whatever the room."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from tame3d.backends.offline.grammar import Parse
from tame3d.backends.offline.meanings import meaning
from tame3d.geometry.frames import Floats

Counts: TypeAlias = dict[str, dict[str, float]]  # by context, then by answer

CONTEXTS = ("any", "rule", "subject", "options", "words", "anchor", "wording")
_BACKOFF = 2.0  # how many answers the wider context is worth


@lru_cache(maxsize=8192)
def contexts(reading: Parse) -> tuple[str, ...]:
    """The question at each level of detail in `CONTEXTS`."""
    sentence, subject = reading.sentence, reading.match.subject
    kind = " ".join(subject.labels[:1]) if subject else ""
    anchor = " ".join(subject.anchors[0].labels[:1]) if subject and subject.anchors else ""
    relation = subject.relation if subject else None
    telling = ("noun", "word", "turn", "color", "extreme", "number")
    details = (
        "",
        kind,
        " ".join(sorted(map(meaning, reading.options))),
        " ".join(sentence.unknown_words),
        f"{kind} {relation} {anchor}",
        f"{sentence.turn_left_deg} "
        + " ".join(t.value for t in sentence.tokens if t.tag in telling),
    )
    named = zip(CONTEXTS[1:], details, strict=True)
    return "any", *(f"{name}|{reading.rule}|{detail}" for name, detail in named)


def count_room(examples: Iterable[tuple[Sequence[str], str]]) -> Counts:
    """One room's answers by context. Repeats within a room say less than as many rooms would."""
    pairs = Counter((key, answer) for keys, answer in examples for key in keys)
    counts: Counts = defaultdict(dict)
    for (key, answer), count in pairs.items():
        counts[key][answer] = round(count**0.75 * 16) / 16  # sums of sixteenths are exact
    return dict(counts)


def pooled(rooms: Iterable[Counts]) -> Counts:
    total: Counts = defaultdict(dict)
    for room in rooms:
        for key, answers in room.items():
            for answer, count in answers.items():
                total[key][answer] = total[key].get(answer, 0.0) + count
    return dict(total)


@dataclass(frozen=True)
class Prior:
    counts: Mapping[str, Mapping[str, float]]
    left_out: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # part of `counts`
    _answers: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)
    _meanings: dict[str, Counter[str]] = field(default_factory=dict, repr=False)

    def answers(self, key: str) -> dict[str, float]:
        """The commonest first."""
        if key not in self._answers:
            own = self.left_out.get(key, {})
            rest = [(own.get(a, 0.0) - n, a) for a, n in self.counts.get(key, {}).items()]
            self._answers[key] = {answer: -less for less, answer in sorted(rest) if less < 0}
        return self._answers[key]

    def meanings(self, key: str) -> Counter[str]:
        if key not in self._meanings:
            totals: dict[str, float] = defaultdict(float)
            for answer, count in self.answers(key).items():
                totals[meaning(answer)] += count
            self._meanings[key] = Counter(totals)
        return self._meanings[key]

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The answers that have each meaning, the commonest first."""
        spellings = defaultdict(list)
        for answer in self.answers("any"):
            spellings[meaning(answer)].append(answer)
        return dict(spellings)

    def likely(self, keys: Sequence[str]) -> dict[str, float]:
        """Answers by their largest share in any context but the widest, the likeliest first."""
        shares: dict[str, float] = {}
        for key in keys[1:]:
            answers = self.answers(key)
            total = sum(answers.values()) + _BACKOFF
            for answer, count in list(answers.items())[:12]:
                shares[answer] = max(shares.get(answer, 0.0), count / total)
        return dict(sorted(shares.items(), key=lambda pair: -pair[1]))

    def features(self, keys: Sequence[str], answers: Sequence[str]) -> Floats:
        """Of shape (answers + 1, 2 × CONTEXTS + 1); the last row is for any other answer.

        For each context, the log share of the answer's meaning and how much it rests on; then the
        log share of its spelling among those of its meaning.
        """
        meant = [meaning(answer) for answer in answers]
        tables = [self.meanings(key) for key in keys]
        totals = np.array([table.total() for table in tables], dtype=float)
        counts = np.array([[table[m] for table in tables] for m in meant], dtype=float)
        exact = np.array([[self.answers(key).get(a, 0.0) for key in keys] for a in answers])
        counts = np.vstack([counts.reshape(-1, len(keys)), totals - exact.sum(axis=0)])
        widest = (counts[:, :1] + 0.5) / (totals[0] + 50)
        by_rule = (counts[:, 1:2] + 10 * widest) / (totals[1] + 10)
        shares = (counts + _BACKOFF * by_rule) / (totals + _BACKOFF)
        shares[:, :2] = np.hstack([widest, by_rule])
        spelling = np.ones(len(counts))
        if len(answers):
            anywhere = (exact[:, 0] + 0.5) / (counts[:-1, 0] + 1)
            spelling[:-1] = (exact[:, 1] + anywhere) / (counts[:-1, 1] + 1)
        support = np.broadcast_to(totals / (totals + 5), shares.shape)
        return np.column_stack([np.log(shares) / 3, shares * support, np.log(spelling) / 2])
