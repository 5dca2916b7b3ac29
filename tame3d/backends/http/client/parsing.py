"""Extract a reply's JSON object from whatever a model wrote around it."""

import json
import re
from collections.abc import Iterator

from pydantic import ValidationError

from tame3d.backends.http.client.exchange import Choice
from tame3d.backends.http.client.schemas import R
from tame3d.text import after_thoughts

_OBJECT_START = re.compile(r'\{\s*"')


class UnusableReplyError(Exception):
    """A reply cannot be used. The message is worded for the model, which is asked again."""


def parse(choice: Choice, kind: type[R]) -> R:
    """Return the one `kind` of object in a choice, whether bare, fenced, tagged or in prose.

    Servers may ignore a schema, so every reply is checked here.
    """
    if choice.fault:
        raise UnusableReplyError(f"the server fails on this request: {choice.fault}")
    if choice.refused:
        raise UnusableReplyError(f"the reply was a refusal: {choice.refusal or 'filtered':.200}")
    text = after_thoughts(choice.content).strip()
    cut_off = choice.finish_reason == "length"
    # An object inside prose that was cut off may be a draft, in thoughts that never ended.
    objects = [] if cut_off and not text.startswith(("{", "```")) else list(_objects(text, kind))
    replies, errors = set(), []
    for written in objects or [text]:
        try:
            replies.add(kind.model_validate_json(written))
        except ValidationError as error:
            errors = error.errors()
    if len(replies) == 1:
        return replies.pop()
    if replies:
        raise UnusableReplyError("the reply holds several answers that differ")
    if cut_off:
        raise UnusableReplyError("the reply was cut off at the token limit")
    if not text:
        raise UnusableReplyError("the reply was empty")
    problems = (f"{'.'.join(map(str, e['loc'])) or 'reply'}: {e['msg']}" for e in errors)
    raise UnusableReplyError("; ".join(problems)[:600])


def _objects(text: str, kind: type[R]) -> Iterator[str]:
    """Yield the outermost JSON objects that have a field of `kind`, looking inside any others."""
    decoder, position = json.JSONDecoder(), 0
    while start := _OBJECT_START.search(text, position):
        position = start.end()
        try:
            content, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if content.keys() & kind.model_fields.keys():
            position = end
            yield text[start.start() : end]
