from dataclasses import dataclass, replace

import numpy as np
import pytest
from autograd import grad

from tame3d.datasets.dataset import Dataset
from tame3d.errors import InputError, Tame3DWarning
from tame3d.geometry.frames import Pose, angle_between_deg, turn_to_face_deg
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.splits import Splits
from tame3d.regimes.localisation import network
from tame3d.regimes.localisation.grid import BINS, OBJECT_CUES, grid_of
from tame3d.regimes.localisation.localiser import FILE_NAME, Localiser
from tame3d.regimes.localisation.mentions import mirrored, read_mentions
from tame3d.regimes.text_pose import TextPose

LABELS = ("chair", "chair", "sink", "bed", "door")


@dataclass(frozen=True)
class Rooms:
    geometry = "boxes"

    def load(self, scene_id):
        rng = np.random.default_rng(int(scene_id))
        turns = rng.uniform(0, 7) + rng.permutation(5) * 2 * np.pi / 5
        objects = (
            SceneObject(str(i), label, (2 * np.cos(turn), 2 * np.sin(turn), 0.4), (0.5, 0.5, 0.8))
            for i, (label, turn) in enumerate(zip(LABELS, turns, strict=True))
        )
        return Scene(scene_id, tuple(objects))


def questions_in(scene_id):
    """From either chair, facing one thing with another to the side."""
    objects = Rooms().load(scene_id).objects
    for chair in objects[:2]:
        for faced, other in zip(objects[2:], objects[3:] + objects[2:3], strict=True):
            dx, dy, _ = np.subtract(faced.center, chair.center)
            pose = Pose(*chair.center[:2], float(np.degrees(np.arctan2(dy, dx)) % 360))
            side = "left" if turn_to_face_deg(pose.world_to_observer(other.center)) > 0 else "right"
            yield Question(
                question_id=f"{scene_id} {chair.id} {faced.id}",
                scene_id=scene_id,
                situation=f"I sit on a chair facing the {faced.label}.",
                text=f"What colour is the {other.label} on my {side}?",
                pose=pose,
            )


@pytest.fixture(scope="module")
def dataset():
    names = [str(number) for number in range(24)]
    return Dataset(
        questions=tuple(q for name in names[12:] for q in questions_in(name)),
        training=tuple(q for name in names[:12] for q in questions_in(name)),
        answer_key=AnswerKey(matching="plain", answers={}),
        splits=Splits(scenes={"development": names[12:20], "calibration": [], "test": names[20:]}),
        scenes=Rooms(),
        checksums={},
    )


def fit(dataset, policy_dir, epochs):
    regime = TextPose(folds=2, epochs=epochs)
    with pytest.warns(Tame3DWarning, match="only 120 situations"):
        regime.fit(dataset, 0, policy_dir)
    return regime.fitted(policy_dir)


@pytest.fixture(scope="module")
def policy_dir(dataset, tmp_path_factory):
    fit(dataset, folder := tmp_path_factory.mktemp("policy"), epochs=4)
    return folder


def test_the_observer_is_found_without_a_look_at_the_true_pose(dataset, policy_dir):
    regime, dataset = TextPose().fitted(policy_dir), replace(dataset, training=dataset.training[:6])
    located = regime.apply(dataset, 0)
    metrics = located.measurements["pose"]
    assert metrics["questions"] == 24
    assert metrics["acc@0.5m"] >= 0.45  # the situation fits either chair
    assert metrics["best_of_three_acc@0.5m"] == 1
    assert metrics["best_of_three_acc@30deg"] >= 0.9
    for question in (*located.questions, *located.training):
        assert 1 < len(question.pose_sample) <= 48
        assert sum(pose.weight for pose in question.pose_sample) == pytest.approx(1)
    blind = tuple(q.model_copy(update={"pose": None}) for q in dataset.questions[-6:])
    assert regime.apply(replace(dataset, questions=blind), 1).questions == located.questions[-6:]


def test_the_sample_covers_both_of_two_chairs(policy_dir):
    scene = Rooms().load("99")
    sample = Localiser.load(policy_dir).locate(scene, "I sit on a chair facing the sink.")
    for chair in scene.objects[:2]:
        near = (p for p in sample if np.hypot(p.x - chair.center[0], p.y - chair.center[1]) < 0.7)
        assert sum(pose.weight for pose in near) > 0.15


def test_test_rooms_do_not_change_the_fit(dataset, tmp_path):
    fit(dataset, tmp_path / "a", epochs=1)
    fit(replace(dataset, questions=dataset.questions[:-24]), tmp_path / "b", epochs=1)
    assert (tmp_path / "a" / FILE_NAME).read_bytes() == (tmp_path / "b" / FILE_NAME).read_bytes()


def test_a_training_room_meets_only_the_network_that_never_saw_it(dataset, tmp_path):
    def turned(question):
        own = question.scene_id == "0"
        return question.model_copy(update={"pose": question.pose.turned(180 * own)})

    fit(dataset, tmp_path / "a", epochs=1)
    fit(replace(dataset, training=tuple(map(turned, dataset.training))), tmp_path / "b", epochs=1)
    first, second = (Localiser.load(tmp_path / name) for name in "ab")
    for scene_id, same in (("0", True), ("99", False)):
        here = (each.in_scene(Rooms().load(scene_id)) for each in (first, second))
        tables = (each.posterior("I am facing the sink.").probabilities for each in here)
        assert np.array_equal(*tables) == same


def test_a_situation_that_names_nothing_is_told_apart(dataset, policy_dir):
    localiser = Localiser.load(policy_dir)
    here = localiser.in_scene(Rooms().load("99"))
    assert here.landmarks("Facing the Sinks, by a piano") == ("sink",)
    assert here.landmarks("I am by a piano.") == here.landmarks("") == here.landmarks("我在") == ()
    assert localiser.locate(Scene("empty", ()), "I am facing the sink.")
    vague = dataset.questions[0].model_copy(update={"situation": "I wait."})
    with pytest.warns(Tame3DWarning, match="1 of 1 questions name nothing"):
        TextPose().fitted(policy_dir).apply(replace(dataset, questions=(vague,), training=()), 0)


def test_with_nothing_to_learn_from_or_to_load_it_says_so(dataset, policy_dir, tmp_path):
    silent = tuple(q.model_copy(update={"situation": ""}) for q in dataset.questions)
    with pytest.raises(InputError, match="both a situation and a true pose"):
        TextPose().fit(replace(dataset, questions=silent, training=()), 0, tmp_path)
    with pytest.raises(InputError, match="a run with pose=text"):
        Localiser.load(tmp_path)
    (tmp_path / FILE_NAME).write_bytes((policy_dir / FILE_NAME).read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        Localiser.load(tmp_path)


def test_a_mirrored_text_has_mirrored_features():
    def features(text):
        return [each.features for each in read_mentions(text, {"bed", "sink", "door"})]

    text = "A bed is on my {}, a sink at my {} and the door right behind me."
    original = features(text.format("left", "two o'clock"))
    assert [tuple(map(mirrored, each)) for each in original] == features(
        text.format("right", "10 O’clock")
    )


def test_cues_follow_a_turned_box():
    bench = SceneObject("0", "bench", (0, 0, 0.3), (3, 0.4, 0.6), yaw_deg=90)
    floor = SceneObject("1", "floor", (0, 0, 0), (6, 6, 0))
    grid = grid_of(Scene("room", (bench, floor)))
    (on, _), (beside, way) = (grid.object_cues[0, grid.place_at(*at), 1] for at in ((0, 1), (1, 1)))
    assert on < 4 < beside
    assert angle_between_deg(way * (360 / 256), 180) < 2


def test_the_look_up_has_the_correct_gradient():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(2, OBJECT_CUES * BINS * len(network._TO_HEADINGS)))
    cues = rng.integers(0, (BINS, 256), (2, 5, OBJECT_CUES, 2)).astype(np.uint8)
    mix = rng.normal(size=(2, 5, network.HEADINGS))

    def total(tables):
        return (network._look_up(tables, cues) * mix).sum()

    # It is linear, so its gradient times any tables is its value at them.
    assert (grad(total)(0 * tables) * tables).sum() == pytest.approx(total(tables), rel=1e-4)
