"""Ask a model for validated replies, and record every response."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from tame3d.agents.backend import RoleFailedError
from tame3d.backends.http.client.budget import Budget
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.exchange import Choice, Exchange, read_exchanges
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.logprobs import normalise_over
from tame3d.backends.http.client.monitors import ModelMonitor, TruncationMonitor
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import R, VoteReply
from tame3d.backends.http.client.settings import Endpoint, Sampling
from tame3d.backends.http.client.transport import RequestFailedError, Transport
from tame3d.backends.recording import Responses
from tame3d.errors import MismatchError, RunStoppedError, warn
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.seeds import derive_seed

THINKING_TOKENS = 8192  # added to the limit of a reply that was cut off while thinking
_COUNTING_TOKENS = 16  # the limit where only the prompt's count is wanted; OpenAI refuses less

T = TypeVar("T")


@dataclass
class Chat:
    """Turns calls into validated replies, in any thread. Without a `transport`, it only replays."""

    endpoints: Mapping[str, Endpoint]  # by role
    sampling: Sampling
    transport: Transport | None
    responses: Responses
    halt: Halt
    budget: Budget
    models: ModelMonitor

    def __post_init__(self) -> None:
        self.requests: Counter[tuple[str, str]] = Counter()  # by scene and question
        self._truncation = TruncationMonitor()
        self._rejecting_n: set[str] = set()
        self._giving_logprobs: set[str] = set()
        if self.transport is not None:
            self._restore_state()

    def make_call(
        self, role: str, question: Question, prompt: Prompt, reply: type[R], seed: int
    ) -> Call[R]:
        """Address a prompt to a role's model, with the sampling settings for its kind of reply."""
        endpoint, sampling = self.endpoints[role], self.sampling
        temperature, limit = sampling.reply_temperature, sampling.reply_tokens
        if issubclass(reply, VoteReply):
            temperature, limit = sampling.vote_temperature, sampling.vote_tokens
        limit += endpoint.profile.reasoning_tokens
        return Call(
            endpoint, role, question, prompt, reply, seed, temperature, sampling.top_p, limit
        )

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
                replies.append(self._read_or_repair(call.from_sample(index), choice, read))
        return replies

    def probabilities(self, call: Call[VoteReply], letters: str) -> dict[str, float]:
        """Get each letter's probability from one reply's log-probabilities."""

        def read(choice: Choice) -> dict[str, float]:
            if parse(choice, call.reply).choice not in choice.letter_probabilities:
                raise UnusableReplyError("the reply came without its letter's log-probabilities")
            return normalise_over(choice.letter_probabilities, letters)

        call = replace(call, logprobs=True)
        return self._read_or_repair(call, self.exchange(call).choices[0], read)

    def exchange(self, call: Call[R], n: int = 1) -> Exchange:
        """Make one request for `n` choices, or read its record."""
        self.halt.check()
        question, key = call.question, call.key(n)
        fetch = partial(self.responses.fetch, question.scene_id)
        # A failure is recorded beside the request's key, so that a replay follows it, while a
        # resumed run tries the request again, on a server that may have been fixed.
        failure_key = f"{key}-failed"
        with self.halt.shared():
            try:
                recorded = fetch(key, lambda: self._ask(call, n).model_dump(mode="json"))
            except RequestFailedError as error:
                recorded = fetch(failure_key, partial(_failure, call, error))
            except MismatchError:
                if not self.responses.replaying:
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

    def retry_cut_off_thoughts(self, call: Call[R], choice: Choice) -> Choice:
        """Return `choice`, or ask again with room to think if its thoughts used up the limit."""
        if not (choice.thought and choice.finish_reason == "length"):
            return choice
        warn(
            f"{call.endpoint.model} thinks before it replies, and ran out of tokens, which costs a "
            "second request. Raise backend.profile.reasoning_tokens, or turn its thinking off"
        )
        return self.exchange(replace(call, max_tokens=call.max_tokens + THINKING_TOKENS)).choices[0]

    def _read_or_repair(self, call: Call[R], choice: Choice, read: Callable[[Choice], T]) -> T:
        attempt, again = 0, call
        while True:
            choice = self.retry_cut_off_thoughts(again, choice)
            try:
                return read(choice)
            except UnusableReplyError as error:
                attempt += 1
                if attempt > self.sampling.repairs:
                    raise RoleFailedError(f"{call.role}: {error}") from error
                again = replace(call, seed=derive_seed(call.seed, "repair", attempt))
                if not choice.fault:
                    prompt = call.prompt.followed_by(
                        "repair", reply=choice.content, fault=str(error)
                    )
                    again = replace(again, prompt=prompt)
                choice = self.exchange(again).choices[0]

    def _ask(self, call: Call[R], n: int) -> Exchange:
        """Send a request. A response that stops the run is not recorded, so a resume asks again."""
        role = call.endpoint.role
        # A rejection of `n` is recorded even when it is only predicted, since a replay needs it.
        rejection = Exchange(role=call.role, model=call.endpoint.model, choices=())
        if n > 1 and role in self._rejecting_n:
            return rejection
        body = call.body(n)
        with self.halt.slot():  # kept while backing off, which eases a struggling server's load
            self.budget.admit()
            try:
                exchange = self._send(call, body)
            except RequestFailedError as error:
                if error.rejected:  # `n` is to blame, until a request without it is rejected too
                    (self._rejecting_n.add if n > 1 else self._rejecting_n.discard)(role)
                if n == 1:
                    raise
                return rejection.model_copy(update={"attempts": error.attempts})
            self.models.check(exchange)
            if exchange.prompt_tokens:
                count = partial(self._count_tokens, call)
                self._truncation.check(call.endpoint, call.prompt, exchange.prompt_tokens, count)
        if call.logprobs:
            self._require_logprobs(call, exchange.choices[0])
        return exchange

    def _require_logprobs(self, call: Call[R], choice: Choice) -> None:
        """Stop at a valid reply without log-probabilities, unless the role had them before."""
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
        """Count a prompt's tokens. This ignores caps, since a paid response waits for the count."""
        counting = replace(call, prompt=prompt, max_tokens=_COUNTING_TOKENS)
        try:
            return self._send(call, counting.body()).prompt_tokens
        except RequestFailedError:
            return None

    def _send(self, call: Call[R], body: JsonObject) -> Exchange:
        assert self.transport is not None
        exchange = self.transport.send(
            call.endpoint, call.role, body, control=lambda attempt: call.control(attempt).body()
        )
        self.budget.spend(exchange)
        return exchange

    def _restore_state(self) -> None:
        """Read from the records what has been spent, and which models answered."""
        responses = self.responses
        for folder in filter(None, (responses.folder, *responses.earlier)):
            for payer, exchange in read_exchanges(folder):
                self.models.check(exchange)
                if any(choice.letter_probabilities for choice in exchange.choices):
                    self._giving_logprobs.add(exchange.role)
                if folder == responses.folder and payer == responses.config_hash:
                    self.budget.restore(exchange)


def _failure(call: Call[R], error: RequestFailedError) -> JsonObject:
    choices = (Choice(fault=str(error)),)
    model = call.endpoint.model
    exchange = Exchange(role=call.role, model=model, choices=choices, attempts=error.attempts)
    return exchange.model_dump(mode="json")
