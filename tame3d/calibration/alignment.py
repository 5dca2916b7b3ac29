"""Fitting the fusion on development: confidences, temperatures and weights, by likelihood."""

from collections import Counter
from collections.abc import Callable, Sequence

import autograd.numpy as anp
import numpy as np
from autograd import value_and_grad

from tame3d.calibration.fusion import (
    INTERCEPT,
    Alignment,
    Fusion,
    expert_probabilities,
    log_probabilities,
)
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.traits import (
    QUESTION,
    confidence_traits,
    top_answers,
    top_candidates,
)
from tame3d.records.record import JsonObject
from tame3d.records.scores import BARE_ANSWER, Bools, Floats

_INVERSE_TEMPERATURE_RANGE = (1 / 50.0, 1 / 0.05)
_WEIGHT_RANGE = (0.0, 10.0)
_LEAST_TRAIT_COUNT = 5
_MOST_TRAITS = 2000
_EXCLUDED = -1e30  # the logit of a label that is left out of a sum
_MOST_QUESTIONS = 100_000  # more would not move these few numbers


def fit_alignment(development: GradedScores, fusion: Fusion) -> Alignment:
    """Minimise the negative log-likelihood of the correct labels. Without answers, T = 1."""
    graded = development.answered()
    graded = graded.subset(np.arange(0, len(graded), len(graded) // _MOST_QUESTIONS + 1))
    scores, experts = graded.scores, graded.scores.experts
    confidences = {
        expert: _fit_confidence(graded, expert)
        for expert, form in scores.forms.items()
        if form == BARE_ANSWER
    }
    logs = log_probabilities(expert_probabilities(graded, confidences))

    def fit_weights(cases: Bools, used: list[int], bounds: tuple[float, float]) -> list[float]:
        weights = np.full(len(used), 1 / len(used))
        if cases.any():
            their_logs = logs[cases][:, used]
            loss = _negative_log_likelihood(graded, cases)
            weights = _minimise(lambda w: loss(w @ their_logs), weights, [bounds] * len(used))
        return [round(float(weight), 6) for weight in weights]

    temperatures = dict.fromkeys(experts, 1.0)
    for e, expert in enumerate(experts):
        if expert not in confidences:  # a learnt confidence is aligned already
            [inverse] = fit_weights(scores.reached, [e], _INVERSE_TEMPERATURE_RANGE)
            temperatures[expert] = 1 / inverse

    pooling: JsonObject = {}
    if fusion.name == "log_pool" and scores.forms and len(experts) > 1 and len(graded):
        from tame3d.calibration.pair_fitting import fit_pair_model  # imports scipy

        pooling = {"pair_model": fit_pair_model(graded)}
    elif fusion.name == "log_pool":
        rounds, everyone = np.arange(scores.rounds), list(range(len(experts)))
        if len(scores.forms) == len(experts):  # a log's repeated last round must keep its score
            rows = [fit_weights(scores.reached, everyone, _WEIGHT_RANGE)] * scores.rounds
        else:
            by_round = (scores.reached & (rounds == r) for r in rounds)
            rows = [fit_weights(cases, everyone, _WEIGHT_RANGE) for cases in by_round]
        pooling = {"weights": dict(zip(experts, np.transpose(rows).tolist(), strict=True))}
    traits = set[str]().union(*confidences.values())
    kinds = [k for k in set(graded.kinds) if "pair_model" in pooling or QUESTION + k in traits]
    return Alignment(
        fusion=fusion.name,
        ties=fusion.ties,
        temperatures=temperatures,
        confidences=confidences,
        kinds=sorted(filter(None, kinds)),
        **pooling,
    )


def _negative_log_likelihood(graded: GradedScores, cases: Bools) -> Callable[[Floats], float]:
    """Return the mean loss on some (question, round) cases, as a function of their logits."""
    from tame3d.nn import logsumexp  # imports scipy

    correct = graded.correct[cases]
    listed = np.arange(correct.shape[-1]) <= graded.scores.other[cases][..., None]
    masks = np.where([listed, correct], 0.0, _EXCLUDED)
    # A judge's score s moves that share of the target from `<OTHER>` to the answer.
    share = 0.0 if graded.partial_credit is None else graded.partial_credit[cases] % 1

    def loss(logits: Floats) -> float:
        of_listed, of_correct = logsumexp(logits + masks, axis=-1)
        of_target = (1 - share) * of_correct + share * logits[..., 0]
        return anp.mean(of_listed - of_target)  # type: ignore[no-any-return]

    return loss


def _minimise(
    objective: Callable[[Floats], float], start: Floats, bounds: Sequence[tuple[float, float]]
) -> Floats:
    from scipy.optimize import minimize  # slow to import

    fit = minimize(value_and_grad(objective), start, jac=True, bounds=bounds, tol=1e-10)
    return np.asarray(fit.x)


def _fit_confidence(graded: GradedScores, expert: str) -> dict[str, float]:
    """Fit the log-odds, by trait, that an expert's bare answer is correct."""
    scores, e = graded.scores, graded.scores.experts.index(expert)
    answers = top_answers(graded, expert)
    is_new = ~scores.failed[..., e]  # an answer that later rounds repeat counts once
    is_new[:, 1:] &= answers[:, 1:] != answers[:, :-1]
    credit = graded.credit_of(top_candidates(scores)[..., e])[is_new]
    columns = [column[is_new] for column in confidence_traits(graded, expert)]
    counts = Counter(trait for column in columns for trait in column)
    traits = {trait for trait, n in counts.most_common(_MOST_TRAITS) if n >= _LEAST_TRAIT_COUNT}
    if not traits or (credit == 1).all() or not credit.any():
        return {INTERCEPT: float(np.log((credit.sum() + 1) / ((1 - credit).sum() + 1)))}
    from sklearn.feature_extraction import DictVectorizer  # slow to import
    from sklearn.linear_model import LogisticRegression

    encoder = DictVectorizer()
    rows = encoder.fit_transform(
        {trait: 1 for trait in row if trait in traits} for row in zip(*columns, strict=True)
    )
    # An answer that scores s is a correct example of weight s, and an incorrect one of 1 − s.
    weights = np.stack([1 - credit, credit], axis=1)
    example, label = np.nonzero(weights)
    model = LogisticRegression(max_iter=1000, tol=1e-8)
    model.fit(rows[example], label, sample_weight=weights[example, label])
    log_odds = zip(encoder.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return {INTERCEPT: round(float(model.intercept_[0]), 3), **dict(log_odds)}
