"""What surrounds a question without being part of it: courtesies, and notes on what words mean."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from tame3d.language.vocabulary import phrase_group
from tame3d.programs.relations import SECTOR_DEG

_NO_CLAUSE = r"(?!.*(?<! that)(?<! which) (?:is|are|what|how) )"  # only a noun phrase follows
_BEHIND_FROM_DEG = f"{180 - SECTOR_DEG:.0f}"


def without_framing(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the words of the question itself, and those that were taken away.

    A request becomes the question that it asks: `tell me the sofa's colour` begins `what is`.
    """
    question, removed = _without_notes(words)
    text = f" {' '.join(question)} "

    def remove(pattern: str, replacement: str = " ") -> None:
        nonlocal text
        if matches := re.findall(pattern, text):
            removed.extend(" ".join(matches).split())
            text = re.sub(pattern, replacement, text)

    asking, marks = _any_of("asking"), r"(?: [,.:-])*"
    remove(rf"(?: ,)?(?: (?:{_any_of('courtesies')}){marks})+ ")
    remove(rf"^(?: (?:{_any_of('openers')}){marks})+ ")
    request = rf"(?:^|(?<=[,.]))(?: (?:{_any_of('requesting')}))?"
    remove(
        rf"{request} count (?!of )(?:up )?(?:how many |the number of |all )?(?:the )?", " how many "
    )
    asks = rf" (?:{_any_of('requests')}){marks}"
    anew = rf"(?: (?:{_any_of('openers')}){marks})*(?: (?:{_any_of('requesting')}))?"
    request += rf"{asks}(?:{anew}{asks})* "
    remove(rf"{request}(?:whether or not|whether|if(?!.* (?:,|{asking}) )) ")
    remove(rf"{request}(?:one (?=thing|object)|(?=the |an? |something )){_NO_CLAUSE}", " what is ")
    remove(request)
    remove(rf" (?:{_any_of('question_tags')})(?: [?.])* $", " ? ")
    if not re.search(rf" (?:{asking}|or|left) ", text):
        remove(r" , right \? $", " ? ")
    return text.split(), removed


@cache
def _any_of(group: str) -> str:
    return "|".join(map(re.escape, sorted(phrase_group(group), key=lambda p: (-len(p), p))))


def _without_notes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Take away each statement that defines directions as programs do, or asks for brevity."""
    ends = [index + 1 for index, word in enumerate(words) if word in (".", "?")]
    kept: list[str] = []
    removed: list[str] = []
    for start, end in pairwise([0, *ends, len(words)]):
        sentence = words[start:end]
        (removed if _is_note(sentence) else kept).extend(sentence)
    return kept, removed


def _is_note(sentence: Sequence[str]) -> bool:
    if phrase_group("answering").intersection(sentence):
        return (phrase_group("terms_of_form") | phrase_group("harmless")).issuperset(sentence)
    text = f" {' '.join(sentence)} "
    defines = "?" not in sentence and re.search(rf" (?:{_any_of('defining')}) ", text)
    allowed = phrase_group("terms_of_direction") | phrase_group("harmless") | {_BEHIND_FROM_DEG}
    return bool(defines) and allowed.issuperset(sentence)
