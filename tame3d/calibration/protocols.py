"""Calibrating as a dataset's splits prescribe: on one split, leaving one out, or cross-fitted."""

import numpy as np

from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import Rule
from tame3d.errors import InputError
from tame3d.records.splits import Splits, assign_folds


def calibrate_splits(
    graded: GradedScores,
    splits: Splits,
    rule: Rule,
    fusion: Fusion,
    *,
    seed: int,
    give_up: bool = False,
    withhold: bool = False,
) -> Calibration:
    """Call `calibrate` on the rooms that `splits` assigns to it. `graded` holds all the splits."""

    def calibrate_on(development: GradedScores, held_out: GradedScores) -> Calibration:
        options = {"give_up": give_up, "withhold": withhold, "leave_one_out": splits.leave_one_out}
        return calibrate(development, held_out, rule, fusion, seed=seed, **options)

    calibrating = graded.in_scenes(splits.scenes[splits.calibrating])
    if splits.cross_fit_seed is None:
        return calibrate_on(graded.in_scenes(splits.scenes["development"]), calibrating)
    if give_up:
        raise InputError("acquisition.give_up needs a development split, which cross_fit lacks")
    first, second = _split_in_halves(calibrating, splits.cross_fit_seed)
    other_half = {"other_half": calibrate_on(second, first), "other_rooms": first.rooms.tolist()}
    return calibrate_on(first, second).model_copy(update=other_half)


def _split_in_halves(graded: GradedScores, seed: int) -> tuple[GradedScores, GradedScores]:
    """Halve the rooms that have true answers. The second half also gets those that have none."""
    half_of = assign_folds(graded.rooms[np.unique(graded.room[graded.has_answer])], 2, seed)
    in_first = np.array([half_of.get(room) == 0 for room in graded.rooms], bool)[graded.room]
    return graded.subset(in_first), graded.subset(~in_first)
