"""Fits a localiser by cross-fitting, so that every room has a network that never saw it."""

import warnings
from collections.abc import Iterable, Sequence

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from tame3d.datasets.dataset import SceneStore
from tame3d.errors import InputError, Tame3DWarning
from tame3d.localisation.examples import Example, examples_of
from tame3d.localisation.grid import grid_of
from tame3d.localisation.localiser import Localiser
from tame3d.localisation.network import Weights
from tame3d.localisation.training import train
from tame3d.localisation.vocabulary import Vocabulary
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import room_of

_FEW_SITUATIONS = 500


def fit_localiser(
    questions: Iterable[Question], scenes: SceneStore, folds: int, epochs: int, seed: int
) -> Localiser:
    """Learn from those of `questions` that have both a situation and its true pose."""
    posed = [question for question in questions if question.pose and question.situation]
    scene_ids = sorted({question.scene_id for question in posed})
    rooms = sorted(set(map(room_of, scene_ids)), key=lambda room: derive_seed(seed, "fold", room))
    if len(rooms) < 2:
        raise InputError(
            "pose=text learns from questions with both a situation and a true pose, in two or "
            f"more development or training rooms, and this data has {len(rooms)} such room(s). "
            "Add some, or use the checkpoint of a run that had them"
        )
    grids = {scene_id: grid_of(scenes.load(scene_id)) for scene_id in scene_ids}
    vocabulary, examples = examples_of(posed, grids)
    if len(examples) < _FEW_SITUATIONS:
        message = f"pose=text learnt from only {len(examples)} situations, so expect poor poses."
        warnings.warn(message, Tame3DWarning, stacklevel=2)
    fold_of = {room: index % folds for index, room in enumerate(rooms)}
    networks = Parallel(max_nbytes=None)(
        delayed(_train_on_one_thread)(
            vocabulary,
            [example for example in examples if fold_of[room_of(example.scene_id)] != fold],
            epochs,
            derive_seed(seed, "localiser", fold),
        )
        for fold in range(min(folds, len(rooms)))
    )
    return Localiser(vocabulary, networks, fold_of)


def _train_on_one_thread(
    vocabulary: Vocabulary, examples: Sequence[Example], epochs: int, seed: int
) -> Weights:
    """The number of threads would change the order of sums, and so the weights."""
    with threadpool_limits(1):
        return train(vocabulary, examples, epochs, seed)
