"""The manager, the experts and the critic, each as a prompt and a checked reply."""

from collections.abc import Callable, Mapping

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Votes
from tame3d.backends.http.ballot import ballots
from tame3d.backends.http.baselines import Baselines
from tame3d.backends.http.briefs import critic_brief, expert_brief, manager_brief
from tame3d.backends.http.cast import Cast
from tame3d.backends.http.chat import Chat
from tame3d.backends.http.guards import FailureShare
from tame3d.backends.http.prompts import Prompt
from tame3d.backends.http.schemas import ClaimReply, PlanReply, ReviewReply, vote_reply
from tame3d.programs.graph import Program
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import EXPERTS, Claim, Expert, Round


class HttpBackend:
    def __init__(
        self,
        chat: Chat,
        cast: Cast,
        samples: int,
        failures: FailureShare,
        stand_in: Callable[[PlanRequest], Plan] | None = None,
        baselines: Baselines | None = None,
    ) -> None:
        self._chat = chat
        self._cast = cast
        self._samples = samples
        self._failures = failures
        self._plan = stand_in or self._plan_by_model
        self._baselines = baselines

    def plan(self, request: PlanRequest) -> Plan:
        return self._plan(request)

    def claim(self, request: ExpertRequest) -> Claim:
        prompt = self._brief(request).followed_by("claim", objections=request.objections)
        seed = derive_seed(request.seed, "claim", len(request.objections))
        reply = self._chat.reply(
            self._cast.call(request.expert, request.question, prompt, ClaimReply, seed)
        )
        # The evidence shows ids as `chair #4`.
        known = {item.id for item in request.world.objects}
        cited = [name if name in known else name.rpartition("#")[2] for name in reply.cited]
        return Claim(**reply.model_dump() | {"cited": cited})

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        prompt = critic_brief(request, claim)
        seed = derive_seed(request.seed, "review", len(request.objections))
        reply = self._chat.reply(
            self._cast.call("critic", request.question, prompt, ReviewReply, seed)
        )
        return [] if reply.supported else [reply.reason or "the evidence does not support it"]

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes:
        brief, labels = self._brief(request), request.labels
        rotations, seed = self._cast.sampling.rotations, derive_seed(request.seed, "votes")
        orders = ballots(len(labels), self._samples, rotations, seed)
        counts = [0] * len(labels)
        for ballot in orders:
            prompt = brief.followed_by("ballot", claim=claim, labels=labels, ballot=ballot)
            reply = vote_reply("".join(ballot.labels))
            call = self._cast.call(request.expert, request.question, prompt, reply, seed)
            for vote in self._chat.replies(call.from_sample(ballot.first_sample), ballot.samples):
                counts[ballot.labels[vote.choice]] += 1
        model = self._cast.endpoints[request.expert].model
        how = f"{self._samples} choices by {model}, over {len(orders)} orders of the options"
        return Votes(tuple(counts), how)

    def note(self, played: Round) -> None:
        for expert in EXPERTS:
            self._failures.count(played.failures.get(expert))

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        return self._baselines.answers(last) if self._baselines else {}

    def _plan_by_model(self, request: PlanRequest) -> Plan:
        prompt = manager_brief(request)
        seed = derive_seed(request.seed, "plan", len(request.objections))
        reply = self._chat.reply(
            self._cast.call("manager", request.question, prompt, PlanReply, seed)
        )
        written: dict[Expert, Program] = {
            "egocentric": Program(nodes=reply.egocentric_program or reply.global_program),
            "global": Program(nodes=reply.global_program),
        }
        programs = {expert: program for expert, program in written.items() if program.nodes}
        unplanned = None if programs else f"the manager wrote no program: {reply.reasoning}"
        return Plan(reply.candidates, programs, unplanned)

    def _brief(self, request: ExpertRequest) -> Prompt:
        return expert_brief(request, self._cast.endpoints[request.expert].profile.max_images)
