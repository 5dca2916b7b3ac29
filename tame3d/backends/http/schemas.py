"""What each role must reply, as a schema for the server and as a check of what comes back."""

import re
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from tame3d.backends.http.exchange import Choice
from tame3d.programs.graph import Node
from tame3d.records.record import JsonObject

# What OpenAI's strict mode, Gemini, vLLM and llama.cpp all take.
_PORTABLE = ("type", "enum", "items", "anyOf", "properties")
_BOUNDS = ("minLength", "maxLength", "maxItems", "minimum", "maximum")

# Some chat templates open the thoughts themselves, so that a reply holds only the closing tag.
_THOUGHTS = re.compile(r"\A(?!\s*\{).*?</think>", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)

# These bounds keep a small model from rambling. A longer reply is still a valid one.
Prose = Annotated[str, Field(json_schema_extra={"maxLength": 500})]
Phrase = Annotated[str, Field(json_schema_extra={"maxLength": 60})]
Phrases = Annotated[tuple[Phrase, ...], Field(json_schema_extra={"maxItems": 25})]
Nodes = Annotated[
    tuple[Annotated[Node, Field(discriminator="op")], ...],
    Field(json_schema_extra={"maxItems": 24}),
]


class Reply(BaseModel):
    """Reasoning comes first in each, so that it is written before the conclusion."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class PlanReply(Reply):
    reasoning: Prose = ""
    global_program: Nodes
    egocentric_program: Nodes = ()
    candidates: Phrases = Field(min_length=1)


class ClaimReply(Reply):
    rationale: Prose = ""
    cited: Phrases
    frame: Phrase
    program_result: Phrase | None
    statement: Phrase | None


class ReviewReply(Reply):
    reason: Prose = ""
    supported: bool


class AnswerReply(Reply):
    reasoning: Prose = ""
    answer: Phrase


class VoteReply(Reply):
    choice: str


R = TypeVar("R", bound=Reply)


class UnusableReplyError(Exception):
    """Worded for the model, which is asked again."""


@cache
def vote_reply(letters: str) -> type[VoteReply]:
    allowed: Any = Literal[tuple(letters)]
    return create_model("VoteReply", __base__=VoteReply, choice=(allowed, ...))


def parse(choice: Choice, kind: type[R]) -> R:
    """Servers may ignore a schema, so every reply is checked here."""
    if choice.refused:
        raise UnusableReplyError(f"the reply was a refusal: {choice.refusal or 'filtered':.200}")
    text = _THOUGHTS.sub("", choice.content).strip()
    # A block amid words that were cut off may be a draft, in thoughts that never ended.
    final = choice.finish_reason != "length" or text.startswith("```")
    if final and not text.startswith("{") and len(blocks := _FENCED.findall(text)) == 1:
        text = blocks[0]
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        if choice.finish_reason == "length":
            raise UnusableReplyError("the reply was cut off at the token limit") from error
        if not text:
            raise UnusableReplyError("the reply was empty") from error
        faults = (f"{'.'.join(map(str, e['loc'])) or 'reply'}: {e['msg']}" for e in error.errors())
        raise UnusableReplyError("; ".join(faults)[:600]) from error


@cache
def strict_schema(kind: type[Reply], bounds: bool) -> JsonObject:
    """With no reference, optional field, extra key or keyword that some server refuses or skips."""
    schema = kind.model_json_schema()
    keywords = _PORTABLE + _BOUNDS if bounds else _PORTABLE

    def flat(node: JsonObject) -> JsonObject:
        if "$ref" in node:
            return flat(schema["$defs"][node["$ref"].rpartition("/")[2]])
        kept = {keyword: node[keyword] for keyword in keywords if keyword in node}
        if "const" in node:
            kept |= {"type": "string", "enum": [node["const"]]}
        if "items" in node:
            kept["items"] = flat(node["items"])
        if options := node.get("anyOf") or node.get("oneOf"):
            kept["anyOf"] = [flat(option) for option in options]
        if fields := node.get("properties"):
            # The tag of a union goes first, so that a decoder knows its branch from the start.
            names = sorted(fields, key=lambda name: "const" not in fields[name])
            kept["properties"] = {name: flat(fields[name]) for name in names}
            kept |= {"required": names, "additionalProperties": False}
        return kept

    return flat(schema)
