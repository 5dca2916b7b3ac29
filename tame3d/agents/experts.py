"""An expert's turn: claim, face the critic, then vote."""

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
from tame3d.errors import InputError
from tame3d.records.trajectory import Claim, Verdict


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
    request: ExpertRequest,
    samples: int,
    plan_failure: str | None = None,
) -> Opinion:
    """Have an expert claim, face the critic and score the labels."""
    verdicts: list[Verdict] = []
    no_votes = Votes((0,) * len(request.labels))
    if plan_failure:
        return Opinion(no_votes, verdicts, plan_failure)
    try:
        votes = backend.choose(request, _accepted_claim(backend, critic, request, verdicts))
    except RoleFailedError as error:
        return Opinion(no_votes, verdicts, str(error) or "no reason given")
    if isinstance(votes, Probabilities):
        return Opinion(votes, verdicts)
    if len(votes.counts) != len(request.labels) or sum(votes.counts) != samples:
        raise InputError(f"a backend must spread {samples} votes over the labels; got {votes}")
    return Opinion(votes, verdicts)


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
