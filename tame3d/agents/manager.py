"""The manager's turn: a plan whose programs pass the checker, after a bounded repair."""

import json
from dataclasses import replace

from tame3d.agents.backend import Backend, Objection, Plan, PlanRequest, RoleFailedError
from tame3d.programs.checker import check

MAX_REPAIRS = 2
MAX_CANDIDATES = 25  # with `<OTHER>`, one for each letter of a ballot


def checked_plan(backend: Backend, request: PlanRequest) -> tuple[Plan, str | None]:
    """The plan, or an empty one with the reason why the manager failed."""
    for _ in range(MAX_REPAIRS + 1):
        try:
            plan = backend.plan(request)
        except RoleFailedError as error:
            return _failed(str(error))
        reasons = _faults(plan)
        if not reasons:
            return plan, None
        programs = {str(e): p.model_dump(mode="json") for e, p in plan.programs.items()}
        attempt = {"candidates": plan.candidates, **programs}
        objection = Objection(json.dumps(attempt), reasons)
        request = replace(request, objections=(*request.objections, objection))
    return _failed("; ".join(reasons))


def _faults(plan: Plan) -> tuple[str, ...]:
    faults = [
        f"{expert} program: {fault}"
        for expert, program in plan.programs.items()
        for fault in check(program)
    ]
    if len(plan.candidates) > MAX_CANDIDATES:
        faults.append(f"{len(plan.candidates)} candidates; at most {MAX_CANDIDATES} are allowed")
    return tuple(faults)


def _failed(reason: str) -> tuple[Plan, str]:
    failure = f"the manager failed: {reason}"
    return Plan(candidates=(), unplanned=failure), failure
