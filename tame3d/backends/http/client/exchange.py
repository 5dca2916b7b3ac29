"""Parse a chat completion into the record that is stored for it."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from tame3d.backends.http.client.budget import Cost
from tame3d.backends.http.client.logprobs import answer_probabilities, letter_probabilities
from tame3d.backends.recording import recorded_lines
from tame3d.records.record import JsonObject, Record
from tame3d.text import opens_with_thoughts


class Choice(Record):
    """One of a response's completions."""

    content: str = ""
    finish_reason: str | None = None
    refusal: str | None = None
    fault: str | None = None  # why the server fails on this request, though it answers others
    thought: bool = False  # whether the model spent tokens on thinking
    letter_probabilities: dict[str, float] = Field(default_factory=dict)  # of a ballot's choice
    answer_probability: float | None = None
    first_words: dict[str, float] = Field(default_factory=dict)  # that could start the answer

    @property
    def cut_off_thinking(self) -> bool:
        return self.thought and self.finish_reason == "length"

    @property
    def refused(self) -> bool:
        return bool(self.refusal) or self.finish_reason == "content_filter"


class Exchange(Record):
    """One request's response, and what it cost."""

    role: str  # a role, or the name of a baseline
    model: str  # as requested
    choices: tuple[Choice, ...]  # none if the server rejects `n`
    reported_model: str | None = None
    system_fingerprint: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    negotiated_n: int = 0  # the most choices asked for, if the server decides the `form`
    estimated_tokens: int = 0  # of prompt and completion; it counts if the server reports none
    latency_s: float = 0.0  # of the attempt that was answered
    attempts: int = 0  # 0 if nothing was sent, since the server was known to reject `n`
    test_requests: int = 0  # made beside this one, to test the server's fields or its context
    test_tokens: int = 0

    @property
    def has_content(self) -> bool:
        return any(choice.content.strip() for choice in self.choices)

    @property
    def form(self) -> str:
        """Say what the response offers for scoring an answer: the name of a `backend.scoring`."""
        if any(choice.answer_probability is not None for choice in self.choices):
            return "logprobs"
        return "samples" if len(self.choices) > 1 else "answer"

    @property
    def tokens(self) -> int:
        return (self.prompt_tokens or 0) + (self.completion_tokens or 0) or self.estimated_tokens

    @property
    def cost(self) -> Cost:
        return Cost(min(self.attempts, 1) + self.test_requests, self.tokens + self.test_tokens)

    def with_tests(self, tests: Cost) -> "Exchange":
        """Return the exchange with the cost of further tests of the server added."""
        requests, tokens = self.test_requests + tests.requests, self.test_tokens + tests.tokens
        return self.model_copy(update={"test_requests": requests, "test_tokens": tokens})


def read_completion(body: JsonObject) -> JsonObject:
    """Return the fields of an `Exchange` that a chat completion gives.

    A blocked prompt may get no choice, or one with no message. Either becomes an empty choice.
    Raises `ValueError` if the server aborted the reply, which is not the model's failure.
    """
    usage = body.get("usage") or {}
    prompt_tokens, completion_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
    thought = bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    if prompt_tokens and usage.get("total_tokens"):
        # Some servers bill a model's thinking, but count it only in the total.
        output_tokens = usage["total_tokens"] - prompt_tokens
        thought |= output_tokens > (completion_tokens or 0)
        completion_tokens = max(completion_tokens or 0, output_tokens)
    choices = [_read_choice(choice, thought) for choice in body["choices"]]
    if body.get("error") or any(c.finish_reason in ("error", "abort") for c in choices):
        raise ValueError("the server aborted the reply")
    return {
        "choices": choices or [Choice()],
        "reported_model": body.get("model") or None,
        "system_fingerprint": body.get("system_fingerprint"),
        "prompt_tokens": prompt_tokens or None,
        "completion_tokens": completion_tokens,
    }


def _read_choice(choice: JsonObject, thought: bool) -> Choice:
    message = choice.get("message") or {}
    thoughts = _text(message.get("reasoning_content") or message.get("reasoning")).strip()
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    # A schema keeps a model from closing its thoughts, so a server may file the whole reply there.
    misfiled = thoughts if thoughts.startswith("{") and thoughts.endswith("}") else ""
    places = (message.get("content"), *calls, choice.get("text"), misfiled)
    content = next((text for text in map(_text, places) if text.strip()), "")
    tokens = (choice.get("logprobs") or {}).get("content") or ()
    letters = letter_probabilities(tokens)
    answer_probability, first_words = (None, {}) if letters else answer_probabilities(tokens)
    return Choice(
        content=content.encode(errors="replace").decode(),  # half an emoji cannot be stored
        finish_reason=choice.get("finish_reason"),
        refusal=message.get("refusal"),
        thought=thought or bool(thoughts) or opens_with_thoughts(content),
        letter_probabilities=letters,
        answer_probability=answer_probability,
        first_words=first_words,
    )


def _text(content: str | JsonObject | list[JsonObject] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return json.dumps(content) if isinstance(content, dict) else content or ""


def read_exchanges(folder: Path) -> Iterator[tuple[str, Exchange]]:
    """Yield a `replay/` folder's exchanges, each after the config hash of the run that paid for it.

    Another backend's records are skipped.
    """
    for path in sorted(folder.glob("*.jsonl")):
        for line in recorded_lines(path):
            if "choices" in line["response"]:
                yield line["config_hash"], Exchange.model_validate(line["response"])
