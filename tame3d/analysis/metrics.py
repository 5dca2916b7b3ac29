"""The metrics of docs/method.md, as ratios of sums over scenes, so scenes can be resampled."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tame3d.calibration.fusion import Fused
from tame3d.calibration.stopping import Stops
from tame3d.records.scores import Floats, pick

# A metric's numerator and denominator in each scene.
Tally: TypeAlias = tuple[Floats, Floats]

_RESAMPLES = 1000
_MOST_RESAMPLED_SCENES = 20_000  # from here on a ratio of sums is as good as normal


def tally(fused: Fused, numerator: ArrayLike) -> Tally:
    """Return each scene's sum of a value per question, and its number of questions."""
    top = np.bincount(fused.room, np.asarray(numerator, float)).astype(float)
    return top, np.bincount(fused.room).astype(float)


def tallies(fused: Fused, stops: Stops) -> dict[str, Tally]:
    """Return every metric's tally, by name."""
    credit, accepted = stops.at_stop(fused.credit), stops.accepted
    errors, questions = tally(fused, accepted * (1 - credit))

    def per_question(values: ArrayLike) -> Tally:
        return np.bincount(fused.room, np.asarray(values, float)).astype(float), questions

    answers, _ = per_question(accepted)
    each_scene = np.ones_like(questions)
    counted = {
        "forced_accuracy": per_question(credit),
        "answer_rate": (answers, questions),
        "selective_accuracy": (answers - errors, answers),
        "joint_error": (errors, questions),
        "scene_error": (np.sign(errors), each_scene),
        "scene_joint_error": (errors / questions, each_scene),
        "scene_selective_error": (errors / answers.clip(min=1), answers.clip(max=1)),
        "acquisitions": per_question(stops.round),
        "candidate_recall": per_question(stops.at_stop(fused.mapped != fused.other)),
    }
    undefined = (0 * each_scene, 0 * each_scene)
    counted |= dict.fromkeys(
        ("coverage", "set_size", "empty_rate", "all_round_coverage"), undefined
    )
    if stops.borderline:
        counted["scene_selective_error"] = undefined
    if stops.sets is not None:
        covered = pick(stops.sets, fused.mapped)
        sizes = stops.at_stop(stops.sets).sum(axis=-1)
        counted["coverage"] = per_question(stops.at_stop(covered))
        counted["set_size"] = per_question(sizes)
        counted["empty_rate"] = per_question(sizes == 0)
        if fused.reached.all():
            counted["all_round_coverage"] = per_question(covered.all(axis=1))
    return counted


def ratio(counted: Tally) -> float | None:
    """Compute a metric over all scenes; None if its denominator is 0."""
    numerator, denominator = counted
    return float(numerator.sum() / total) if (total := denominator.sum()) else None


def measure(fused: Fused, stops: Stops) -> dict[str, float | None]:
    """Compute every metric. One that is undefined, such as accuracy on no answers, is None."""
    return {name: ratio(counted) for name, counted in tallies(fused, stops).items()}


def resamples(scenes: int, rng: np.random.Generator) -> Floats | None:
    """Count how often each scene is drawn in each bootstrap sample; None for very many scenes."""
    if scenes > _MOST_RESAMPLED_SCENES:
        return None
    drawn = rng.integers(scenes, size=(_RESAMPLES, scenes))
    return np.array([np.bincount(row, minlength=scenes) for row in drawn], dtype=float)


def intervals(counted: Mapping[str, Tally], draws: Floats | None) -> dict[str, list[float] | None]:
    """Compute 95% intervals: by percentile, or normal without draws. One scene has none."""
    if draws is None:
        return {name: _normal_95(*each) for name, each in counted.items()}
    # One product for all, since reading the draws costs more than the arithmetic.
    sums = np.concatenate(list(counted.values())) @ draws.T
    return {
        name: _middle_95(numerators, denominators) if draws.shape[1] > 1 else None
        for name, numerators, denominators in zip(counted, sums[::2], sums[1::2], strict=True)
    }


def auroc(confidence: Floats, correct: ArrayLike) -> float | None:
    """Compute the chance that a correct answer outranks an incorrect one; ties count half."""
    is_correct = np.asarray(correct, dtype=bool)
    if not (pairs := is_correct.sum() * (~is_correct).sum()):
        return None
    # Importing scipy.stats for this would take a twentieth of a large run's time.
    incorrect, ranked = np.sort(confidence[~is_correct]), confidence[is_correct]
    below, not_above = incorrect.searchsorted(ranked), incorrect.searchsorted(ranked, "right")
    return float((below + not_above).sum() / 2 / pairs)


def _normal_95(numerators: Floats, denominators: Floats) -> list[float] | None:
    if (value := ratio((numerators, denominators))) is None:
        return None
    error = np.linalg.norm(numerators - value * denominators) / denominators.sum()
    return [round(float(value + z * error), 9) for z in (-1.96, 1.96)]


def _middle_95(numerators: Floats, denominators: Floats) -> list[float] | None:
    if not (defined := denominators > 0).any():
        return None
    bounds = np.quantile(numerators[defined] / denominators[defined], [0.025, 0.975])
    # Rounded, since the last digits of a matrix product vary with its threads.
    return [round(float(bound), 9) for bound in bounds]
