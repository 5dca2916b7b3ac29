"""Which model a prompt goes to, and how it is sampled."""

from collections.abc import Mapping
from dataclasses import dataclass

from tame3d.backends.http.chat import Call
from tame3d.backends.http.options import Endpoint, Role, Sampling
from tame3d.backends.http.prompts import Prompt
from tame3d.backends.http.schemas import R, VoteReply
from tame3d.records.questions import Question


@dataclass(frozen=True)
class Cast:
    endpoints: Mapping[Role, Endpoint]
    sampling: Sampling

    def call(
        self, role: Role, question: Question, prompt: Prompt, reply: type[R], seed: int
    ) -> Call[R]:
        sampling, voting = self.sampling, issubclass(reply, VoteReply)
        return Call(
            endpoint=self.endpoints[role],
            role=role,
            question=question,
            prompt=prompt,
            reply=reply,
            seed=seed,
            temperature=sampling.vote_temperature if voting else sampling.reply_temperature,
            top_p=sampling.top_p,
            max_tokens=sampling.vote_tokens if voting else sampling.reply_tokens,
        )
