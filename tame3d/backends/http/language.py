"""The program language as the manager is taught it, derived from the language's own classes."""

import inspect
import json
from functools import cache
from typing import get_args

from pydantic import BaseModel

from tame3d.programs.graph import Node, Program
from tame3d.records.record import JsonObject


@cache
def language_reference() -> str:
    return "\n\n".join([inspect.getdoc(Program) or "", *map(_operation, get_args(Node))])


def _operation(kind: type[BaseModel]) -> str:
    schema = kind.model_json_schema()
    fields = schema["properties"]
    lines = [f"{fields['op']['const']}: {schema['description']}"]
    for name, field in fields.items():
        if name not in ("id", "op"):
            default = f", default {json.dumps(field['default'])}" if "default" in field else ""
            note = f" ({field['description']})" if "description" in field else ""
            lines.append(f"  {name}: {_type(field)}{default}{note}")
    return "\n".join(lines)


def _type(field: JsonObject) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "enum" in field:
        return "|".join(field["enum"])
    return f"list of {_type(field['items'])}" if "items" in field else str(field["type"])
