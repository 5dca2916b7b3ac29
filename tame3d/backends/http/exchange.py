"""What is recorded of one HTTP response."""

from collections.abc import Iterator
from pathlib import Path

from tame3d.backends.recording import recorded_lines
from tame3d.records.record import JsonObject, Record


class Choice(Record):
    content: str = ""
    finish_reason: str | None = None
    refusal: str | None = None

    @property
    def refused(self) -> bool:
        return bool(self.refusal) or self.finish_reason == "content_filter"


class Exchange(Record):
    role: str  # a role, or the name of a baseline
    model: str  # as requested
    choices: tuple[Choice, ...]  # none if the server rejects `n`
    reported_model: str | None = None
    system_fingerprint: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency_s: float = 0.0  # of the attempt that was answered
    attempts: int = 0  # 0 if nothing was sent, since the server was known to reject `n`

    @property
    def tokens(self) -> int:
        return (self.prompt_tokens or 0) + (self.completion_tokens or 0)


def read_completion(body: JsonObject) -> JsonObject:
    """The fields of an `Exchange` that a chat completion gives.

    A blocked prompt may get no choice, or one with no message. Either becomes an empty choice.
    Raises `ValueError` if the server broke off, which is its fault and not the model's.
    """
    choices = [_read_choice(choice) for choice in body["choices"]]
    if body.get("error") or any(c.finish_reason in ("error", "abort") for c in choices):
        raise ValueError("the server broke off")
    usage = body.get("usage") or {}
    prompt_tokens, completion_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if prompt_tokens and usage.get("total_tokens"):
        # Some servers bill a model's thinking, but count it only in the total.
        completion_tokens = max(completion_tokens or 0, usage["total_tokens"] - prompt_tokens)
    return {
        "choices": choices or [Choice()],
        "reported_model": body.get("model") or None,
        "system_fingerprint": body.get("system_fingerprint"),
        "prompt_tokens": prompt_tokens or None,
        "completion_tokens": completion_tokens,
    }


def _read_choice(choice: JsonObject) -> Choice:
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return Choice(
        content=content.encode(errors="replace").decode(),  # half an emoji cannot be stored
        finish_reason=choice.get("finish_reason"),
        refusal=message.get("refusal"),
    )


def recorded_exchanges(folder: Path) -> Iterator[tuple[str, Exchange]]:
    """Those of a `replay/` folder, each after the config hash of the run that paid for it.

    Another backend's records are passed over.
    """
    for path in sorted(folder.glob("*.jsonl")):
        for line in recorded_lines(path):
            if "choices" in line["response"]:
                yield line["config_hash"], Exchange.model_validate(line["response"])
