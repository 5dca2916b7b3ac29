"""What became of each word of a question: it was used, ignored, or left unread."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.language.tokens import Token, span_of
from tame3d.language.vocabulary import is_one_of, phrase_group, vocabulary
from tame3d.language.words import Span, phrases_in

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
    noun: bool  # it names an object, for which the program had no place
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
    by_use = bool(sentence.uses) and sentence.uses_span <= read
    purpose = _purpose_start(sentence, by_use) if purposive else len(sentence.words)
    unread = []
    for token in sentence.all_tokens:
        if left := sorted(token.span - read - harmless):
            sort, label = _sort(token), modifiers.get(token.span)
            free = sort in (None, "movement") or token.tag in _FREE_IN_A_PURPOSE
            if token.tag == "noun":  # "to put this book there", but not "to get from the desk"
                free = by_use or is_one_of("carried", [token.value])
            decisive = bool(label) or not (free and left[0] >= purpose)
            unread.append(
                Unread(
                    " ".join(sentence.words[i] for i in left),
                    sort,
                    decisive,
                    token.tag == "noun",
                    label,
                )
            )
    passed_over = (sentence.words[index] for index in sorted(harmless - read))
    return Account(
        used=tuple(word for index in sorted(read) if _is_word(word := sentence.words[index])),
        passed_over=tuple(filter(_is_word, (*sentence.framing, *passed_over))),
        unread=tuple(unread),
    )


def _purpose_start(sentence: Sentence, by_use: bool) -> int:
    """Find where a purpose begins: `to water the plant`, `that keeps me warm`."""
    verbs = (after for token, after in pairwise(sentence.tokens) if token.text == "to")
    span = span_of(verb for verb in verbs if verb.tag in ("word", "state", "turn"))
    span |= sentence.cue_span("purpose", *(["function"] if by_use else []))
    return min(span, default=len(sentence.words))


def harmless_span(sentence: Sentence) -> Span:
    """Return the words that cannot change the answer, where they stand."""
    written = phrases_in(sentence.words)
    groups = ("harmless", "subjunctive") if sentence.moves else ("harmless",)
    spans = [
        written[phrase] for group in groups for phrase in phrase_group(group).intersection(written)
    ]
    harmless = frozenset[int]().union(*spans, *_harmless_in_place(sentence.all_tokens))
    return harmless.difference(*(move.seated for move in sentence.moves), *_significant(sentence))


def _significant(sentence: Sentence) -> Iterator[Span]:
    """Words that are harmless elsewhere, but not where they stand."""
    supposed = sentence.moves or not phrase_group("passives").isdisjoint(sentence.phrases)
    for index, token in enumerate(sentence.tokens):
        at = Cursor(sentence.tokens, index)
        before, after = at.peek(-1), at.peek(1)
        # "Can the lamp be on the desk" asks what is possible, not what is so.
        modal = token.text in ("can", "could") and before.tag == "boundary"
        if token.tag == "quantifier" or (modal and after.tag == "determiner" and not supposed):
            yield token.span
        elif token.text == "room" and before.text == "of the":  # "the back of the room"
            yield token.span if "direction" in (at.peek(-2).tag, at.peek(-3).tag) else frozenset()
        elif (token.text, after.text) == ("am", "i") and not sentence.polar:
            yield token.span | after.span if _places_the_observer(at) else frozenset()


def _places_the_observer(at: Cursor) -> bool:
    """Return whether `am I` asks for the observer's place, as in `what am I left of`."""
    asks_side = any(token.text == "side" for token in at.tokens[: at.index])
    asks_way = at.peek(-1).text in ("direction", "way", "where")
    rest = [t for t in at.tokens[at.index + 2 :] if t.tag not in ("boundary", "determiner")]
    content = [token for token in rest if token.tag != "filler"]
    stranded = [token.tag for token in content] == ["direction"] and rest[-1].text in (
        "of",
        "behind",
    )
    return stranded or asks_side or (asks_way and at.peek(2).text == "from")


def _harmless_in_place(tokens: Sequence[Token]) -> Iterator[Span]:
    for index, token in enumerate(tokens):
        if token.tag in ("noun", "determiner", "direction", "thing"):
            continue
        at = Cursor(tokens, index)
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
        redundant = token.tag == "me" or token.text == "directly"
        if token.text in ("it", "them"):  # not "behind it", but "with a lamp on it"
            before = at.peek(-2) if at.peek(-1).text in ("of", "to") else at.peek(-1)
            owned = before.text == "on" and any(
                t.text in ("have", "has", "with") for t in at.tokens
            )
            redundant = owned or before.tag not in ("direction", "relation", "rank")
            yield before.span if owned else frozenset()
        if leads_in or trails or redundant or (token.text == "when" and after.text == "i"):
            yield token.span


def _sort(token: Token) -> str | None:
    last_word = token.text.rpartition(" ")[2]
    sorts = (name for name, words in vocabulary()["decisive"].items() if last_word in words)
    numeric = "number or unit" if any(map(str.isdigit, token.text)) else None
    return next(sorts, _SORT_BY_TAG.get(token.tag, numeric))


def _is_word(text: str) -> bool:
    return any(map(str.isalnum, text))
