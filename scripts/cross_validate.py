"""Score the offline backend on SQA3D's validation split, each room by a fit that left it out.

    python scripts/cross_validate.py DATA [--predicted] [--policy sweep] [--no-learning]

DATA holds sqa_task/ and object_tables/. No test question is played or scored. Answer rates are
means over halvings of the validation rooms into calibration and test.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Policy
from tame3d.analysis.metrics import auroc
from tame3d.analysis.resplits import repeated_splits
from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.fusion import Fused, Fusion, FusionName
from tame3d.calibration.rules import Rule
from tame3d.calibration.thresholds import gate_sequence
from tame3d.datasets.dataset import Dataset
from tame3d.datasets.instances import PredictedInstances
from tame3d.datasets.sqa3d import Sqa3d
from tame3d.geometry.camera import Camera
from tame3d.pipeline.episodes import Ending, Stage, map_scenes
from tame3d.records.questions import AnswerKey
from tame3d.records.seeds import rng_for
from tame3d.records.trajectory import Trajectory

SEED = 17
FUSIONS: tuple[FusionName, ...] = ("egocentric", "global", "aligned", "log_pool")


def play_development(
    dataset: Dataset, source: OfflineSource, policy: Policy, workers: int
) -> list[Trajectory]:
    scenes, key = set(dataset.splits.scenes["development"]), dataset.answer_key
    questions = [question for question in dataset.questions if question.scene_id in scenes]
    development = Development(
        questions=questions,
        answers={question.question_id: key.answers[question.question_id] for question in questions},
        matching=key.matching,
        policy=policy,
        seed=SEED,
        workers=workers,
        map_scenes=partial(map_scenes, dataset.scenes, questions, workers),
    )
    with tempfile.TemporaryDirectory() as folder:
        source.fit(development, Path(folder), config_hash="")
        stage = Stage(source, policy, Path(folder), Responses, SEED)
        with stage.opened(dataset.scenes, workers) as play:
            return list(play(questions, Ending()))


def report_fusion(found: Sequence[Trajectory], key: AnswerKey, name: FusionName) -> Fused:
    rounds = len(found[0].rounds)
    calibration = calibrate(found, [], key, Rule(), Fusion(name=name), rounds=rounds, seed=SEED)
    fused = calibration.fused(found, key)
    # `repeated_splits` calibrates on as many rooms as there are room scores.
    halved = calibration.model_copy(
        update={
            "room_scores": [0.0] * ((fused.room_count + 1) // 2),
            "gate_sequence": walk_for_half(fused, calibration.chosen_rule),
        }
    )
    rules = repeated_splits(halved, fused, rng_for(SEED, "halves"))["rules"]
    by_round = " ".join(f"{accuracy:.1%}" for accuracy in fused.right.mean(axis=0))
    separation = auroc(fused.confidence[:, -1], fused.right[:, -1])
    print(f"{name}: EM by round {by_round}; AUROC {separation:.3f}")
    for rule, means in rules.items():
        accuracy = means["selective_accuracy"]
        print(
            f"  {rule:15} answers {means['answer_rate']:5.1%}"
            + (f" at {accuracy:.1%}" if accuracy else "")
        )
    return fused


def walk_for_half(fused: Fused, rule: Rule) -> list[float]:
    rooms = (fused.room_count + 1) // 2
    return gate_sequence(fused, rooms, rule.epsilon, rule.delta, rng_for(SEED, "power"))


def report_groups(title: str, groups: Sequence[str], fused: Fused) -> None:
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    print(f"{title:16} questions     EM  confidence  recall")
    for group, rows in sorted(members.items(), key=lambda pair: -len(pair[1])):
        right, confidence = fused.right[rows, -1].mean(), fused.confidence[rows, -1].mean()
        recall = np.mean(fused.mapped[rows, -1] != fused.other[rows, -1])
        print(f"{group:16} {len(rows):9} {right:6.1%} {confidence:11.1%} {recall:7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--predicted", action="store_true", help="use the detector's boxes")
    parser.add_argument("--policy", choices=("targeted", "sweep"), default="targeted")
    parser.add_argument("--no-learning", action="store_true")
    parser.add_argument("--fov-deg", type=float, default=Camera().fov_deg)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()

    tables = options.data / "object_tables"
    dataset = Sqa3d(root=options.data / "sqa_task", scenes=tables / "oracle").load(SEED)
    if options.predicted:
        dataset = PredictedInstances(path=tables / "predicted").apply(dataset, SEED)
    key = dataset.answer_key
    policy = Policy(
        camera=Camera(fov_deg=options.fov_deg),
        acquisition=Acquisition(policy=options.policy),
        matching=key.matching,
    )
    source = OfflineSource(learn=not options.no_learning)
    found = play_development(dataset, source, policy, options.workers)

    print(f"Offline on real data: {len(found)} validation questions, true pose, ", end="")
    print("predicted boxes" if options.predicted else "annotated boxes")
    fused = {name: report_fusion(found, key, name) for name in FUSIONS}["aligned"]
    asked = {question.question_id: question for question in dataset.questions}
    questions = [asked[trajectory.question_id] for trajectory in found]
    report_groups("type (aligned)", [key.kinds[q.question_id] for q in questions], fused)
    report_groups("rule (aligned)", [read(q.text, q.situation).rule for q in questions], fused)


if __name__ == "__main__":
    main()
