"""The kinds of text in users' files, each read as whoever typed or exported it meant it."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from tame3d.datasets.limits import MAX_TEXT_CHARACTERS

_GAP = re.compile(r"na|n/a|nan|null|<na>|#[a-z/0]+[!?]?|[-?\u2013\u2014]+", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def _as_it_reads(text: str) -> str:
    """Pasted text holds no-break spaces, split accents and marks that do not show."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def _as_a_word(text: str) -> str:
    """It is matched against words, so full-width letters and a full stop must not count."""
    word = _as_it_reads(unicodedata.normalize("NFKC", text)).removesuffix(".") or text
    if _GAP.fullmatch(word):
        raise ValueError(f"{word!r} looks like a missing value; give one, or leave the cell empty")
    return word


def _whole(text: str) -> str:
    """Data frames export 7 as 7.0. Three zeros are left, since 1,000 may be a thousand."""
    return whole[1] if (whole := re.fullmatch(r"(\d+)[.,]00?", text)) else text


def _yes_or_no(answer: object) -> object:
    """Data frames export yes as true."""
    return {"true": "yes", "false": "no"}.get(str(answer).strip().lower(), answer)


Text = Annotated[
    str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_as_it_reads)
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[Name, AfterValidator(_whole)]
Label = Annotated[Name, AfterValidator(_as_a_word)]
Answer = Annotated[
    Text, BeforeValidator(_yes_or_no), AfterValidator(_as_a_word), AfterValidator(_whole)
]
