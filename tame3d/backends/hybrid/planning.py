"""Let the model write the program for a question that the grammar cannot read."""

from dataclasses import replace

from tame3d.agents.backend import Plan, PlanRequest
from tame3d.agents.manager import MAX_CANDIDATES
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.schemas import PlanReply
from tame3d.backends.http.roles.manager import manager_prompt, read_plan
from tame3d.programs.checker import check
from tame3d.programs.interpreter import execute
from tame3d.programs.presuppositions import failed_presupposition
from tame3d.records.matching import labels_for
from tame3d.records.questions import Question


def is_unreadable(plan: Plan, question: Question) -> bool:
    """Return whether the question is in another language, or its unread words are too many.

    They are if they leave the grammar with no program, or make up half of the question.
    """
    kind = plan.cause and plan.cause.kind
    too_many = not plan.programs or 2 * len(plan.unread) >= len(question.text.split())
    return kind == "other_language" or (kind == "not_understood" and bool(plan.unread) and too_many)


def request_plan(chat: Chat, request: PlanRequest) -> Plan | None:
    """Ask for a plan in one request. An unusable one is dropped, since a repair costs another."""
    prompt = manager_prompt(request)
    call = chat.make_call("manager", request.question, prompt, PlanReply, request.seed)
    try:
        plan = read_plan(parse(chat.exchange(call).choices[0], PlanReply), request)
    except UnusableReplyError:
        return None
    return None if any(map(check, plan.programs.values())) else plan


def merge_plans(offline: Plan, written: Plan, request: PlanRequest) -> Plan:
    """Return the model's plan, with its program's result and the grammar's candidates added.

    If the model wrote no program, it decides only whether the question was understood.
    """
    if not written.programs:
        return offline if offline.programs else replace(written, candidates=offline.candidates)
    program, room = written.programs.get("global"), request.worlds["global"]
    # In an explored room, a later look may show an object that was missing.
    if program and not written.unread:
        cause = failed_presupposition(program, room)
        written = replace(written, cause=cause, withheld=cause.message if cause else None)
    result = execute(program, room).result if program else None
    proposed = [*filter(None, [result]), *written.candidates, *offline.candidates]
    candidates = labels_for(proposed, request.matching)[:-1][:MAX_CANDIDATES]
    return replace(written, candidates=tuple(candidates))
