"""What each role must reply, as a schema for the server and as a check of what comes back."""

from functools import cache
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from tame3d.programs.checker import MAX_NODES
from tame3d.programs.graph import Node
from tame3d.records.record import JsonObject

# What OpenAI's strict mode, Gemini, vLLM and llama.cpp all take.
_PORTABLE = ("type", "enum", "items", "anyOf", "properties")
_BOUNDS = ("minLength", "maxLength", "maxItems", "minimum", "maximum")

# These bounds keep a small model from rambling. A longer reply is still a valid one.
Prose = Annotated[str, Field(json_schema_extra={"maxLength": 500})]
Phrase = Annotated[str, Field(json_schema_extra={"maxLength": 60})]
Phrases = Annotated[tuple[Phrase, ...], Field(json_schema_extra={"maxItems": 25})]
Nodes = Annotated[
    tuple[Annotated[Node, Field(discriminator="op")], ...],
    Field(json_schema_extra={"maxItems": MAX_NODES}),
]


class ReplySchema(BaseModel):
    """The fields of one kind of reply. Reasoning comes first, to be written before the answer."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    # A dry run replies with these fields, and counts this many tokens for them.
    typical: ClassVar[JsonObject] = {}
    typical_tokens: ClassVar[int] = 10


class PlanReply(ReplySchema):
    typical = {"global_program": [], "candidates": ["one", "two", "three", "four"]}
    typical_tokens = 250

    reasoning: Prose = ""
    global_program: Nodes
    egocentric_program: Nodes = ()
    candidates: Phrases = Field(min_length=1)
    unread: Phrases = ()


class ClaimReply(ReplySchema):
    typical = {"cited": [], "frame": "observer", "program_result": None, "statement": None}
    typical_tokens = 80

    rationale: Prose = ""
    cited: Phrases
    frame: Phrase
    program_result: Phrase | None
    statement: Phrase | None


class ReviewReply(ReplySchema):
    typical = {"supported": True}
    typical_tokens = 40

    reason: Prose = ""
    supported: bool


class AnswerReply(ReplySchema):
    typical = {"answer": "one"}
    typical_tokens = 60

    reasoning: Prose = ""
    answer: Phrase


class BareAnswerReply(ReplySchema):
    """An answer with no reasoning before it, after which its probability would be near 1."""

    typical = {"answer": "one"}

    answer: Phrase


class VoteReply(ReplySchema):
    choice: str


R = TypeVar("R", bound=ReplySchema)


@cache
def vote_reply(letters: str) -> type[VoteReply]:
    allowed: Any = Literal[tuple(letters)]
    return create_model("VoteReply", __base__=VoteReply, choice=(allowed, ...))


@cache
def strict_schema(kind: type[ReplySchema], bounds: bool) -> JsonObject:
    """Build a JSON schema without the references, optional fields or keywords that servers skip."""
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
