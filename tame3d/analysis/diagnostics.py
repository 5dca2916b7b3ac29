"""What explains a run's figures: its curves, its experts, and its failures."""

from collections.abc import Iterable

import numpy as np

from tame3d.analysis.metrics import auroc, measure
from tame3d.calibration.fusion import Alignment, Fused, FusionName, fuse
from tame3d.calibration.stopping import stop
from tame3d.calibration.table import ScoreTable
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS, Trajectory

_CURVE_POINTS = 41
_RELIABILITY_BINS = 10


def risk_curve(fused: Fused) -> list[JsonObject]:
    """What a confidence gate would do at thresholds from strict to lenient. None is certified."""
    peaks = fused.confidence.max(axis=1)
    gates = np.unique([0.0, *np.quantile(peaks, np.linspace(0, 1, _CURVE_POINTS), method="lower")])
    names = ("answer_rate", "selective_accuracy", "joint_error", "scene_error", "acquisitions")
    curve = []
    for gate in gates[::-1].tolist():
        measured = measure(fused, stop("scene_risk", [gate], fused))
        if measured["answer_rate"]:
            curve.append({"threshold": gate} | {name: measured[name] for name in names})
    return curve


def reliability(table: ScoreTable, alignment: Alignment) -> JsonObject:
    """Confidence against accuracy over all rounds, for raw scores and for the run's own fusion."""
    single = alignment.fusion in EXPERTS
    raw = Alignment(
        fusion=alignment.fusion if single else "unscaled", temperatures=dict.fromkeys(EXPERTS, 1.0)
    )
    return {"before": _bins(fuse(table, raw)), "after": _bins(fuse(table, alignment))}


def by_round(table: ScoreTable, alignment: Alignment) -> dict[str, JsonObject]:
    """Forced accuracy of each expert and of the fusion, if every question ran to that round."""
    fused = fuse(table, alignment)

    def alone(expert: FusionName) -> Fused:
        return fuse(table, Alignment(fusion=expert, temperatures=alignment.temperatures))

    rights = {str(expert): alone(expert).right for expert in EXPERTS} | {"fused": fused.right}
    return {
        str(r): {name: float(right[:, r].mean()) for name, right in rights.items()}
        | {"auroc": auroc(fused.confidence[:, r], fused.right[:, r])}
        for r in range(table.played.shape[1])
    }


def failures(trajectories: Iterable[Trajectory]) -> JsonObject:
    """Counts over rounds, in every split."""
    rounds = [step for found in trajectories for step in found.rounds]
    counts: JsonObject = {
        "rounds": len(rounds),
        "unplanned": sum(step.unplanned is not None for step in rounds),
    }
    for expert in EXPERTS:
        verdicts = (verdict for step in rounds for verdict in step.verdicts.get(expert, ()))
        counts[expert] = {
            "failed": sum(expert in step.failures for step in rounds),
            "claims_rejected": sum(not verdict.accepted for verdict in verdicts),
        }
    return counts


def _bins(fused: Fused) -> JsonObject:
    confidence, right = fused.confidence[fused.played], fused.right[fused.played]
    index = (confidence * _RELIABILITY_BINS).astype(int).clip(max=_RELIABILITY_BINS - 1)
    bins = [
        {
            "confidence": float(confidence[index == filled].mean()),
            "accuracy": float(right[index == filled].mean()),
            "count": int((index == filled).sum()),
        }
        for filled in np.unique(index)
    ]
    gaps = sum(abs(found["confidence"] - found["accuracy"]) * found["count"] for found in bins)
    return {"ece": gaps / len(confidence), "bins": bins}
