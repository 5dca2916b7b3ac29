"""The answers that a question offers: `is it red, white or blue`."""

from collections.abc import Sequence
from itertools import pairwise

from tame3d.backends.offline.grammar.cursor import Cursor
from tame3d.language.tokens import Token
from tame3d.language.vocabulary import phrase_group

_SKIPPED = ("determiner", "filler", "me")
_LISTABLE = ("direction", "noun", "number", "color", "hour", "room")
_PAIRS = ({"true", "false"}, {"yes", "no"}, {"on", "off"})
_INCLUSIVE = ("either", "neither", "any", "anything", "all", "every", "no", "how many")


def alternatives(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Find the tokens of one kind around `or`, the words next to it, or a list of nouns."""
    split = max((i for i, token in enumerate(tokens) if token.tag == "or"), default=0)
    before, after = tokens[:split], tokens[split + 1 :]
    if not before or not after:
        return _listed_nouns(tokens)
    if {before[-1].text, after[0].text} in _PAIRS:
        return before[-1], after[0]
    content = (t for t in after if t.tag not in (*_SKIPPED, "relation", "one", "turn", "boundary"))
    last = next(content, after[0])
    new_clause = (
        after[0].text in phrase_group("auxiliaries")
        and last.tag == "noun"
        and after[1].text == "the"
    )
    if new_clause or _is_inclusive(before, last) or _is_no_choice(before, after):
        return ()
    like = [i for i, t in enumerate(before) if t.tag == last.tag and t.sense != last.sense]
    if last.tag in _LISTABLE and like:
        return (*_list_up_to(before, like[-1]), last)
    content_before = (i for i, t in enumerate(before) if t.tag not in (*_SKIPPED, "boundary"))
    return (*_list_up_to(before, max(content_before, default=split - 1)), last)


def _is_inclusive(before: Sequence[Token], last: Token) -> bool:
    """Return whether the `or` is logical or defines a term, and so offers no answers."""
    text = f" {' '.join(token.text for token in before)} "
    if last.text in ("more", "less", "fewer") and before[-1].tag in ("number", "one", "length"):
        return True
    if last.text in ("odd", "even") or last.tag == "number":
        return False
    sought = text.startswith((" is there ", " are there ", " can i "))
    sought = sought and last.tag in ("noun", "room") and not (" more " in text or " fewer " in text)
    defined = "(" in text and last.text in phrase_group("attributes")
    return sought or defined or any(f" {word} " in text for word in _INCLUSIVE)


def _is_no_choice(before: Sequence[Token], after: Sequence[Token]) -> bool:
    """Return whether the `or` is inside a supposition or comparison, or offers the observer."""
    marks = [token.text for token in before if token.tag == "boundary"]
    supposed = marks[-1:] == ["if"] and any(
        comma.text == "," and verb.text in phrase_group("auxiliaries") | phrase_group("asking")
        for comma, verb in pairwise(after)
    )
    compared = marks[-1:] == ["than"] and before[0].text in phrase_group("copulas")
    ending = " ".join(token.text for token in before[-3:])
    me = ending.endswith((", me", "closer to me", "farther from me")) or after[0].text == "me"
    return supposed or compared or me


def _list_up_to(tokens: Sequence[Token], index: int) -> list[Token]:
    """Return the token at `index` and the earlier ones that commas or `or` join to it."""
    items, at = [tokens[index]], Cursor(tokens, index - 1)
    parted = False
    while at.index >= 0:
        token = at.peek()
        if token.text in (",", "or"):
            parted = True
        elif parted and token.tag == items[0].tag and not _is_landmark(at):
            items, parted = [token, *items], False
        elif token.tag != "me" and token.text not in phrase_group("lead_ins"):
            break
        at.index -= 1
    return items


def _is_landmark(at: Cursor) -> bool:
    """Return whether a noun is the `door` of `closer to the door, the desk or the bed`."""
    before = at.peek(-2) if at.peek(-1).tag == "determiner" else at.peek(-1)
    governed = before.tag in ("relation", "direction", "rank") or before.text in (
        "to",
        "from",
        "than",
    )
    return at.peek().tag == "noun" and (
        governed or (at.peek(-1).text == "of the" and at.peek(-2).text != "which")
    )


def _listed_nouns(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Return the nouns of `which of the desk, the bed and the door`, or of `which (desk, bed)`."""
    if not any(token.text == "which" for token in tokens):
        return ()
    lists = []
    for index in (i for i, token in enumerate(tokens) if token.tag == "noun"):
        at = Cursor(tokens, index - 1 - (tokens[index - 1].tag == "determiner"))
        if at.peek().tag == "and" and at.peek(-1).tag == "noun":
            items = [*_list_up_to(tokens, at.index - 1), tokens[index]]
            lists.append(items if len(items) > 2 else [])
        else:
            lists.append(_list_up_to(tokens, index))
    longest = max(lists, key=len, default=[])
    return tuple(longest) if len(longest) > 1 else ()
