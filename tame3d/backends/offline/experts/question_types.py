"""Names the types of a question, so that a scorer is only used on types that it was trained on."""

from collections import Counter
from collections.abc import Sequence

from tame3d.backends.offline.experts.geometry_features import GeometryFeatures
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.programs.graph import Node

_MIN_COUNT, _MIN_SHARE = 5, 0.0025
# A negation or a walk changes what the scorer's features mean, so it takes many examples to learn.
_MIN_COMPOSED_COUNT = 100
_COMPOSED = "composed "


def question_types(parse: Parse, geometry: GeometryFeatures) -> frozenset[str]:
    """Return the types that a scorer must know before it may overrule this question's program.

    A type is the rule or, for a composed program, its operations. Where the program gives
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


def frequent_types(questions: Sequence[frozenset[str]]) -> frozenset[str]:
    """Return the types that enough of these questions have to train on."""
    counts = Counter(name for each in questions for name in each)
    least = max(_MIN_COUNT, _MIN_SHARE * len(questions))
    return frozenset(
        name
        for name, count in counts.items()
        if count >= (_MIN_COMPOSED_COUNT if name.startswith(_COMPOSED) else least)
    )


def _signature(node: Node) -> str:
    fields = type(node).model_fields
    given = (name for name, value in vars(node).items() if value != fields[name].default)
    return f"{node.op}({','.join(given)})"
