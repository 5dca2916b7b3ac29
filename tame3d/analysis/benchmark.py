"""Figures that need no threshold: the last round's forced answers, scored and compared."""

from collections.abc import Sequence

import numpy as np

from tame3d.analysis.metrics import intervals, is_right, ratio, resamples, tally
from tame3d.calibration.calibrate import Calibration
from tame3d.records.questions import AnswerKey
from tame3d.records.record import JsonObject
from tame3d.records.seeds import rng_for
from tame3d.records.splits import room_of
from tame3d.records.sqa3d_scoring import QUESTION_TYPES, exact_match, refined_match
from tame3d.records.trajectory import Trajectory


def last_forced_answers(
    calibration: Calibration, trajectories: Sequence[Trajectory]
) -> dict[str, str | None]:
    best = calibration.fused(trajectories).best[:, -1].tolist()
    return {
        found.question_id: found.rounds[-1].candidates[index] if index >= 0 else None
        for found, index in zip(trajectories, best, strict=True)
    }


def sqa3d_scores(answers: dict[str, str | None], answer_key: AnswerKey) -> JsonObject:
    """EM and EM-R, overall and by question type. A type without questions scores null."""

    def scores(ids: list[str]) -> JsonObject:
        found: JsonObject = {"questions": len(ids)}
        for name, match in (("em", exact_match), ("em_refined", refined_match)):
            hits = [match(answers[q], answer_key.answers[q]) for q in ids]
            found[name] = sum(hits) / len(ids) if ids else None
        return found

    by_type = {
        kind: scores([q for q in answers if answer_key.kinds.get(q) == kind])
        for kind in QUESTION_TYPES
    }
    return scores(list(answers)) | {"by_type": by_type}


def paired_comparison(
    calibration: Calibration, trajectories: Sequence[Trajectory], answer_key: AnswerKey, seed: int
) -> JsonObject:
    """Our accuracy, and each baseline's with our lead over it, on the same resampled scenes."""
    # Sorted, so that the figures do not depend on how the scenes were split.
    trajectories = sorted(trajectories, key=lambda found: room_of(found.scene_id))
    fused = calibration.fused(trajectories, answer_key)
    ours, draws = fused.right[:, -1], resamples(fused.room_count, rng_for(seed, "paired"))
    baselines, truths, matching = {}, answer_key.answers, answer_key.matching
    for name in sorted({name for found in trajectories for name in found.baselines}):
        theirs = np.array(
            [is_right(t.baselines.get(name), truths[t.question_id], matching) for t in trajectories]
        )
        lead = tally(fused, ours.astype(float) - theirs)
        baselines[name] = {
            "accuracy": float(theirs.mean()),
            "our_accuracy": float(ours.mean()),
            "difference": ratio(lead),
            "difference_interval": intervals({name: lead}, draws)[name],
            "questions": len(trajectories),
        }
    return {**intervals({"interval": tally(fused, ours)}, draws), "baselines": baselines}
