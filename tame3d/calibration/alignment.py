"""Fitting the fusion on development: confidences, temperatures and weights, by likelihood."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tame3d.calibration.fusion import (
    INTERCEPT,
    Alignment,
    Fusion,
    expert_probabilities,
    log_probabilities,
    pool,
)
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.traits import confidence_traits, weight_traits
from tame3d.records.scores import BARE_ANSWER, Bools, Floats, Ints, Texts

_INVERSE_TEMPERATURE_RANGE = (1 / 50.0, 1 / 0.05)
_WEIGHT_RANGE = (0.0, 10.0)
_OFFSET_PRECISION = 30.0  # of the Gaussian prior that keeps a rare trait's weights near the rest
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
    logs = log_probabilities(expert_probabilities(graded, confidences))

    def likeliest(cases: Bools, heard: list[int], bounds: tuple[float, float]) -> list[float]:
        return _likeliest_weights(
            logs[cases][:, heard], graded.correct[cases], scores.other[cases], bounds
        )

    temperatures = dict.fromkeys(experts, 1.0)
    for e, expert in enumerate(experts):
        if expert not in confidences:  # a learnt confidence is aligned already
            temperatures[expert] = 1 / likeliest(scores.reached, [e], _INVERSE_TEMPERATURE_RANGE)[0]
    alignment = Alignment(
        fusion=fusion.name, temperatures=temperatures, confidences=confidences, ties=fusion.ties
    )
    if fusion.name != "log_pool":
        return alignment
    rounds, everyone = np.arange(scores.rounds), list(range(len(experts)))
    by_round = [likeliest(scores.reached & (rounds == r), everyone, _WEIGHT_RANGE) for r in rounds]
    weights = dict(zip(experts, np.transpose(by_round).tolist(), strict=True))
    offsets = {}
    if scores.forms and len(experts) > 1 and len(graded):
        offsets = _fit_offsets(graded, logs, np.array(by_round))
    return alignment.model_copy(update={"weights": weights, "weight_offsets": offsets})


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


def _fit_offsets(
    graded: GradedScores, logs: Floats, weights: Floats
) -> dict[str, dict[str, float]]:
    """What each trait of a question adds to each expert's `weights`, which are (R, E)."""
    from scipy.optimize import minimize

    columns, experts = weight_traits(graded), graded.scores.experts
    traits = _common_traits(columns, _MOST_WEIGHT_TRAITS)
    if not traits:
        return {}
    has_trait = np.transpose([sum(column == trait for column in columns) for trait in traits])

    def objective(flat: Floats) -> tuple[float, Floats]:
        each = weights + (has_trait @ flat.reshape(len(traits), -1))[:, None]
        losses, slopes = _loss_and_slopes(logs, each, graded.correct, graded.scores.other)
        # A question's rounds are nearly the same, so it counts once.
        loss = losses.mean(axis=1).sum() + _OFFSET_PRECISION * (flat @ flat) / 2
        gradient = (has_trait.T @ slopes.mean(axis=1)).ravel() + _OFFSET_PRECISION * flat
        return loss / len(graded), gradient / len(graded)

    start = np.zeros(len(traits) * len(experts))
    fit = minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-8)
    rows = fit.x.reshape(len(traits), -1).round(3).tolist()
    return {t: dict(zip(experts, row, strict=True)) for t, row in zip(traits, rows, strict=True)}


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
