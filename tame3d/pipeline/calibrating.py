"""The fourth stage: grade the experts' scores, then calibrate or apply a stored calibration."""

from dataclasses import replace

from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.grading import GradedScores, grade
from tame3d.calibration.protocols import calibrate_splits
from tame3d.datasets.dataset import Dataset
from tame3d.pipeline.applicability import check_own_test_rooms, check_run
from tame3d.pipeline.config import Config
from tame3d.pipeline.stored_inputs import StoredInputs, open_stored_inputs
from tame3d.records.combining import combine
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores


def grade_experts(dataset: Dataset, own: Scores) -> tuple[GradedScores, AnswerKey]:
    """Join our experts' scores with the outside ones, and mark each label correct or incorrect.

    Args:
        dataset: The dataset that `fit` returned.
        own: The scores of our own experts, from `roll_out`.

    Returns:
        The graded scores of every split, and the answer key that graded them.

    Example:
        >>> graded, answer_key = grade_experts(dataset, rollouts.scores)  # doctest: +SKIP
    """
    scores = combine(own, dataset.outside, dataset.answer_key.matching)
    if not dataset.outside_withholds:
        scores = replace(scores, withheld=own.withheld)
    answer_key = dataset.answer_key_for(scores)
    return grade(scores, answer_key, dataset.splits.room_of), answer_key


def calibrate_rooms(
    config: Config, dataset: Dataset, graded: GradedScores, stored: StoredInputs | None = None
) -> tuple[Calibration, GradedScores]:
    """Calibrate on the dataset's held-out rooms, or take the calibration that the config names.

    Args:
        config: The run's settings.
        dataset: The dataset that `fit` returned.
        graded: The scores from `grade_experts`.
        stored: What the config takes from earlier runs, if that is open already.

    Returns:
        The calibration, and the scores with their experts named as in it. A calibration
        that does not apply certifies nothing, and lists the reasons in `uncertified`.

    Raises:
        Tame3DError: The rule cannot be calibrated on this data, or the settings contradict the
            stored calibration's.

    Example:
        >>> calibration, graded = calibrate_rooms(config, dataset, graded)  # doctest: +SKIP
    """
    stored = stored or open_stored_inputs(config)
    reasons = check_run(config, dataset, stored, graded)
    if calibration := stored.calibration:
        graded = calibration.matched(graded)
        if config.withhold and not calibration.withhold:
            calibration = calibration.withholding()
    else:
        calibration = calibrate_splits(
            graded,
            dataset.splits,
            config.rule,
            config.fusion,
            seed=config.seed,
            give_up=config.acquisition.give_up,
            withhold=config.withhold,
        )
        reasons += check_own_test_rooms(config, dataset.splits, calibration, graded)
    return calibration.void(reasons) if reasons else calibration, graded
