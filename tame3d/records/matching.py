"""Decide whether two answers are the same."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from tame3d.records.sqa3d_scoring import normalise
from tame3d.text import clean_text, spaced_words
from tame3d.units import METRES_PER_UNIT, NUMBER_WORDS, read_measure

Matching: TypeAlias = Literal["plain", "sqa3d"]
Dimension: TypeAlias = Literal["length", "area", "volume", "angle"]

OTHER = "<OTHER>"  # the last label of every round; stands for any answer not listed

_NUMBER_WORDS = {str(number): word for word, number in NUMBER_WORDS.items() if number <= 20}
_MAX_WRAPPINGS = 10
_ROUNDING = 1e-13  # of a change of unit, as a share of the value
_SAME_ANSWER = {"true": "yes", "false": "no"}
_LEAD_IN = re.compile(
    r"^\**(?:the )?(?:(?:correct|best) )?(?:option|choice)(?: is:?|:)?\** (?=\(?[A-J]\b)"
    r"|(?:^\**|^.*(?:[.,:!?] \**|(?= the )))(?: ?(?:the|my) )?(?:(?:final|correct|best) )?"
    r"answer(?: is:? |\**:\** ?(?=\S))",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<(?:/?s|[be]os|pad|end_of_turn|\|[^<>|]+\|)>")
_MARKED = re.compile(
    r"<answer>([^<>]+)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}"
    r"|<\|begin_of_box\|>([^<>]+)<\|end_of_box\|>"
    r'|"answer": ?(?:"([^"\\]+)"|(-?[\d.]+))(?= ?[,}])',
    re.IGNORECASE,
)
_LATEX_FONT = re.compile(r"\\(?:text|math)(?:bf|it|rm|sf|tt)?\{([^{}]*)\}")
_WRAPPED = re.compile(r"""(\*\*|\$\$|["'`*$])((?:(?!\1).)+)\1""")
_BRACKETED = re.compile(r"""\\[(\[](.+)\\[)\]]|\[('[^']+'|"[^"]+")\]""")  # LaTeX; a list of one
_TRAILING_ZEROS = re.compile(r"([-+]?\d+)\.00?")  # with three, 1.000 may be a thousand
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d\d?|(?<=\b0,)\d+)(?=\D*$)")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_SCIENTIFIC = re.compile(r"(?<![\w.])\d+(?:\.\d+)?e[-+]?\d\d?(?![\w.])")
_OPTION_LETTER = re.compile(r"\(?([A-Za-z])\)")
_LETTER_ON_ITS_LINE = re.compile(r"(?:^|(?<=: )|(?<= is ))([A-J]) *\r?\n(?=\s*\S)")
# Not a reply that goes on to list the other options.
_OPTION = re.compile(r"\**\(?([A-Ja-j])\**[.):]+\** (?!.* \(?[B-J][.)] )(.+)")
_ARTICLE = re.compile(r"^(?:an?|the) (?!(?:and|or) )(?=[^\W\d_]{2})")
_SQUARED = re.compile(r"(?:square |sq\.? ?)(?=[a-z])|(?<=[a-z])\^?[2²]$")
_CUBED = re.compile(r"cubic (?=[a-z])|(?<=[a-z])\^?[3³]$")
_DEGREES = re.compile(r" ?(?:°|deg|degrees?)$")
_DIMENSIONS: dict[int, Dimension] = {1: "length", 2: "area", 3: "volume"}
_END_MARKS = " .,;:!?\u3002\u3001"


@lru_cache(maxsize=65_536)
def tidy_answer(text: str) -> str:
    """Return an answer without what a model writes around it.

    `three,`, `Answer: "three".`, `**three**`, `three</s>` and `<answer>three</answer>` give
    `three`; `3.0` gives `3` and `1,8 m` gives `1.8 m`; `The correct answer is (B).` and
    `\\boxed{\\text{B}}` give `B`. Signs and marks such as those of `C++` stay.

    SQA3D's own normaliser keeps a stray comma, so another model's answers
    pass through here before either matching.
    """
    answer = cleaned = clean_text(_LETTER_ON_ITS_LINE.sub(r"\1. ", text))
    for _ in range(_MAX_WRAPPINGS):
        if answer == (answer := _unwrap(answer)):
            break
    answer = _DECIMAL_COMMA.sub(r"\1.\2", answer)
    bare = _TRAILING_ZEROS.fullmatch(answer) or _OPTION_LETTER.fullmatch(answer)
    return bare[1] if bare else answer or cleaned


def _unwrap(text: str) -> str:
    """Remove the outermost tags, lead-in and quotes from an answer."""
    answer = _LATEX_FONT.sub(r"\1", text).replace("{,}", ",")
    if marked := _MARKED.findall(answer):
        answer = "".join(marked[-1])
    answer = " ".join(_SPECIAL_TOKEN.sub("", answer).split())
    answer = _LEAD_IN.sub("", answer).rstrip(_END_MARKS)
    if wrapped := _WRAPPED.fullmatch(answer):
        return wrapped[2]
    return "".join(inner.groups("")) if (inner := _BRACKETED.fullmatch(answer)) else answer


def option_letter(answer: str) -> str | None:
    """Return `B` for a tidy answer such as `B. left` or `(B) left`, and None for any other."""
    return option[1].upper() if (option := _OPTION.fullmatch(answer)) else None


def _plain_words(answer: str) -> str:
    """Return a tidy answer in lower case, with `1,000` as `1000` and `1e-05` as `0.00001`."""
    text = spaced_words(tidy_answer(answer).casefold())
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return _SCIENTIFIC.sub(lambda number: f"{Decimal(number[0]):f}", text)


@lru_cache(maxsize=65_536)
def canonical(answer: str, matching: Matching) -> str:
    """Return the form in which answers are compared."""
    if matching == "sqa3d":
        return normalise(answer)
    text = _ARTICLE.sub("", _plain_words(answer))
    return _SAME_ANSWER.get(text) or " ".join(
        _NUMBER_WORDS.get(word, word) for word in text.split()
    )


@lru_cache(maxsize=65_536)
def matches(
    answer: str | None, truth: str, matching: Matching, tolerance: float | None = None
) -> bool:
    """Return whether an answer is the true one. An absent or empty answer never is.

    A number is correct within `tolerance`, a share of the truth. Measures are compared in one unit,
    so `1.8 m` is `180 cm`, and a bare number is taken to be in the other's unit. An option such as
    `B. left` matches its letter and its text.
    """
    given = canonical(answer or "", matching)
    if answer is None or not given.strip():
        return False
    if matching == "sqa3d" and tolerance is None:
        return given == canonical(truth, matching)
    option, true_option = (_OPTION.fullmatch(tidy_answer(text)) for text in (answer, truth))
    if option and not true_option:
        return any(matches(part, truth, matching, tolerance) for part in option.groups())
    if true_option and not option:
        return any(matches(answer, part, matching, tolerance) for part in true_option.groups())
    quantity, true = read_quantity(answer), read_quantity(truth)
    if quantity is None or true is None:
        return given == canonical(truth, matching)
    value = quantity.value
    if quantity.dimension and true.dimension:
        if quantity.dimension != true.dimension:
            return False
        value *= quantity.scale / true.scale
    return abs(value - true.value) <= ((tolerance or 0) + _ROUNDING) * abs(true.value)


class Quantity(NamedTuple):
    value: float
    dimension: Dimension | None = None  # None without a unit
    scale: float = 1.0  # the unit's size, in powers of a metre


@lru_cache(maxsize=65_536)
def read_quantity(answer: str) -> Quantity | None:
    """Read an answer that is one number, as `three`, `-1.5`, `5 ft 3 in`, `9 m²` or `90°` is."""
    text = _plain_words(answer)
    sign, unsigned = (-1, text[1:]) if text.startswith("-") else (1, text.removeprefix("+"))
    length, areas = _SQUARED.subn("", unsigned)
    length, volumes = _CUBED.subn("", length)
    length, angles = _DEGREES.subn("", length)
    if (measure := read_measure(length)) is None:
        return None
    value = sign * measure.value
    if measure.unit is None:
        return Quantity(value, "angle" if angles else None)
    power = 2 if areas else 3 if volumes else 1
    return Quantity(value, _DIMENSIONS[power], METRES_PER_UNIT[measure.unit] ** power)


def labels_for(candidates: Iterable[str], matching: Matching) -> list[str]:
    """Return the first spelling of each distinct, non-empty candidate, then `<OTHER>`."""
    spellings: dict[str, str] = {}
    for candidate in map(str.strip, candidates):
        key = canonical(candidate, matching)
        if key.strip() and candidate.upper() != OTHER:
            spellings.setdefault(key, candidate)
    return [*spellings.values(), OTHER]


def label_index(answer: str, labels: Sequence[str], matching: Matching) -> int:
    """Return where an answer stands among a round's labels; an unlisted one maps to `<OTHER>`."""
    key, listed = canonical(answer, matching), list(enumerate(labels[:-1]))
    same = (index for index, label in listed if canonical(label, matching) == key)
    equal = (index for index, label in listed if matches(label, answer, matching))
    return next(chain(same, equal), len(labels) - 1)
