"""The fourth stage: join the experts and the true answers, then fit or take the thresholds."""

from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.grading import GradedScores, grade
from tame3d.datasets.dataset import Dataset
from tame3d.pipeline.config import Config
from tame3d.pipeline.transfer import taken_calibration
from tame3d.records.combining import combine
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores


def grade_experts(dataset: Dataset, own: Scores) -> tuple[GradedScores, AnswerKey]:
    """Our experts and the outside ones with each label marked, and the key that marked them."""
    scores = combine(own, dataset.outside, dataset.answer_key.matching)
    answer_key = dataset.answer_key_for(scores)
    return grade(scores, answer_key, dataset.splits.room_of), answer_key


def calibrate_rooms(
    config: Config, dataset: Dataset, graded: GradedScores
) -> tuple[Calibration, GradedScores]:
    """The calibration that the dataset's splits give, or else the one that the config names.

    The scores come back with their experts named as in that calibration.
    """
    if taken := taken_calibration(config, dataset):
        return taken, taken.matched(graded)
    splits = dataset.splits
    calibration = calibrate(
        graded.in_scenes(splits.scenes["development"]),
        graded.in_scenes(splits.scenes[splits.calibrating]),
        config.rule,
        config.fusion,
        seed=config.seed,
        give_up=config.acquisition.give_up,
        withhold=config.withhold,
        leave_one_out=splits.leave_one_out,
    )
    return calibration, graded
