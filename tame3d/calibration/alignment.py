"""Fitting the fusion on development: confidences, temperatures and weights, by likelihood."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tame3d.calibration.fusion import (
    INTERCEPT,
    Alignment,
    Fusion,
    expert_probabilities,
    joint_logs,
    joint_weights,
    log_probabilities,
    pool,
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
_MOST_QUESTIONS = 100_000  # more would not move these few numbers


def fit_alignment(development: GradedScores, fusion: Fusion) -> Alignment:
    """Minimise the negative log-likelihood of the right labels. Without answers, T = 1."""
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

    def likeliest(cases: Bools, heard: list[int], bounds: tuple[float, float]) -> list[float]:
        return _likeliest_weights(
            logs[cases][:, heard], graded.correct[cases], scores.other[cases], bounds
        )

    temperatures = dict.fromkeys(experts, 1.0)
    for e, expert in enumerate(experts):
        if expert not in confidences:  # a learnt confidence is aligned already
            temperatures[expert] = 1 / likeliest(scores.reached, [e], _INVERSE_TEMPERATURE_RANGE)[0]

    pooling: JsonObject = {}
    if fusion.name == "log_pool" and scores.forms and len(experts) > 1 and len(graded):
        pooling = _fit_joint_pool(graded, joint_logs(scores, probabilities))
    elif fusion.name == "log_pool":
        rounds, everyone = np.arange(scores.rounds), list(range(len(experts)))
        rows = [likeliest(scores.reached & (rounds == r), everyone, _WEIGHT_RANGE) for r in rounds]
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


def _loss_and_slopes(
    logs: Floats, weights: Floats, correct: Bools, other: Ints
) -> tuple[Floats, Floats]:
    """Each case's negative log-likelihood under `pool`, and its gradient in each weight."""
    pooled = pool(logs, weights, other)
    likelihood = (pooled * correct).sum(axis=-1, keepdims=True).clip(min=np.finfo(float).tiny)
    errors = pooled - pooled * correct / likelihood
    return -np.log(likelihood[..., 0]), np.einsum("...k,...ek->...e", errors, logs)


def _likeliest_weights(
    logs: Floats, correct: Bools, other: Ints, bounds: tuple[float, float]
) -> list[float]:
    """The weights of `pool` for N cases with logs (N, E, K)."""
    start = np.full(logs.shape[1], 1 / logs.shape[1])
    if not len(logs):
        return [float(weight) for weight in start]
    from scipy.optimize import minimize  # slow to import, and `ask` fits nothing

    def objective(weights: Floats) -> tuple[float, Floats]:
        losses, slopes = _loss_and_slopes(logs, weights, correct, other)
        return losses.mean(), slopes.mean(axis=0)

    fit = minimize(objective, start, jac=True, bounds=[bounds] * len(start), tol=1e-10)
    return [round(float(weight), 6) for weight in fit.x]


def _fit_joint_pool(graded: GradedScores, logs: Floats) -> JsonObject:
    """The fields of `Alignment` that weigh `joint_logs`, by likelihood under Gaussian priors."""
    from scipy.optimize import minimize

    columns, experts = weight_traits(graded), graded.scores.experts
    traits = _common_traits(columns, _MOST_WEIGHT_TRAITS)
    has_trait = np.zeros((len(graded), len(traits)))
    for t, trait in enumerate(traits):
        has_trait[:, t] = sum(column == trait for column in columns)
    # The unknowns have a column for each expert, and a row for each round, trait and mark.
    rounds, count = graded.scores.rounds, len(experts)
    heights = [rounds, len(traits), 2]
    precisions = np.repeat([0.0, _OFFSET_PRECISION, _MARK_PRECISION], heights)[:, None]

    def parts(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(-1, count), np.cumsum(heights)[:-1])

    def objective(flat: Floats) -> tuple[float, Floats]:
        by_round, offsets, marks = parts(flat)
        weights = joint_weights(by_round, has_trait @ offsets, marks.T)
        losses, slopes = _loss_and_slopes(logs, weights, graded.correct, graded.scores.other)
        of_logs, of_marks = slopes[..., :count], slopes[..., count:].sum(axis=(0, 1))
        by_part = [of_logs.sum(axis=0), has_trait.T @ of_logs.sum(axis=1), of_marks.reshape(2, -1)]
        # A question's rounds are nearly the same, so together they count once against the prior.
        pull = rounds * (precisions * flat.reshape(-1, count)).ravel()
        gradient = np.concatenate(by_part).ravel() + pull
        return (losses.sum() + pull @ flat / 2) / losses.size, gradient / losses.size

    is_weight = precisions.repeat(count) == 0
    bounds = [_WEIGHT_RANGE if each else (None, None) for each in is_weight]
    fit = minimize(objective, is_weight / count, jac=True, bounds=bounds, tol=1e-8)
    by_round, offsets, marks = parts(fit.x.round(3))

    def by_expert(values: Floats) -> JsonObject:
        return dict(zip(experts, values.T.tolist(), strict=True))

    return {
        "weights": by_expert(by_round),
        "weight_offsets": dict(zip(traits, map(by_expert, offsets), strict=True)),
        "unlisted_weights": by_expert(marks),
    }


def _fit_confidence(graded: GradedScores, expert: str) -> dict[str, float]:
    """The log-odds, by trait, that an expert's bare answer is right."""
    e = graded.scores.experts.index(expert)
    graded = graded.subset(~graded.scores.failed[:, 0, e])
    right = (graded.correct[:, 0] & (graded.scores.probabilities[:, 0, e] == 1)).any(axis=-1)
    columns = confidence_traits(graded, expert)
    traits = set(_common_traits(columns, _MOST_CONFIDENCE_TRAITS))
    if not traits or right.all() or not right.any():
        return {INTERCEPT: float(np.log((right.sum() + 1) / ((~right).sum() + 1)))}
    from sklearn.feature_extraction import DictVectorizer  # slow to import
    from sklearn.linear_model import LogisticRegression

    encoder = DictVectorizer()
    rows = encoder.fit_transform(
        {trait: 1 for trait in row if trait in traits} for row in zip(*columns, strict=True)
    )
    model = LogisticRegression(max_iter=1000, tol=1e-8).fit(rows, right)
    log_odds = zip(encoder.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return {INTERCEPT: round(float(model.intercept_[0]), 3), **dict(log_odds)}


def _common_traits(columns: Sequence[Texts], most: int) -> list[str]:
    counts = Counter(trait for column in columns for trait in column)
    return sorted(trait for trait, n in counts.most_common(most) if n >= _LEAST_TRAIT_COUNT)
