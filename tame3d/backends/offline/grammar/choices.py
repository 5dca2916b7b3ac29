"""Options that come beside a question, and the results for which they stand."""

import re
from collections.abc import Sequence

from tame3d.backends.offline.grammar.builder import ProgramBuilder
from tame3d.language.meanings import combined
from tame3d.language.tokens import Token, tokenise
from tame3d.language.vocabulary import stemmed_table
from tame3d.language.words import split_words, stems
from tame3d.programs import graph
from tame3d.programs.graph import MAX_NAME_LENGTH, MAX_OPTIONS
from tame3d.units import read_measure

_LETTERING = re.compile(r"^\s*\(?[A-Za-z][.):] +")  # as in "B. the sofa"
_VERDICT = re.compile(r"(yes|no), (it|there|they|I|you)\b", re.IGNORECASE)  # as in "Yes, it is"


def choice_token(option: str) -> Token:
    """Return what an option names, if it is one direction, number, colour or kind of object."""
    text = _LETTERING.sub("", option).strip() or option
    tokens = [t for t in tokenise(split_words(text)) if t.tag not in ("determiner", "boundary")]
    tags = [token.tag for token in tokens]
    way = combined([t.value for t in tokens if t.tag == "direction"])
    if way and {"noun", "negation", "quantifier", "or"}.isdisjoint(tags):
        return Token("direction", way, text)
    if tags in (["noun"], ["color"], ["number"], ["state"]):
        return Token(tokens[0].tag, tokens[0].value, tokens[0].text)
    if number := {"one": "1", "none": "0"}.get(" ".join(token.text for token in tokens)):
        return Token("number", number, text)
    if verdict := _VERDICT.match(text):
        return Token("word", verdict[1].casefold(), text)
    same = (name for name, group in stemmed_table("answers").items() if stems(text) in group)
    value = next(same, text if read_measure(text) else " ".join(token.text for token in tokens))
    return Token("word", value or text, text)


def end_with_a_choice(builder: ProgramBuilder, options: Sequence[str]) -> None:
    """Make the program's result one of the options, if a program can hold them."""
    if not 0 < len(options) <= MAX_OPTIONS:
        return
    if all(0 < len(option) <= MAX_NAME_LENGTH for option in options):
        tokens = map(choice_token, options)
        meanings = [t.text if t.tag == "noun" else t.value.replace("_", " ") for t in tokens]
        last = builder.nodes[-1]
        if isinstance(last, graph.Choose) and last.if_yes == "true":
            builder.nodes.pop()  # "true" is among the meanings as "yes"
        builder.add(
            graph.MatchOption,
            source=builder.nodes[-1].id,
            options=tuple(options),
            meanings=tuple(meaning[:MAX_NAME_LENGTH] for meaning in meanings),
        )
