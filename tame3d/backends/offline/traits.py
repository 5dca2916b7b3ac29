"""Which kinds of question a fit has been taught, and so may have a say on."""

from collections import Counter
from collections.abc import Iterable

from tame3d.backends.offline.grammar import Parse

_LEAST_COUNT = 5
# The scorer's features describe these parts of a program. Any other, such as a denial or a walk,
# changes what those features mean, so it takes many examples to learn.
_LEAST_COUNT_OF_UNDESCRIBED = 200
_DESCRIBED = {
    "detect": {"labels", "or_similar"},
    "select": {"color", "without", "extreme"},
    "transform": {"stand_at", "face", "turn_left_deg"},
    "visible": set(),
    "relate": {"relation", "anchor", "second_anchor", "hour", "best"},
    "count": set(),
    "nearest": {"anchor", "farthest"},
    "describe": {"attribute", "directions"},
    "exists": set(),
    "parity": set(),
    "check_count": {"test", "number"},
    "compare": {"other", "by"},
    "choose": {"if_yes", "if_no"},
}
_WIRING = ("id", "op", "source", "frame")


def traits(parse: Parse) -> frozenset[str]:
    """The question's rule, and whatever its program has that the features do not describe."""
    names = {f"rule:{parse.rule}"}
    if parse.negated:
        names.add("negated")
    for node in parse.program.nodes if parse.program else ():
        fields = type(node).model_fields
        given = {name for name, value in vars(node).items() if value != fields[name].default}
        extra = given.difference(_WIRING, _DESCRIBED[node.op]) if node.op in _DESCRIBED else {"*"}
        names.update(f"{node.op}.{name}" for name in extra)
    return frozenset(names)


def taught_traits(questions: Iterable[frozenset[str]]) -> frozenset[str]:
    """The traits that enough of these questions have."""
    counts = Counter(trait for each in questions for trait in each)
    return frozenset(
        trait
        for trait, count in counts.items()
        if count >= (_LEAST_COUNT if trait.startswith("rule:") else _LEAST_COUNT_OF_UNDESCRIBED)
    )
