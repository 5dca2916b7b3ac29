"""Proposes candidate answers from the question, the room and the text model."""

from collections.abc import Sequence

from tame3d.backends.offline.experts.geometry_features import GeometryFeatures
from tame3d.backends.offline.experts.pooling import asks_for_measure
from tame3d.backends.offline.experts.text_model import TextModel, TextPrediction
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.geometry.frames import Floats
from tame3d.language.meanings import meaning
from tame3d.language.words import stems
from tame3d.records.matching import Matching, canonical, labels_for

MAX_CANDIDATES = 24
_MAX_RESULTS, _SUGGESTED_KINDS = 6, 10
_MIN_PROBABILITY = 0.008
_MIN_PROBABILITY_OFF_OPTIONS = 0.03
_MIN_SPELLING_SHARE = 0.06
_ALWAYS = {
    "which_way": ("front", "left", "behind", "right"),
    "what_shape": ("rectangular", "square", "round"),
}


def propose(
    parse: Parse, room: GeometryFeatures, text: TextPrediction, matching: Matching
) -> list[str]:
    """List the answers worth scoring. `room` describes the whole object table."""
    named = _offered_answers(parse, room)
    if parse.options or parse.sentence.polar:
        likely = text.likeliest(_MIN_PROBABILITY_OFF_OPTIONS)[:4]
    else:
        likely = text.likeliest(_MIN_PROBABILITY)[:16]
        likely[3:] = sorted(likely[3:], key=lambda answer: meaning(answer) not in room.rows)
    meanings = dict.fromkeys(map(meaning, named))
    spelt = [a for meant in meanings for a in text.spellings(meant, _MIN_SPELLING_SHARE)]
    listed = labels_for([*named, *likely[:3], *spelt, *likely], matching)[:-1]
    return listed[:MAX_CANDIDATES]


def propose_unscored(
    parse: Parse, room: GeometryFeatures, text: TextPrediction, matching: Matching
) -> list[str]:
    """List the answers for the draws to judge alone, with one phrasing of each meaning."""
    if asks_for_measure(parse):
        return list(room.results)[:_MAX_RESULTS]
    spelt: dict[str, str] = {}
    for answer in _offered_answers(parse, room):
        usual = [] if parse.options else text.spellings(meaning(answer), 0.5)
        own = canonical(answer, matching) in usual or not usual
        spelt.setdefault(meaning(answer), answer if own else usual[0])
    return labels_for(spelt.values(), matching)[:-1][:MAX_CANDIDATES]


def _offered_answers(parse: Parse, room: GeometryFeatures) -> list[str]:
    """Return the answers that the question offers or the room suggests."""
    results = list(room.results)
    if parse.options or parse.sentence.polar:
        return [*(parse.options or parse.sentence.yes_and_no), *results[:2]]
    named = [*results[:_MAX_RESULTS], *_ALWAYS.get(parse.rule, ())]
    if parse.rule == "how_many":
        counts = [int(result) for result in results if result.isdecimal()] or [1]
        named += [str(n) for n in range(max(min(counts) - 1, 0), max(counts) + 3)][:10]
    if room.suggestions:
        named += [*room.suggestions[:_SUGGESTED_KINDS], *parse.sentence.uses[:2]]
    return named


def with_inflections(candidates: Sequence[str], model: TextModel, matching: Matching) -> list[str]:
    """Append to the candidates their singular and plural forms that the model knows."""
    answers = [canonical(candidate, matching) for candidate in candidates]
    known = (form for answer in answers for form in model.inflections.get(stems(answer), ()))
    return [*candidates, *(form for form in dict.fromkeys(known) if form not in answers)]


def likeliest_inflections(candidates: Sequence[str], scores: Floats) -> list[str]:
    """Keep the likelier of `window` and `windows`, in the place of the first."""
    best: dict[str, tuple[str, float]] = {}
    for candidate, chance in zip(candidates, scores.tolist(), strict=False):
        if chance > best.get(stems(candidate), ("", -1.0))[1]:
            best[stems(candidate)] = candidate, chance
    return [candidate for candidate, _ in best.values()]
