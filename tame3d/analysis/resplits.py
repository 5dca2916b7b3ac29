"""The rules' metrics over many calibration/test splits of the same trajectories."""

from functools import lru_cache

import numpy as np

from tame3d.analysis.metrics import tallies
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fused
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import stop
from tame3d.records.record import JsonObject
from tame3d.records.scores import Floats

# Beyond a few hundred scenes one split is no longer noisy, and each costs more.
_SPLITS, _SPLITS_OF_MANY_SCENES, _MANY_SCENES = 200, 10, 500


def repeated_splits(
    calibration: Calibration, rule: Rule, held_out: Fused, rng: np.random.Generator
) -> JsonObject:
    """Return the mean and SD of `measures_over_splits`, as `metrics.json` holds them."""
    measured = measures_over_splits(calibration, rule, held_out, rng)
    return {
        "splits": len(measured[rule.name]),
        "note": (
            "Means over seeded calibration/test splits of the same scenes. The sd is their spread "
            "and no standard error. A metric is averaged over the splits where it is defined."
        ),
        "rules": {name: _mean_and_sd(rows) for name, rows in measured.items()},
    }


def measures_over_splits(
    calibration: Calibration, rule: Rule, held_out: Fused, rng: np.random.Generator
) -> dict[str, list[dict[str, float | None]]]:
    """Measure each rule on new splits of `held_out` into calibration and test scenes.

    What was fitted on development is kept. Each room of `held_out` has a true answer.
    """
    rooms, calibrating = held_out.room_count, len(calibration.room_scores)
    splits = _SPLITS if rooms < _MANY_SCENES else _SPLITS_OF_MANY_SCENES
    rules = [rule.named(name) for name in calibration.thresholds_by_rule]
    measured: dict[str, list[dict[str, float | None]]] = {each.name: [] for each in rules}
    floors = {each.name: calibration.give_up_floors.get(each.name, ()) for each in rules}
    taken = {name: held_out.labelled().giving_up(each) for name, each in floors.items()}
    counts_unlabelled = {name: calibration.terms(name).bounds_any_error for name in floors}

    # Among few scenes, most splits give thresholds that an earlier one gave.
    @lru_cache(maxsize=None if rooms < _MANY_SCENES else 0)
    def tallied(name: str, *thresholds: float) -> tuple[list[str], Floats]:
        """Return the metrics' names, and their tallies as (metric, 2, scene)."""
        counted = tallies(taken[name], stop(name, thresholds, taken[name]))
        return list(counted), np.array(list(counted.values()))

    for _ in range(splits):
        calibrates = rng.permutation(rooms) < calibrating
        fused = held_out.subset(np.flatnonzero(calibrates[held_out.room]))
        for each in rules:
            used = fused if counts_unlabelled[each.name] else fused.labelled()
            limits = each.thresholds(used.giving_up(floors[each.name]), calibration.gate_sequence)
            names, counted = tallied(each.name, *limits)
            sums = counted.compress(~calibrates, axis=-1).sum(axis=-1).tolist()
            ratios = (part / whole if whole else None for part, whole in sums)
            measured[each.name].append(dict(zip(names, ratios, strict=True)))
    return measured


def _mean_and_sd(rows: list[dict[str, float | None]]) -> JsonObject:
    columns = {name: [v for row in rows if (v := row[name]) is not None] for name in rows[0]}
    return {
        **{name: float(np.mean(values)) if values else None for name, values in columns.items()},
        "splits_answering": len(columns["selective_accuracy"]),
        "sd": {
            name: float(np.std(values, ddof=1)) if len(values) > 1 else None
            for name, values in columns.items()
        },
    }
