"""Fitting the pair model on development, and checking that it beats the best single expert."""

import autograd.numpy as anp
import numpy as np
from autograd import value_and_grad
from autograd.tracer import getval
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from tame3d.calibration.grading import GradedScores
from tame3d.calibration.pair_model import PairModel, find_pairs
from tame3d.calibration.traits import top_candidates
from tame3d.nn import embed
from tame3d.records.scores import BARE_ANSWER, Bools, Floats, Ints
from tame3d.records.splits import assign_folds

_MAIN_PRECISION, _ADJUSTING_PRECISION = 0.3, 20.0  # of the Gaussian priors on the weights
_LEAST_PAIRS = 5  # with a trait, in a round, for it to get a weight
_FOLDS = 4
_LEAST_LEAD = 1.645  # over the best expert, in standard errors: a one-sided test at 5%


def fit_pair_model(graded: GradedScores) -> PairModel:
    """Fit the weights by likelihood, and name a leader if cross-validation shows no clear gain."""
    scores = graded.scores
    bare = [expert for expert, form in scores.forms.items() if form == BARE_ANSWER]
    model = PairModel(outside=list(scores.forms), bare=bare)
    features, names, precisions = _build_features(model, graded)
    pairs = find_pairs(graded)
    (q, r, k), correct = np.nonzero(pairs), graded.correct[pairs]

    # A question's rounds are nearly the same, so together they count once against the prior.
    fitted = _fit_weights(features, k, correct, precisions * scores.rounds)
    weights: dict[str, dict[str, float]] = {}
    for (signal, trait), weight in zip(names, fitted.round(3).tolist(), strict=True):
        if weight:
            weights.setdefault(signal, {})[trait] = weight

    fold_of = assign_folds(graded.rooms, _FOLDS, seed=0)
    fold = np.array([fold_of[room] for room in graded.rooms])[graded.room][q]
    logits, is_last = np.full(pairs.shape, -np.inf), r == scores.rounds - 1
    for held_out in np.unique(fold):
        train = np.flatnonzero(is_last & (fold != held_out))
        test = np.flatnonzero(is_last & (fold == held_out) & (k < scores.other[q, r]))
        trained = _fit_weights(features[train], k[train], correct[train], precisions)
        logits[q[test], r[test], k[test]] = features[test] @ trained
    leader = _choose_leader(graded, np.where(scores.other > 0, logits.argmax(axis=-1), -1))
    return model.model_copy(update={"weights": weights, "leader": leader})


def _build_features(
    model: PairModel, graded: GradedScores
) -> tuple[csr_array, list[tuple[str, str]], Floats]:
    """Return a row for each pair, and each column's signal and trait, and prior precision."""
    blocks, names, precisions = [], list[tuple[str, str]](), list[float]()
    for term in model.terms(graded):
        rows = np.flatnonzero(term.values)
        columns, shape = term.trait.index[rows], (len(term.values), len(term.trait.names))
        least = 1 if term.is_main else _LEAST_PAIRS * graded.scores.rounds
        kept = np.flatnonzero(np.bincount(columns) >= least)
        blocks.append(csr_array((term.values[rows], (rows, columns)), shape, float)[:, kept])
        names += [(term.signal, term.trait.names[column]) for column in kept.tolist()]
        precisions += [_MAIN_PRECISION if term.is_main else _ADJUSTING_PRECISION] * len(kept)
    return hstack(blocks, format="csr"), names, np.array(precisions)


def _fit_weights(
    features: csr_array, positions: Ints, correct: Bools, precisions: Floats
) -> Floats:
    """Maximise the posterior of a softmax over each run of pairs that starts at position 0."""
    if not len(positions):
        return np.zeros(len(precisions))
    starts, case = np.flatnonzero(positions == 0), np.cumsum(positions == 0) - 1
    of_all, of_correct = (
        csr_array((counts, (case, np.arange(len(case)))), dtype=float)
        for counts in (np.ones(len(case)), correct)
    )
    # In these units the curvature is about the same in every direction.
    scale = (precisions + 0.1 * (features**2).sum(axis=0)) ** -0.5

    def objective(scaled: Floats) -> float:
        weights = scaled * scale
        logits = embed(features, weights)
        odds = anp.exp(logits - np.maximum.reduceat(getval(logits), starts)[case])
        likelihood = embed(of_correct, odds) / embed(of_all, odds) + 1e-100
        loss: float = anp.sum(precisions * weights**2) / 2 - anp.sum(anp.log(likelihood))
        return loss

    start = np.zeros(len(precisions))
    fit = minimize(value_and_grad(objective), start, jac=True, method="L-BFGS-B", tol=1e-6)
    return np.asarray(fit.x * scale)


def _choose_leader(graded: GradedScores, out_of_fold_answers: Ints) -> str | None:
    """Return the best expert in the last round, or None if the pooled answers clearly beat it."""
    tops = np.moveaxis(top_candidates(graded.scores), -1, 0)
    alone = np.array([graded.credit_of(top)[:, -1] for top in tops])
    best = int(alone.sum(axis=1).argmax())
    gains = graded.credit_of(out_of_fold_answers)[:, -1] - alone[best]
    # Under no gain, a sum of wins and losses has a standard error of √(wins + losses).
    is_clear = gains.sum() > _LEAST_LEAD * np.linalg.norm(gains)
    return None if is_clear else graded.scores.experts[best]
