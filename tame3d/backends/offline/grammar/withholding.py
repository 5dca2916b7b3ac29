"""When a question counts as not understood, so that no answer to it may be certified."""

from collections.abc import Iterator

from tame3d.backends.offline.grammar.accounting import Unread
from tame3d.backends.offline.grammar.ambiguity import ambiguity
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.language.spelling import is_english, single_edits
from tame3d.language.words import MAX_WORDS
from tame3d.programs.labels import SUBKIND, affinity
from tame3d.programs.presuppositions import failed_presupposition
from tame3d.programs.world import World

_NAMED_WORDS = 6
_SHOWN_LETTERS = 40


def reason_to_withhold(parse: Parse, room: World) -> str | None:
    """Return why a question gets no answer in the whole `room`, or None if it gets one."""
    labels = {item.label for item in room.objects}
    unread = [
        each
        for each in parse.account.unread
        if each.decisive and not (each.label and _is_in(each.label, labels))
    ]
    if parse.cut_short:
        return f"The question is longer than the {MAX_WORDS} words that are read."
    if parse.program is None:
        words = f"; {_listed(unread)} not understood" if unread else ""
        return f"No rule answers such a question from labelled boxes{words}."
    if unread and all(each.noun for each in unread):
        return f"{_listed(unread)} left over when the rest of the question had been read."
    if unread:
        return f"{_listed(unread)} not understood, and can change the answer."
    typo = next(_possible_typos(parse, labels), None)
    return typo or failed_presupposition(parse.program, room) or ambiguity(parse, room)


def _is_in(wanted: str, labels: set[str]) -> bool:
    return any(affinity(wanted, label) >= SUBKIND for label in labels)


def _listed(unread: list[Unread]) -> str:
    """Return the words as the subject of `was` or `were`; those of a known sort first."""
    unread = [each for each in unread if not each.noun] or unread  # which follow from the others
    distinct = {each.text[:_SHOWN_LETTERS]: each.sort for each in unread}
    named = [f'"{text}" ({sort})' for text, sort in distinct.items() if sort]
    named += [f'"{text}"' for text, sort in distinct.items() if not sort]
    *others, last = named if len(named) <= _NAMED_WORDS else [*named[:_NAMED_WORDS], "more"]
    return f"{', '.join(others)} and {last} were" if others else f"{last} was"


def _possible_typos(parse: Parse, labels: set[str]) -> Iterator[str]:
    """Yield an unknown noun that the room lacks may be absent, like an elephant, or a typo."""
    label_words = {
        word + ending for label in labels for word in label.split() for ending in ("", "s")
    }
    for token in parse.sentence.all_tokens:
        if token.coined and not _is_in(token.value, labels):
            for word in token.text.split():
                if not (word in label_words or is_english(word)):
                    yield f'"{word[:_SHOWN_LETTERS]}" is neither a word nor a label in the room.'
                elif meant := sorted(label_words & set().union(*single_edits(word))):
                    yield f'The room has no "{token.text}", which may be a typo for "{meant[0]}".'
