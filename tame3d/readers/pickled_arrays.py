"""Reads a `.npy` file of pickled dicts, which nobody should hand to `pickle`.

Only the instructions and names that such a file needs are allowed, and none is imported or called.
Sizes that the file declares are never allocated, so memory is bounded by its length.
"""

import io
import pickletools
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from tame3d.errors import InputError
from tame3d.readers.limits import require_at_most

MAX_BYTES = 5_000_000  # the largest of Transcrib3D's files has about 60,000


class _Name(Enum):
    ARRAY = "numpy ndarray"
    DTYPE = "numpy dtype"
    RECONSTRUCT = "numpy.core.multiarray _reconstruct"
    SCALAR = "numpy.core.multiarray scalar"


_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = {"BININT", "BININT1", "BININT2", "BINFLOAT", "BINUNICODE", "SHORT_BINBYTES"}
_NUMBER_TYPES = ("f4", "f8", "i4", "i8", "u1")


def read_pickled_array(path: Path) -> list[Any]:
    """The items of a one-dimensional array of objects, as dicts, lists, text and numbers."""
    require_at_most(MAX_BYTES, path.stat().st_size, "bytes", path)
    file = io.BytesIO(path.read_bytes())
    try:
        np.lib.format.read_magic(file)
        np.lib.format.read_array_header_1_0(file)
        match _unpickled(file):
            case {"state": [*_, list(items)]}:
                return items
        raise ValueError("it holds something else")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a plain array of objects: {error!s:.200}") from error


def _unpickled(file: io.BytesIO) -> object:
    """Tuples become lists, so that no nest of them can be hashed."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, object] = {}

    def pop_from(start: int) -> list[Any]:
        items, stack[start:] = stack[start:], []
        return items

    for opcode, argument, _ in pickletools.genops(file):
        match name := opcode.name:
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "MARK":
                marks.append(len(stack))
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(pop_from(marks.pop() if name == "TUPLE" else -int(name[-1])))
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "APPEND" | "APPENDS":
                items = pop_from(-1 if name == "APPEND" else marks.pop())
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = pop_from(-2 if name == "SETITEM" else marks.pop())
                stack[-1].update(zip(items[::2], items[1::2], strict=True))
            case "GLOBAL":
                if (known := str(argument).replace("._core.", ".core.")) not in (
                    each.value for each in _Name
                ):
                    raise ValueError(f"it names {argument}, which is not allowed")
                stack.append(_Name(known))
            case "REDUCE":
                stack.append(_stand_in(*pop_from(-2)))
            case "BUILD":
                state = stack.pop()
                stack[-1]["state"] = state
            case _ if name in _LITERALS or name in _CONSTANTS:
                stack.append(_CONSTANTS.get(name, argument))
            case _ if name not in ("PROTO", "STOP"):
                raise ValueError(f"it uses the instruction {name}, which is not allowed")
    return stack[-1]


def _stand_in(name: object, arguments: object) -> object:
    """What a call would have made: a number, or a dict that will get an array's or type's state."""
    match name, arguments:
        case _Name.RECONSTRUCT, _:
            return {}
        case _Name.DTYPE, [str(code), *_]:
            return {"code": code}
        case _Name.SCALAR, [{"code": code, "state": [_, "<" | "|", *_]}, bytes(raw)]:
            if code in _NUMBER_TYPES:
                return np.frombuffer(raw, f"<{code}").item()
    raise ValueError("it makes a call that is not allowed")
