"""Turn a model's replies into a probability for each answer that it gave."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tame3d.agents.experts import MAX_ANSWER_LENGTH
from tame3d.backends.http.client.exchange import Choice
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.schemas import BareAnswerReply
from tame3d.backends.http.roles.phrasings import Phrasings
from tame3d.language.spelling import is_english
from tame3d.records.matching import OTHER, Matching, canonical, label_index, labels_for, tidy_answer
from tame3d.records.questions import Question
from tame3d.text import after_thoughts

_MIN_ALTERNATIVE = 0.01  # the probability from which a word that was not sampled is an answer
_SMOOTHING = 0.25  # the pseudo-count of each sampled answer, and of any other
_PLAIN_ANSWER = re.compile(r"[^\s{}]+( [^\s{}]+){0,2}")  # up to three words, and no JSON
_NOT_AN_ANSWER = re.compile(r"\b(i|sorry|sure|cannot|can.t|unable|unknown|error)\b", re.IGNORECASE)


@dataclass(frozen=True)
class AnswerReader:
    """Reads the answers to one question."""

    question: Question
    matching: Matching
    phrasings: Phrasings

    def read(self, choice: Choice) -> str:
        """Return a choice's answer as the model wrote it, or raise `UnusableReplyError`."""
        answer = _plain_answer(choice) or parse(choice, BareAnswerReply).answer
        if len(answer) > MAX_ANSWER_LENGTH:
            raise UnusableReplyError("the answer is too long; give a word or two")
        if self._label(answer) is None:
            wanted = "one of the options" if self.question.options else "a word or two"
            raise UnusableReplyError(f"the answer must be {wanted}")
        return answer

    def distribution(self, usable: Sequence[tuple[str, Choice]], form: str) -> dict[str, float]:
        """Return the distinct answers, most likely first, and then `<OTHER>` with the rest."""
        if form == "logprobs":
            weights = self._merge(_from_logprobs(usable))
            rest = max(1 - sum(weights.values()), 0.0)
        else:
            rest = _SMOOTHING if form == "samples" else 0.0
            counts = self._merge(Counter(answer for answer, _ in usable))
            weights = {answer: count + rest for answer, count in counts.items()}
        total = sum(weights.values()) + rest
        ranked = sorted(weights, key=lambda answer: -weights[answer])
        return {answer: weights[answer] / total for answer in ranked} | {OTHER: rest / total}

    def _merge(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Add up the weights of answers that count as the same."""
        spellings: dict[str, str] = {}
        merged: dict[str, float] = {}
        for answer, weight in weights.items():
            if (label := self._label(answer)) is not None:
                label = spellings.setdefault(canonical(label, self.matching), label)
                merged[label] = merged.get(label, 0.0) + weight
        return merged

    def _label(self, answer: str) -> str | None:
        """Return the candidate that an answer stands for; None if it is empty or not an option."""
        answer = tidy_answer(answer)
        if self.question.options:
            options = labels_for(self.question.options, self.matching)
            label = options[label_index(answer, options, self.matching)]
            return None if label == OTHER else label
        if labels_for([answer], self.matching) == [OTHER]:
            return None
        return self.phrasings.rephrase(answer, self.question, self.matching)


def _plain_answer(choice: Choice) -> str | None:
    """Return a whole reply such as `Two.`, which a server that ignores the schema may give."""
    if choice.refused or choice.finish_reason == "length":
        return None
    text = tidy_answer(after_thoughts(choice.content))
    return text if _PLAIN_ANSWER.fullmatch(text) and not _NOT_AN_ANSWER.search(text) else None


def _from_logprobs(usable: Sequence[tuple[str, Choice]]) -> dict[str, float]:
    """Return the probability of each sampled answer, and of each word that nearly was one."""
    sampled = {answer: choice.answer_probability or 0.0 for answer, choice in usable}
    alternatives = {
        word: probability
        for _, choice in usable
        for word, probability in choice.first_words.items()
        if probability >= _MIN_ALTERNATIVE
        and (word.isdecimal() or is_english(word.lower()))
        # "trash" is already counted in "trash can".
        and not any(answer.strip().startswith(word) for answer in sampled)
    }
    return sampled | alternatives
