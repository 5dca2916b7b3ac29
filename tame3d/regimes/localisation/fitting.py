"""Fits a localiser by cross-fitting, so that every room has a network that never saw it."""

from collections.abc import Callable, Sequence

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from tame3d.datasets.dataset import SceneStore
from tame3d.errors import InputError, warn
from tame3d.nn import Weights
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import assign_folds
from tame3d.regimes.instances import source_folder
from tame3d.regimes.localisation.examples import Example, examples_of
from tame3d.regimes.localisation.grid import grid_of
from tame3d.regimes.localisation.localiser import Localiser
from tame3d.regimes.localisation.training import train
from tame3d.regimes.localisation.vocabulary import Vocabulary

_FEW_SITUATIONS = 500


def fit_localiser(
    questions: Sequence[Question],
    scenes: SceneStore,
    room_of: Callable[[str], str],
    folds: int,
    epochs: int,
    seed: int,
) -> Localiser:
    """Learn from those of `questions` that have both a situation and its true pose."""
    posed = [question for question in questions if question.pose and question.situation]
    rooms = assign_folds((room_of(q.scene_id) for q in posed), folds, seed)
    if len(rooms) < 2:
        raise InputError(
            "pose=text learns from questions with both a situation and a true pose, in two or "
            f"more development or training rooms, and this data has {len(rooms)} such room(s). "
            "Add some, or use the checkpoint of a run that had them"
        )
    vocabulary, examples = read_examples(posed, scenes)
    if len(examples) < _FEW_SITUATIONS:
        warn(f"pose=text was trained on only {len(examples)} situations, so expect poor poses.")
    scene_ids = sorted({question.scene_id for question in questions})
    fold_of = {name: rooms[room_of(name)] for name in scene_ids if room_of(name) in rooms}
    networks = Parallel()(
        delayed(_train_on_one_thread)(
            vocabulary,
            [example for example in examples if fold_of[example.scene_id] != fold],
            epochs,
            derive_seed(seed, "localiser", fold),
        )
        for fold in range(min(folds, len(rooms)))
    )
    return Localiser(vocabulary, networks, fold_of)


def read_examples(
    posed: Sequence[Question], scenes: SceneStore
) -> tuple[Vocabulary, list[Example]]:
    """Make the examples. Nouns come from the annotations, which name things that detectors miss."""
    scene_ids = sorted({question.scene_id for question in posed})
    annotated = source_folder(scenes) or scenes
    nouns = Vocabulary.of(item for name in scene_ids for item in annotated.load(name).objects)
    return examples_of(posed, {name: grid_of(scenes.load(name)) for name in scene_ids}, nouns)


def _train_on_one_thread(
    vocabulary: Vocabulary, examples: Sequence[Example], epochs: int, seed: int
) -> Weights:
    """Train on one thread, since more would change the order of sums, and so the weights."""
    with threadpool_limits(1):
        return train(vocabulary, examples, epochs, seed)
