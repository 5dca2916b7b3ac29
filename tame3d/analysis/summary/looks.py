"""One run decided under each budget of looks, fixed and adaptive: the figure `looks`."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np
from matplotlib.figure import Figure

from tame3d.analysis.chart_style import COLORS
from tame3d.analysis.metrics import measure
from tame3d.analysis.summary.canvas import WIDTH_IN, add_legend
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused
from tame3d.calibration.giving_up import fit_floors
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import stop
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_record

_MARKERS = {"fixed": "s", "adaptive": "o", "adaptive, giving up": "^"}


@dataclass(frozen=True)
class LookPoint:
    """One way of stopping under one budget, measured on the test split."""

    stopping: str  # a key of `_MARKERS`
    budget: int  # further looks
    mean_looks: float
    answer_rate: float
    forced_accuracy: float  # in the round where each question stopped
    bounded_error: float | None


def can_vary_budget(folder: RunFolder) -> bool:
    """Return whether a run explored its rooms, and calibrated one built-in rule on all rounds."""
    config, metrics = folder.manifest().config, folder.metrics()
    return (
        config.get("map", {}).get("name") == "explored"
        and config["acquisition"]["budget"] > 0
        and config["rule"]["name"] in RULE_NAMES
        and not (config["calibration"] or config["rule"]["per_kind"] or metrics["truncated"])
        and config["data"].get("protocol") != "cross_fit"
        and bool(metrics["test"] and metrics["calibration_scenes"])
    )


def look_points(folder: RunFolder) -> list[LookPoint]:
    """Calibrate the run's rule again for each budget, on the run's own fused scores.

    A look never depends on the budget, so the first rounds of a run are those of a shorter run.
    """
    stored = read_record(folder.checked(folder.calibration_path), Calibration)
    rule = Rule(name=stored.rule, alpha=stored.alpha, epsilon=stored.epsilon, delta=stored.delta)
    splits, sequence = folder.splits(), stored.gate_sequence
    graded = grade(folder.scores(), folder.answer_key(), splits.room_of).answered()
    fused = [
        stored.fused(graded.in_scenes(splits.scenes[split]))
        for split in ("development", splits.calibrating, "test")
    ]

    def measure_point(stopping: str, budget: int) -> LookPoint:
        rounds = [budget] if stopping == "fixed" else list(range(budget + 1))
        development, calibration, test = (_keep_rounds(each, rounds) for each in fused)
        if stopping == "adaptive, giving up":
            floors = fit_floors(development, rule, sequence)
            calibration, test = calibration.giving_up(floors), test.giving_up(floors)
        if splits.leave_one_out:
            limits = rule.left_out_thresholds(calibration, sequence)[test.room]
        else:
            limits = np.array(rule.thresholds(calibration, sequence))
        measured: JsonObject = measure(test, stop(rule.name, limits, test))
        looks = rounds[0] + measured["acquisitions"]
        error = measured[stored.terms().bounded_metric]
        return LookPoint(
            stopping, budget, looks, measured["answer_rate"], measured["forced_accuracy"], error
        )

    return [measure_point(name, budget) for name in _MARKERS for budget in range(stored.rounds)]


def draw_looks(figure: Figure, points: list[LookPoint]) -> str:
    """Draw the answer rate and the accuracy against the mean number of looks."""
    figure.set_size_inches(WIDTH_IN, 2.6)
    panels = figure.subplots(1, 2, sharex=True)
    labels = {"answer_rate": "Answer rate (%)", "forced_accuracy": "Accuracy at the stop (%)"}
    entries = {}
    for axes, (metric, label) in zip(panels, labels.items(), strict=True):
        for (stopping, marker), color in zip(_MARKERS.items(), COLORS, strict=False):
            rows = [asdict(point) for point in points if point.stopping == stopping]
            looks, values = np.transpose([(row["mean_looks"], 100 * row[metric]) for row in rows])
            [entries[stopping]] = axes.plot(looks, values, marker=marker, color=color)
        axes.set(xlabel="Further looks per question", ylabel=label)
    add_legend(figure, [(line, stopping) for stopping, line in entries.items()])
    return (
        f"What looking again gains. Each line has a point for every budget from 0 to "
        f"{points[-1].budget}, and each point has its own calibration of the run's rule. Under a "
        "fixed budget every question takes all its looks. Adaptive stopping ends at the first "
        "accepted round, or, when giving up, once no look is likely to help. Accuracy counts the "
        "best guess at every question, in the round where it stopped."
    )


def _keep_rounds(fused: Fused, rounds: list[int]) -> Fused:
    arrays = {each.name: getattr(fused, each.name) for each in fields(fused)}
    by_round = {name: array[:, rounds] for name, array in arrays.items() if np.ndim(array) > 1}
    return replace(fused, **by_round)
