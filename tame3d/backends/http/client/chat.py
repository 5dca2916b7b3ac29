"""Ask a model for validated replies, and record every response."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from tame3d.agents.backend import RoleFailedError
from tame3d.backends.http.client.budget import Cost
from tame3d.backends.http.client.call import Call
from tame3d.backends.http.client.dry_run import DryRunTransport
from tame3d.backends.http.client.exchange import Choice, Exchange
from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.logprobs import normalise_over
from tame3d.backends.http.client.parsing import UnusableReplyError, parse
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import R, VoteReply
from tame3d.backends.http.client.settings import Endpoint, Sampling
from tame3d.backends.http.client.state import ServerState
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
    transport: Transport | DryRunTransport | None
    responses: Responses
    halt: Halt
    state: ServerState

    def __post_init__(self) -> None:
        self.requests: Counter[tuple[str, str]] = Counter()  # by scene and question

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
        return self._fetch(call, call.key(n), partial(self._ask, call, n))

    def negotiate(self, variants: Sequence[tuple[Call[R], int]]) -> Exchange:
        """Make the first of these requests, each a call and its `n`, that the server accepts.

        One thread finds that request, and later negotiations of the role make no other. The
        response is recorded under the first one's key, so a replay need not know which it was.
        """
        (first, most), state = variants[0], self.state

        def ask() -> Exchange:
            with state.negotiating:
                settled = state.accepted.get(first.role)
                if settled is None:
                    exchange = self._find_variant(variants)
            if settled is not None:
                exchange = self._request(*variants[settled], has_fallback=False)
            exchange = exchange.model_copy(update={"negotiated_n": most})
            state.forms.check(exchange)
            return exchange

        return self._fetch(first, f"{first.key(most)}-negotiated", ask)

    def _find_variant(self, variants: Sequence[tuple[Call[R], int]]) -> Exchange:
        """Try the variants in turn, and remember the one that the server supports."""
        index, last, tests = 0, len(variants) - 1, Cost()
        while True:
            call, n = variants[index]
            try:
                exchange = self._request(call, n, has_fallback=index < last)
            except RequestFailedError as error:
                if index == last or not error.rejected:
                    raise
                index, tests = index + 1, tests + Cost(requests=1)
                continue
            if not exchange.has_content:  # a content filter replies before the fields are checked
                break
            if n == 1 or exchange.form != "answer":
                self.state.accepted[call.role] = index
                break
            # The server ignored the fields, and one sample is a worse answer than the likeliest.
            index, tests = last, tests + exchange.cost
        return exchange.with_tests(tests)

    def _fetch(self, call: Call[R], key: str, ask: Callable[[], Exchange]) -> Exchange:
        self.halt.check()
        question = call.question
        fetch = partial(self.responses.fetch, question.scene_id)
        # A failure is recorded beside the request's key, so that a replay follows it, while a
        # resumed run tries the request again, on a server that may have been fixed.
        failure_key = f"{key}-failed"
        with self.halt.shared():
            try:
                recorded = fetch(key, lambda: ask().model_dump(mode="json"))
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
        return self.exchange(longer_call(call)).choices[0] if choice.cut_off_thinking else choice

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
                again = repair_call(call, choice, str(error), attempt)
                choice = self.exchange(again).choices[0]

    def _ask(self, call: Call[R], n: int) -> Exchange:
        """Request `n` choices. If the server rejects `n`, return an exchange with none."""
        role = call.endpoint.role
        # A rejection of `n` is recorded even when it is only predicted, since a replay needs it.
        rejection = Exchange(role=call.role, model=call.endpoint.model, choices=())
        if n > 1 and role in self.state.rejecting_n:
            return rejection
        try:
            exchange = self._request(call, n, has_fallback=n > 1)
        except RequestFailedError as error:
            if error.rejected:  # `n` is to blame, until a request without it is rejected too
                (self.state.rejecting_n.add if n > 1 else self.state.rejecting_n.discard)(role)
            if n == 1:
                raise
            return rejection.model_copy(update={"attempts": error.attempts})
        if call.logprobs:
            self._require_logprobs(call, exchange.choices[0])
        return exchange

    def _request(self, call: Call[R], n: int, has_fallback: bool) -> Exchange:
        """Send a request. A response that stops the run is not recorded, so a resume asks again."""
        tests: list[Cost] = []
        with self.halt.slot():  # kept while backing off, which eases a struggling server's load
            self.state.budget.admit()
            exchange = self._send(call, n, has_fallback)
            self.state.models.check(exchange)
            if tokens := exchange.prompt_tokens:
                count = partial(self._count_tokens, call, tests)
                self.state.truncation.check(call.endpoint, call.prompt, tokens, count)
        return exchange.with_tests(sum(tests, Cost()))

    def _require_logprobs(self, call: Call[R], choice: Choice) -> None:
        """Stop at a valid reply without log-probabilities, unless it is one odd ballot."""
        if choice.letter_probabilities:
            self.state.giving_logprobs.add(call.role)
        try:
            parse(choice, call.reply)
        except UnusableReplyError:
            return
        # A ballot without them is asked again, but an answer would be scored in another way.
        is_ballot = issubclass(call.reply, VoteReply)
        excused = is_ballot and call.role in self.state.giving_logprobs
        if not excused and (is_ballot or choice.answer_probability is None):
            raise RunStoppedError(
                f"{call.endpoint.base_url} gives no log-probabilities for "
                f"{call.endpoint.model}, so backend.scoring=logprobs cannot work. Turn off any "
                "speculative decoding and resume, or start a run with backend.scoring=samples"
            )

    def _count_tokens(self, call: Call[R], tests: list[Cost], prompt: Prompt) -> int | None:
        """Count a prompt's tokens. This ignores caps, since a paid response waits for the count."""
        counting = replace(call, prompt=prompt, max_tokens=_COUNTING_TOKENS)
        self.state.budget.spend(Cost(requests=1))
        try:
            exchange = self._send(counting, 1, has_fallback=True)
        except RequestFailedError:
            tests.append(Cost(requests=1))
            return None
        tests.append(exchange.cost)
        return exchange.prompt_tokens

    def _send(self, call: Call[R], n: int, has_fallback: bool) -> Exchange:
        assert self.transport is not None
        exchange = self.transport.send(call, n, has_fallback)
        self.state.budget.spend(Cost(tokens=exchange.tokens))
        return exchange


def longer_call(call: Call[R]) -> Call[R]:
    """Return the call with room for a model that used up its limit while thinking."""
    warn(
        f"{call.endpoint.model} thinks before it replies, and ran out of tokens, which costs a "
        "second request. Raise backend.profile.reasoning_tokens, or turn its thinking off"
    )
    return replace(call, max_tokens=call.max_tokens + THINKING_TOKENS)


def repair_call(call: Call[R], unusable: Choice, problem: str, attempt: int) -> Call[R]:
    """Return the call with a new seed and, unless the server was at fault, the reply's problem."""
    prompt = call.prompt
    if not unusable.fault:
        prompt = prompt.followed_by("repair", reply=unusable.content, fault=problem)
    return replace(call, prompt=prompt, seed=derive_seed(call.seed, "repair", attempt))


def _failure(call: Call[R], error: RequestFailedError) -> JsonObject:
    choices = (Choice(fault=str(error)),)
    model = call.endpoint.model
    exchange = Exchange(role=call.role, model=model, choices=choices, attempts=error.attempts)
    return exchange.model_dump(mode="json")
