"""What a question supposes: `if I turn around`, `if I face the door`, `if I stood at the desk`.

Each function returns the tokens without the supposition, and what it says.
"""

from collections.abc import Sequence
from itertools import takewhile

from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.words import Token, vocabulary
from tame3d.programs.relations import DIRECTION_TURNS_DEG

_PHRASE_TAGS = ("turn", "direction", "hour", "number", "or", "determiner")
_PHRASE_WORDS = ("to", "towards", "toward", "in", "by", "around", "degree", "degrees", "head")
_LONGEST_LEAD = 7


def without_turn(tokens: list[Token]) -> tuple[list[Token], float | None]:
    """The turn is to the left, in degrees."""
    for start, token in enumerate(tokens):
        if token.tag != "turn" or (start and tokens[start - 1].text == "without"):
            continue
        phrase = list(takewhile(_continues_turn, tokens[start:]))
        aims = [i for i, t in enumerate(phrase) if _turn_deg(t) is not None or t.tag == "number"]
        # "Should I turn left or right" supposes nothing.
        if aims and all(token.tag != "or" for token in phrase):
            end = aims[-1 if any(token.tag == "number" for token in phrase) else 0] + 1
            if (turn_deg := _amount_deg(phrase[:end])) is not None:
                return tokens[:start] + tokens[start + end :], turn_deg
    return tokens, None


def without_place(tokens: list[Token], leads: str) -> tuple[list[Token], Mention | None]:
    """The object that follows one of the vocabulary's `leads`."""
    for end in (i for i, token in enumerate(tokens) if token.tag == "noun"):
        for start in range(max(end - _LONGEST_LEAD, 0), end):
            lead = " ".join(t.text for t in tokens[start:end] if t.tag != "determiner")
            if lead in vocabulary()[leads]:
                supposed = Mention(labels=(tokens[end].value,), text=tokens[end].text)
                return tokens[:start] + tokens[end + 1 :], supposed
    return tokens, None


def _continues_turn(token: Token) -> bool:
    return token.tag in _PHRASE_TAGS or token.text in _PHRASE_WORDS


def _turn_deg(token: Token) -> float | None:
    if token.tag == "hour":
        return -30.0 * int(token.value)
    if token.tag == "direction":
        return DIRECTION_TURNS_DEG[token.value]
    return 180.0 if token.text == "around" else None


def _amount_deg(phrase: Sequence[Token]) -> float | None:
    """`45 degrees to the right` as −45. Without a side, only a half turn is plain."""
    way_deg = next((turn for turn in map(_turn_deg, phrase) if turn is not None), None)
    degrees = next((int(token.value) % 360 for token in phrase if token.tag == "number"), None)
    if degrees is not None and way_deg in (90, -90):
        return degrees * way_deg / 90
    return 180.0 if degrees == 180 else way_deg
