"""Measure `pose=text` on SQA3D's validation split, and what each source of evidence adds.

Every row is fitted on training rooms alone, so validation rooms are as new as test rooms are in a
run. The test split is not localised. Apart from the first row, each fits a single network.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from tame3d.datasets.dataset import Dataset, SceneStore
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.geometry.scene import Scene
from tame3d.records.questions import Question
from tame3d.regimes.instances import AlteredScenes, PredictedInstances, scenes_for
from tame3d.regimes.localisation.fitting import fit_localiser, read_examples
from tame3d.regimes.localisation.localiser import Localiser
from tame3d.regimes.localisation.locating import localise
from tame3d.regimes.localisation.training import train
from tame3d.regimes.text_pose import TextPose

SETTINGS = TextPose()


@dataclass(frozen=True)
class WithoutRejected(AlteredScenes):
    def load(self, scene_id: str) -> Scene:
        return replace(self.base.load(scene_id), rejected=())


def one_network(questions: list[Question], scenes: SceneStore) -> Localiser:
    vocabulary, examples = read_examples(questions, scenes)
    return Localiser(vocabulary, [train(vocabulary, examples, SETTINGS.epochs, seed=0)], {})


def rows(data: Path, tables: Path) -> dict[str, Callable[[], tuple[Localiser, Dataset]]]:
    """For each row, how to get its localiser and the validation questions as it sees them."""
    whole = Sqa3d(
        root=data / "sqa_task",
        scenes=tables / "oracle",
        train=True,
        situations=data / "localization_task",
    ).load(0)
    annotated = scenes_for(whole, "this script")
    detected = scenes_for(PredictedInstances(path=tables / "predicted").apply(whole, 0), "it")
    rooms = set(whole.splits.scenes["development"])
    training = [q for q in (*whole.training, *whole.training_situations) if q.scene_id not in rooms]
    validation = replace(
        whole,
        questions=tuple(q for q in whole.questions if q.scene_id in rooms),
        training=(),
        scenes=detected,
        answer_key=whole.answer_key.model_copy(update={"benchmark_splits": ("development",)}),
    )
    unasked = tuple(q.model_copy(update={"text": ""}) for q in validation.questions)
    usual = cache(lambda: one_network(training, detected))
    from_annotated = cache(lambda: one_network(training, annotated))
    sure = WithoutRejected(detected)
    return {
        "Detected boxes": lambda: (
            fit_localiser(
                training, detected, whole.splits.room_of, SETTINGS.folds, SETTINGS.epochs, seed=0
            ),
            validation,
        ),
        "One network": lambda: (usual(), validation),
        "… not shown the question": lambda: (usual(), replace(validation, questions=unasked)),
        "… without rejected detections": lambda: (
            one_network(training, sure),
            replace(validation, scenes=sure),
        ),
        "… trained only on the questions' own situations": lambda: (
            one_network(list(whole.training), detected),
            validation,
        ),
        "… trained on annotated boxes": lambda: (from_annotated(), validation),
        "One network, annotated boxes": lambda: (
            from_annotated(),
            replace(validation, scenes=annotated),
        ),
    }


def chances_within_a_metre(true: Dataset, found: Dataset) -> Iterator[tuple[float, bool]]:
    """The weight that each sample puts within 1 m of its best guess, and whether the truth is."""
    for question, given in zip(true.questions, found.questions, strict=True):
        assert question.pose
        assert given.pose
        near = [
            np.hypot(pose.x - given.pose.x, pose.y - given.pose.y) <= 1
            for pose in (question.pose, *given.pose_sample)
        ]
        yield float(np.dot(near[1:], [pose.weight for pose in given.pose_sample])), near[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds sqa_task and localization_task")
    parser.add_argument("tables", type=Path, help="the output of task=prepare")
    parser.add_argument("--rows", type=int, nargs="+", help="only these, counted from 1")
    arguments = parser.parse_args()
    print(
        "| | 0.5 m | 1 m | 15° | 30° | Best of three | Claimed : true at 1 m, by thirds | CPU s |"
    )
    print("| --- " * 8 + "|")
    for number, (name, build) in enumerate(rows(arguments.data, arguments.tables).items(), start=1):
        if arguments.rows and number not in arguments.rows:
            continue
        start = time.process_time()
        localiser, validation = build()
        found = localise(validation, localiser)
        rates = [f"{100 * rate:.1f}" for rate in list(found.measurements["pose"].values())[1:]]
        by_claim = sorted(chances_within_a_metre(validation, found), key=lambda pair: pair[0])
        thirds = (100 * part.mean(axis=0) for part in np.array_split(np.array(by_claim), 3))
        calibration = ", ".join(f"{claimed:.0f} : {true:.0f}" for claimed, true in thirds)
        cells = (name, *rates[:4], ", ".join(rates[4:]), calibration)
        print("|", " | ".join(cells), f"| {time.process_time() - start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
