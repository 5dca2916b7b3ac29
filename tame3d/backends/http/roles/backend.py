"""The manager, the experts and the critic, each as a prompt and a validated reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Probabilities, Votes
from tame3d.backends.http.client.chat import Chat
from tame3d.backends.http.client.monitors import FailureMonitor
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import ClaimReply, ReviewReply
from tame3d.backends.http.roles.baselines import Baselines
from tame3d.backends.http.roles.expert_prompts import critic_prompt, expert_prompt
from tame3d.backends.http.roles.scoring import BallotScorer
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import EXPERTS, Claim, Expert, Round


@dataclass(frozen=True)
class HttpBackend:
    """Plays every role through chat servers. `manager` may be the offline grammar instead."""

    chat: Chat
    manager: Callable[[PlanRequest], Plan]
    scorer: BallotScorer
    failures: FailureMonitor
    baseline_runner: Baselines | None = None

    def plan(self, request: PlanRequest) -> Plan:
        plan, question = self.manager(request), request.question
        candidates = question.options or self.scorer.phrasings.candidates(
            plan.candidates, question, request.matching
        )
        return replace(plan, candidates=candidates, open_ended=not question.options)

    def claim(self, request: ExpertRequest) -> Claim:
        prompt = self._prompt(request).followed_by("claim", objections=request.objections)
        seed = derive_seed(request.seed, "claim", len(request.objections))
        call = self.chat.make_call(request.expert, request.question, prompt, ClaimReply, seed)
        if evidence := request.evidence:
            repeated = {"frame": evidence.frame, "program_result": evidence.result}
            call = replace(call, typical_reply=repeated)
        reply = self.chat.reply(call)
        # The evidence shows ids as `chair #4`.
        known = {item.id for item in request.world.objects}
        cited = [name if name in known else name.rpartition("#")[2] for name in reply.cited]
        return Claim(**reply.model_dump() | {"cited": cited})

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        prompt = critic_prompt(request, claim)
        seed = derive_seed(request.seed, "review", len(request.objections))
        reply = self.chat.reply(
            self.chat.make_call("critic", request.question, prompt, ReviewReply, seed)
        )
        return [] if reply.supported else [reply.reason or "the evidence does not support it"]

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes | Probabilities:
        if len(request.labels) == 1:
            return Probabilities((1.0,), "There was no candidate to vote on.")
        return self.scorer.scores(request, self._prompt(request), claim)

    def note(self, finished: Round) -> None:
        for expert in EXPERTS:
            self.failures.count(finished.failures.get(expert))

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        return self.baseline_runner.answers(last) if self.baseline_runner else {}

    def _prompt(self, request: ExpertRequest) -> Prompt:
        return expert_prompt(request, self.chat.endpoints[request.expert].profile.max_images)
