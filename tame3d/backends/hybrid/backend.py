"""The offline manager, experts and critic, with the model's answer joined to each round."""

import threading
from collections.abc import Callable, Mapping

import numpy as np

from tame3d.agents.backend import Backend, ExpertRequest, Plan, PlanRequest, Probabilities, Votes
from tame3d.agents.episode import NO_POSE
from tame3d.agents.experts import Opinion
from tame3d.backends.http.client.monitors import FailureMonitor
from tame3d.backends.http.client.settings import MODEL_ROLE
from tame3d.backends.hybrid.expert import Consultation, ModelExpert
from tame3d.backends.hybrid.planning import is_unreadable, merge_plans, request_plan
from tame3d.records.combining import combine
from tame3d.records.matching import OTHER, Matching, label_index
from tame3d.records.scores import Scores, texts
from tame3d.records.trajectory import Claim, Expert, Round

_PROGRAM_WEIGHT = 0.75  # of the result of a model's program, against the expert's own scores
_SCORED_BY = {"logprobs": "log-probabilities", "samples": "samples"}


class _CurrentEpisode(threading.local):
    """The state of the episode that a thread is playing."""

    offline: Backend  # which serves one episode at a time
    consultation: Consultation
    model_plan: Plan | None  # if the grammar could not read the question


class HybridBackend:
    """Plays the offline roles, and asks the model at most three times for each question."""

    def __init__(
        self, new_offline: Callable[[], Backend], model: ModelExpert, failures: FailureMonitor
    ) -> None:
        self._new_offline = new_offline
        self._model = model
        self._failures = failures
        self._current = _CurrentEpisode()

    def plan(self, request: PlanRequest) -> Plan:
        current, chat = self._current, self._model.chat
        is_first = not request.earlier and not request.objections
        if is_first:
            current.offline, current.consultation = self._new_offline(), Consultation()
            current.model_plan = None
        plan = current.offline.plan(request)
        if is_first and "manager" in chat.endpoints and is_unreadable(plan, request.question):
            current.consultation.requests_left -= 1
            current.model_plan = request_plan(chat, request)
        return merge_plans(plan, current.model_plan, request) if current.model_plan else plan

    def claim(self, request: ExpertRequest) -> Claim:
        return self._current.offline.claim(request)

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        return self._current.offline.review(request, claim)

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes | Probabilities:
        votes = self._current.offline.choose(request, claim)
        result, model_plan = request.evidence and request.evidence.result, self._current.model_plan
        if not (result and model_plan and model_plan.programs):
            return votes
        # The offline scorer knows only the grammar's programs, so this one's result is added.
        scores = (1 - _PROGRAM_WEIGHT) * np.array(Opinion(votes, []).scores(smoothing=0.25))
        scores[label_index(result, request.labels, request.matching)] += _PROGRAM_WEIGHT
        return Probabilities(tuple(scores.tolist()), f"The model's program gave “{result}”.")

    def note(self, played: Round) -> None:
        self._current.offline.note(played)

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        return self._current.offline.baselines(last)

    def join(self, finished: Round, last: Mapping[Expert, ExpertRequest], is_last: bool) -> Round:
        request, state = last["egocentric"], self._current.consultation
        if finished.withheld == NO_POSE:
            state.failure = "it was not asked, since the question has no pose"
        else:
            self._model.update(state, last, is_last)
            if request.round == 0:
                self._failures.count(None if state.answers else state.failure)
        return join_answers(finished, state, request.matching)


def join_answers(finished: Round, state: Consultation, matching: Matching) -> Round:
    """Put all experts on one list of candidates, exactly as an outside expert's file would be."""
    answers = state.answers or {OTHER: 1.0}
    own = _as_scores(finished.candidates, finished.scores)
    model = _as_scores(list(answers), {MODEL_ROLE: list(answers.values())})
    own.failed[0, 0] = [expert in finished.failures for expert in own.experts]
    model.failed[0, 0] = not state.answers
    joined = combine(own, [model], matching)
    changes = {
        "candidates": joined.labels[0, 0].tolist(),
        "scores": dict(zip(joined.experts, joined.probabilities[0, 0].tolist(), strict=True)),
        "unlisted": {
            expert: np.flatnonzero(~listed).tolist()
            for expert, listed in zip(joined.experts, joined.listed[0, 0], strict=True)
        },
    }
    if state.answers:
        changes["forms"] = {MODEL_ROLE: state.form}
        changes["explanations"] = finished.explanations | {MODEL_ROLE: _explain(state)}
    else:
        changes["failures"] = finished.failures | {MODEL_ROLE: state.failure}
    return finished.model_copy(update=changes)


def _as_scores(labels: list[str], scores: Mapping[Expert, list[float]]) -> Scores:
    probabilities = np.array([[list(scores.values())]])
    return Scores.from_arrays(list(scores), [""], [""], texts([[labels]]), probabilities)


def _explain(state: Consultation) -> str:
    when = f"From {state.round + 1} view(s), the model answered"
    *answers, _ = state.answers.items()
    if state.form not in _SCORED_BY:
        return f"{when} “{answers[0][0]}”."
    shares = ", ".join(f"“{answer}” {share:.0%}" for answer, share in answers[:3])
    return f"{when} {shares}, by {_SCORED_BY[state.form]}."
