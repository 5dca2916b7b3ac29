"""What an answer means, so that `backward`, `behind me` and `turn around` share their evidence."""

from functools import lru_cache

from tame3d.backends.offline.grammar.mentions import combined
from tame3d.language.tokens import tokenise
from tame3d.language.vocabulary import stemmed_table
from tame3d.language.words import split_words, stems
from tame3d.programs.labels import kind_of
from tame3d.units import unit_named


@lru_cache(maxsize=16_384)
def meaning(answer: str) -> str:
    """Reduce an answer to a direction, digits, a colour word or a kind of object, if it is one."""
    if answer[:1].isdecimal() and unit_named(answer.split()[-1]):
        return answer
    for name, phrases in stemmed_table("answers").items():
        if stems(answer) in phrases:
            return name
    tokens = [token for token in tokenise(split_words(answer)) if token.tag != "determiner"]
    tags = [token.tag for token in tokens]
    if "noun" not in tags and (way := combined([t.value for t in tokens if t.tag == "direction"])):
        return way
    if tags == ["one"]:
        return "1"
    if tags in (["number"], ["noun"], ["color"], ["word", "color"]):
        return tokens[-1].value
    return kind_of(answer) or answer
