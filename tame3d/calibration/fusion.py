"""Fusing any number of experts' scores into one distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal, TypeAlias

import numpy as np

from tame3d.calibration.grading import GradedScores
from tame3d.calibration.traits import confidence_traits, weight_traits
from tame3d.errors import InputError
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats, Ints, Scores, Texts, is_text, pick
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert
from tame3d.settings import Settings

Ties: TypeAlias = Literal["lot", "first"]

POOLS = ("aligned", "unscaled", "log_pool")
INTERCEPT = "intercept"

# Far below any real difference in scores, and far above the last bit of exp and log, which varies
# between machines. A score that tied with a threshold when it was stored still ties.
DECIMALS = 12
# Models write a confidence of 1 and are wrong. Taken at their word, they would get no weight.
_LEAST_OUTSIDE_PROBABILITY = 1e-3


class Fusion(Settings):
    """An option of the `fusion` group: one of `POOLS`, or the name of an expert to use alone."""

    name: str = "aligned"
    # How an expert that is used alone breaks ties: by a hash ("lot"), or by the order of the
    # candidates, in which the first is the global expert's choice.
    ties: Ties = "lot"


class Alignment(Record):
    """The fusion's parameters, fitted on the development split."""

    fusion: str
    temperatures: dict[Expert, float]
    weights: dict[Expert, list[float]] | None = None  # by round, for `log_pool`
    weight_offsets: dict[str, dict[Expert, float]] = {}  # added for a question with that trait
    # With outside experts, what `log_pool` adds for each expert's two marks; see `joint_logs`.
    unlisted_weights: dict[Expert, tuple[float, float]] = {}
    confidences: dict[Expert, dict[str, float]] = {}  # log-odds by trait, for bare answers
    kinds: list[str] = []  # of question, on which those offsets and confidences depend
    ties: Ties = "first"  # as in run format 1, which does not say

    def alone(self, expert: Expert) -> "Alignment":
        """Return the alignment that uses this expert and no other."""
        return self.model_copy(update={"fusion": expert, "weights": None})


@dataclass(frozen=True, eq=False)
class Fused:
    """The fused scores that a stopping rule sees, for Q questions, R rounds and K labels.

    Args:
        probabilities: (Q, R, K), the fused distribution.
        best: (Q, R), the likeliest candidate other than `<OTHER>`; −1 if there is none.
        confidence: (Q, R), its probability c_r; 0 where no answer may be given.
        other: (Q, R), the position of `<OTHER>`.
        mapped: (Q, R), the likeliest correct label; −1 if the true answer is unknown.
        reached: (Q, R), false once an episode has ended.
        withheld: (Q, R), rounds that may not answer since the question was not understood.
        room: (Q,), numbered from 0 without gaps.

    Example:
        >>> fused = calibration.fused(graded)
        >>> accuracy_by_room = fused.room_means(fused.right[:, -1])
    """

    probabilities: Floats
    best: Ints
    confidence: Floats
    other: Ints
    mapped: Ints
    reached: Bools
    withheld: Bools
    room: Ints

    @property
    def right(self) -> Bools:
        """(Q, R): whether the best ordinary candidate is correct."""
        return np.asarray((self.best >= 0) & (self.best == self.mapped))

    @property
    def room_count(self) -> int:
        return int(self.room.max(initial=-1)) + 1

    def subset(self, questions: Bools | Ints) -> "Fused":
        """Return these questions alone, with their rooms numbered anew."""
        kept = Fused(*(getattr(self, field.name)[questions] for field in fields(self)))
        return replace(kept, room=(np.cumsum(np.bincount(kept.room) > 0) - 1)[kept.room])

    def at_round(self, index: int) -> "Fused":
        """Keep one round only, as for a fixed rule that spends all of α there."""
        names = (field.name for field in fields(self) if field.name != "room")
        return replace(self, **{name: getattr(self, name)[:, [index]] for name in names})

    def giving_up(self, floors: Sequence[float]) -> "Fused":
        """End each episode after the first round r with a confidence below `floors[r]`."""
        if not floors:
            return self
        reached = self.reached.copy()
        reached[:, 1:] &= np.cumprod(self.confidence[:, :-1] >= floors, axis=1).astype(bool)
        return replace(self, reached=reached, confidence=self.confidence * reached)

    def room_means(self, values: Floats) -> Floats:
        """Return the mean, in each room, of one value per question."""
        return np.asarray(np.bincount(self.room, values) / np.bincount(self.room))


def fuse(graded: GradedScores, alignment: Alignment, withhold: bool = False) -> Fused:
    """Fuse the experts. With `withhold`, a question that was not understood has no confidence."""
    scores, name = graded.scores, alignment.fusion
    if name not in (*POOLS, *scores.experts):
        choices = ", ".join((*POOLS, *scores.experts))
        raise InputError(f"fusion={name} is no fusion or expert of this run; it has {choices}")
    used = list(range(len(scores.experts))) if name in POOLS else [scores.experts.index(name)]
    probabilities = _fused_probabilities(graded, alignment, used).round(DECIMALS)
    candidates = np.arange(probabilities.shape[-1]) < scores.other[..., None]
    candidates &= scores.listed[:, :, used].any(axis=2)
    ranked = np.where(candidates, probabilities, -1)
    best = np.where(candidates.any(axis=-1), ranked.argmax(axis=-1), -1)
    if len(used) < len(scores.experts) and alignment.ties == "lot":
        _break_ties(best, candidates & (ranked == pick(ranked, best)[..., None]), graded)
    withheld = is_text(scores.withheld) & withhold
    may_answer = (best >= 0) & ~scores.failed[:, :, used].all(axis=-1) & ~withheld
    likeliest_correct = np.where(graded.correct, probabilities, -1).argmax(axis=-1)
    mapped = np.where((best >= 0) & pick(graded.correct, best), best, likeliest_correct)
    return Fused(
        probabilities=probabilities,
        best=best,
        confidence=np.where(may_answer, pick(probabilities, best), 0.0),
        other=scores.other,
        mapped=np.where(graded.correct.any(axis=-1), mapped, -1),
        reached=scores.reached,
        withheld=withheld,
        room=graded.room,
    )


def expert_probabilities(
    graded: GradedScores, confidences: Mapping[Expert, Mapping[str, float]]
) -> Floats:
    """Return the unscaled scores, (Q, R, E, K), with a learnt confidence in each bare answer."""
    from scipy.special import expit  # slow to import

    scores = graded.scores
    probabilities = scores.probabilities.copy() if confidences else scores.probabilities
    for expert, log_odds in confidences.items():
        logit = log_odds[INTERCEPT] + _sum_by_trait(confidence_traits(graded, expert), log_odds)
        confidence = (expit(logit))[:, None, None]
        e = scores.experts.index(expert)
        given = probabilities[:, :, e] == 1
        rest = (np.arange(given.shape[-1]) <= scores.other[..., None]) & ~given
        spread = rest * (1 - confidence) / rest.sum(axis=-1, keepdims=True).clip(min=1)
        answered = ~scores.failed[:, :, e]
        probabilities[:, :, e][answered] = (given * confidence + spread)[answered]
    return probabilities


def log_probabilities(probabilities: Floats) -> Floats:
    """Return logarithms in which a zero is very unlikely, but can be outweighed."""
    return np.asarray(np.log(probabilities.clip(min=10.0**-DECIMALS)))


def pool(logs: Floats, weights: Floats, other: Ints) -> Floats:
    """Compute p ∝ Π_e p_e^(w_e) up to `<OTHER>`, for logs (..., E, K) and weights (..., E)."""
    from scipy.special import softmax  # slow to import

    logits = (logs * weights[..., None]).sum(axis=-2)
    logits[np.arange(logits.shape[-1]) > other[..., None]] = -np.inf
    # NumPy sums the first axis in order. On the last, rounding would depend on the padding.
    pooled: Floats = softmax(np.moveaxis(logits, -1, 0).copy(), axis=0)
    return np.moveaxis(pooled, 0, -1)


def joint_logs(scores: Scores, probabilities: Floats) -> Floats:
    """Return what `log_pool` weighs for experts that were asked apart, (Q, R, 3E, K).

    First come their logarithms. Then each has two marks: on the candidates that it did not list,
    and on `<OTHER>` if there are any. Their weights correct the even sharing of its `<OTHER>`.
    """
    least = [_LEAST_OUTSIDE_PROBABILITY * (expert in scores.forms) for expert in scores.experts]
    logs = log_probabilities(np.maximum(probabilities, np.array(least)[:, None]))
    places, other = np.arange(logs.shape[-1]), scores.other[..., None, None]
    unlisted = (places < other) & ~scores.listed & ~scores.failed[..., None]
    beside_unlisted = (places == other) & unlisted.any(axis=-1, keepdims=True)
    return np.concatenate([logs, unlisted, beside_unlisted], axis=2)


def _fused_probabilities(graded: GradedScores, alignment: Alignment, used: list[int]) -> Floats:
    experts, other = graded.scores.experts, graded.scores.other
    probabilities = expert_probabilities(graded, alignment.confidences)
    if alignment.fusion == "unscaled":
        return np.asarray(probabilities.mean(axis=2))
    if alignment.weights is None:
        inverses = np.array([1 / alignment.temperatures[expert] for expert in experts])
        tempered = (
            pool(log_probabilities(probabilities[:, :, [e]]), inverses[[e]], other) for e in used
        )
        return np.asarray(sum(tempered) / len(used))
    weights = np.array([alignment.weights[expert] for expert in experts]).T
    if not alignment.unlisted_weights:
        return pool(log_probabilities(probabilities), weights, other)
    traits, offsets = weight_traits(graded), alignment.weight_offsets
    by_expert = [_sum_by_trait(traits, {t: offsets[t][e] for t in offsets}) for e in experts]
    unlisted = np.array([alignment.unlisted_weights[expert] for expert in experts])
    of_logs = weights + np.transpose(by_expert)[:, None]
    of_marks = np.broadcast_to(unlisted.T.ravel(), (*of_logs.shape[:2], unlisted.size))
    joint_weights = np.concatenate([of_logs, of_marks], axis=-1)
    return pool(joint_logs(graded.scores, probabilities), joint_weights, other)


def _sum_by_trait(columns: Sequence[Texts], values: Mapping[str, float]) -> Floats:
    """Sum the values of each question's traits. A trait without one adds nothing."""
    return np.asarray(sum(np.array([values.get(t, 0.0) for t in column]) for column in columns))


def _break_ties(best: Ints, tied: Bools, graded: GradedScores) -> None:
    """Among tied candidates, take the one with the lowest hash of question id and label."""
    scores = graded.scores
    for q, r in np.argwhere(tied.sum(axis=-1) > 1).tolist():
        hashes = {
            derive_seed(0, scores.question_ids[q], scores.labels[q, r, k]): k
            for k in np.flatnonzero(tied[q, r]).tolist()
        }
        best[q, r] = hashes[min(hashes)]
