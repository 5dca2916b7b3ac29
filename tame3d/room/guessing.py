"""Decide what a reply may offer as its best guess, and name the cause when there is none."""

from tame3d.programs.evidence import Cause
from tame3d.records.decision import Decision
from tame3d.records.matching import Matching, label_index
from tame3d.records.trajectory import Round

_NO_RESULT = "The question was understood, but the objects in this room do not settle it."


def program_result(last: Round) -> str | None:
    """Return the global program's result, unless the question was not understood."""
    evidence = last.evidence.get("global")
    return evidence.result if evidence and not last.withheld else None


def program_guess(decision: Decision, last: Round, matching: Matching) -> Decision:
    """Return the decision with the global program's result as its best guess."""
    result, confidence = program_result(last), 0.0
    if result:
        confidence = last.scores["global"][label_index(result, last.candidates, matching)]
    return decision.model_copy(update={"forced_answer": result, "confidence": confidence})


def find_cause(decision: Decision, last: Round) -> Cause | None:
    """Return why the question has no answer at all, or None if there is a guess to offer."""
    if last.withheld:
        return last.cause or Cause("not_understood", last.withheld, last.unread)
    if decision.forced_answer is None:
        return last.cause or Cause("no_result", next(iter(last.failures.values()), _NO_RESULT))
    return None


def drop_guess(decision: Decision, cause: Cause) -> Decision:
    """Return the decision without its guess, which would look like an answer."""
    empty = {"answer": None, "forced_answer": None, "prediction_set": None, "confidence": 0.0}
    return decision.model_copy(update=empty | {"reason": cause.message})
