"""Pydantic types for the cells of users' tables, which accept what people type and export."""

import ast
import json
import re
import string
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from tame3d.errors import warn
from tame3d.readers.limits import MAX_COORDINATE, MAX_OPTIONS, MAX_TEXT_CHARACTERS
from tame3d.records.matching import tidy_answer
from tame3d.text import clean_label, clean_name, clean_text

_MISSING = re.compile(r"na|n/a|nan|null|<na>|#[a-z/0]+[!?]?|[-?\u2014]*", re.IGNORECASE)
LETTERS = string.ascii_uppercase
LETTERED = re.compile(r"\(?([A-Za-z])[.):] (.+)")
_LIKE_SEVERAL = re.compile(r";|(?<!\d)[,/]|[,/](?!\d)| or ")  # suggests a list of answers

_ANY_SEPARATOR = ("|", "\n", ";", ", ", ",")
_BAR_OUTSIDE_BRACKETS = re.compile(r"\|(?![^()\[\]{}|]*[)\]}])")  # not that of P(A|B)
_UNQUOTED_LIST = re.compile(r"""\[([^'"\[\]{}]*)\]""")
_NUMPY_SCALAR = re.compile(r"np\.(?:float|int|str_)\d*\(([^()]*)\)")
_UNSEPARATED_STRINGS = re.compile(r"""(?<=['"])\s+(?=['"])""")  # as NumPy prints an array


def parse_literal(cell: object) -> object:
    """Return the list or mapping that a cell spells in JSON or as pandas writes it.

    Any other cell is returned as it is. Raises `ValueError` if the brackets hold neither.
    """
    if not (isinstance(cell, str) and cell.startswith(("[", "{", "('"))):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        literal = _UNSEPARATED_STRINGS.sub(",", clean_text(cell))
        literal = _NUMPY_SCALAR.sub(r"\1", literal).replace(": -inf", ": -1e999")
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes
            return ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        example = '{"left": 0.7}' if cell.startswith("{") else '["left", "right"]'
        raise ValueError(f"{cell!r:.60} cannot be read; write it as {example}") from error


def warn_of_joined_answers(file_name: str, truths: Iterable[str]) -> None:
    """Warn of true answers such as `sofa; couch`, which are read as one but look like several."""
    if joined := list(filter(cache(_LIKE_SEVERAL.search), truths)):
        warn(
            f"{file_name}: {len(joined):,} truth(s) such as {joined[0]!r:.40} are read as "
            "one answer each. If any of several is correct, separate them by |."
        )


def _split_items(cell: object, separators: tuple[str, ...]) -> list[object]:
    """Return a cell's items: those of its list, or its text cut at the first separator in it."""
    if isinstance(cell, str) and (bare := _UNQUOTED_LIST.fullmatch(cell)):
        cell = re.split("[,;|]", bare[1])
    items = parse_literal(cell)
    if isinstance(items, str):
        number = re.fullmatch(r"-?\d+,\d+", items)
        used = next((mark for mark in separators if mark in items and not number), None)
        items = items.split(used) if used and not items.startswith(used) else [items]
    if not isinstance(items, list | tuple):
        items = [items]
    return [item for item in items if item is not None and str(item).strip()]


def split_at_bars(cell: object) -> list[object]:
    """Return the answers in a JSON value: a list's items, or the parts of `sofa|couch`."""
    if isinstance(cell, str) and not cell.startswith("|"):
        cell = _BAR_OUTSIDE_BRACKETS.split(cell)
    return _split_items(cell if isinstance(cell, list | tuple) else [cell], ())


def split_answers(cell: object) -> list[object]:
    """Return the answers in a spreadsheet's cell, where a list is text such as `[a, b]`.

    One answer may hold a comma or a semicolon, so only a list or a bar makes it several.
    """
    is_list = isinstance(cell, str) and cell.startswith(("[", "{", "('"))
    return _split_items(cell, ()) if is_list else split_at_bars(cell)


def _parse_options(cell: object) -> list[object]:
    """Return the options without their letters, if they run `A. left`, `B. right` or map them."""
    if not (isinstance(cell, str) and _UNQUOTED_LIST.fullmatch(cell)):
        cell = parse_literal(cell)
    if isinstance(cell, dict) and [str(key).upper() for key in cell] == [*LETTERS[: len(cell)]]:
        return list(cell.values())
    items = _split_items(cell, _ANY_SEPARATOR)
    lettered = [match for item in items if (match := LETTERED.fullmatch(str(item).strip()))]
    in_order = "".join(match[1].upper() for match in lettered) == LETTERS[: len(items)]
    return [match[2] for match in lettered] if in_order and len(items) <= len(LETTERS) else items


def _parse_percent(cell: object) -> object:
    """Read `20%` as 0.2."""
    percent = isinstance(cell, str) and re.fullmatch(r"(\d+(?:[.,]\d+)?) ?%", cell)
    return float(percent[1].replace(",", ".")) / 100 if percent else cell


def _check_share(share: float) -> float:
    if not 0 <= share <= 1:
        advice = "; if it is in percent, divide by 100" if 1 < share <= 100 else ""
        raise ValueError(f"{share:g} is not between 0 and 1{advice}")
    return share


def _parse_is_open(cell: object) -> object:
    words = {"open": True, "closed": False, "shut": False, "1.0": True, "0.0": False}
    word = str(cell).strip().lower()
    return None if _MISSING.fullmatch(word) else words.get(word, word)


def _parse_section(name: str) -> str | None:
    return None if _MISSING.fullmatch(clean_text(name)) else clean_name(_drop_zero_decimals(name))


def _reject_missing(text: str) -> str:
    if _MISSING.fullmatch(word := clean_text(text)):
        raise ValueError(f"{word!r} looks like a missing value; give one, or leave the cell empty")
    return word


def _drop_zero_decimals(text: str) -> str:
    """Undo a data frame's export of 7 as 7.0. Three zeros stay, since 1,000 may be a thousand."""
    return whole[1] if (whole := re.fullmatch(r"(\d+)[.,]00?", text)) else text


def _parse_kind(kind: str) -> str | None:
    return None if _MISSING.fullmatch(text := clean_text(kind)) else text.casefold()


def reject_missing_cell(cell: object) -> object:
    """Refuse a cell that holds only a mark such as `N/A`. Inside a list, such a word was meant."""
    if isinstance(cell, str | float):
        _reject_missing(str(cell))
    return cell


def reject_nan(text: str) -> str:
    """Refuse the marks with which data frames write a missing number."""
    if text.lower() in ("nan", "inf", "-inf", "<na>"):
        raise ValueError(f"{text} marks a missing value; give one, or leave an answer empty")
    return text


def boolean_to_word(answer: object) -> object:
    """Read JSON's true as yes. Text stays as it is."""
    return ("yes" if answer else "no") if isinstance(answer, bool) else answer


def _true_to_yes(answer: object) -> object:
    """Undo a data frame's export of yes as true."""
    return {"true": "yes", "false": "no"}.get(str(answer).strip().lower(), answer)


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), AfterValidator(clean_text)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[Name, AfterValidator(clean_text), AfterValidator(_drop_zero_decimals)]
Identifier = Annotated[Id, AfterValidator(reject_nan)]
Kind = Annotated[Name, AfterValidator(_parse_kind)]
Label = Annotated[Name, AfterValidator(_reject_missing), AfterValidator(clean_label)]
Section = Annotated[Name, AfterValidator(_parse_section)]
IsOpen = Annotated[bool | None, BeforeValidator(_parse_is_open)]
Metres = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Extent = Annotated[float, Field(ge=0, le=MAX_COORDINATE)]
Share = Annotated[float, BeforeValidator(_parse_percent), AfterValidator(_check_share)]
_Tidy = Annotated[Text, AfterValidator(_reject_missing), AfterValidator(tidy_answer)]
Answer = Annotated[_Tidy, BeforeValidator(_true_to_yes)]
_Several = Annotated[tuple[Answer, ...], Field(max_length=MAX_OPTIONS)]
Answers = Annotated[_Several, BeforeValidator(split_answers)]
# The truths in a file of answers. The word `true` stays, since SQA3D tells it from `yes`.
_Truth = Annotated[Text, BeforeValidator(boolean_to_word), AfterValidator(tidy_answer)]
Truths = Annotated[tuple[_Truth, ...], Field(max_length=MAX_OPTIONS)]
ListedAnswers = Annotated[
    _Several, BeforeValidator(lambda cell: _split_items(cell, _ANY_SEPARATOR))
]
Options = Annotated[_Several, BeforeValidator(_parse_options)]
