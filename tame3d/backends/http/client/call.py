"""One prompt to one model, and the request body that carries it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
    """One prompt to one model. Sample `i` uses the seed `seed + i`, as servers do for `n`."""

    endpoint: Endpoint
    role: str  # the role or baseline that its usage is counted under
    question: Question
    prompt: Prompt
    reply: type[R]
    seed: int
    temperature: float
    top_p: float
    max_tokens: int  # thoughts included
    logprobs: bool = False
    typical_reply: JsonObject = field(default_factory=dict)  # overrides its schema's, in a dry run

    def from_sample(self, index: int) -> "Call[R]":
        return replace(self, seed=self.seed + index)

    def control(self, attempt: int) -> "Call[R]":
        """Return a call with the same settings and picture sizes, but harmless content.

        If the server answers the control but not this call, the call's content is the cause.
        """
        blanks = tuple(
            Picture("A picture.", Png.from_image(Image.new("RGB", picture.png.size, "blue")))
            for picture in self.prompt.pictures
        )
        prompt = Prompt("Answer briefly.", blanks, "This is a test. Reply with short JSON.")
        return replace(self, prompt=prompt, seed=derive_seed(self.seed, "control", attempt))

    def key(self, n: int) -> str:
        """Return the key of the recorded response. It includes the seed even if that is omitted."""
        return digest([self.role, self.seed, self.body(n, lambda png: png.digest)])

    def body(self, n: int = 1, url_of: Callable[[Png], str] = Png.data_url) -> JsonObject:
        """Build the request body for `n` choices, following the endpoint's profile."""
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
    inline = system_role == "user"
    texts = [text for text in (prompt.system if inline else "", prompt.padding) if text]
    parts: list[JsonObject] = [{"type": "text", "text": text} for text in texts]
    for picture in prompt.pictures:
        parts.append({"type": "text", "text": picture.caption})
        parts.append({"type": "image_url", "image_url": {"url": url_of(picture.png)}})
    parts.append({"type": "text", "text": prompt.text})
    # Text-only servers may refuse a list.
    user = {
        "role": "user",
        "content": parts if prompt.pictures else "\n\n".join([*texts, prompt.text]),
    }
    return [user] if inline else [{"role": system_role, "content": prompt.system}, user]
