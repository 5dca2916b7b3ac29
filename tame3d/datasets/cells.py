"""The kinds of cell in users' files, each read as whoever typed or exported it meant it."""

import ast
import json
import re
import warnings
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from tame3d.datasets.limits import MAX_TEXT_CHARACTERS
from tame3d.records.matching import tidy_answer
from tame3d.text import clean_label, clean_text

_GAP = re.compile(r"na|n/a|nan|null|<na>|#[a-z/0]+[!?]?|[-?\u2014]*", re.IGNORECASE)
_UNSEPARATED_STRINGS = re.compile(r"""(?<=['"])\s+(?=['"])""")  # as NumPy prints an array


def structured(cell: object) -> object:
    """Return the list or mapping that a cell spells in JSON or as pandas writes it.

    Any other cell is returned as it is. Raises `ValueError` if the brackets hold neither.
    """
    if not (isinstance(cell, str) and cell.startswith(("[", "{"))):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        literal = _UNSEPARATED_STRINGS.sub(",", clean_text(cell))
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes
            return ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        example = '["left", "right"]' if cell.startswith("[") else '{"left": 0.7}'
        raise ValueError(f"{cell!r:.60} cannot be read; write it as {example}") from error


def _present(text: str) -> str:
    if _GAP.fullmatch(word := clean_text(text)):
        raise ValueError(f"{word!r} looks like a missing value; give one, or leave the cell empty")
    return word


def _whole(text: str) -> str:
    """Undo a data frame's export of 7 as 7.0. Three zeros stay, since 1,000 may be a thousand."""
    return whole[1] if (whole := re.fullmatch(r"(\d+)[.,]00?", text)) else text


def _yes_or_no(answer: object) -> object:
    """Undo a data frame's export of yes as true."""
    return {"true": "yes", "false": "no"}.get(str(answer).strip().lower(), answer)


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), AfterValidator(clean_text)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[Name, AfterValidator(_whole)]
Label = Annotated[Name, AfterValidator(_present), AfterValidator(clean_label)]
Answer = Annotated[
    Text,
    BeforeValidator(_yes_or_no),
    AfterValidator(_present),
    AfterValidator(tidy_answer),
    AfterValidator(_whole),
]
