"""The marks between which models think aloud."""

import re

_NAMES = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(
    rf"\s*(?:[<\[◁]{_NAMES}[>\]▷]|<\|channel\|>analysis|<\|begin_of_thought\|>)", re.IGNORECASE
)
_CLOSING = re.compile(
    rf"[<\[◁]/{_NAMES}[>\]▷]|<\|channel\|>final|<\|end_of_thought\|>", re.IGNORECASE
)


def opens_with_thoughts(text: str) -> bool:
    return _OPENING.match(text) is not None


def after_thoughts(text: str) -> str:
    """Return what follows a model's thoughts: nothing, if they never end.

    Some chat templates open the thoughts themselves, so that a reply holds only the closing mark.
    """
    if text.lstrip().startswith("{"):
        return text
    if closing := _CLOSING.search(text):
        return text[closing.end() :]
    return "" if opens_with_thoughts(text) else text
