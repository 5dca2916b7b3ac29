"""One prompt to one model, and the request body that carries it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from PIL import Image

from tame3d.backends.http.client.pictures import Picture, Png
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.schemas import R, strict_schema
from tame3d.backends.http.client.settings import Endpoint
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
    max_tokens: int  # thoughts included
    logprobs: bool = False

    def from_sample(self, index: int) -> "Call[R]":
        return replace(self, seed=self.seed + index)

    def control(self, attempt: int) -> "Call[R]":
        """Keep the settings and the pictures' sizes, but none of the content.

        A server that answers this, and not the call itself, is up and is rightly configured.
        """
        blanks = tuple(
            Picture("A picture.", Png.of(Image.new("RGB", picture.png.size, "blue")))
            for picture in self.prompt.pictures
        )
        prompt = Prompt("Answer briefly.", blanks, "This is a test. Reply with short JSON.")
        return replace(self, prompt=prompt, seed=derive_seed(self.seed, "control", attempt))

    def key(self, n: int) -> str:
        """Name the request's record. The seed stands for the sample, even where it is not sent."""
        return digest([self.role, self.seed, self.body(n, lambda png: png.digest)])

    def body(self, n: int = 1, url_of: Callable[[Png], str] = Png.data_url) -> JsonObject:
        """Write the request for `n` choices, as the endpoint's profile says."""
        profile = self.endpoint.profile
        fields: JsonObject = {
            "seed": self.seed % 2**31,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_tokens,
        }
        body = {
            profile.token_limit_field if name == "max_tokens" else name: value
            for name, value in fields.items()
            if name not in profile.omit
        }
        if n > 1:
            body["n"] = n
        if self.logprobs:
            body |= {"logprobs": True, "top_logprobs": profile.top_logprobs}
        if profile.response_format != "none":
            body["response_format"] = {"type": profile.response_format}
        if profile.response_format == "json_schema":
            schema = strict_schema(self.reply, profile.schema_bounds)
            named = {"name": self.reply.__name__, "strict": True, "schema": schema}
            body["response_format"]["json_schema"] = named
        messages = _messages(self.prompt, profile.system_role, url_of)
        return {"model": self.endpoint.model, "messages": messages, **body, **profile.extra_body}


def _messages(prompt: Prompt, system_role: str, url_of: Callable[[Png], str]) -> list[JsonObject]:
    if system_role == "user":
        return [{"role": "user", "content": _content(prompt.system, prompt, url_of)}]
    return [
        {"role": system_role, "content": prompt.system},
        {"role": "user", "content": _content("", prompt, url_of)},
    ]


def _content(opening: str, prompt: Prompt, url_of: Callable[[Png], str]) -> str | list[JsonObject]:
    lead = [text for text in (opening, prompt.padding) if text]
    if not prompt.pictures:
        return "\n\n".join([*lead, prompt.text])  # text-only servers may refuse a list
    parts: list[JsonObject] = [{"type": "text", "text": text} for text in lead]
    for picture in prompt.pictures:
        parts.append({"type": "text", "text": picture.caption})
        parts.append({"type": "image_url", "image_url": {"url": url_of(picture.png)}})
    return [*parts, {"type": "text", "text": prompt.text}]
