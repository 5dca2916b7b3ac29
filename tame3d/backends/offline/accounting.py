"""What became of each word of a question: it was used, passed over, or left unread."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

from tame3d.backends.offline.cursor import Cursor
from tame3d.backends.offline.sentence import Sentence
from tame3d.backends.offline.words import Span, Token, phrase_group, phrases_in, vocabulary

_SORT_BY_TAG = {
    "negation": "negation",
    "except": "quantifier",
    "quantifier": "quantifier",
    "number": "number or unit",
    "ordinal": "number or unit",
    "length": "number or unit",
    "unit": "number or unit",
    "turn": "movement",
    "direction": "place",
    "hour": "place",
    "relation": "place",
    "room": "place",
}
_FREE_IN_A_PURPOSE = ("turn", "relation", "room")  # "to turn on the light in the kitchen"


@dataclass(frozen=True)
class Unread:
    """Words that no node expresses."""

    text: str
    sort: str | None  # such as "negation"; None for a word that only describes
    decisive: bool  # it can change the answer
    label: str | None = (
        None  # with its noun; if the room has this label, the word is read after all
    )


@dataclass(frozen=True)
class Account:
    used: tuple[str, ...]
    passed_over: tuple[str, ...]
    unread: tuple[Unread, ...]


def account_for(
    sentence: Sentence, read: Set[int], modifiers: Mapping[Span, str], purposive: bool
) -> Account:
    """Sort the words. Any unread word is decisive, unless it only says what an object is for."""
    harmless = harmless_span(sentence)
    purpose = min(sentence.cue_span("purpose") if purposive else (), default=len(sentence.words))
    unread = []
    for token in sentence.all_tokens:
        if left := sorted(token.span - read - harmless):
            sort, label = _sort(token), modifiers.get(token.span)
            free = sort in (None, "movement") or token.tag in _FREE_IN_A_PURPOSE
            decisive = bool(label) or not (free and left[0] >= purpose)
            unread.append(Unread(" ".join(sentence.words[i] for i in left), sort, decisive, label))
    passed_over = (sentence.words[index] for index in sorted(harmless - read))
    return Account(
        used=tuple(word for index in sorted(read) if _is_word(word := sentence.words[index])),
        passed_over=tuple(filter(_is_word, (*sentence.framing, *passed_over))),
        unread=tuple(unread),
    )


def harmless_span(sentence: Sentence) -> Span:
    """The words that cannot change the answer, where they stand."""
    written = phrases_in(sentence.words, form=str)
    phrases = phrase_group("harmless") | (phrase_group("subjunctive") if sentence.moves else set())
    spans = [span for phrase, span in written.items() if phrase in phrases]
    harmless = frozenset[int]().union(*spans, *_harmless_in_place(Cursor(sentence.all_tokens)))
    return harmless.difference(*(move.seated for move in sentence.moves))


def _harmless_in_place(at: Cursor) -> Iterator[Span]:
    while not at.done:
        token = at.peek()
        after = at.peek(2) if at.peek(1).tag in ("determiner", "rank") else at.peek(1)
        after = at.peek(3) if after.tag == "rank" else after
        # The "on" of "on my left", and the "in" of "in metres".
        leads_in = token.text in ("on", "in", "at") and after.tag in (
            "direction",
            "hour",
            "unit",
            "me",
        )
        trails = token.text in ("hand", "side") and at.peek(-1).tag in ("direction", "hour")
        idle = token.tag == "me" or token.text == "directly"
        if token.text in ("it", "them"):  # not "behind it", but "with a lamp on it"
            before = at.peek(-2) if at.peek(-1).text in ("of", "to") else at.peek(-1)
            owned = before.text == "on" and any(
                t.text in ("have", "has", "with") for t in at.tokens
            )
            idle = owned or before.tag not in ("direction", "relation", "rank")
            yield before.span if owned else frozenset()
        if leads_in or trails or idle or (token.text == "when" and after.text == "i"):
            yield token.span
        at.index += 1


def _sort(token: Token) -> str | None:
    sorts = (name for name, words in vocabulary()["decisive"].items() if token.text in words)
    numeric = "number or unit" if any(map(str.isdigit, token.text)) else None
    return next(sorts, _SORT_BY_TAG.get(token.tag, numeric))


def _is_word(text: str) -> bool:
    return any(map(str.isalnum, text))
