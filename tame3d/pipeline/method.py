"""The method, from a dataset to its figures. Start reading here."""

from collections.abc import Callable
from dataclasses import dataclass

from tame3d.analysis.evaluation import evaluate
from tame3d.backends.recording import Responses
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import Decisions, decide
from tame3d.calibration.grading import GradedScores
from tame3d.datasets.dataset import Dataset
from tame3d.pipeline.calibrating import calibrate_rooms, grade_experts
from tame3d.pipeline.config import Config
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import Rollouts, roll_out
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.record import JsonObject
from tame3d.records.splits import Split


@dataclass(frozen=True)
class RunOutcome:
    """What each stage gave."""

    dataset: Dataset  # as the episodes saw it
    checkpoint: Checkpoint
    rollouts: Rollouts
    graded: GradedScores
    calibration: Calibration
    decisions: dict[Split, Decisions]
    metrics: JsonObject


def run(
    config: Config, dataset: Dataset | None = None, responses: Callable[[], Responses] = Responses
) -> RunOutcome:
    """Fit, roll out, calibrate, decide and evaluate. Nothing is stored but by `responses`.

    `dataset` stands in for `load_dataset(config)`. Data that comes scored, as a reuse, the
    simulation and a file of scores do, passes through the first two stages as it is.
    """
    dataset = dataset or load_dataset(config)
    dataset, checkpoint = fit(config, dataset)
    rollouts = roll_out(config, dataset, checkpoint, responses)
    graded, answer_key = grade_experts(dataset, rollouts.scores)
    calibration, graded = calibrate_rooms(config, dataset, graded)

    splits, rule = dataset.splits, config.rule
    decisions = {s: decide(calibration, graded.in_scenes(splits.scenes[s])) for s in splits.tested}
    metrics = evaluate(calibration, graded, splits, answer_key, rule, seed=config.seed)
    return RunOutcome(dataset, checkpoint, rollouts, graded, calibration, decisions, metrics)
