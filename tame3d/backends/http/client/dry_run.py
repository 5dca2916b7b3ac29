"""A transport that sends nothing, for estimating what a run would cost."""

import json
import random
from typing import get_args

from tame3d.backends.http.client.budget import Cost
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.exchange import Choice, Exchange
from tame3d.backends.http.client.schemas import R, VoteReply

_THINKING_SHARE = 1 / 8  # of `profile.reasoning_tokens`, which is an upper limit


class DryRunTransport:
    """Answers each call with a typical reply, and adds up what the real requests would cost."""

    def __init__(self) -> None:
        self.cost = Cost()

    def send(self, call: Call[R], n: int, has_fallback: bool) -> Exchange:
        thinking = round(call.endpoint.profile.reasoning_tokens * _THINKING_SHARE)
        tokens = call.prompt.estimated_tokens + n * (call.reply.typical_tokens + thinking)
        self.cost += Cost(1, tokens)
        choices = tuple(_typical_choice(call.from_sample(index)) for index in range(n))
        return Exchange(role=call.role, model=call.endpoint.model, choices=choices)


def _typical_choice(call: Call[R]) -> Choice:
    if issubclass(call.reply, VoteReply):
        letters = get_args(call.reply.model_fields["choice"].annotation)
        content = json.dumps({"choice": random.Random(call.seed).choice(letters)})
        return Choice(content=content, letter_probabilities=dict.fromkeys(letters, 1.0))
    content = json.dumps(call.reply.typical | call.typical_reply)
    return Choice(content=content, answer_probability=1.0 if call.logprobs else None)
