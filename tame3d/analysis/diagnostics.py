"""What explains a run's figures: its curves, its experts, and its failures."""

import numpy as np

from tame3d.analysis.metrics import auroc, measure
from tame3d.calibration.fusion import POOLS, Alignment, Fused, fuse
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.stopping import stop
from tame3d.records.record import JsonObject
from tame3d.records.scores import Scores, is_text

_CURVE_POINTS = 41
_RELIABILITY_BINS = 10


def risk_curve(fused: Fused) -> list[JsonObject]:
    """Measure a confidence gate at thresholds from strict to lenient. None is certified."""
    peaks = fused.confidence.max(axis=1)
    gates = np.unique([0.0, *np.quantile(peaks, np.linspace(0, 1, _CURVE_POINTS), method="lower")])
    names = ["answer_rate", "selective_accuracy", "joint_error", "acquisitions"]
    names += ["scene_error", "scene_joint_error", "scene_selective_error"]
    curve = []
    for gate in gates[::-1].tolist():
        measured = measure(fused, stop("scene_risk", [gate], fused))
        if measured["answer_rate"]:
            curve.append({"threshold": gate} | {name: measured[name] for name in names})
    return curve


def reliability(graded: GradedScores, alignment: Alignment) -> JsonObject:
    """Bin confidence against accuracy over all rounds, before and after alignment."""
    raw = Alignment(
        fusion="unscaled" if alignment.fusion in POOLS else alignment.fusion,
        temperatures=dict.fromkeys(alignment.temperatures, 1.0),
        ties=alignment.ties,
    )
    return {"before": _bins(fuse(graded, raw)), "after": _bins(fuse(graded, alignment))}


def by_round(graded: GradedScores, alignment: Alignment) -> dict[str, JsonObject]:
    """Compute the forced accuracy of each expert and of the fusion in each round."""
    fused = fuse(graded, alignment)
    alone = {e: fuse(graded, alignment.alone(e)).credit for e in graded.scores.experts}
    return {
        str(r): {name: float(correct[:, r].mean()) for name, correct in alone.items()}
        | {"fused": float(fused.credit[:, r].mean())}
        | {"auroc": auroc(fused.confidence[:, r], fused.right[:, r])}
        for r in range(graded.scores.rounds)
    }


def failures(scores: Scores) -> JsonObject:
    """Count the rounds that went wrong, in every split."""
    counts: JsonObject = {
        "rounds": int(scores.reached.sum()),
        "unplanned": int(scores.unplanned.sum()),
        "not_understood": int(is_text(scores.withheld).sum()),
    }
    for e, expert in enumerate(scores.experts):
        counts[expert] = {
            "failed": int(scores.failed[scores.reached, e].sum()),
            "claims_rejected": int(scores.rejections[..., e].sum()),
        }
    return counts


def _bins(fused: Fused) -> JsonObject:
    confidence, correct = fused.confidence[fused.reached], fused.credit[fused.reached]
    index = (confidence * _RELIABILITY_BINS).astype(int).clip(max=_RELIABILITY_BINS - 1)
    bins = [
        {
            "confidence": float(confidence[index == filled].mean()),
            "accuracy": float(correct[index == filled].mean()),
            "count": int((index == filled).sum()),
        }
        for filled in np.unique(index)
    ]
    gaps = sum(abs(each["confidence"] - each["accuracy"]) * each["count"] for each in bins)
    return {"ece": gaps / len(confidence), "bins": bins}
