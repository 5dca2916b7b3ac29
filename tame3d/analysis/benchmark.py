"""Figures that need no threshold: the last round's forced answers, scored and compared."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from tame3d.analysis.metrics import intervals, ratio, resamples, tally
from tame3d.calibration.fusion import Alignment, fuse
from tame3d.calibration.grading import GradedScores
from tame3d.records.matching import matches, read_quantity
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.scores import Floats, pick, texts
from tame3d.records.seeds import rng_for
from tame3d.records.sqa3d_scoring import QUESTION_TYPES, exact_match, refined_match

_RELATIVE_ERRORS = [step / 20 for step in range(1, 11)]  # VSI-Bench's 1 − θ, from 5% to 50%


def last_forced_answers(graded: GradedScores, alignment: Alignment) -> dict[str, str | None]:
    """Return each question's best candidate in the last round."""
    best, scores = fuse(graded, alignment).best[:, -1], graded.scores
    answers = np.where(best >= 0, pick(scores.labels[:, -1], best), texts(None))
    return dict(zip(scores.question_ids, answers, strict=True))


def sqa3d_scores(answers: dict[str, str | None], answer_key: AnswerKey) -> JsonObject:
    """Compute EM and EM-R, overall and by question type. A type without questions scores null."""
    hits = {
        name: {q: any(match(answers[q], truth) for truth in answer_key.truths(q)) for q in answers}
        for name, match in (("em", exact_match), ("em_refined", refined_match))
    }

    def scores(ids: list[str]) -> JsonObject:
        rates = {
            name: sum(hit[q] for q in ids) / len(ids) if ids else None for name, hit in hits.items()
        }
        return {"questions": len(ids), **rates}

    by_type = {
        kind: scores([q for q in answers if answer_key.kinds.get(q) == kind])
        for kind in QUESTION_TYPES
    }
    return scores(list(answers)) | {"by_type": by_type}


def vsibench_scores(answers: dict[str, str | None], answer_key: AnswerKey) -> JsonObject:
    """Compute VSI-Bench's score of each kind of question, and their mean.

    A number gets its mean relative accuracy, and an option 0 or 1. The three kinds of relative
    direction are averaged first, and then count as one.
    """
    points = defaultdict(list)
    for question_id, answer in answers.items():
        truth = answer_key.answers[question_id]
        if read_quantity(truth):
            earned = fmean(matches(answer, truth, "plain", error) for error in _RELATIVE_ERRORS)
        else:
            earned = answer_key.is_correct(question_id, answer)
        points[answer_key.kinds[question_id]].append(earned)
    by_kind = {k: {"questions": len(p), "score": fmean(p)} for k, p in sorted(points.items())}
    by_task = defaultdict(list)
    for kind, scored in by_kind.items():
        by_task["direction" if "rel_direction" in kind else kind].append(scored["score"])
    score = fmean(map(fmean, by_task.values()))
    return {"questions": len(answers), "score": score, "by_kind": by_kind}


def paired_comparison(
    graded: GradedScores, alignment: Alignment, answer_key: AnswerKey, seed: int
) -> JsonObject:
    """Compute the fusion's `interval`, and its lead over the `experts` alone and the `baselines`.

    All are taken on the same resampled scenes.
    """
    fused, scores = fuse(graded, alignment), graded.scores
    ours, draws = fused.credit[:, -1], resamples(fused.room_count, rng_for(seed, "paired"))

    def compare(theirs: Floats) -> JsonObject:
        lead, wrong = tally(fused, ours - theirs), theirs < 1
        return {
            "accuracy": float(theirs.mean()),
            "our_accuracy": float(ours.mean()),
            "difference": ratio(lead),
            "difference_interval": intervals({"lead": lead}, draws)["lead"],
            "our_accuracy_where_wrong": float(ours[wrong].mean()) if wrong.any() else None,
            "questions": len(graded),
        }

    return {
        **intervals({"interval": tally(fused, ours)}, draws),
        "experts": {
            expert: compare(fuse(graded, alignment.alone(expert)).credit[:, -1])
            for expert in scores.experts
        },
        "baselines": {
            name: compare(np.fromiter(map(answer_key.credit, scores.question_ids, given), float))
            for name, given in scores.baselines.items()
        },
    }
