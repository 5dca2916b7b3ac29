"""The page names the cause of an error, from annotations that no episode saw."""

import math
from dataclasses import asdict, replace

import pytest

from tame3d.agents.acquisition import Acquisition
from tame3d.analysis.report.wording import decimals_to_separate
from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.fusion import Fusion
from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.pipeline.config import Config
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.splits import Splits
from tame3d.records.storage import write_json
from tame3d.regimes.instances import PredictedInstances
from tame3d.regimes.poses import PredictedPose
from tests.analysis.report.reading import explained, listed


def box(label, x, y, height_m=0.8):
    return SceneObject(f"{label}{x}", label, (x, y, height_m / 2), (0.6, 0.6, height_m))


SHARED = [box("sofa", 0, 3), box("chair", 2, 2), box("table", -2, -2), box("lamp", 3, 0)]
ANNOTATED = [*SHARED, box("chair", -2, 2), box("piano", -3, 0), box("bed", 0, -3, 1.5)]
DETECTED = [*SHARED, box("table", 2, -2), box("desk", -3, 0), box("bed", 0, -3, 0.7)]
# The true heading is 90°. Each case has its question, its truth and the heading that was used.
CASES = {
    "pose": ("Which direction is the lamp?", "right", 270),
    "missed": ("How many chairs are there?", "two", 90),
    "spurious": ("How many tables are there?", "one", 90),
    "mislabelled": ("How many desks are there?", "zero", 90),
    "boxes": ("How tall is the bed?", "1.5 m", 90),
    "wording": ("Which direction is the sofa?", "forward", 90),
    "program": ("How many lamps are there?", "five", 90),
    "no_result": ("Why is the sofa here?", "comfort", 90),
    "both": ("How many chairs are on my left?", "one", 180),
    "partly": ("How many chairs are in the room?", "three", 90),
    "correct": ("How many sofas are there?", "one", 90),
}


ROOMS = ("development", "calibration", "test")


def plants(room):
    """Objects that keep the rooms from being copies of one another."""
    return [box("plant", 4 + n, 4) for n in range(4 * (2 - ROOMS.index(room)))]


def question_id(room, case):
    return case if room == "test" else f"{room} {case}"


class AnnotatedRooms:
    geometry = "boxes"

    def load(self, scene_id):
        return Scene(scene_id, (*ANNOTATED, *plants(scene_id)))


class Questions(DataSource):
    name: str = "questions"

    def load(self, seed):
        asked = {question_id(room, case): (room, *CASES[case]) for room in ROOMS for case in CASES}
        questions = tuple(
            Question(question_id=name, scene_id=room, text=text, pose=Pose(0, 0, 90))
            for name, (room, text, _, _) in asked.items()
        )
        key = AnswerKey(matching="plain", answers={name: asked[name][2] for name in asked})
        splits = Splits(scenes={room: [room] for room in ROOMS})
        return Dataset(questions, key, splits, AnnotatedRooms())


@pytest.fixture(scope="module")
def perceived(stored, tmp_path_factory):
    """A run with a faulty detector and a faulty localiser."""
    home, poses = tmp_path_factory.mktemp("perceived"), ["question_id,x,y,heading_deg"]
    for room in ROOMS:
        objects = [asdict(replace(item, score=0.9)) for item in (*DETECTED, *plants(room))]
        write_json(home / "detections" / f"{room}.json", {"objects": objects})
        poses += (f"{question_id(room, case)},0,0,{CASES[case][2]}" for case in CASES)
    (home / "poses.csv").write_text("\n".join(poses), "utf-8")
    return stored(
        data=Questions(),
        backend=OfflineSource(learn=False),
        pose=PredictedPose(path=home / "poses.csv"),
        instances=PredictedInstances(path=home / "detections"),
        acquisition=Acquisition(name="none", budget=0),
        fusion=Fusion(name="global"),
    )


def test_each_cause_has_a_filter_with_its_count(perceived, open_report):
    page = open_report(perceived)
    for cause in CASES.keys() - {"both", "partly", "correct"}:
        wanted = [cause, *{"pose": ["both"], "missed": ["both", "partly"]}.get(cause, [])]
        button = page.locator(f"#causes [value={cause}]")
        assert button.locator("b").inner_text() == str(len(wanted))
        button.dispatch_event("click")
        assert sorted(listed(page)) == sorted(wanted)
        button.dispatch_event("click")


def test_a_sentence_names_the_cause(perceived, open_report):
    page = open_report(perceived)
    for case, phrase in {
        "pose": "The pose is 0.00 m and 180° off. From the true pose the program gives “right”.",
        "missed": "The detector missed the chair.",
        "spurious": "The annotations have nothing for table #table2.",
        "mislabelled": "The detector took the piano for desk #desk-3.",
        "both": "90° off. The detector missed the chair. With both corrected",
        "partly": "missed the chair. That is only part of the cause",
        "wording": "“front” (the correct meaning, but the benchmark wants “forward”)",
        "program": "even with the annotated objects",
    }.items():
        assert phrase in explained(page, case).locator(".findings").inner_text()
    assert "Likely cause" not in explained(page, "correct").inner_text()


def test_the_map_shows_the_true_pose_and_the_objects_to_blame(perceived, open_report):
    page = open_report(perceived)
    turn = "e => (m => Math.atan2(-m.b, m.a))(e.transform.baseVal.consolidate().matrix)"
    true_pose = explained(page, "pose").locator(".true-pose")
    assert math.degrees(true_pose.evaluate(turn)) == pytest.approx(90, abs=0.1)
    middle = "e => (({x, y, width, height}) => [x + width / 2, -y - height / 2])(e.getBBox())"
    for case, place in {"missed": (-2, 2), "spurious": (2, -2), "mislabelled": (-3, 0)}.items():
        blamed = explained(page, case).locator(f".blamed.{case}")
        assert blamed.evaluate(middle) == pytest.approx(place, abs=0.01)


def test_a_reuse_keeps_the_annotations_and_no_episode_holds_them(perceived, stored):
    reused = stored(Config.reusing(perceived.path, report=False))
    assert reused.annotations() == perceived.annotations()
    assert "piano" in {item.label for item in reused.annotations().objects["test"]}
    for path in reused.files("trajectories/", "replay/", "data/scenes/").values():
        assert "piano" not in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("values", "limit", "decimals"),
    [([0.7, 0.3], 0.651, 3), ([0.65112], 0.65108, 5), ([0.651], 0.651, 3), ([0.5], 0.99996, 5)],
)
def test_a_probability_and_its_threshold_get_enough_digits_to_differ(values, limit, decimals):
    assert decimals_to_separate(values, limit) == decimals
