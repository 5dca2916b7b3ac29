"""Computes features of each candidate from the question and the situation, without the room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.experts.noise import stated_turn_deg
from tame3d.backends.offline.experts.text_model import TextPrediction, terms
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.backends.offline.grammar.situation import stated
from tame3d.language.meanings import meaning
from tame3d.language.tokens import is_unknown
from tame3d.language.words import split_words, stems
from tame3d.programs.labels import BROADER, affinity, singular
from tame3d.programs.relations import DIRECTION_TURNS_DEG
from tame3d.records.matching import Matching, canonical

_RELATIONS = ("on", "above", "under", "near", "between", "clock", "left", "right", "behind")
_MIN_PROBABILITY = 3e-4  # stands for an answer outside the text model's vocabulary
_ANSWER_CUES = 17


@dataclass(frozen=True)
class TextFeatures:
    """The same for both experts in every round. `<OTHER>` has the last row, and is in no list."""

    answers: list[str]  # canonical
    meanings: list[str]
    plural: NDArray[np.bool_]  # (labels,)
    per_label: NDArray[np.float32]  # (labels, features)
    per_question: NDArray[np.float32]  # (features,)
    rule: str


class QuestionCues:
    """The cues in one question's words, computed once for all candidates and all fits."""

    def __init__(self, parse: Parse, situation: str) -> None:
        self.parse = parse
        self.terms = terms(parse)
        self._situation = f" {' '.join(split_words(situation))} "
        self._situation_stems = f" {stems(situation)} "
        self._options = [meaning(option) for option in parse.options]
        self._nouns = [token.value for token in parse.sentence.tokens if token.tag == "noun"]
        self._by_answer: dict[str, NDArray[np.float32]] = {}
        subject, turn_deg = parse.match.subject, parse.sentence.turn_left_deg or 0.0
        self._subject_said = stated(subject.labels, parse.situation) if subject else None
        self._subject_deg = stated_turn_deg(self._subject_said) if self._subject_said else None
        asked_deg = stated_turn_deg(subject) if subject else None
        self._seen_as_asked = _cosine(self._subject_deg, turn_deg + (asked_deg or 0.0))
        if asked_deg is None:
            asked_deg = DIRECTION_TURNS_DEG.get(parse.sentence.direction or "")
        self._asked_deg = None if asked_deg is None else turn_deg + asked_deg

    def features(
        self, candidates: Sequence[str], text: TextPrediction, matching: Matching
    ) -> TextFeatures:
        """Describe the candidates by these cues and by a text model's probabilities."""
        answers = [canonical(candidate, matching) for candidate in candidates]
        meanings = [meaning(candidate) for candidate in candidates]
        exact = [text.of_answer(answer) for answer in answers]
        other = max(1 - sum(exact), 0.0)
        scores = np.array([[*exact, other], [*map(text.of_meaning, meanings), other]])
        logs = np.log(scores + _MIN_PROBABILITY)
        per_label = np.zeros((len(answers) + 1, _ANSWER_CUES + 7), np.float32)
        per_label[:, :6].T[:] = (
            logs[0] / 3 + 1,
            logs[1] / 3 + 1,
            (logs[0] - logs[1]) / 2,
            scores[0],
            (logs[1] - logs[1].max()) / 3,
            scores[0] == 0,
        )
        per_label[-1, 6] = 1
        if answers:
            per_label[:-1, 7:] = [self._about_answer(answer) for answer in answers]
        return TextFeatures(
            answers=answers,
            meanings=meanings,
            plural=np.array([*map(_is_plural, answers), False]),
            per_label=per_label,
            per_question=np.array([*self._about_question, scores[1].max(), other], np.float32),
            rule=self.parse.rule,
        )

    @cached_property
    def _about_question(self) -> tuple[float, ...]:
        parse = self.parse
        sentence, subject = parse.sentence, parse.match.subject
        return (
            *(bool(subject and subject.relation == relation) for relation in _RELATIONS),
            *(bool(subject and subject.direction == way) for way in ("front", "behind")),
            bool(subject and subject.direction in ("left", "right")),
            bool(subject and subject.hour),
            bool(subject and subject.rank == "closest"),
            bool(subject and subject.rank == "farthest"),
            bool(subject and subject.plural),
            bool(subject and subject.support),
            bool(subject and subject.labels),
            bool(sentence.uses),
            sentence.cues("other"),
            sentence.asks("where"),
            sentence.asks("how"),
            "directly" in sentence.words or "direct" in sentence.words,
            bool(sentence.turn_left_deg),
            bool(sentence.options),
            "are" in sentence.words,
            parse.match.answered,
            parse.composed,
            parse.negated,
            min(len(sentence.unknown_words), 4) / 2,
            min(len(sentence.named), 3) / 2,
            min(len(sentence.words), 24) / 10 - 1,
            min(sum(map(is_unknown, sentence.tokens)), 2),
            min(len(parse.unread), 4) / 2,
            sentence.words[:1] not in (("what",), ("is",), ("how",), ("can",), ("which",)),
            self._subject_said is not None,
            self._seen_as_asked,
        )

    def _about_answer(self, answer: str) -> NDArray[np.float32]:
        if answer not in self._by_answer:
            self._by_answer[answer] = np.array(self._cues(answer), np.float32)
        return self._by_answer[answer]

    def _cues(self, answer: str) -> tuple[float, ...]:
        sentence, subject, meant = self.parse.sentence, self.parse.match.subject, meaning(answer)
        said = stated([meant], self.parse.situation)
        said_deg = stated_turn_deg(said) if said else None
        way_deg = DIRECTION_TURNS_DEG.get(meant)
        turned_deg = None if way_deg is None else way_deg + (sentence.turn_left_deg or 0.0)
        return (
            meant in self._options,
            self._options[:1] == [meant],
            stems(answer) in sentence.phrases,
            any(affinity(noun, meant) >= BROADER for noun in self._nouns),
            max((affinity(use, meant) for use in sentence.uses), default=0.0),
            bool(sentence.uses) and affinity(sentence.uses[0], meant) > BROADER,
            any(mention.labels[0] == meant for mention in self.parse.situation),
            f" {stems(answer)} " in self._situation_stems and way_deg is None,
            f" {answer.rpartition(' ')[2]} " in self._situation and way_deg is None,
            _cosine(said_deg, self._asked_deg),
            bool(said and said.to_observer),
            bool(said and said.direction == "front"),
            _cosine(self._subject_deg, turned_deg),
            self._seen_as_asked * ((meant == "yes") - (meant == "no")),
            _is_plural(answer),
            _is_plural(answer) and ("are" in sentence.words or bool(subject and subject.plural)),
            way_deg is not None and "_" in meant,
        )


@lru_cache(maxsize=16_384)
def _is_plural(answer: str) -> bool:
    last_word = answer.rpartition(" ")[2]
    return singular(last_word) != last_word


def _cosine(first_deg: float | None, second_deg: float | None) -> float:
    """Return the cosine between two directions, or 0 if either is unknown."""
    if first_deg is None or second_deg is None:
        return 0.0
    return math.cos(math.radians(first_deg - second_deg))
