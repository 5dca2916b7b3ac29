"""Read the probability of a ballot's letters, or of an answer, from a reply's log-probabilities."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from tame3d.records.record import JsonObject

# A server lists only its likeliest tokens. A letter that it leaves out is unlikely, not impossible.
MIN_PROBABILITY = 1e-6

_CHOICE = re.compile(r'"choice"\s*:\s*"([A-Z])"')
_ANSWER = re.compile(r'"answer"\s*:\s*"?((?:[^"}\\]|\\.)+)')
_PLAIN_ANSWER = re.compile(r"(?:.*</think>)?\W*(?:answer:\W*)?(\w(?:[^<]*\w)?).*", re.I | re.S)
_WORD = re.compile(r'\s*(\w+)(?:".*)?', re.DOTALL)
_LETTER = re.compile(r"\s*([A-Z])(?!\w)")


def letter_probabilities(tokens: Sequence[JsonObject]) -> dict[str, float]:
    """Return each capital letter's probability where a reply names its choice.

    `tokens` is a choice's `logprobs.content`. A token may hold more than the letter, as `"B` and
    `B"}` do. The result is empty if the server lists no alternatives there, as under speculative
    decoding, where the 0.0 that it reports is false.
    """
    token, offset = next(_tokens_of(_CHOICE, tokens), ({}, 0))
    if not token.get("top_logprobs"):
        return {}
    return _alternatives(token, offset, _LETTER.match)


def answer_probabilities(tokens: Sequence[JsonObject]) -> tuple[float | None, dict[str, float]]:
    """Return the probability of a reply's answer, and of each word that could have started it.

    The probability is None if the server gives none, or only the false 0.0 of speculative decoding.
    """
    span = list(_tokens_of(_ANSWER, tokens)) or list(_tokens_of(_PLAIN_ANSWER, tokens))
    span = span or [(token, 0) for token in tokens]
    if not any(token.get("top_logprobs") or token.get("logprob") for token, _ in span):
        return None, {}
    probability = math.prod(
        _token_probabilities(token).get(token["token"], 0.0) for token, _ in span
    )
    return probability, _alternatives(*span[0], _WORD.fullmatch)


def _tokens_of(
    value: re.Pattern[str], tokens: Sequence[JsonObject]
) -> Iterator[tuple[JsonObject, int]]:
    """Yield the tokens that spell a field's value, each with the value's offset in it."""
    # The last match: thoughts come first, and may hold drafts.
    matches = list(value.finditer("".join(token["token"] for token in tokens)))
    start, end = matches[-1].span(1) if matches else (0, 0)
    position = 0
    for token in tokens:
        if position < end and position + len(token["token"]) > start:
            yield token, max(start - position, 0)
        position += len(token["token"])


def _alternatives(
    token: JsonObject, offset: int, match: Callable[[str, int], re.Match[str] | None]
) -> dict[str, float]:
    """Sum the probabilities of a token's alternatives by what `match` finds after `offset`."""
    probabilities: defaultdict[str, float] = defaultdict(float)
    for text, probability in _token_probabilities(token).items():
        if (
            probability
            and text.startswith(token["token"][:offset])
            and (found := match(text, offset))
        ):
            probabilities[found[1]] += probability
    return dict(probabilities)


def _token_probabilities(token: JsonObject) -> dict[str, float]:
    """Return the probability of a token and its listed alternatives.

    Values that add up to more than 1 are raw logits, which vLLM can return, and get a softmax.
    """
    from scipy.special import logsumexp  # slow to import

    listed = [token, *(token.get("top_logprobs") or ())]
    # JSON has no −∞, so a masked token may have null.
    values = {each["token"]: each["logprob"] for each in listed if each["logprob"] is not None}
    excess = max(float(logsumexp([-math.inf, *values.values()])), 0.0)
    return {text: math.exp(value - excess) for text, value in values.items()}


def normalise_over(probabilities: Mapping[str, float], letters: Sequence[str]) -> dict[str, float]:
    """Condition on the choice being one of `letters`, as a schema does when a reply is sampled."""
    total = sum(probabilities.get(letter, 0.0) for letter in letters)
    floored = {k: max(probabilities.get(k, 0.0) / total, MIN_PROBABILITY) for k in letters}
    return {letter: p / sum(floored.values()) for letter, p in floored.items()}
