import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from tame3d import Room
from tame3d.errors import InputError
from tame3d.geometry import photo_views
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.photo_views import mark_image
from tame3d.geometry.rasters import geometry_kind
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import take_view
from tame3d.pipeline.config import Agents
from tame3d.readers.frames.files import FrameFolder
from tests.geometry.rooms import NORTH, box, pixels_like
from tests.helpers import read
from tests.perception.capture import FURNITURE, POSES, SHELL, Y_DOWN, write_frames

pytestmark = pytest.mark.filterwarnings("ignore:.*matches no known word")

CAMERA = Camera()
# The table lists no walls, so only depth can tell that the safe is behind one.
SAFE = box("safe", (0, 3.5, 0.8), (1, 0.6, 1.6))
OBJECTS = tuple(replace(item, id=str(i)) for i, item in enumerate((*FURNITURE, SHELL[0], SAFE)))
BLUE = (30, 30, 200)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("frames"))


@pytest.fixture(scope="module")
def scene(frames):
    return Scene("room", OBJECTS, photographs=FrameFolder.open(frames).read())


@pytest.fixture
def marks(monkeypatch):
    drawn = []
    monkeypatch.setattr(photo_views, "draw_marks", lambda _, given, *rest: drawn.extend(given))
    return drawn


def write_table(path, raised_m=0.0, **keys):
    rows = [asdict(replace(o, center=(*o.center[:2], o.center[2] + raised_m))) for o in OBJECTS]
    columns = ("id", "label", "center", "size")
    path.write_text(json.dumps({"objects": [{c: r[c] for c in columns} for r in rows], **keys}))
    return path


def test_a_look_from_where_a_frame_was_taken_returns_that_frame(scene):
    names = [take_view(scene, pose, CAMERA).photograph.name for pose in POSES]
    assert names == [each.name for each in scene.photographs]


def test_depth_decides_what_is_hidden_and_tags_stand_on_their_objects(scene, marks):
    assert "5" in take_view(replace(scene, photographs=()), NORTH, CAMERA).shares
    view = take_view(scene, NORTH, CAMERA)
    picture = view.draw()
    assert set(view.shares) == {"0", "1", "4"}
    assert {mark.text for mark in marks} == {"0 chair", "1 chair", "4 floor"}
    assert picture.size == (512, 384)
    for mark in marks:
        expected = OBJECTS[int(mark.text[0])].color
        assert picture.getpixel((mark.x_px, mark.y_px)) == pytest.approx(expected, abs=25)


def test_a_look_finds_its_target_and_does_not_repeat_a_frame(scene):
    first = take_view(scene, NORTH, CAMERA, target_ids={"2"})
    second = take_view(scene, NORTH, CAMERA, target_ids={"2"}, taken={first.photograph.name})
    assert first.shares["2"] > 0.1 < second.shares["2"]
    assert first.photograph is not second.photograph


def test_a_target_that_no_frame_shows_does_not_lead_a_look_astray(scene):
    view = take_view(scene, POSES[12], CAMERA, target_ids={"5"})
    assert view.photograph is scene.photographs[12]


def test_an_object_too_small_to_be_seen_changes_no_share(scene):
    button = replace(box("button", (-0.66, 1.55, 0.6), (0.01, 0.01, 0.01)), id="6")
    with_button = replace(scene, objects=(*OBJECTS, button))
    assert take_view(with_button, NORTH, CAMERA).shares == take_view(scene, NORTH, CAMERA).shares


def test_exploring_turns_away_from_what_is_already_seen(frames, tmp_path):
    agents = Agents(map="explored", acquisition="four")
    room = Room(write_table(tmp_path / "room.json"), frames=frames, agents=agents)
    rounds = room.ask("How many chairs are there?", 0, 0, 90).trajectory.rounds
    assert {name for each in rounds for name in each.observation.visible} == set("01234")


def test_an_image_without_depth_is_marked_from_the_boxes(marks):
    picture = mark_image(Image.new("L", (640, 360)), OBJECTS[:3], NORTH, CAMERA)
    assert picture.size == (512, 288)
    assert [m.text for m in sorted(marks, key=lambda mark: mark.x_px)] == ["0 chair", "1 chair"]


def test_a_room_moves_the_frames_into_its_tables_frame_and_shows_what_was_asked(tmp_path):
    frames = write_frames(tmp_path / "frames", change_pose=lambda pose: Y_DOWN @ pose)
    alignment = np.linalg.inv(Y_DOWN)
    alignment[2, 3] += 2
    table = write_table(tmp_path / "room.json", 2, axis_alignment=alignment.tolist())
    room = Room(table, frames=frames)
    assert geometry_kind(room.scene) == "photographs"
    reply = room.ask("How many couches are there?")
    first, second = (each.observation for each in reply.trajectory.rounds[:2])
    assert ("2" in first.visible, "2" in second.visible) == (False, True)
    assert first.photograph != second.photograph
    assert pixels_like(reply.pictures["egocentric_1"], BLUE)[0].size > 10_000
    with pytest.raises(InputError, match="lacks the axis_alignment"):
        Room(write_table(tmp_path / "shifted.json", 9), frames=frames)


def test_an_object_that_was_only_glimpsed_gets_a_better_photograph(frames, tmp_path):
    room = Room(write_table(tmp_path / "room.json"), frames=frames)
    reply = room.ask("How tall is the couch?", POSES[10].x, POSES[10].y, POSES[10].heading_deg)
    assert "2" in reply.trajectory.rounds[0].observation.visible
    glimpse, best = reply.pictures["egocentric_0"], reply.photograph
    assert pixels_like(best, BLUE)[0].size > 1.5 * pixels_like(glimpse, BLUE)[0].size


def test_a_photograph_from_elsewhere_does_not_say_what_the_observer_sees(frames, tmp_path):
    only_south = shutil.copytree(frames, tmp_path / "frames")
    for path in only_south.glob("000*"):
        if path.stem not in ("00013", "00014"):
            path.unlink()
    room = Room(write_table(tmp_path / "room.json"), frames=only_south)
    reply = room.ask("Can I see the couch?", 0, 0, 90)
    assert "2" in reply.trajectory.rounds[0].observation.visible
    results = {name: each.result for name, each in reply.trajectory.rounds[0].evidence.items()}
    assert results == {"global": "no", "egocentric": None}


def test_a_run_records_and_reports_its_photographs(tame, frames, tmp_path):
    (tmp_path / "scenes").mkdir()
    questions = []
    for number in range(3):
        table = read(write_table(path := tmp_path / "scenes" / f"room{number}.json"))
        del table["objects"][number]
        table["objects"][-1]["center"][0] += number  # or they would be copies of one room
        path.write_text(json.dumps(table))
        shutil.copytree(frames, tmp_path / "frames" / path.stem)
        asked = {"question": "Is there a refrigerator?", "answer": "yes"}
        questions.append({"question_id": str(number), "scene_id": path.stem, **asked})
        questions[-1] |= asdict(Pose(0, 0, 0))
    (tmp_path / "questions").with_suffix(".json").write_text(json.dumps(questions))
    data = [f"data.{key}={tmp_path / key}" for key in ("scenes", "frames")]
    run = tame("data=files", *data, f"data.questions={tmp_path / 'questions.json'}", "report=true")
    assert read(run, "manifest.json")["fingerprint_parts"]["geometry"] == "photographs"
    (trajectory,) = read(run, "trajectories/test.jsonl")
    assert trajectory["rounds"][0]["observation"]["photograph"] == "00000"
    views = [Image.open(path) for path in (run / "views").iterdir() if "map" not in path.name]
    walls = [np.abs(np.asarray(view) - np.array(SHELL[1].color)).max(axis=2) < 6 for view in views]
    assert len(views) == 3
    assert all(wall.mean() > 0.1 for wall in walls)  # which no rendering of the table could show
