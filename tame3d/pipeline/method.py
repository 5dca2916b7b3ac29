"""The method, from a dataset to its figures. Start reading here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tame3d.analysis.evaluation import evaluate
from tame3d.backends.recording import Responses
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import Decisions, decide
from tame3d.calibration.grading import GradedScores
from tame3d.datasets.dataset import Dataset
from tame3d.errors import collect_warnings, warn
from tame3d.pipeline.calibrating import calibrate_rooms, grade_experts
from tame3d.pipeline.config import Config
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import Rollouts, roll_out
from tame3d.pipeline.stored_inputs import StoredInputs, open_stored_inputs
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.record import JsonObject
from tame3d.records.scores import Scores
from tame3d.records.splits import Split


@dataclass(frozen=True)
class RunOutcome:
    """The result of each stage of a run."""

    dataset: Dataset  # as the episodes saw it
    checkpoint: Checkpoint
    rollouts: Rollouts
    graded: GradedScores
    calibration: Calibration
    decisions: dict[Split, Decisions]
    metrics: JsonObject
    warnings: list[str]  # what to say beside the figures; each was also emitted as a warning


def run(
    config: Config,
    dataset: Dataset | None = None,
    responses: Callable[[], Responses] = Responses,
    stored: StoredInputs | None = None,
) -> RunOutcome:
    """Fit, roll out, calibrate, decide and evaluate, without writing a folder.

    Data that comes scored, such as a reuse or a prediction file, skips the first two steps.

    Args:
        config: The run's settings.
        dataset: Stands in for `load_dataset(config)`.
        responses: Opens the store in which the backend's responses are recorded.
        stored: What the config takes from earlier runs, if that is open already.

    Returns:
        The result of each stage, with the decisions, the metrics and the warnings.

    Raises:
        Tame3DError: An input cannot be used. The message names the cause.

    Example:
        >>> outcome = run(Config(rule="question_risk"))  # doctest: +SKIP
        >>> outcome.metrics["test"]["answer_rate"]  # doctest: +SKIP
    """
    with collect_warnings() as warnings:
        stored = stored or open_stored_inputs(config)
        dataset, checkpoint = fit(config, dataset or load_dataset(config, stored), stored)
        for caveat in dataset.caveats:
            warn(caveat)
        early = partial(_calibrate, config, dataset, stored) if config.stop_at_acceptance else None
        rollouts = roll_out(config, dataset, checkpoint, responses, early)
        graded, answer_key = grade_experts(dataset, rollouts.scores)
        calibration, graded = calibrate_rooms(config, dataset, graded, stored)

        splits = dataset.splits
        decisions = {
            split: decide(calibration, graded.in_scenes(splits.scenes[split]))
            for split in splits.tested
        }
        metrics = evaluate(calibration, graded, splits, answer_key, config.rule, seed=config.seed)
    return RunOutcome(
        dataset, checkpoint, rollouts, graded, calibration, decisions, metrics, warnings
    )


def _calibrate(config: Config, dataset: Dataset, stored: StoredInputs, own: Scores) -> Calibration:
    """Calibrate before the test episodes, so that each can stop once it is decided."""
    return calibrate_rooms(config, dataset, grade_experts(dataset, own)[0], stored)[0]
