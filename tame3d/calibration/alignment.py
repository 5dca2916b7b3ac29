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
    joint_logs,
    log_probabilities,
)
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.traits import QUESTION, confidence_traits, weight_traits
from tame3d.records.record import JsonObject
from tame3d.records.scores import BARE_ANSWER, Bools, Floats, Ints, Texts

_INVERSE_TEMPERATURE_RANGE = (1 / 50.0, 1 / 0.05)
_WEIGHT_RANGE = (0.0, 10.0)
_OFFSET_PRECISION = 30.0  # of the Gaussian prior that keeps a rare trait's weights near the rest
_MARK_PRECISION = 0.5
_LEAST_TRAIT_COUNT = 5
_MOST_WEIGHT_TRAITS, _MOST_CONFIDENCE_TRAITS = 60, 2000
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
    probabilities = expert_probabilities(graded, confidences)
    logs = log_probabilities(probabilities)

    def fit_weights(cases: Bools, used: list[int], bounds: tuple[float, float]) -> list[float]:
        weights = np.full(len(used), 1 / len(used))
        if cases.any():
            their_logs = logs[cases][:, used]
            loss = _negative_log_likelihood(graded.correct[cases], scores.other[cases])
            weights = _minimise(lambda w: loss(w @ their_logs), weights, [bounds] * len(used))
        return [round(float(weight), 6) for weight in weights]

    temperatures = dict.fromkeys(experts, 1.0)
    for e, expert in enumerate(experts):
        if expert not in confidences:  # a learnt confidence is aligned already
            [inverse] = fit_weights(scores.reached, [e], _INVERSE_TEMPERATURE_RANGE)
            temperatures[expert] = 1 / inverse

    pooling: JsonObject = {}
    if fusion.name == "log_pool" and scores.forms and len(experts) > 1 and len(graded):
        pooling = _fit_joint_pool(graded, joint_logs(scores, probabilities))
    elif fusion.name == "log_pool":
        rounds, everyone = np.arange(scores.rounds), list(range(len(experts)))
        rows = [
            fit_weights(scores.reached & (rounds == r), everyone, _WEIGHT_RANGE) for r in rounds
        ]
        pooling = {"weights": dict(zip(experts, np.transpose(rows).tolist(), strict=True))}
    traits = set(pooling.get("weight_offsets", ())).union(*confidences.values())
    return Alignment(
        fusion=fusion.name,
        ties=fusion.ties,
        temperatures=temperatures,
        confidences=confidences,
        kinds=sorted(kind for kind in set(graded.kinds) if kind and QUESTION + kind in traits),
        **pooling,
    )


def _negative_log_likelihood(correct: Bools, other: Ints) -> Callable[[Floats], float]:
    """Return the mean loss as a differentiable function of logits in the shape of `correct`."""
    from autograd.scipy.special import logsumexp  # slow to import, and `ask` fits nothing

    listed = np.arange(correct.shape[-1]) <= other[..., None]
    masks = np.where([listed, correct], 0.0, _EXCLUDED)

    def loss(logits: Floats) -> float:
        of_listed, of_correct = logsumexp(logits + masks, axis=-1)
        return anp.mean(of_listed - of_correct)  # type: ignore[no-any-return]

    return loss


def _minimise(
    objective: Callable[[Floats], float], start: Floats, bounds: Sequence[tuple[float, float]]
) -> Floats:
    from scipy.optimize import minimize  # slow to import

    fit = minimize(value_and_grad(objective), start, jac=True, bounds=bounds, tol=1e-10)
    return np.asarray(fit.x)


def _fit_joint_pool(graded: GradedScores, logs: Floats) -> JsonObject:
    """Fit the fields of `Alignment` that weigh `joint_logs`, under Gaussian priors."""
    columns, experts = weight_traits(graded), graded.scores.experts
    traits = _common_traits(columns, _MOST_WEIGHT_TRAITS)
    has_trait = np.zeros((len(graded), len(traits)))
    for t, trait in enumerate(traits):
        has_trait[:, t] = sum(column == trait for column in columns)
    # The unknowns have a column for each expert, and a row for each round, trait and mark.
    rounds, count = graded.scores.rounds, len(experts)
    heights = [rounds, len(traits), 2]
    precisions = np.repeat([0.0, _OFFSET_PRECISION, _MARK_PRECISION], heights)[:, None]

    loss = _negative_log_likelihood(graded.correct, graded.scores.other)

    def parts(flat: Floats) -> list[Floats]:
        return list(anp.split(flat.reshape(-1, count), np.cumsum(heights)[:-1]))

    def objective(flat: Floats) -> float:
        by_round, offsets, marks = parts(flat)
        weights = by_round + anp.dot(has_trait, offsets)[:, None]
        logits = anp.einsum("qre,qrek->qrk", weights, logs[:, :, :count])
        logits += anp.einsum("m,qrmk->qrk", marks.ravel(), logs[:, :, count:])
        # A question's rounds are nearly the same, so together they count once against the prior.
        prior: float = anp.sum(precisions * flat.reshape(-1, count) ** 2) / 2
        return loss(logits) + prior / len(graded)

    is_weight = precisions.repeat(count) == 0
    bounds = [_WEIGHT_RANGE if each else (-np.inf, np.inf) for each in is_weight]
    by_round, offsets, marks = parts(_minimise(objective, is_weight / count, bounds).round(3))

    def by_expert(values: Floats) -> JsonObject:
        return dict(zip(experts, values.T.tolist(), strict=True))

    return {
        "weights": by_expert(by_round),
        "weight_offsets": dict(zip(traits, map(by_expert, offsets), strict=True)),
        "unlisted_weights": by_expert(marks),
    }


def _fit_confidence(graded: GradedScores, expert: str) -> dict[str, float]:
    """Fit the log-odds, by trait, that an expert's bare answer is correct."""
    e = graded.scores.experts.index(expert)
    graded = graded.subset(~graded.scores.failed[:, 0, e])
    correct = (graded.correct[:, 0] & (graded.scores.probabilities[:, 0, e] == 1)).any(axis=-1)
    columns = confidence_traits(graded, expert)
    traits = set(_common_traits(columns, _MOST_CONFIDENCE_TRAITS))
    if not traits or correct.all() or not correct.any():
        return {INTERCEPT: float(np.log((correct.sum() + 1) / ((~correct).sum() + 1)))}
    from sklearn.feature_extraction import DictVectorizer  # slow to import
    from sklearn.linear_model import LogisticRegression

    encoder = DictVectorizer()
    rows = encoder.fit_transform(
        {trait: 1 for trait in row if trait in traits} for row in zip(*columns, strict=True)
    )
    model = LogisticRegression(max_iter=1000, tol=1e-8).fit(rows, correct)
    log_odds = zip(encoder.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return {INTERCEPT: round(float(model.intercept_[0]), 3), **dict(log_odds)}


def _common_traits(columns: Sequence[Texts], most: int) -> list[str]:
    counts = Counter(trait for column in columns for trait in column)
    return sorted(trait for trait, n in counts.most_common(most) if n >= _LEAST_TRAIT_COUNT)
