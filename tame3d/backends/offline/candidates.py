"""The manager's list of answers: from the question, from the room, and from the prior."""

from tame3d.backends.offline.grammar import Parse
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.prior import Prior, contexts
from tame3d.backends.offline.survey import Survey
from tame3d.records.matching import Matching, labels_for

MAX_CANDIDATES = 24
_SUGGESTED_KINDS = 11
_LEAST_SHARE = 0.012
_LEAST_SPELLING_SHARE = 0.06
_ALWAYS = {
    "which_way": ("front", "left", "behind", "right"),
    "what_shape": ("rectangular", "square", "round"),
}


def propose(reading: Parse, room: Survey, prior: Prior, matching: Matching) -> list[str]:
    """`room` is a survey of the whole object table."""
    named = list(reading.options)
    if not named and reading.sentence.polar:
        named = list(reading.sentence.yes_and_no)
    closed = bool(named)
    likely = [a for a, share in prior.likely(contexts(reading)).items() if share >= _LEAST_SHARE]
    if closed:
        named += list(room.results)[:2]
    else:
        named = [*list(room.results)[:6], *_ALWAYS.get(reading.rule, ())]
        if reading.rule == "how_many":
            counts = [int(text) for text in room.results] or [1]
            named += [str(n) for n in range(max(min(counts) - 1, 0), max(counts) + 3)][:10]
        named += room.suggestions[:_SUGGESTED_KINDS]
        named += reading.sentence.uses[:2] if room.suggestions else ()
    spelt = [spelling for answer in named for spelling in _spellings(answer, prior)]
    extra = likely[: 1 if closed else 4 if room.suggestions else 10]
    return labels_for([*named, *extra[:2], *spelt, *extra], matching)[:-1][:MAX_CANDIDATES]


def _spellings(answer: str, prior: Prior) -> list[str]:
    """The ways in which people commonly put the same answer."""
    total = prior.meanings("any")[meaning(answer)]
    others = prior.spellings.get(meaning(answer), [])
    return [a for a in others if prior.answers("any")[a] >= _LEAST_SPELLING_SHARE * total]
