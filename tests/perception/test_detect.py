import json
import sys

import numpy as np
import pytest
from PIL import Image

from tame3d import Config, Room
from tame3d.errors import InputError, Tame3DWarning
from tame3d.perception.detections import Detection, detect_frames, read_detections
from tame3d.perception.layout import find_layout
from tame3d.perception.mapping import find_objects
from tame3d.pipeline.config import Agents
from tame3d.pipeline.loading import load_dataset
from tame3d.readers.frames.files import FrameFolder
from tests.helpers import read
from tests.perception.capture import FURNITURE, SHELL, Y_DOWN, write_frames

SIZE_PX = (320, 240)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("frames"))


@pytest.fixture(scope="module")
def y_down_frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    return write_frames(folder, "7-scenes", change_pose=lambda pose: Y_DOWN @ pose)


@pytest.fixture
def detect(tame, tmp_path):
    def run(frames, *arguments, fails=False):
        inputs = f"task.frames={frames}", f"task.detections={frames / 'boxes.jsonl'}"
        output = tmp_path / "room.json"
        message = tame("task=detect", *inputs, f"task.output={output}", *arguments, fails=fails)
        return message if fails else read(output)

    return run


def assert_holds_the_furniture(table, room_to_poses):
    table_to_room = np.linalg.inv(table["axis_alignment"] @ room_to_poses)
    floor, *objects = table["objects"]
    assert floor["center"][2] == pytest.approx(0, abs=0.02)
    assert sorted(row["label"] for row in objects) == [item.label for item in FURNITURE]
    centers = np.array([table_to_room[:3] @ [*row["center"], 1] for row in objects])
    for item in FURNITURE:
        distances_m = np.linalg.norm(centers - item.center, axis=1)
        nearest = objects[distances_m.argmin()]
        assert distances_m.min() < 0.36  # only the front of the refrigerator is seen
        assert nearest["label"] == item.label
        assert nearest["size"][2] == pytest.approx(item.size[2], abs=0.25)
        assert nearest["color"] == pytest.approx(item.color, abs=8)


def test_z_up_frames_give_a_table_in_their_own_frame_and_a_plan(detect, frames, tmp_path):
    table = detect(frames, "task.classes=[tv]")
    assert table["axis_alignment"] == np.eye(4).tolist()
    assert table["classes"] == ["chair", "couch", "refrigerator", "tv"]
    assert_holds_the_furniture(table, np.eye(4))
    assert Image.open(tmp_path / "room.floor_plan.png").size == (1000, 1000)
    assert "never overwritten" in detect(frames, fails=True)
    assert read(tmp_path / "room.json") == table


def test_a_table_serves_as_it_is_and_says_nothing_of_other_classes(detect, frames, tmp_path):
    detect(frames, "task.classes=[bed]")
    for conventions in ("everyday", "sqa3d"):
        room = Room(tmp_path / "room.json", agents=Agents(conventions=conventions))
        asked = [room.ask(f"Is there a {name}?", 0, 0, 0) for name in ("sofa", "bed", "desk")]
        assert [reply.forced_answer for reply in asked] == ["yes", "no", None]

    # The annotated scene is turned by a quarter and moved, as ScanNet's tables are.
    alignment = np.array([[0, -1, 0, 1], [1, 0, 0, 0.5], [0, 0, 1, 0], [0, 0, 0, 1]])
    couch = {"id": 1, "label": "couch", "center": [3, 0.5, 0.4], "size": [0.8, 1.8, 0.8]}
    floor = {"id": 2, "label": "floor", "center": [1, 0.5, 0], "size": [6, 6, 0.02]}
    (scenes := tmp_path / "scenes").mkdir()
    table = {"objects": [couch, floor], "axis_alignment": alignment.tolist()}
    (scenes / "room.json").write_text(json.dumps(table))
    question = {"question_id": "1", "scene_id": "room", "question": "Is there a couch?"}
    (questions := tmp_path / "questions.jsonl").write_text(json.dumps(question | {"answer": "yes"}))
    config = Config(
        data={"name": "files", "scenes": scenes, "questions": questions, "test_only": True},
        instances={"name": "predicted", "path": tmp_path},
    )
    objects = config.instances.apply(load_dataset(config), 0).scenes.load("room").objects
    (found,) = (item for item in objects if item.label == "couch")
    assert found.center == pytest.approx(couch["center"], abs=0.2)
    assert (found.yaw_deg, found.size[0]) == pytest.approx((90, 1.8), abs=0.2)


def test_frames_that_the_detector_was_not_run_on_are_not_misses(detect, frames, tmp_path):
    rows = [row for row in read(frames / "boxes.jsonl") if row["frame"] in ("00004", "00005")]
    (path := tmp_path / "some.jsonl").write_text(json.dumps([row | {"score": 0.5} for row in rows]))
    assert "The best scores 0.5" in detect(frames, f"task.detections={path}", fails=True)
    table = detect(frames, f"task.detections={path}", "task.min_score=0.4")
    assert [(row["label"], row["score"]) for row in table["objects"][1:]] == [("chair", 0.5)] * 2


def test_an_unknown_up_direction_is_refused_with_one_that_works(detect, y_down_frames):
    message = detect(y_down_frames, fails=True)
    assert "the up direction is unknown" in message
    assert_holds_the_furniture(detect(y_down_frames, message.split()[-1]), Y_DOWN)


def test_gravity_gives_the_up_direction(detect, tmp_path):
    folder = write_frames(tmp_path / "frames", "7-scenes", change_pose=lambda pose: Y_DOWN @ pose)
    (folder / "gravity-direction.txt").write_text("0\n9.8\n0\n")
    assert_holds_the_furniture(detect(folder), Y_DOWN)


def test_a_stated_up_direction_that_the_frames_contradict_is_pointed_out(y_down_frames):
    with pytest.warns(Tame3DWarning) as caught:
        find_layout(FrameFolder.open(y_down_frames).read(), np.array([0, 1.0, 0]))
    assert "far from what the frames suggest" in str(caught[0].message)


def test_a_floor_that_was_not_seen_is_pointed_out(tmp_path):
    photographs = FrameFolder.open(write_frames(tmp_path, shell=SHELL[1:])).read()
    with pytest.warns(Tame3DWarning, match="hardly show the floor"):
        assert find_layout(photographs, None).floor_z == pytest.approx(0, abs=0.15)


def test_a_detectors_occasional_mistakes_are_outvoted(frames):
    folder = FrameFolder.open(frames)
    photographs, rows = folder.read(), read_detections(frames / "boxes.jsonl", folder, SIZE_PX).rows
    couches = [row for row in rows if row.label == "couch"]
    rows.remove(couches[2])
    rows += [
        couches[2].model_copy(update={"label": "bed"}),
        couches[3].model_copy(update={"score": 0.85}),  # a second box around the same thing
        Detection(frame="00002", label="tv", score=0.99, box=(100, 10, 160, 50)),
    ]
    objects = find_objects(photographs, rows, find_layout(photographs, None), min_score=0.8)
    assert sorted(item.label for item in objects[1:]) == [item.label for item in FURNITURE]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"box": [0.1, 0.2, 0.5, 0.9]}, "must be in pixels"),
        ({"box": [100, 100, 900, 700]}, "which are 320×240"),
        ({"box": [100, 50, 160, 120]}, r"reach to \(160, 120\)"),  # the depth image's pixels
        ({"box": [100, 100, 30, 40]}, "not a corner with a size"),
        ({"frame": "img7"}, "names no frame of"),
        ({"score": 90}, "percent"),
    ],
)
def test_detections_in_another_form_are_refused(frames, tmp_path, changes, cause):
    row = {"frame": "00003", "label": "chair", "score": 0.9, "box": [1, 2, 30, 40]}
    (path := tmp_path / "boxes.jsonl").write_text(json.dumps([row | changes] * 30))
    with pytest.raises(InputError, match=cause):
        read_detections(path, FrameFolder.open(frames), SIZE_PX)


@pytest.mark.parametrize("frame", [3, "3", "00003.jpg", "color/00003.jpg"])
def test_a_frame_may_be_named_by_its_number_or_file(frames, tmp_path, frame):
    row = {"frame": frame, "label": "chair", "score": 0.9, "box": [1, 2, 30, 40]}
    (path := tmp_path / "boxes.jsonl").write_text(json.dumps(row))
    assert read_detections(path, FrameFolder.open(frames), SIZE_PX).rows[0].frame == "00003"


class StoppingDetector:
    """Finds a cup in every odd frame, and is interrupted after a number of frames."""

    classes = ["cup", "tv"]

    def __init__(self, frames_left):
        self.frames_left, self.frames = frames_left, []

    def detect(self, frame, image):
        if len(self.frames) == self.frames_left:
            raise KeyboardInterrupt
        self.frames.append(frame)
        return [Detection(frame=frame, label="cup", score=0.9, box=(1, 2, 30, 40))] * (
            int(frame) % 2
        )


def test_a_stopped_detector_resumes_and_redoes_only_frames_that_changed(tmp_path):
    folder, path = FrameFolder.open(write_frames(tmp_path)), tmp_path / "room.detections.jsonl"

    def run(detector, model="model"):
        return detect_frames(folder, folder.read(), model, lambda _: detector, path)

    with pytest.raises(KeyboardInterrupt):
        run(StoppingDetector(5))
    Image.new("RGB", SIZE_PX).save(tmp_path / "00001.jpg")
    detections = run(second := StoppingDetector(99))
    assert second.frames == ["00001", *list(folder.files)[5:]]
    assert sorted(row.frame for row in detections.rows) == list(folder.files)[1::2]
    assert run(None) == detections == read_detections(path, folder, SIZE_PX)
    with pytest.raises(InputError, match="that other did not make"):
        run(None, "other")


def test_without_the_vision_extra_the_message_names_it(detect, frames, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "needs the vision extra" in detect(frames, "task.detections=null", fails=True)
