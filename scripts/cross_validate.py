"""Score the offline experts on SQA3D's validation split, each room by a fit that left it out.

    python scripts/cross_validate.py SQA_TASK TABLES [--inputs text] [--rows all no_texts ...]

TABLES holds oracle/ and predicted/, as task=prepare writes them. Each row fits the experts anew
with one ingredient taken away, and prints a line of a Markdown table. No test question is scored.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import PrivateAttr

from tame3d.agents.acquisition import Acquisition
from tame3d.analysis.metrics import auroc
from tame3d.analysis.resplits import repeated_splits
from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import GradedScores
from tame3d.calibration.rules import Rule
from tame3d.datasets.dataset import Dataset, Regime
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.pipeline.calibrating import grade_experts
from tame3d.pipeline.config import Config
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.rollout import roll_out
from tame3d.records.seeds import rng_for
from tame3d.regimes.instances import OracleInstances, PredictedInstances
from tame3d.regimes.poses import OraclePose
from tame3d.regimes.text_pose import TextPose

SEED = 17
INPUTS = {
    "annotated": "annotated boxes, true pose",
    "annotated_text": "annotated boxes, pose from text",
    "detected": "detected boxes, true pose",
    "text": "detected boxes, pose from text",
}


class Applied(Regime):
    """Returns a dataset that has already been through the regimes, so that rows can share it."""

    name: str = "applied"
    _result: Dataset = PrivateAttr()

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        return self._result


def with_questions_changed(dataset: Dataset, **fields: object) -> Dataset:
    questions = tuple(each.model_copy(update=fields) for each in dataset.questions)
    training = tuple(each.model_copy(update=fields) for each in dataset.training)
    return replace(dataset, questions=questions, training=training)


ROWS: dict[str, Callable[[Dataset], Dataset]] = {
    "all": lambda dataset: dataset,
    "no_texts": lambda dataset: replace(dataset, training_texts=()),
    "no_training_rooms": lambda dataset: replace(dataset, training=()),
    "no_training": lambda dataset: replace(dataset, training=(), training_texts=()),
    "no_situation": lambda dataset: with_questions_changed(dataset, situation=""),
    "one_pose": lambda dataset: with_questions_changed(dataset, pose_sample=()),
    "no_true_views": lambda dataset: dataset,
    "unfitted": lambda dataset: dataset,
}


def load_validation(options: argparse.Namespace) -> tuple[Dataset, Dataset]:
    """Load the validation and training questions, as annotated and as the experts get them."""
    source = Sqa3d(
        root=options.sqa_task,
        scenes=options.tables / "oracle",
        situations=options.situations,
        train=True,
    )
    dataset = source.load(SEED)
    dataset = replace(dataset, questions=tuple(dataset.questions_in("development")))
    detected = PredictedInstances(path=options.tables / "predicted")
    config = Config(
        backend=OfflineSource(learn=False),
        instances=OracleInstances() if "annotated" in options.inputs else detected,
        pose=TextPose() if "text" in options.inputs else OraclePose(),
        workers=options.workers,
    )
    return dataset, fit(config, dataset)[0]


def figures(graded: GradedScores, dataset: Dataset) -> dict[str, float]:
    """Measure `log_pool` after the last round. Answer rates are means over halvings."""
    halves = (graded.subset(graded.room % 2 == parity) for parity in (0, 1))
    rule = Rule(name="question_risk")
    calibration = calibrate(*halves, rule, Fusion(name="log_pool"), seed=SEED)
    fused = calibration.fused(graded)
    halvings = repeated_splits(calibration, rule, fused, rng_for(SEED, "halves"))
    correct, scores = fused.right[:, -1], graded.scores
    guesses = scores.baselines.get("text_only", [None] * len(correct))
    by_text = np.array(list(map(dataset.answer_key.is_correct, scores.question_ids, guesses)))
    unlisted = graded.correct[np.arange(len(correct)), -1, scores.other[:, -1]]
    return {
        "EM": correct.mean(),
        "Answered": halvings["rules"]["question_risk"]["answer_rate"],
        "AUROC": auroc(fused.confidence[:, -1], correct) or np.nan,
        "Recall": 1 - unlisted.mean(),
        "Text only": by_text.mean(),
        "EM where text fails": correct[~by_text].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqa_task", type=Path)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--inputs", choices=INPUTS, default="annotated")
    parser.add_argument("--situations", type=Path, help="localization_task, to train the localiser")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--budget", type=int, default=2, help="rounds beyond the first")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    true, whole = load_validation(options)
    print(f"Offline on real data: {len(whole.questions)} validation questions, ", end="")
    print(f"{INPUTS[options.inputs]}, {options.budget + 1} rounds. In percent.\n")
    for index, row in enumerate(options.rows):
        # The experts also train on true views of whatever a regime not named `oracle` hides.
        regimes = {}
        for group, is_true in (
            ("instances", "annotated" in options.inputs),
            ("pose", "text" not in options.inputs),
        ):
            regimes[group] = Applied(
                name="oracle" if is_true or row == "no_true_views" else "other"
            )
            regimes[group]._result = ROWS[row](whole)
        config = Config(
            conventions="sqa3d",
            backend=OfflineSource(learn=row != "unfitted"),
            acquisition=Acquisition(budget=options.budget),
            **regimes,
            workers=options.workers,
        )
        dataset, checkpoint = fit(config, ROWS[row](true))
        # Baselines are only given in held-out rooms, which these are to the fits that score them.
        scenes = {"development": [], "calibration": [], "test": dataset.scene_ids}
        held_out = replace(dataset, splits=dataset.splits.model_copy(update={"scenes": scenes}))
        graded, _ = grade_experts(dataset, roll_out(config, held_out, checkpoint).scores)
        measured = figures(graded, dataset)
        if index == 0:
            print(f"| Row | {' | '.join(measured)} |\n|{' --- |' * (len(measured) + 1)}")
        print(f"| {row} | {' | '.join(f'{100 * v:.1f}' for v in measured.values())} |", flush=True)


if __name__ == "__main__":
    main()
