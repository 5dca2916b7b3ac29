"""An expert's turn: claim, face the critic, then vote."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tame3d.agents.backend import (
    Backend,
    ExpertRequest,
    Objection,
    Probabilities,
    RoleFailedError,
    Votes,
)
from tame3d.agents.critic import Critic
from tame3d.agents.manager import MAX_CANDIDATES
from tame3d.errors import InputError
from tame3d.records.matching import OTHER, labels_for, tidy_answer
from tame3d.records.trajectory import Claim, Expert, Verdict

MAX_ANSWER_LENGTH = 100  # in characters; a longer reply is prose, and not an answer


@dataclass(frozen=True)
class Opinion:
    """How an expert's turn ended."""

    votes: Votes | Probabilities
    verdicts: list[Verdict]
    failure: str | None = None

    def scores(self, smoothing: float) -> list[float]:
        """Its probabilities. Votes give (n_a + β) / (N + βK), which is uniform after a failure."""
        if isinstance(self.votes, Probabilities):
            return list(self.votes.values)
        total = sum(self.votes.counts) + smoothing * len(self.votes.counts)
        return [(count + smoothing) / total for count in self.votes.counts]


def consult(
    backend: Backend,
    critic: Critic,
    requests: Mapping[Expert, ExpertRequest],
    samples: int,
    open_ended: bool = False,
) -> tuple[dict[Expert, ExpertRequest], dict[Expert, Opinion]]:
    """Have every expert claim and face the critic, and then score the labels.

    If the plan is `open_ended`, the answers in the accepted claims join the labels in between.
    Returns the requests with the labels that were scored, and the opinions.
    """
    verdicts: dict[Expert, list[Verdict]] = {expert: [] for expert in requests}
    claims: dict[Expert, Claim] = {}
    errors: dict[Expert, RoleFailedError] = {}
    for expert, request in requests.items():
        try:
            claims[expert] = _accepted_claim(backend, critic, request, verdicts[expert])
        except RoleFailedError as error:
            errors[expert] = error
    if open_ended:
        answers = [claim.statement for claim in claims.values() if claim.statement]
        requests = {expert: _with_answers(request, answers) for expert, request in requests.items()}
    opinions = {}
    for expert, request in requests.items():
        try:
            if expert in errors:
                raise errors[expert]
            votes = _checked_votes(backend.choose(request, claims[expert]), request, samples)
            opinions[expert] = Opinion(votes, verdicts[expert])
        except RoleFailedError as error:
            reason = str(error) or "no reason given"
            opinions[expert] = Opinion(Votes((0,) * len(request.labels)), verdicts[expert], reason)
    return dict(requests), opinions


def _with_answers(request: ExpertRequest, answers: list[str]) -> ExpertRequest:
    """Add the answers to the labels. If the list is full, they replace its last candidates."""
    listed = request.labels[:-1]
    tidied = (tidy_answer(answer) for answer in answers if len(answer) <= MAX_ANSWER_LENGTH)
    new = labels_for([*listed, *tidied], request.matching)[len(listed) : -1]
    return replace(request, labels=(*listed[: MAX_CANDIDATES - len(new)], *new, OTHER))


def _checked_votes(
    votes: Votes | Probabilities, request: ExpertRequest, samples: int
) -> Votes | Probabilities:
    if isinstance(votes, Votes) and (
        len(votes.counts) != len(request.labels) or sum(votes.counts) != samples
    ):
        raise InputError(f"a backend must spread {samples} votes over the labels; got {votes}")
    return votes


def _accepted_claim(
    backend: Backend, critic: Critic, request: ExpertRequest, verdicts: list[Verdict]
) -> Claim:
    """Appends each verdict as it is given, so that a later failure does not lose it."""
    if critic.name == "none":
        return backend.claim(request)
    for _ in range(critic.repairs + 1):
        verdict = critic.judge(backend, request, backend.claim(request))
        verdicts.append(verdict)
        if verdict.accepted:
            return verdict.claim
        objection = Objection(verdict.claim.model_dump_json(), verdict.reasons)
        request = replace(request, objections=(*request.objections, objection))
    raise RoleFailedError(f"rejected by the critic: {'; '.join(verdict.reasons)}")
