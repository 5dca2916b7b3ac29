"""When a question counts as not understood, so that no answer to it may be certified."""

from collections.abc import Iterator
from itertools import chain

from tame3d.backends.offline.grammar.accounting import Unread
from tame3d.backends.offline.grammar.ambiguity import ambiguity
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.language.spelling import is_english, single_edits
from tame3d.language.words import MAX_WORDS
from tame3d.programs.evidence import Cause
from tame3d.programs.labels import SUBKIND, affinity, singular
from tame3d.programs.presuppositions import failed_presupposition
from tame3d.programs.world import World

_NAMED_WORDS = 6
_SHOWN_LETTERS = 40
_OTHER_LANGUAGE = Cause(
    "other_language",
    "The offline backend reads only English. Other languages need a model server (backend=hybrid).",
)


def reason_to_withhold(parse: Parse, room: World) -> str | None:
    """Return why a question gets no answer in the whole `room`, or None if it gets one."""
    cause = find_cause(parse, room)
    return cause.message if cause else None


def find_cause(parse: Parse, room: World) -> Cause | None:
    """Return the reason to withhold, with its kind and the words or objects concerned."""
    if cause := _not_understood(parse, {item.label for item in room.objects}):
        return _OTHER_LANGUAGE if room.everyday and _is_foreign(parse) else cause
    assert parse.program
    if cause := failed_presupposition(parse.program, room):
        return cause
    message = ambiguity(parse, room)
    return Cause("ambiguous", message) if message else None


def _not_understood(parse: Parse, labels: set[str]) -> Cause | None:
    unread = [
        each
        for each in parse.account.unread
        if each.decisive and not (each.label and _is_in(each.label, labels))
    ]
    if parse.cut_short:
        message = f"The question is longer than the {MAX_WORDS} words that are read."
    elif parse.match.hint:
        message, unread = parse.match.hint, []
    elif parse.program is None:
        words = f"; {_listed(unread)} not understood" if unread else ""
        message = f"No rule answers such a question from labelled boxes{words}."
    elif unread and all(each.noun for each in unread):
        message = f"{_listed(unread)} left over when the rest of the question had been read."
    elif unread:
        message = f"{_listed(unread)} not understood, and can change the answer."
    else:
        return next(chain(_risky_corrections(parse), _possible_typos(parse, labels)), None)
    at_fault = [each for each in unread if not each.noun] or unread
    return Cause("not_understood", message, tuple(dict.fromkeys(each.text for each in at_fault)))


def _is_foreign(parse: Parse) -> bool:
    """Return whether at least a third of the words are neither English nor labels in the room."""
    sentence = parse.sentence
    words = [word for word in sentence.words if word.isalpha()]
    foreign = [w for w in words if not (is_english(w) or singular(w) in sentence.context.labels)]
    is_other_script = any(not word.isascii() for word in foreign)
    return (is_other_script or len(foreign) > 1) and 3 * len(foreign) >= len(words)


def _risky_corrections(parse: Parse) -> Iterator[Cause]:
    """A noun with another first letter is more likely another thing than a typo: `xbox`, `box`."""
    nouns = {word for token in parse.sentence.tagged("noun") for word in token.text.split()}
    for typed, corrected in parse.sentence.corrections if parse.sentence.context.everyday else ():
        if corrected in nouns and typed[0] != corrected[0] and sorted(typed) != sorted(corrected):
            message = f'The scan lists no "{typed}". If you mean "{corrected}", ask with that word.'
            yield Cause("not_listed", message, (typed,))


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


def _possible_typos(parse: Parse, labels: set[str]) -> Iterator[Cause]:
    """Yield an unknown noun that the room lacks may be absent, like an elephant, or a typo."""
    label_words = {
        word + ending for label in labels for word in label.split() for ending in ("", "s")
    }
    for token in parse.sentence.all_tokens:
        if token.coined and not _is_in(token.value, labels):
            for word in token.text.split():
                if not (word in label_words or is_english(word)):
                    message = (
                        f'"{word[:_SHOWN_LETTERS]}" is neither a word nor a label in the room.'
                    )
                    yield Cause("not_understood", message, (word,))
                elif meant := sorted(label_words & set().union(*single_edits(word))):
                    message = (
                        f'The room has no "{token.text}", which may be a typo for "{meant[0]}".'
                    )
                    yield Cause("missing", message, (token.text,))
