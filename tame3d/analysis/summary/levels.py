"""One run calibrated anew at each of several levels: the numbers of the figure `levels`."""

from dataclasses import dataclass

from tame3d.analysis.metrics import intervals, measure, resamples, tallies
from tame3d.analysis.notices import is_uncertified
from tame3d.analysis.resplits import measures_over_splits
from tame3d.analysis.summary.statistics import Spread
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.protocols import calibrate_splits
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.errors import InputError
from tame3d.records.run_folder import RunFolder
from tame3d.records.seeds import rng_for
from tame3d.records.storage import read_record

LEVELS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)  # and the run's own


@dataclass(frozen=True)
class LevelPoint:
    """One rule at one level, over the splits. Leave-one-out has a single one, and so no SD."""

    rule: str
    level: float  # α, or ε for `selective_risk`
    bounded_metric: str
    bounded_error: Spread  # 0 in a split that answers nothing; no mean if it is borderline
    answer_rate: Spread
    selective_accuracy: Spread  # over the splits that answer
    acquisitions: Spread
    error_bar: list[float] | None  # the ends of a bar on `bounded_error`


@dataclass(frozen=True)
class LevelCurves:
    """Every rule's points, in the order of the rules and then of the levels."""

    points: list[LevelPoint]
    delta: float
    basis: str  # what each point is measured on, as a sentence


def level_curves(folder: RunFolder) -> LevelCurves:
    """Calibrate and measure every built-in rule at each level, from a run's stored scores.

    All but the level is as the run had it. The splits are those of its `repeated_splits`.
    """
    _require_recalibrable(folder)
    stored = read_record(folder.checked(folder.calibration_path), Calibration)
    splits, seed = folder.splits(), folder.manifest().config["seed"]
    graded = grade(folder.scores(), folder.answer_key(), splits.room_of)
    asked = graded.in_scenes(splits.scenes["calibration"] + splits.scenes["test"])
    held_out, whole_rooms = asked.answered(), stored.fused(asked.without_unlabelled_rooms())
    fused, points = whole_rooms.labelled(), []
    draws = resamples(fused.room_count, rng_for(seed, "intervals"))
    for level in sorted({*LEVELS, stored.alpha, stored.epsilon}):
        rule = Rule(
            name="question_risk", alpha=level, epsilon=max(level, 0.0001), delta=stored.delta
        )
        calibration = calibrate_splits(
            graded,
            splits,
            rule,
            Fusion(name=stored.fusion, ties=stored.ties),
            seed=seed,
            give_up=bool(stored.give_up_floors),
            withhold=stored.withhold,
        )
        if splits.leave_one_out:
            measured = {n: [measure(*calibration.apply(held_out, fused, n))] for n in RULE_NAMES}
        else:
            measured = measures_over_splits(calibration, rule, whole_rooms, rng_for(seed, "splits"))
        for name, rows in measured.items():
            terms = calibration.terms(name)
            metric, bar = terms.bounded_metric, None
            errors = [] if calibration.is_borderline(name) else [row[metric] or 0.0 for row in rows]
            error = Spread.of(errors)
            if splits.leave_one_out:
                bar = intervals(tallies(*calibration.apply(held_out, fused, name)), draws)[metric]
            elif error.mean is not None and error.sd is not None:
                bar = [max(error.mean - error.sd, 0.0), error.mean + error.sd]
            others = ("answer_rate", "selective_accuracy", "acquisitions")
            answer_rate, accuracy, looks = (
                Spread.of(row[other] for row in rows) for other in others
            )
            points.append(
                LevelPoint(name, terms.level, metric, error, answer_rate, accuracy, looks, bar)
            )
    rooms, calibration_rooms = fused.room_count, len(stored.room_scores)
    basis = (
        f"Each of the {rooms:,} test scenes is decided under thresholds from all the others"
        f"{' in its half' if stored.other_half else ''}. "
        "That is one sample of scenes, so a point may lie a little above the diagonal. Bars are "
        "95% intervals from resampling the scenes."
        if splits.leave_one_out
        else f"Points are means over {points[0].answer_rate.n} random splits of the {rooms:,} "
        f"held-out scenes, {calibration_rooms:,} of which calibrate. A split that answers nothing "
        "makes no error. Bars are one SD over the splits."
    )
    if any(point.bounded_error.mean is None for point in points):
        basis += (
            " No error is shown where selective_risk is on the edge of certifying, since leaving "
            "one out then gives answers only to the scenes with the most errors."
        )
    points.sort(key=lambda point: RULE_NAMES.index(point.rule))
    return LevelCurves(points, stored.delta, basis)


def _require_recalibrable(folder: RunFolder) -> None:
    metrics = folder.metrics()
    if folder.manifest().config["calibration"]:
        raise InputError("the run took its thresholds from another")
    if is_uncertified(metrics):
        raise InputError("the run is uncertified")
    if not metrics["test"] or not metrics["calibration_scenes"]:
        raise InputError("the run has no answers in its calibration or its test scenes")
    if metrics.get("per_kind"):
        raise InputError("the run bounds each kind of question, and no overall error")
    if metrics["truncated"]:
        raise InputError("the run's episodes stopped at acceptance")
