"""A ballot's probabilities, read from the token that holds its letter."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tame3d.records.record import JsonObject

# A server lists only its likeliest tokens. A letter that it leaves out is unlikely, not impossible.
MIN_PROBABILITY = 1e-6

_CHOICE = re.compile(r'"choice"\s*:\s*"([A-Z])"')
_LETTER = re.compile(r"\s*([A-Z])(?!\w)")


def letter_probabilities(tokens: Sequence[JsonObject]) -> dict[str, float]:
    """Return each capital letter's probability where a reply names its choice.

    `tokens` is a choice's `logprobs.content`. A token may hold more than the letter, as `"B` and
    `B"}` do. The result is empty if the server lists no alternatives there, as under speculative
    decoding, where the 0.0 that it reports is false.
    """
    # The last one: thoughts come first, and may hold drafts.
    matches = list(_CHOICE.finditer("".join(token["token"] for token in tokens)))
    if not matches:
        return {}
    offset = matches[-1].start(1)
    for token in tokens:
        if offset < len(token["token"]):
            break
        offset -= len(token["token"])
    alternatives = list(token.get("top_logprobs") or ())
    if not alternatives:
        return {}
    if all(other["token"] != token["token"] for other in alternatives):
        alternatives.append(token)
    lead = token["token"][:offset]
    probabilities: defaultdict[str, float] = defaultdict(float)
    for other in alternatives:
        letter = other["token"].startswith(lead) and _LETTER.match(other["token"], offset)
        if letter and other["logprob"] is not None:  # JSON has no −∞
            probabilities[letter[1]] += math.exp(min(other["logprob"], 0.0))
    return {letter: p for letter, p in probabilities.items() if p > 0}


def normalise_over(probabilities: Mapping[str, float], letters: Sequence[str]) -> dict[str, float]:
    """Condition on the choice being one of `letters`, as a schema does when a reply is sampled."""
    total = sum(probabilities.get(letter, 0.0) for letter in letters)
    floored = {k: max(probabilities.get(k, 0.0) / total, MIN_PROBABILITY) for k in letters}
    return {letter: p / sum(floored.values()) for letter, p in floored.items()}
