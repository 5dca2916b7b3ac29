"""The manager, both experts and the critic, without a language model."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from pydantic import TypeAdapter

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Votes
from tame3d.backends.offline.experts.beliefs import Experts
from tame3d.backends.offline.experts.fits import Fits
from tame3d.backends.offline.grammar.parsing import Parse, read
from tame3d.backends.offline.grammar.withholding import find_cause
from tame3d.backends.offline.request_keys import request_key
from tame3d.backends.recording import Responses
from tame3d.geometry.frames import Floats
from tame3d.programs.evidence import Cause
from tame3d.programs.graph import OBSERVER, Program
from tame3d.programs.world import World
from tame3d.records.matching import Matching
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import Claim, Expert, Round

_CAUSE: TypeAdapter[Cause | None] = TypeAdapter(Cause | None)


class OfflineBackend:
    """Gets every plan and every ballot through `responses`, so that a run can be replayed."""

    def __init__(self, fits: Fits, responses: Responses, samples: int) -> None:
        self.fits = fits
        self.responses = responses
        self.samples = samples
        self._experts = lru_cache(maxsize=4)(self._new_experts)
        self._room: World | None = None  # of the last plan; its labels are the grammar's nouns

    def plan(self, request: PlanRequest) -> Plan:
        """Write a plan. If the whole room is known, more views cannot change it."""
        question, room = request.question, request.worlds["global"]
        if request.earlier and room.complete:
            return Plan.from_round(request.earlier[-1])
        self._experts.cache_clear()  # the same question may now be asked of another table
        self._room = room
        key = request_key("plan", question, room, request.matching, request.seed)
        response = self.responses.fetch(question.scene_id, key, lambda: self._plan(request))
        program = response["program"] and Program.model_validate(response["program"])
        return Plan(
            candidates=tuple(response["candidates"]),
            programs=dict.fromkeys(request.worlds, program) if program else {},
            unplanned=response.get("unplanned"),
            unread=tuple(response.get("unread", ())),
            withheld=response.get("withheld"),
            cause=_CAUSE.validate_python(response.get("cause")),
            corrections=tuple(map(tuple, response.get("corrections", ()))),
        )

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
        """Accept the claim: it only repeats its evidence, which the mechanical checks cover."""
        return []

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes:
        response = self._ballot(request)
        return Votes(tuple(response["counts"]), response["explanation"])

    def note(self, played: Round) -> None:
        pass

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        """Return the answer of the text model alone, as `text_only`, if one was fitted."""
        answer = self._ballot(last["global"]).get("text_only") if last else None
        return {"text_only": answer} if answer else {}

    def _ballot(self, request: ExpertRequest) -> JsonObject:
        question, details = request.question, (request.labels, request.seed, self.samples)
        key = request_key("votes", question, request.world, *details)
        return self.responses.fetch(question.scene_id, key, lambda: self._vote(request))

    def _plan(self, request: PlanRequest) -> JsonObject:
        question, room = request.question, request.worlds["global"]
        parse = parse_of(question, room)
        cause = find_cause(parse, room)
        return {
            "candidates": self._experts(question, request.matching).candidates(room),
            "program": parse.program and parse.program.model_dump(mode="json", exclude_none=True),
            "unplanned": None if parse.program else "no rule can answer it from labelled boxes",
            "unread": parse.unread,
            "withheld": cause and cause.message,
            "cause": _CAUSE.dump_python(cause, mode="json"),
            "corrections": parse.sentence.corrections,
        }

    def _vote(self, request: ExpertRequest) -> JsonObject:
        experts = self._experts(request.question, request.matching)
        belief = experts.belief(request.world, request.labels)
        rng = np.random.default_rng(request.seed + 1)
        counts = sample_votes(belief.probabilities, self.samples, rng)
        response: JsonObject = {"counts": counts, "explanation": belief.explanation}
        if request.expert == "global" and (answer := experts.text_only_answer):
            response["text_only"] = answer
        return response

    def _new_experts(self, question: Question, matching: Matching) -> Experts:
        fit = self.fits.for_scene(question.scene_id)
        return Experts(question, parse_of(question, self._room), fit, matching)


def parse_of(question: Question, room: World | None = None) -> Parse:
    """Return what the grammar makes of a question's text, situation and options."""
    return read(question.text, question.situation, question.options, room)


def sample_votes(chances: Floats, samples: int, rng: np.random.Generator) -> list[int]:
    """Spread `samples` votes over labels with these probabilities, by systematic sampling.

    Each count is within 1 of its expectation, so little noise is added.
    """
    edges = np.cumsum(chances)
    positions = (rng.random() + np.arange(samples)) / samples * edges[-1]
    choices = np.searchsorted(edges[:-1], positions, side="right")
    return [int(count) for count in np.bincount(choices, minlength=len(chances))]
