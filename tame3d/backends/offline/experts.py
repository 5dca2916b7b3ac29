"""One question before the offline experts: its candidates, and each expert's probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tame3d.backends.offline.candidates import likeliest_inflections, propose, with_inflections
from tame3d.backends.offline.features import candidate_features, draw_probabilities
from tame3d.backends.offline.fits import UNFITTED, Fit
from tame3d.backends.offline.geometry_features import GeometryFeatures, geometry_features
from tame3d.backends.offline.grammar import Parse
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.measures import is_measure
from tame3d.backends.offline.text_features import QuestionCues, TextFeatures
from tame3d.backends.offline.traits import traits
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import SceneObject
from tame3d.programs.world import World
from tame3d.records.matching import Matching, canonical
from tame3d.records.questions import Question

# What is left of an expert's belief after each unread word. The scorer has learnt to allow for
# those that the text model has met.
_KEPT_BY_NEW_WORD, _KEPT_BY_KNOWN_WORD = 0.8, 0.98


@dataclass(frozen=True)
class Belief:
    """An expert's probability for each label, and how it came about."""

    probabilities: Floats
    explanation: str


class Experts:
    """Both experts at work on one question. What they share is worked out once."""

    def __init__(self, question: Question, parse: Parse, fit: Fit, matching: Matching) -> None:
        self._question, self._parse, self._matching = question, parse, matching
        self._cues = QuestionCues(parse, question.situation)
        [self._text] = fit.text_model.predict([self._cues.terms])
        # Without a program, even an unfamiliar question is better guessed than left blank.
        self._scorer = fit.scorer if not parse.program or traits(parse) <= fit.traits else None
        self._room: GeometryFeatures | None = None
        self._room_objects: tuple[SceneObject, ...] = ()
        self._text_features: dict[frozenset[str], TextFeatures] = {}
        self._room_chances: dict[frozenset[str], Floats] = {}

    def candidates(self, room: World) -> list[str]:
        """The manager's list: the options if there are any, and one inflection of each answer."""
        if self._question.options:
            return list(self._question.options)
        geometry = self._geometry(room)
        if not self._is_scored(geometry):
            [untaught] = UNFITTED.text_model.predict([()])
            listed = propose(self._parse, geometry, untaught, self._matching)
            return likeliest_inflections(listed, np.zeros(len(listed)))
        listed = propose(self._parse, geometry, self._text, self._matching)
        listed = with_inflections(listed, self._text.model, self._matching)
        return likeliest_inflections(listed, self._scored(listed, geometry))

    def belief(self, world: World, labels: Sequence[str]) -> Belief:
        """What the expert whose world this is makes of the labels, of which `<OTHER>` is last."""
        geometry, candidates = self._geometry(world), labels[:-1]
        by_draws = draw_probabilities([meaning(label) for label in candidates], geometry)
        chances, explanation = by_draws, _draws_in_words(geometry)
        if scored := self._is_scored(geometry):
            chances = self._scored(candidates, geometry)
            best = int(chances.argmax())
            explanation += (
                f" With the language prior and measurements, {labels[best]} goes from"
                f" {by_draws[best]:.0%} to {chances[best]:.0%}."
            )
        kept = 1.0
        for word in self._parse.unread:
            known = scored and self._text.model.knows(word)
            kept *= _KEPT_BY_KNOWN_WORD if known else _KEPT_BY_NEW_WORD
        possible = np.append(np.ones(len(candidates)), not self._question.options)
        chances = (chances + 1e-9) * possible
        chances = kept * chances / chances.sum() + (1 - kept) * possible / possible.sum()
        return Belief(chances, explanation)

    @cached_property
    def text_only_answer(self) -> str | None:
        """What the text model answers without the room or the situation; None if it is unfitted."""
        if not self._text.model.answers:
            return None
        if options := self._parse.options:
            return max(options, key=lambda each: self._text.of_meaning(meaning(each)))
        return self._text.likeliest(0.0)[0]

    def _is_scored(self, geometry: GeometryFeatures) -> bool:
        return self._scorer is not None and not any(map(is_measure, geometry.results))

    def _geometry(self, world: World) -> GeometryFeatures:
        """The whole object table is the same in every round."""
        if not world.complete:
            return geometry_features(self._parse, world)
        if self._room is None or world.objects is not self._room_objects:
            self._room, self._room_objects = geometry_features(self._parse, world), world.objects
            self._room_chances.clear()
        return self._room

    def _scored(self, candidates: Sequence[str], geometry: GeometryFeatures) -> Floats:
        """The scorer's probabilities. Those of inflections that are not listed go to `<OTHER>`."""
        assert self._scorer
        listed = list(candidates)
        if not self._question.options:
            listed = with_inflections(candidates, self._text.model, self._matching)
        answers = [canonical(candidate, self._matching) for candidate in listed]
        if (key := frozenset(answers)) not in self._text_features:
            self._text_features[key] = self._cues.features(listed, self._text, self._matching)
        text = self._text_features[key]
        chances = self._room_chances.get(key) if geometry is self._room else None
        if chances is None:
            chances = self._scorer.probabilities(candidate_features(text, geometry))
        if geometry is self._room:
            self._room_chances[key] = chances
        own = chances[[text.answers.index(answer) for answer in answers[: len(candidates)]]]
        return np.append(own, max(1 - own.sum(), 0.0))


def _draws_in_words(geometry: GeometryFeatures) -> str:
    if not geometry.results:
        return "No program gave a result."
    shares = ", ".join(f"{text} {share:.0%}" for text, share in list(geometry.results.items())[:3])
    so_far = " on what is seen so far" if geometry.trust < 1 else ""
    return f"Under noise the program gave {shares}{so_far}."
