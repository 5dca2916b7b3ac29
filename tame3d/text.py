"""Normalise text, however it was typed, pasted, exported or generated.

Labels, questions, options, candidates and true answers all pass through here.
"""

import re
import unicodedata
from functools import lru_cache

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u00b4", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
_TERMINAL_COLOR = re.compile(r"\x1b\[[\d;]*m")
# Compatibility forms would turn 1½ into 11/2, and 10² into 102.
_ALL_BUT_FRACTIONS_AND_POWERS = re.compile("[^\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u215f]+")
# Not in "t-shirt", "a-b" or "1-2".
_JOINER = re.compile(r"(?<=[^\W\d_]{2})[-_](?=[^\W\d_]{2})")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# Unity's copies, WordNet's senses, and hexadecimal ids.
_EXPORT_TAG = re.compile(r"\(clone\)|\.n\.\d+|[-_ ](?=[a-f]*\d)[\da-f]{8,}(?![^\W_])", re.I)
_LABEL_SEPARATOR = re.compile(r"[\s_.,;!?*|#:+()\[\]]+|-(?![^\W\d_])|(?<![^\W\d_])-")
_THOUGHT_TAGS = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_THOUGHTS_START = re.compile(
    rf"(?:[<\[◁]{_THOUGHT_TAGS}[>\]▷]|<\|channel\|>analysis|<\|begin_of_thought\|>)",
    re.IGNORECASE,
)
_THOUGHTS_END = re.compile(
    rf"[<\[◁]/{_THOUGHT_TAGS}[>\]▷]|<\|channel\|>final|<\|end_of_thought\|>", re.IGNORECASE
)


def clean_text(text: str) -> str:
    """Return the text with ordinary letters, quotes, hyphens and single spaces.

    Characters that do not show are dropped. Letter case is kept.
    """
    if not (text.isascii() and text.isprintable()):
        shown = "".join(filter(_is_visible, _TERMINAL_COLOR.sub("", text).translate(_PLAIN_MARKS)))
        text = _ALL_BUT_FRACTIONS_AND_POWERS.sub(
            lambda run: unicodedata.normalize("NFKC", run[0]), shown
        )
    return " ".join(text.split())


@lru_cache(maxsize=16_384)
def clean_label(label: str) -> str:
    """Return the kind of thing that a label names, in lower-case words.

    `chair_7`, `Chair.007`, `07 chair` and `chair (2)` give `chair`; `TVStand1` gives `tv stand`.
    A label with no word in it is kept, so that it can be reported.
    """
    words = _LABEL_SEPARATOR.split(clean_name(_EXPORT_TAG.sub(" ", clean_text(label))))
    kind = " ".join(filter(None, (word.lstrip("'\"").rstrip("'\"0123456789") for word in words)))
    return kind or clean_name(label)


def clean_name(name: str) -> str:
    """Return a name in lower-case words, keeping its numbers: `guestRoom_2` as `guest room 2`."""
    words = spaced_words(_CAMEL_HUMP.sub(" ", clean_text(name))).replace("_", " ")
    return " ".join(words.lower().split()) or name


def spaced_words(text: str) -> str:
    """Return `front-left` and `coffee_table` as two words each."""
    return _JOINER.sub(" ", text)


def opens_with_thoughts(text: str) -> bool:
    """Return whether a model's reply starts with a tag such as `<think>`."""
    return _THOUGHTS_START.match(text.lstrip()) is not None


def after_thoughts(text: str) -> str:
    """Return what follows a model's thoughts: nothing, if they never end.

    Some chat templates open the thoughts themselves, so that a reply holds only the closing mark.
    """
    while not text.lstrip().startswith("{"):  # a JSON reply may quote a tag
        if not (closing := _THOUGHTS_END.search(text)):
            return "" if opens_with_thoughts(text) else _THOUGHTS_START.split(text)[0]
        text = text[closing.end() :]
    return text


def _is_visible(character: str) -> bool:
    hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs") or character in "\ufe0e\ufe0f"
    return character.isspace() or not hidden
