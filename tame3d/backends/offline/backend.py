"""The roles, played without a language model."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Votes
from tame3d.backends.offline.candidates import propose
from tame3d.backends.offline.features import Wording, rows, wording
from tame3d.backends.offline.fitted import Fits
from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.survey import Survey, survey
from tame3d.backends.recording import Responses
from tame3d.geometry.frames import Floats
from tame3d.geometry.scene import SceneObject
from tame3d.programs.graph import OBSERVER, Program
from tame3d.programs.world import World
from tame3d.records.matching import Matching
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS, Claim, Expert, Round


class OfflineBackend:
    def __init__(self, fits: Fits, responses: Responses, samples: int) -> None:
        self.fits = fits
        self.responses = responses
        self.samples = samples
        self._wording = lru_cache(maxsize=4)(self._word)

    def plan(self, request: PlanRequest) -> Plan:
        """More views change neither the text nor the object table, so round 0's plan stands."""
        question, room = request.question, request.worlds["global"]
        if request.earlier:
            last = request.earlier[-1]
            programs = {e: Program.model_validate(p) for e, p in last.programs.items()}
            return Plan(tuple(last.candidates[:-1]), programs, last.unplanned)
        key = _key("plan", question, room, request.matching, request.seed)
        response = self.responses.fetch(question.scene_id, key, lambda: self._plan(request))
        if response["program"] is None:
            return Plan(tuple(response["candidates"]), unplanned=response["unplanned"])
        program = Program.model_validate(response["program"])
        return Plan(tuple(response["candidates"]), dict.fromkeys(EXPERTS, program))

    def claim(self, request: ExpertRequest) -> Claim:
        if (evidence := request.evidence) is None:
            return Claim(statement=None, program_result=None, cited=(), frame=OBSERVER)
        return Claim(
            statement=evidence.result,
            program_result=evidence.result,
            cited=evidence.cited,
            frame=evidence.frame,
        )

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        """A claim here only repeats its evidence, which the mechanical checks have covered."""
        return []

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes:
        question = request.question
        key = _key("votes", question, request.world, request.labels, request.seed, self.samples)
        response = self.responses.fetch(question.scene_id, key, lambda: self._vote(request))
        return Votes(tuple(response["counts"]), response["explanation"])

    def note(self, played: Round) -> None:
        pass

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        return {}

    def _plan(self, request: PlanRequest) -> JsonObject:
        question = request.question
        reading = read(question.text, question.situation)
        room = survey(reading, request.worlds["global"])
        prior = self.fits.for_scene(question.scene_id).prior
        response: JsonObject = {"candidates": propose(reading, room, prior, request.matching)}
        if reading.program:
            return response | {
                "program": reading.program.model_dump(mode="json", exclude_none=True)
            }
        return response | {
            "program": None,
            "unplanned": "no rule can answer it from labelled boxes",
        }

    def _vote(self, request: ExpertRequest) -> JsonObject:
        question = request.question
        seen = survey(read(question.text, question.situation), request.world)
        features = rows(self._wording(question, request.labels, request.matching), seen)
        scorer = self.fits.for_scene(question.scene_id).scorers.get(request.expert)
        chances = scorer.probabilities(features) if scorer else features.geometric
        explanation = _draws_in_words(seen)
        if scorer:
            best = int(chances.argmax())
            explanation += (
                f" With the language prior and measurements, {request.labels[best]} goes from"
                f" {features.geometric[best]:.0%} to {chances[best]:.0%}."
            )
        counts = sample_votes(chances, self.samples, np.random.default_rng(request.seed + 1))
        return {"counts": counts, "explanation": explanation}

    def _word(self, question: Question, labels: tuple[str, ...], matching: Matching) -> Wording:
        prior = self.fits.for_scene(question.scene_id).prior
        return wording(read(question.text, question.situation), labels[:-1], prior, matching)


def sample_votes(chances: Floats, samples: int, rng: np.random.Generator) -> list[int]:
    """Systematic sampling: each count is within 1 of its expectation, so little noise is added."""
    edges = np.cumsum(chances)
    positions = (rng.random() + np.arange(samples)) / samples * edges[-1]
    choices = np.searchsorted(edges[:-1], positions, side="right")
    return [int(count) for count in np.bincount(choices, minlength=len(chances))]


def _draws_in_words(seen: Survey) -> str:
    if not seen.results:
        return "No program gave a result."
    shares = ", ".join(f"{text} {share:.0%}" for text, share in list(seen.results.items())[:3])
    so_far = " on what is seen so far" if seen.trust < 1 else ""
    return f"Under noise the program gave {shares}{so_far}."


def _key(role: str, question: Question, world: World, *details: object) -> str:
    views = [(sighting.turn_deg, *sighting.shares) for sighting in world.sightings]
    asked = (question.text, question.situation, world.pose, world.camera, world.complete)
    text = repr((asked, views, world.windows, details))
    digest = hashlib.sha256(text.encode(errors="replace") + _objects_digest(world))
    return f"{role}-{digest.hexdigest()[:20]}"


def _objects_digest(world: World) -> bytes:
    return b"".join(map(_object_digest, world.objects))


@lru_cache(maxsize=4096)
def _object_digest(item: SceneObject) -> bytes:
    return hashlib.sha256(repr(item).encode(errors="replace")).digest()[:8]
