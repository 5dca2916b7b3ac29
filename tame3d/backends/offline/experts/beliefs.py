"""Gives one question its candidates, and each offline expert's probabilities for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tame3d.backends.offline.experts.candidates import (
    likeliest_inflections,
    propose,
    propose_unscored,
    with_inflections,
)
from tame3d.backends.offline.experts.features import candidate_features, draw_probabilities
from tame3d.backends.offline.experts.fits import Fit
from tame3d.backends.offline.experts.geometry_features import GeometryFeatures, geometry_features
from tame3d.backends.offline.experts.pooling import asks_for_measure
from tame3d.backends.offline.experts.question_types import question_types
from tame3d.backends.offline.experts.text_features import QuestionCues, TextFeatures
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import SceneObject
from tame3d.language.meanings import meaning
from tame3d.programs.world import World
from tame3d.records.matching import Matching, canonical
from tame3d.records.questions import Question

# The share of an expert's belief that is kept for each unread word. The scorer is trained to allow
# for such words, especially those in the text model's vocabulary.
_KEPT_UNSCORED, _KEPT_BY_NEW_WORD, _KEPT_BY_KNOWN_WORD = 0.75, 0.93, 0.99
_LEAST_LEAD = 1.5  # of a plain result over any other answer, as a ratio
_AGREEMENT, _MAJORITY = 0.9, 0.6


@dataclass(frozen=True)
class Belief:
    """An expert's probability for each label, and how it came about."""

    probabilities: Floats
    explanation: str


class Experts:
    """Both experts on one question in one scene. Features that they share are computed once."""

    def __init__(self, question: Question, parse: Parse, fit: Fit, matching: Matching) -> None:
        self._parse, self._fit, self._matching = parse, fit, matching
        self._options = question.options
        self._cues = QuestionCues(parse, question.situation)
        [self._text] = fit.text_model.predict([self._cues.terms])
        self._room: GeometryFeatures | None = None
        # Under `map=explored` both experts have the manager's objects, and share its features.
        self._explored_objects: tuple[SceneObject, ...] | None = None
        self._text_features: dict[frozenset[str], TextFeatures] = {}
        self._room_scores: dict[frozenset[str], Floats] = {}
        self._room_beliefs: dict[tuple[str, ...], Belief] = {}

    def candidates(self, room: World) -> list[str]:
        """List the options if there are any, or else one inflection of each likely answer."""
        self._explored_objects = None if room.complete else room.objects
        if self._options:
            return list(self._options)
        self._room = geometry_features(self._parse, room)
        if not self._is_scored(self._room):
            return propose_unscored(self._parse, self._room, self._text, self._matching)
        listed = propose(self._parse, self._room, self._text, self._matching)
        listed = with_inflections(listed, self._text.model, self._matching)
        return likeliest_inflections(listed, self._score(listed, self._room))

    def belief(self, world: World, labels: tuple[str, ...]) -> Belief:
        """Score the labels, of which `<OTHER>` is last, as the expert with this world."""
        if not (world.complete or world.objects is self._explored_objects):
            return self._belief(geometry_features(self._parse, world), labels)
        if labels not in self._room_beliefs:  # the object table is the same in every round
            self._room = self._room or geometry_features(self._parse, world)
            self._room_beliefs[labels] = self._belief(self._room, labels)
        return self._room_beliefs[labels]

    @cached_property
    def text_only_answer(self) -> str | None:
        """What the text model answers without the room; None if there is no text model."""
        if self._text.model.answers and (options := self._parse.options):
            return max(options, key=lambda each: self._text.of_meaning(meaning(each)))
        return self._text.best()

    def _belief(self, geometry: GeometryFeatures, labels: Sequence[str]) -> Belief:
        candidates = labels[:-1]
        by_draws = draw_probabilities(candidates, geometry)
        scores, explanation = by_draws, _describe_draws(geometry)
        if scored := self._is_scored(geometry):
            scores = self._score(candidates, geometry)
            if (self._parse.sentence.polar or geometry.vivid) and not self._parse.unread:
                scores = _keep_agreed_answer(scores, by_draws)
            best = int(scores.argmax())
            explanation += (
                f" With the language prior and measurements, “{labels[best]}” goes from"
                f" {by_draws[best]:.0%} to {scores[best]:.0%}."
            )
        if geometry.plain_result and not self._parse.unread:
            scores = _keep_plain_result(scores, candidates, geometry.plain_result)
        possible = np.ones(len(labels))
        possible[-1] = not (self._options and candidates)
        scores, kept = (scores + 1e-9) * possible, self._kept_despite_unread_words(scored)
        scores = kept / scores.sum() * scores + (1 - kept) / possible.sum() * possible
        return Belief(scores, explanation)

    def _is_scored(self, geometry: GeometryFeatures) -> bool:
        if self._fit.scorer is None or asks_for_measure(self._parse):
            return False
        is_understood = self._parse.program is not None and not self._parse.unread
        if self._parse.sentence.context.everyday and is_understood and not geometry.plain_result:
            return False  # what is unseen or unlisted is unknown, whatever the prior expects
        return question_types(self._parse, geometry) <= self._fit.question_types

    def _kept_despite_unread_words(self, scored: bool) -> float:
        unread = self._parse.unread
        if not scored:
            return _KEPT_UNSCORED ** len(unread)
        known = sum(map(self._text.model.knows, unread))
        return _KEPT_BY_KNOWN_WORD**known * _KEPT_BY_NEW_WORD ** (len(unread) - known)

    def _score(self, candidates: Sequence[str], geometry: GeometryFeatures) -> Floats:
        """Run the scorer. The probability of an inflection that is not listed goes to `<OTHER>`."""
        assert self._fit.scorer
        listed = list(candidates)
        if not self._options:
            listed = with_inflections(candidates, self._text.model, self._matching)
        answers = [canonical(candidate, self._matching) for candidate in listed]
        if (key := frozenset(answers)) not in self._text_features:
            self._text_features[key] = self._cues.features(listed, self._text, self._matching)
        text = self._text_features[key]
        known = self._room_scores if geometry is self._room else {}
        if key not in known:
            known[key] = self._fit.scorer.probabilities(candidate_features(text, geometry))
        own = known[key][[text.answers.index(answer) for answer in answers[: len(candidates)]]]
        return np.append(own, max(1 - own.sum(), 0.0))


def _keep_agreed_answer(scores: Floats, by_draws: Floats) -> Floats:
    """Move towards the draws until an answer on which they agree has the majority.

    Otherwise a learned bias towards "yes" could affirm both a question and its negation, and one
    towards the dull shades of scans could call a green bed black.
    """
    agreed = int(by_draws.argmax())
    if by_draws[agreed] < _AGREEMENT or scores[agreed] >= _MAJORITY:
        return scores
    step = (_MAJORITY - scores[agreed]) / (by_draws[agreed] - scores[agreed])
    return np.asarray(scores + step * (by_draws - scores))


def _keep_plain_result(scores: Floats, candidates: Sequence[str], result: str) -> Floats:
    """Move towards the program's result until it leads. Noise and the prior only lower its lead."""
    same = [index for index, each in enumerate(candidates) if meaning(each) == meaning(result)]
    if not same:
        return scores
    best, raised = max(same, key=lambda index: scores[index]), scores.copy()
    raised[best] = max(scores[best], _LEAST_LEAD * np.delete(scores, same).max())
    return np.asarray(raised / raised.sum())


def _describe_draws(geometry: GeometryFeatures) -> str:
    if not geometry.results:
        return "No program gave a result."
    shares = [f"“{text}” {share:.0%}" for text, share in geometry.results.items()]
    so_far = " on what is seen so far" if geometry.trust < 1 else ""
    return f"Under noise the program gave {', '.join(shares[:3])}{so_far}."
