"""What an answer means, so that `backward`, `behind me` and `turn around` share their evidence."""

from collections.abc import Sequence
from functools import lru_cache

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


def combined(directions: Sequence[str]) -> str | None:
    """Return one direction for several: `behind` and `left` as `back_left`."""
    directions = direction_parts(directions)
    side = next((d for d in directions if d in ("left", "right")), None)
    end = next((d for d in directions if d in ("front", "behind")), None)
    if side and end:
        return f"{'front' if end == 'front' else 'back'}_{side}"
    return side or end


def direction_parts(directions: Sequence[str]) -> list[str]:
    parts = (part for direction in directions for part in direction.split("_"))
    return ["behind" if part == "back" else part for part in parts]
