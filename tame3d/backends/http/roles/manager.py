"""The manager as a model: its prompt, its plan, and when a plan need not be written again."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

import yaml

from tame3d.agents.backend import Plan, PlanRequest
from tame3d.agents.manager import MAX_CANDIDATES
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.prompts import TEMPLATES, Prompt, render
from tame3d.backends.http.client.schemas import PlanReply
from tame3d.backends.http.roles.phrasings import group_by_meaning
from tame3d.backends.http.roles.program_reference import language_facts, language_reference
from tame3d.language.meanings import meaning
from tame3d.programs.checker import MAX_NODES, check
from tame3d.programs.evidence import Cause
from tame3d.programs.graph import Program
from tame3d.programs.presuppositions import failed_presupposition
from tame3d.records.record import JsonObject
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert, Round

_UNLISTED_SCORE = 0.3  # of `<OTHER>`, from which an expert is taken to miss a candidate


@dataclass(frozen=True)
class ModelManager:
    chat: Chat

    def plan(self, request: PlanRequest) -> Plan:
        """Ask the model for a plan, unless the last round's worked."""
        last = request.earlier[-1] if request.earlier and not request.objections else None
        # In an explored room, a later look may show the object that was missing.
        if last and _plan_worked(last) and (request.worlds["global"].complete or not last.withheld):
            return Plan.from_round(last)
        seed = derive_seed(request.seed, "plan", len(request.objections))
        call = self.chat.make_call(
            "manager", request.question, manager_prompt(request), PlanReply, seed
        )
        return read_plan(self.chat.reply(call), request)


def read_plan(reply: PlanReply, request: PlanRequest) -> Plan:
    """Turn the model's reply into a plan, with any reason to withhold the answer."""
    written: dict[Expert, Program] = {
        "egocentric": Program(nodes=reply.egocentric_program or reply.global_program),
        "global": Program(nodes=reply.global_program),
    }
    programs = {expert: program for expert, program in written.items() if program.nodes}
    unplanned = None if programs else f"the manager wrote no program: {reply.reasoning}"
    # A model that has nothing to report may still write "none".
    unread = tuple(
        word
        for word in dict.fromkeys(map(str.strip, reply.unread))
        if word and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", request.question.text, re.I)
    )
    cause = None
    if unread:
        cause = Cause("not_understood", f"The manager could not read: {', '.join(unread)}.", unread)
    elif "global" in programs and not check(programs["global"]):
        cause = failed_presupposition(programs["global"], request.worlds["global"])
    return Plan(
        reply.candidates, programs, unplanned, unread, cause.message if cause else None, cause
    )


def example_plans() -> list[JsonObject]:
    """Load the examples, with every field written out in the order that the schema demands."""
    examples = yaml.safe_load((TEMPLATES / "examples.yaml").read_text(encoding="utf-8"))
    for example in examples:
        reply = PlanReply.model_validate(example["reply"]).model_dump(mode="json")
        reply["global_program"] = [{"op": node["op"]} | node for node in reply["global_program"]]
        example["reply"] = reply
    return list(examples)


@cache
def system_prompt() -> str:
    return render(
        "manager_system",
        language=language_reference(),
        facts=language_facts(),
        examples=example_plans(),
        max_nodes=MAX_NODES,
        max_candidates=MAX_CANDIDATES,
    )


def manager_prompt(request: PlanRequest) -> Prompt:
    labels = Counter(item.label for item in request.worlds["global"].objects)
    previous = request.earlier[-1] if request.earlier else None
    listed = previous.candidates[:-1] if previous else []
    text = render(
        "manager",
        labels=dict(sorted(labels.items())),
        question=request.question,
        previous=previous,
        candidates=[listed[first] for first, *_ in group_by_meaning(listed, request.question)],
        unsatisfied=_experts_missing_a_candidate(previous) if previous else [],
        objections=request.objections,
    )
    return Prompt(system_prompt(), (), text)


def _plan_worked(previous: Round) -> bool:
    """Return whether a round's program gave a listed result, and no expert missed a candidate.

    A further look changes neither the question nor the object table, so such a plan stands.
    """
    listed = set(map(meaning, previous.candidates[:-1]))
    evidence = previous.evidence.get("global")
    if evidence and (evidence.result is None or meaning(evidence.result) not in listed):
        return False
    return bool(listed) and not _experts_missing_a_candidate(previous)


def _experts_missing_a_candidate(previous: Round) -> list[str]:
    return [
        expert
        for expert, scores in previous.scores.items()
        if expert not in previous.failures and scores[-1] >= _UNLISTED_SCORE
    ]
