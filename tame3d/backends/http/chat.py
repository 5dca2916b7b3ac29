"""Asking a model for checked replies. Every response goes through the run's records."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic

from tame3d.agents.backend import RoleFailedError
from tame3d.backends.http.exchange import Choice, Exchange, recorded_exchanges
from tame3d.backends.http.guards import Budget, ContextWatch, ModelWatch
from tame3d.backends.http.halt import Halt
from tame3d.backends.http.options import Endpoint
from tame3d.backends.http.pictures import Png
from tame3d.backends.http.prompts import Prompt
from tame3d.backends.http.schemas import R, UnusableReplyError, parse, strict_schema
from tame3d.backends.http.transport import RejectedError, Transport
from tame3d.backends.recording import Responses
from tame3d.records.hashes import digest
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.seeds import derive_seed


@dataclass(frozen=True)
class Call(Generic[R]):
    """One prompt to one model. Its sample `i` has the seed `seed + i`, as servers count them."""

    endpoint: Endpoint
    role: str  # whose usage it counts towards
    question: Question
    prompt: Prompt
    reply: type[R]
    seed: int
    temperature: float
    top_p: float
    max_tokens: int

    def from_sample(self, index: int) -> "Call[R]":
        return replace(self, seed=self.seed + index)

    def key(self, n: int) -> str:
        """The seed stands for the sample index, so it counts even where it is not sent."""
        return digest([self.role, self.seed, self.body(n, lambda png: png.digest)])

    def body(self, n: int, url_of: Callable[[Png], str] = Png.data_url) -> JsonObject:
        profile = self.endpoint.profile
        fields: JsonObject = {
            "seed": self.seed % 2**31,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_tokens + profile.reasoning_tokens,
        }
        body = {
            profile.token_limit_field if name == "max_tokens" else name: value
            for name, value in fields.items()
            if name not in profile.omit
        }
        if n > 1:
            body["n"] = n
        if profile.response_format != "none":
            body["response_format"] = {"type": profile.response_format}
        if profile.response_format == "json_schema":
            schema = strict_schema(self.reply, profile.schema_bounds)
            named = {"name": self.reply.__name__, "strict": True, "schema": schema}
            body["response_format"]["json_schema"] = named
        messages = [
            {"role": "system", "content": self.prompt.system},
            {"role": "user", "content": _content(self.prompt, url_of)},
        ]
        return {"model": self.endpoint.model, "messages": messages, **body, **profile.extra_body}


def _content(prompt: Prompt, url_of: Callable[[Png], str]) -> str | list[JsonObject]:
    if not prompt.pictures:
        return f"{prompt.padding}\n{prompt.text}".lstrip()  # text-only servers may refuse a list
    parts: list[JsonObject] = [{"type": "text", "text": prompt.padding}] if prompt.padding else []
    for picture in prompt.pictures:
        parts.append({"type": "text", "text": picture.caption})
        parts.append({"type": "image_url", "image_url": {"url": url_of(picture.png)}})
    return [*parts, {"type": "text", "text": prompt.text}]


class Chat:
    """Safe to share between threads. Without a `transport`, it can only replay."""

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
        if transport is not None:
            self._recall()

    def reply(self, call: Call[R]) -> R:
        return self.replies(call, 1)[0]

    def replies(self, call: Call[R], count: int) -> list[R]:
        """Exactly `count`, whatever the server does with `n`, or else `RoleFailedError`."""
        replies: list[R] = []
        most = call.endpoint.profile.max_n
        while (done := len(replies)) < count:
            choices = self.exchange(call.from_sample(done), min(most, count - done)).choices
            if not choices:
                most = 1
            for index, choice in enumerate(choices[: count - done], start=done):
                replies.append(self._repaired(call.from_sample(index), choice))
        return replies

    def exchange(self, call: Call[R], n: int = 1) -> Exchange:
        """One request for `n` choices, or its record."""
        self.halt.check()
        question = call.question
        with self.halt.shared():
            recorded = self._responses.fetch(
                question.scene_id, call.key(n), lambda: self._ask(call, n).model_dump(mode="json")
            )
        exchange = Exchange.model_validate(recorded)
        self.requests[question.scene_id, question.question_id] += bool(exchange.choices)
        return exchange

    def _repaired(self, call: Call[R], choice: Choice) -> R:
        attempt = 0
        while True:
            try:
                return parse(choice, call.reply)
            except UnusableReplyError as fault:
                attempt += 1
                if attempt > self._repairs:
                    raise RoleFailedError(f"{call.role}: {fault}") from fault
                prompt = call.prompt.followed_by("repair", reply=choice.content, fault=str(fault))
                again = replace(call, prompt=prompt, seed=derive_seed(call.seed, "repair", attempt))
                choice = self.exchange(again).choices[0]

    def _ask(self, call: Call[R], n: int) -> Exchange:
        """A response that stops the run is not recorded, so it cannot spoil the resumed one."""
        # A rejection of `n` is recorded even when it is only foreseen: a replay must follow it.
        rejection = Exchange(role=call.role, model=call.endpoint.model, choices=())
        if n > 1 and call.endpoint.role in self._rejecting_n:
            return rejection
        body = call.body(n)
        with self.halt.slot():  # kept while backing off, which eases a struggling server's load
            self._budget.admit()
            try:
                exchange = self._send(call, body)
            except RejectedError:
                if n == 1:
                    raise
                # If `n` was not the cause, the single request that follows stops the run.
                self._rejecting_n.add(call.endpoint.role)
                return rejection.model_copy(update={"attempts": 1})
            self._models.check(exchange)
            if exchange.prompt_tokens:
                count = partial(self._count_tokens, call)
                self._context.check(call.endpoint, call.prompt, exchange.prompt_tokens, count)
        return exchange

    def _count_tokens(self, call: Call[R], prompt: Prompt) -> int:
        """Sent despite a cap or a stop, since a response that was paid for waits on it."""
        body = replace(call, prompt=prompt, max_tokens=1).body(1)
        return self._send(call, body).prompt_tokens or 0

    def _send(self, call: Call[R], body: JsonObject) -> Exchange:
        assert self._transport is not None
        exchange = self._transport.send(call.endpoint, call.role, body)
        self._budget.spend(exchange)
        return exchange

    def _recall(self) -> None:
        """Take up where the records end: what has been spent, and which models answered."""
        responses = self._responses
        for folder in filter(None, (responses.folder, *responses.earlier)):
            for payer, exchange in recorded_exchanges(folder):
                self._models.check(exchange)
                if folder == responses.folder and payer == responses.config_hash:
                    self._budget.recall(exchange)
