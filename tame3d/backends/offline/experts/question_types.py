"""Which kinds of question a scorer has been taught, and so may have a say on."""

from collections import Counter
from collections.abc import Sequence

from tame3d.backends.offline.experts.geometry_features import GeometryFeatures
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.programs.graph import Node

_LEAST_COUNT, _LEAST_SHARE = 5, 0.0025
# A denial or a walk changes what the scorer's features mean, so it takes many examples to learn.
_LEAST_COMPOSED_COUNT = 100
_COMPOSED = "composed "


def traits(parse: Parse, geometry: GeometryFeatures) -> frozenset[str]:
    """What a scorer must have met often before it may overrule this question's program.

    That is its rule or, for a composed program, its very operations. Where the program gives
    no result, there is nothing to overrule, unless a composed one has yet to see the whole room.
    """
    awaited = parse.composed and not geometry.complete
    if not (parse.program and (geometry.results or awaited)):
        return frozenset()
    kind = parse.rule
    if parse.composed or parse.sentence.choices:
        operations = sorted(set(map(_signature, parse.program.nodes)))
        kind = f"{_COMPOSED}{kind}{' negated' * parse.negated}: {' '.join(operations)}"
    return frozenset([kind, "unread words"] if parse.unread else [kind])


def taught_traits(questions: Sequence[frozenset[str]]) -> frozenset[str]:
    """The traits that enough of these questions have."""
    counts = Counter(trait for each in questions for trait in each)
    least = max(_LEAST_COUNT, _LEAST_SHARE * len(questions))
    return frozenset(
        trait
        for trait, count in counts.items()
        if count >= (_LEAST_COMPOSED_COUNT if trait.startswith(_COMPOSED) else least)
    )


def _signature(node: Node) -> str:
    fields = type(node).model_fields
    given = (name for name, value in vars(node).items() if value != fields[name].default)
    return f"{node.op}({','.join(given)})"
