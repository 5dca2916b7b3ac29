"""Which model a prompt goes to, and how it is sampled."""

from collections.abc import Mapping
from dataclasses import dataclass

from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import R, VoteReply
from tame3d.backends.http.client.settings import Endpoint, Sampling
from tame3d.records.questions import Question


@dataclass(frozen=True)
class RoleModels:
    """Each role's endpoint, and the sampling settings that they share."""

    endpoints: Mapping[str, Endpoint]  # by role
    sampling: Sampling

    def call(
        self, role: str, question: Question, prompt: Prompt, reply: type[R], seed: int
    ) -> Call[R]:
        """Address a prompt to a role's model."""
        sampling, voting = self.sampling, issubclass(reply, VoteReply)
        limit = sampling.vote_tokens if voting else sampling.reply_tokens
        return Call(
            endpoint=self.endpoints[role],
            role=role,
            question=question,
            prompt=prompt,
            reply=reply,
            seed=seed,
            temperature=sampling.vote_temperature if voting else sampling.reply_temperature,
            top_p=sampling.top_p,
            max_tokens=limit + self.endpoints[role].profile.reasoning_tokens,
        )
