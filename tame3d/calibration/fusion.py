"""Fusing any number of experts' scores into one distribution."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import repeat
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tame3d.calibration.grading import GradedScores
from tame3d.calibration.pair_model import PairModel
from tame3d.calibration.traits import confidence_traits, top_candidates, weight_traits
from tame3d.errors import InputError
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats, Ints, Texts, is_text, pick
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert
from tame3d.settings import Settings

Ties: TypeAlias = Literal["lot", "first"]

POOLS = ("aligned", "unscaled", "log_pool")
INTERCEPT = "intercept"

# Far below any real difference in scores, and far above the last bit of exp and log, which varies
# between machines. A score that tied with a threshold when it was stored still ties.
DECIMALS = 12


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
    pair_model: PairModel | None = None  # `log_pool` with outside experts
    # What version 0.2 fitted in its place; see `_pool_with_offsets`.
    weight_offsets: dict[str, dict[Expert, float]] = {}  # added for a question with that trait
    unlisted_weights: dict[Expert, tuple[float, float]] = {}
    confidences: dict[Expert, dict[str, float]] = {}  # log-odds by trait, for bare answers
    kinds: list[str] = []  # of question, on which any of these depend
    ties: Ties = "first"  # as in run format 1, which does not say
    # Under cross-fitting, what applies instead to the rooms on which this one was fitted.
    other_half: "Alignment | None" = None
    other_rooms: list[str] = []

    def alone(self, expert: Expert) -> "Alignment":
        """Return the alignment that uses this expert and no other."""
        other_half = self.other_half and self.other_half.alone(expert)
        changes = {"fusion": expert, "weights": None, "pair_model": None}
        return self.model_copy(update=changes | {"other_half": other_half})


@dataclass(frozen=True, eq=False)
class Fused:
    """The fused scores that a stopping rule sees, for Q questions, R rounds and K labels.

    Args:
        probabilities: (Q, R, K), the fused distribution.
        best: (Q, R), the answer: as a rule the likeliest candidate; −1 if there is none.
        confidence: (Q, R), its probability c_r; 0 where no answer may be given.
        other: (Q, R), the position of `<OTHER>`.
        mapped: (Q, R), the likeliest correct label; −1 if the true answer is unknown.
        reached: (Q, R), false once an episode has ended.
        withheld: (Q, R), rounds that may not answer since the question was not understood.
        room: (Q,), numbered from 0 without gaps.
        credit: (Q, R), 1 if `best` is correct and 0 if not, or else a judge's score of it.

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
    credit: Floats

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

    def labelled(self) -> "Fused":
        """Return the questions that have a true answer."""
        has_answer = self.mapped[:, 0] >= 0
        return self if has_answer.all() else self.subset(has_answer)

    def at_round(self, index: int) -> "Fused":
        """Keep one round only, as for a fixed rule that spends all of α there."""
        names = (field.name for field in fields(self) if field.name != "room")
        return replace(self, **{name: getattr(self, name)[:, [index]] for name in names})

    def giving_up(self, floors: Sequence[float]) -> "Fused":
        """End each episode after the first round r with a confidence below `floors[r]`."""
        if not floors:
            return self
        reached = self.reached.copy()
        reached[:, 1:] &= np.cumprod(
            self.confidence[:, :-1] >= floors[: reached.shape[1] - 1], axis=1
        ).astype(bool)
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
    probabilities = by_half(partial(_fused_probabilities, used=used), graded, alignment)
    probabilities = probabilities.round(DECIMALS)
    candidates = np.arange(probabilities.shape[-1]) < scores.other[..., None]
    candidates &= scores.listed[:, :, used].any(axis=2)
    ranked = np.where(candidates, probabilities, -1)
    best = np.where(candidates.any(axis=-1), ranked.argmax(axis=-1), -1)
    if len(used) < len(scores.experts) and alignment.ties == "lot":
        _break_ties(best, candidates & (ranked == pick(ranked, best)[..., None]), graded)
    leaders = by_half(_leaders_answers, graded, alignment)
    best = np.where(leaders >= 0, leaders, best)
    withheld = is_text(scores.withheld) & withhold
    may_answer = (best >= 0) & ~scores.failed[:, :, used].all(axis=-1) & ~withheld
    likeliest_correct = np.where(graded.correct, probabilities, -1).argmax(axis=-1)
    credit = graded.credit_of(best)
    mapped = np.where(credit == 1, best, likeliest_correct)
    return Fused(
        probabilities=probabilities,
        best=best,
        confidence=np.where(may_answer, pick(probabilities, best), 0.0),
        other=scores.other,
        mapped=np.where(graded.correct.any(axis=-1), mapped, -1),
        reached=scores.reached,
        withheld=withheld,
        room=graded.room,
        credit=credit,
    )


def _leaders_answers(graded: GradedScores, alignment: Alignment) -> Ints:
    """Return the answers, (Q, R), of the expert that the pair model may not overrule, or −1."""
    if not (leader := alignment.pair_model and alignment.pair_model.leader):
        return np.full(graded.scores.other.shape, -1)
    return top_candidates(graded.scores)[..., graded.scores.experts.index(leader)]


def by_half(
    compute: Callable[[GradedScores, Alignment], NDArray[Any]],
    graded: GradedScores,
    alignment: Alignment,
) -> NDArray[Any]:
    """Compute a row for each question, under the alignment that was not fitted on its room."""
    values = compute(graded, alignment)
    if alignment.other_half and (in_other := graded.in_rooms(alignment.other_rooms)).any():
        values = values.copy()
        values[in_other] = compute(graded.subset(in_other), alignment.other_half)
    return values


def unscaled_probabilities(graded: GradedScores, alignment: Alignment) -> Floats:
    """Return each expert's probabilities as they enter the fusion, (Q, R, E, K)."""
    return by_half(lambda part, own: expert_probabilities(part, own.confidences), graded, alignment)


def expert_probabilities(
    graded: GradedScores, confidences: Mapping[Expert, Mapping[str, float]]
) -> Floats:
    """Return the unscaled scores, (Q, R, E, K), with a learnt confidence in each bare answer."""
    from scipy.special import expit  # slow to import

    scores = graded.scores
    probabilities = scores.probabilities.copy() if confidences else scores.probabilities
    for expert, log_odds in confidences.items():
        logit = log_odds[INTERCEPT] + _sum_by_trait(confidence_traits(graded, expert), log_odds)
        confidence = expit(logit)[..., None]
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


def _pool(logs: Floats, weights: Floats, other: Ints) -> Floats:
    """Compute p ∝ Π_e p_e^(w_e) up to `<OTHER>`, for logs (..., E, K) and weights (..., E)."""
    logits = (logs * weights[..., None]).sum(axis=-2)
    logits[np.arange(logits.shape[-1]) > other[..., None]] = -np.inf
    return _softmax(logits)


def _softmax(logits: Floats) -> Floats:
    from scipy.special import softmax  # slow to import

    # NumPy sums the first axis in order. On the last, rounding would depend on the padding.
    probabilities: Floats = softmax(np.moveaxis(logits, -1, 0).copy(), axis=0)
    return np.moveaxis(probabilities, 0, -1)


def _fused_probabilities(graded: GradedScores, alignment: Alignment, used: list[int]) -> Floats:
    if alignment.pair_model:
        return _softmax(alignment.pair_model.logits(graded))
    experts, other = graded.scores.experts, graded.scores.other
    probabilities = expert_probabilities(graded, alignment.confidences)
    if alignment.fusion == "unscaled":
        return np.asarray(probabilities.mean(axis=2))
    if alignment.weights is None:
        inverses = np.array([1 / alignment.temperatures[expert] for expert in experts])
        tempered = (
            _pool(log_probabilities(probabilities[:, :, [e]]), inverses[[e]], other) for e in used
        )
        return np.asarray(sum(tempered) / len(used))
    weights = np.array([alignment.weights[expert] for expert in experts]).T[: other.shape[1]]
    if alignment.unlisted_weights:
        return _pool_with_offsets(graded, alignment, probabilities, weights)
    return _pool(log_probabilities(probabilities), weights, other)


def _pool_with_offsets(
    graded: GradedScores, alignment: Alignment, probabilities: Floats, weights: Floats
) -> Floats:
    """Apply a `log_pool` with outside experts that version 0.2 stored.

    An expert's weight has offsets by trait. Two more weights are for the candidates that it did
    not list, and for `<OTHER>` if there are any.
    """
    scores, offsets = graded.scores, alignment.weight_offsets
    least = [1e-3 * (expert in scores.forms) for expert in scores.experts]
    logs = log_probabilities(np.maximum(probabilities, np.array(least)[:, None]))
    places, other = np.arange(logs.shape[-1]), scores.other[..., None, None]
    unlisted = (places < other) & ~scores.listed & ~scores.failed[..., None]
    beside_unlisted = (places == other) & unlisted.any(axis=-1, keepdims=True)
    traits = weight_traits(graded)
    added = [_sum_by_trait(traits, {t: offsets[t][e] for t in offsets}) for e in scores.experts]
    of_logs = weights + np.transpose(added)[:, None]
    of_marks = np.transpose([alignment.unlisted_weights[e] for e in scores.experts]).ravel()
    of_marks = np.broadcast_to(of_marks, (*of_logs.shape[:2], len(of_marks)))
    signals = np.concatenate([logs, unlisted, beside_unlisted], axis=2).astype(float)
    return _pool(signals, np.concatenate([of_logs, of_marks], axis=-1), scores.other)


def _sum_by_trait(columns: Sequence[Texts], values: Mapping[str, float]) -> Floats:
    """Sum the values of each question's traits. A trait without one adds nothing."""
    looked_up = [list(map(values.get, each.ravel(), repeat(0.0))) for each in columns]
    return np.asarray(np.array(looked_up, float).sum(axis=0).reshape(columns[0].shape))


def _break_ties(best: Ints, tied: Bools, graded: GradedScores) -> None:
    """Among tied candidates, take the one with the lowest hash of question id and label."""
    scores = graded.scores
    for q, r in np.argwhere(tied.sum(axis=-1) > 1).tolist():
        hashes = {
            derive_seed(0, scores.question_ids[q], scores.labels[q, r, k]): k
            for k in np.flatnonzero(tied[q, r]).tolist()
        }
        best[q, r] = hashes[min(hashes)]
