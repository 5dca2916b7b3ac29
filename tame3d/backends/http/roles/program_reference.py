"""The manager's reference to the program language, generated from the language's own classes."""

import inspect
import json
from typing import Any, get_args

from tame3d.backends.http.client.prompts import render
from tame3d.programs import answering, colors, measuring, picking, relations
from tame3d.programs.checker import references
from tame3d.programs.floor_plan import fitting
from tame3d.programs.graph import Node, Program
from tame3d.records.record import JsonObject


def language_reference() -> str:
    """Describe every operation and its fields, from their docstrings and descriptions."""
    introduction = (inspect.getdoc(Program) or "").partition("\n\nArgs:")[0]
    return "\n\n".join([introduction, *map(_operation, get_args(Node))])


def language_facts() -> str:
    """Define the language's words by the limits that the interpreter itself applies."""
    return render(
        "language_facts",
        relations=relations,
        measuring=measuring,
        fitting=fitting,
        colors=colors.COLOR_NAMES,
        shapes=answering.SHAPE_NAMES,
        square_aspect=answering.SQUARE_ASPECT,
        same_size_ratio=answering.SAME_SIZE_RATIO,
        best_deviation=picking.BEST_DEVIATION,
    )


def _operation(kind: Any) -> str:
    schema = kind.model_json_schema()
    fields = schema["properties"]
    lines = [f"{fields['op']['const']}: {' '.join(schema['description'].split())}"]
    # With every field filled, the checker tells which of them name a node, and of what type.
    filled = kind.model_construct(**{name: name for name in fields if name != "op"})
    node_types = {name: f"id of a node giving {given}" for name, _, given in references(filled)}
    for name, field in fields.items():
        if name not in ("id", "op"):
            default = f", default {json.dumps(field['default'])}" if "default" in field else ""
            note = f" ({field['description']})" if "description" in field else ""
            lines.append(f"  {name}: {node_types.get(name) or _type(field)}{default}{note}")
    return "\n".join(lines)


def _type(field: JsonObject) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "enum" in field:
        return "|".join(map(str, field["enum"]))
    return f"list of {_type(field['items'])}" if "items" in field else str(field["type"])
