"""Asking a model for checked replies. Every response goes through the run's records."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tame3d.agents.backend import RoleFailedError
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.exchange import Choice, Exchange, recorded_exchanges
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.logprobs import among
from tame3d.backends.http.client.monitors import Budget, ContextWatch, ModelWatch
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import R, VoteReply
from tame3d.backends.http.client.transport import RequestFailedError, Transport
from tame3d.backends.recording import Responses
from tame3d.errors import MismatchError, RunStoppedError, warn
from tame3d.records.record import JsonObject
from tame3d.records.seeds import derive_seed

THINKING_TOKENS = 8192  # added to the limit of a reply that was cut off amid its thoughts
_COUNTING_TOKENS = 16  # the limit where only the prompt's count is wanted; OpenAI refuses less

T = TypeVar("T")


class Chat:
    """Turns calls into checked replies, in any thread. Without a `transport`, it only replays."""

    def __init__(
        self,
        transport: Transport | None,
        responses: Responses,
        halt: Halt,
        budget: Budget,
        repairs: int,
    ) -> None:
        self.halt = halt
        self.requests: Counter[tuple[str, str]] = Counter()  # by scene and question
        self._transport = transport
        self._responses = responses
        self._budget = budget
        self._repairs = repairs
        self._models = ModelWatch()
        self._context = ContextWatch()
        self._rejecting_n: set[str] = set()
        self._giving_logprobs: set[str] = set()
        if transport is not None:
            self._recall()

    def reply(self, call: Call[R]) -> R:
        return self.replies(call, 1)[0]

    def replies(self, call: Call[R], count: int) -> list[R]:
        """Get exactly `count`, whatever the server does with `n`, or raise `RoleFailedError`."""
        replies: list[R] = []
        most, read = call.endpoint.profile.max_n, partial(parse, kind=call.reply)
        while (done := len(replies)) < count:
            choices = self.exchange(call.from_sample(done), min(most, count - done)).choices
            if not choices:
                most = 1
            for index, choice in enumerate(choices[: count - done], start=done):
                replies.append(self._repaired(call.from_sample(index), choice, read))
        return replies

    def probabilities(self, call: Call[VoteReply], letters: str) -> dict[str, float]:
        """Get each letter's probability from one reply's log-probabilities."""

        def read(choice: Choice) -> dict[str, float]:
            if parse(choice, call.reply).choice not in choice.letter_probabilities:
                raise UnusableReplyError("the reply came without its letter's log-probabilities")
            return among(choice.letter_probabilities, letters)

        call = replace(call, logprobs=True)
        return self._repaired(call, self.exchange(call).choices[0], read)

    def exchange(self, call: Call[R], n: int = 1) -> Exchange:
        """Make one request for `n` choices, or read its record."""
        self.halt.check()
        question, key = call.question, call.key(n)
        fetch = partial(self._responses.fetch, question.scene_id)
        # A failure is recorded beside the request's key, so that a replay follows it, while a
        # resumed run tries the request again, on a server that may have been mended.
        failure_key = f"{key}-failed"
        with self.halt.shared():
            try:
                recorded = fetch(key, lambda: self._ask(call, n).model_dump(mode="json"))
            except RequestFailedError as error:
                recorded = fetch(failure_key, partial(_failure, call, error))
            except MismatchError:
                if not self._responses.replaying:
                    raise
                recorded = fetch(failure_key, dict)  # a replay never asks
        exchange = Exchange.model_validate(recorded)
        self.requests[question.scene_id, question.question_id] += bool(exchange.choices)
        if any(choice.fault for choice in exchange.choices):
            warn(
                f"the server failed on some requests for {call.endpoint.model}, but not on others. "
                "They count as unusable replies; see server_faults under usage"
            )
        return exchange

    def thought_through(self, call: Call[R], choice: Choice) -> Choice:
        """Return `choice`, or ask again with room to think if its thoughts used up the limit."""
        if not (choice.thought and choice.finish_reason == "length"):
            return choice
        warn(
            f"{call.endpoint.model} thinks before it replies, and ran out of tokens, which costs a "
            "second request. Raise backend.profile.reasoning_tokens, or turn its thinking off"
        )
        return self.exchange(replace(call, max_tokens=call.max_tokens + THINKING_TOKENS)).choices[0]

    def _repaired(self, call: Call[R], choice: Choice, read: Callable[[Choice], T]) -> T:
        attempt, again = 0, call
        while True:
            choice = self.thought_through(again, choice)
            try:
                return read(choice)
            except UnusableReplyError as fault:
                attempt += 1
                if attempt > self._repairs:
                    raise RoleFailedError(f"{call.role}: {fault}") from fault
                again = replace(call, seed=derive_seed(call.seed, "repair", attempt))
                if not choice.fault:
                    told = call.prompt.followed_by("repair", reply=choice.content, fault=str(fault))
                    again = replace(again, prompt=told)
                choice = self.exchange(again).choices[0]

    def _ask(self, call: Call[R], n: int) -> Exchange:
        """Send a request. A response that stops the run is not recorded, to spare the resume."""
        role = call.endpoint.role
        # A rejection of `n` is recorded even when it is only foreseen: a replay must follow it.
        rejection = Exchange(role=call.role, model=call.endpoint.model, choices=())
        if n > 1 and role in self._rejecting_n:
            return rejection
        body = call.body(n)
        with self.halt.slot():  # kept while backing off, which eases a struggling server's load
            self._budget.admit()
            try:
                exchange = self._send(call, body)
            except RequestFailedError as error:
                if error.rejected:  # `n` is to blame, until a request without it is rejected too
                    (self._rejecting_n.add if n > 1 else self._rejecting_n.discard)(role)
                if n == 1:
                    raise
                return rejection.model_copy(update={"attempts": error.attempts})
            self._models.check(exchange)
            if exchange.prompt_tokens:
                count = partial(self._count_tokens, call)
                self._context.check(call.endpoint, call.prompt, exchange.prompt_tokens, count)
        if call.logprobs:
            self._require_logprobs(call, exchange.choices[0])
        return exchange

    def _require_logprobs(self, call: Call[R], choice: Choice) -> None:
        """Stop at a sound reply without log-probabilities, unless the role has had some."""
        if choice.letter_probabilities:
            self._giving_logprobs.add(call.role)
        try:
            parse(choice, call.reply)
        except UnusableReplyError:
            return
        if call.role not in self._giving_logprobs:
            raise RunStoppedError(
                f"{call.endpoint.base_url} gives no log-probabilities of the letters for "
                f"{call.endpoint.model}, so backend.scoring=logprobs cannot work. Turn off any "
                "speculative decoding and resume, or start a run with backend.scoring=samples"
            )

    def _count_tokens(self, call: Call[R], prompt: Prompt) -> int | None:
        """Have the server count a prompt, despite a cap or a stop: a paid response waits on it."""
        counting = replace(call, prompt=prompt, max_tokens=_COUNTING_TOKENS)
        try:
            return self._send(call, counting.body()).prompt_tokens
        except RequestFailedError:
            return None

    def _send(self, call: Call[R], body: JsonObject) -> Exchange:
        assert self._transport is not None
        exchange = self._transport.send(
            call.endpoint, call.role, body, control=lambda attempt: call.control(attempt).body()
        )
        self._budget.spend(exchange)
        return exchange

    def _recall(self) -> None:
        """Take up where the records end: what has been spent, which models answered, and how."""
        responses = self._responses
        for folder in filter(None, (responses.folder, *responses.earlier)):
            for payer, exchange in recorded_exchanges(folder):
                self._models.check(exchange)
                if any(choice.letter_probabilities for choice in exchange.choices):
                    self._giving_logprobs.add(exchange.role)
                if folder == responses.folder and payer == responses.config_hash:
                    self._budget.recall(exchange)


def _failure(call: Call[R], error: RequestFailedError) -> JsonObject:
    choices = (Choice(fault=str(error)),)
    model = call.endpoint.model
    exchange = Exchange(role=call.role, model=model, choices=choices, attempts=error.attempts)
    return exchange.model_dump(mode="json")
