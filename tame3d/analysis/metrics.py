"""The metrics of docs/method.md, as ratios of sums over scenes, so scenes can be resampled."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tame3d.calibration.fusion import Fused
from tame3d.calibration.stopping import Stops
from tame3d.calibration.table import Floats
from tame3d.records.matching import Matching, canonical

# A metric's numerator and denominator in each scene.
Tally: TypeAlias = tuple[Floats, Floats]

_RESAMPLES = 1000


def is_right(answer: str | None, truth: str, matching: Matching) -> bool:
    """An absent or empty answer never is."""
    given = canonical(answer or "", matching)
    return bool(given.strip()) and given == canonical(truth, matching)


def tally(fused: Fused, numerator: ArrayLike, denominator: ArrayLike = 1.0) -> Tally:
    """Sum two values per question over each scene."""
    top, bottom = (
        np.bincount(fused.room, np.broadcast_to(values, fused.room.shape).astype(float))
        for values in (numerator, denominator)
    )
    return top.astype(float), bottom.astype(float)


def tallies(fused: Fused, stops: Stops) -> dict[str, Tally]:
    right, accepted = stops.at_stop(fused.right), stops.accepted
    errors, questions = tally(fused, accepted & ~right)
    answers, _ = tally(fused, accepted)
    each_scene = np.ones_like(questions)
    found = {
        "forced_accuracy": tally(fused, right),
        "answer_rate": (answers, questions),
        "selective_accuracy": (answers - errors, answers),
        "joint_error": (errors, questions),
        "scene_error": (errors.clip(max=1), each_scene),
        "scene_joint_error": (errors / questions, each_scene),
        "scene_selective_error": (errors / answers.clip(min=1), answers.clip(max=1)),
        "acquisitions": tally(fused, stops.round),
        "candidate_recall": tally(fused, stops.at_stop(fused.mapped != fused.other)),
    }
    undefined = (0 * each_scene, 0 * each_scene)
    found |= dict.fromkeys(("coverage", "set_size", "empty_rate", "all_round_coverage"), undefined)
    if stops.sets is not None:
        covered = np.take_along_axis(stops.sets, fused.mapped[..., None], axis=-1)[..., 0]
        sizes = stops.at_stop(stops.sets).sum(axis=-1)
        found["coverage"] = tally(fused, stops.at_stop(covered))
        found["set_size"] = tally(fused, sizes)
        found["empty_rate"] = tally(fused, sizes == 0)
        if fused.played.all():
            found["all_round_coverage"] = tally(fused, covered.all(axis=1))
    return found


def ratio(counted: Tally) -> float | None:
    numerator, denominator = counted
    return float(numerator.sum() / denominator.sum()) if denominator.any() else None


def measure(fused: Fused, stops: Stops) -> dict[str, float | None]:
    """Every metric by name. One that is undefined, such as accuracy on no answers, is None."""
    return {name: ratio(counted) for name, counted in tallies(fused, stops).items()}


def resamples(scenes: int, rng: np.random.Generator) -> Floats:
    """How often each scene is drawn, in each of many draws with replacement."""
    drawn = rng.integers(scenes, size=(_RESAMPLES, scenes))
    return np.array([np.bincount(row, minlength=scenes) for row in drawn], dtype=float)


def intervals(counted: Mapping[str, Tally], draws: Floats) -> dict[str, list[float] | None]:
    """Each metric's 95% percentile interval. One scene has none."""
    # One product for all, since reading the draws costs more than the arithmetic.
    sums = np.concatenate(list(counted.values())) @ draws.T
    return {
        name: _middle_95(numerators, denominators) if draws.shape[1] > 1 else None
        for name, numerators, denominators in zip(counted, sums[::2], sums[1::2], strict=True)
    }


def auroc(confidence: Floats, right: ArrayLike) -> float | None:
    """The chance that a right answer is more confident than a wrong one; ties count half."""
    is_right = np.asarray(right, dtype=bool)
    wrong = np.sort(confidence[~is_right])
    if not len(wrong) or not is_right.any():
        return None
    below = np.searchsorted(wrong, confidence[is_right], "left")
    not_above = np.searchsorted(wrong, confidence[is_right], "right")
    return float((below + not_above).mean() / (2 * len(wrong)))


def _middle_95(numerators: Floats, denominators: Floats) -> list[float] | None:
    if not (defined := denominators > 0).any():
        return None
    bounds = np.quantile(numerators[defined] / denominators[defined], [0.025, 0.975])
    # Rounded, since the last digits of a matrix product vary with its threads.
    return [round(float(bound), 9) for bound in bounds]
