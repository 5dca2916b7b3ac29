import numpy as np
import pytest

from tame3d.geometry import birds_eye
from tame3d.geometry.birds_eye import draw_birds_eye, draw_floor_plan
from tame3d.geometry.camera import Camera, Window
from tame3d.geometry.frames import Pose
from tame3d.geometry.overhead import MapFrame, draw_overhead
from tame3d.geometry.views import visible_shares
from tests.geometry.rooms import NORTH, box, mesh_of, pixels_like, scan_of, scene_of

CAMERA = Camera()
RED, GREEN, BLUE = (220, 0, 0), (0, 220, 0), (0, 0, 220)
FLOOR = box("floor", (0, 0, -0.01), (6, 6, 0.02))
DESK = box("desk", (2, 1, 0.4), (1, 0.5, 0.8), GREEN)


@pytest.mark.parametrize("build", [scene_of, scan_of, mesh_of])
@pytest.mark.parametrize("ceiling_m", [1.8, 2.5])
def test_the_ceiling_is_cut_away_and_things_lie_at_their_coordinates(build, ceiling_m):
    scene = build(FLOOR, DESK, box("ceiling", (0, 0, ceiling_m), (6, 6, 0.02), RED))
    picture, _ = draw_overhead(scene, MapFrame(Window(0, 0, 8), 400))
    rows, columns = pixels_like(picture, GREEN)
    assert not pixels_like(picture, RED)[0].size
    extent = [columns.min(), columns.max(), rows.min(), rows.max()]
    assert extent == pytest.approx([275, 325, 137.5, 162.5], abs=4)


@pytest.mark.parametrize("build", [scene_of, mesh_of])
def test_a_yawed_box_turns_counter_clockwise(build):
    plank = box("plank", (0, 0, 0), (3, 0.3, 0.1), GREEN, yaw_deg=45)
    picture, _ = draw_overhead(build(plank), MapFrame(Window(0, 0, 4), 200))
    assert np.corrcoef(*pixels_like(picture, GREEN))[0, 1] < -0.9  # up to the right


@pytest.mark.parametrize("build", [scene_of, scan_of, mesh_of])
@pytest.mark.parametrize("heading_deg", [0, 135, 270])
def test_the_observers_left_is_the_pictures_left(build, heading_deg):
    pose = Pose(0.5, -0.5, heading_deg)
    desk = box("desk", tuple(pose.observer_to_world((-2, 1, 0.4))), (1, 1, 0.8), GREEN)
    picture = draw_birds_eye(build(desk), pose, CAMERA, [], Window(pose.x, pose.y, 6))
    rows, columns = pixels_like(picture, GREEN)
    assert [columns.mean(), rows.mean()] == pytest.approx([768 / 6, 768 / 3], abs=8)


def test_a_box_that_holds_the_observer_hides_nothing():
    counter = box("counter", (0, 0.5, 0.45), (3, 3, 0.9), GREEN)
    scene = scene_of(FLOOR, counter, box("bin", (0, 2.3, 0.2), (0.3, 0.3, 0.4)))
    shares = visible_shares(scene, NORTH, CAMERA)
    assert shares["bin"] > 0
    assert 0 < shares["counter"] < 0.05
    assert pixels_like(draw_birds_eye(scene, NORTH, CAMERA, [0]), GREEN)[0].size < 5000


@pytest.mark.parametrize("heading_deg", [90, 200])
def test_a_left_turn_draws_its_cone_to_the_left(heading_deg):
    picture = draw_birds_eye(scene_of(), Pose(0, 0, heading_deg), CAMERA, [90], Window(0, 0, 6))
    rows, columns = pixels_like(picture, BLUE)
    assert columns.max() <= picture.width / 2
    assert rows.mean() == pytest.approx(picture.height / 2, abs=5)


def test_an_observer_outside_the_room_is_still_drawn():
    picture = draw_birds_eye(scene_of(FLOOR), Pose(-9, 0, 0), CAMERA, [0])
    assert pixels_like(picture, RED)[0].min() > picture.height * 7 / 8


def test_a_window_labels_only_what_is_in_it(monkeypatch):
    texts = []
    monkeypatch.setattr(
        birds_eye, "draw_marks", lambda _, marks, *rest: texts.append([m.text for m in marks])
    )
    scene = scene_of(FLOOR, DESK, box("bin", (-2, -2, 0.2), (0.3,) * 3))
    draw_birds_eye(scene, NORTH, CAMERA, [0])
    draw_birds_eye(scene, NORTH, CAMERA, [0], Window(1, 1, 3))
    assert texts == [["bin bin", "desk desk"], ["desk desk"]]


def test_of_a_crowd_a_few_large_things_are_tagged_all_over(monkeypatch):
    texts = []
    monkeypatch.setattr(
        birds_eye, "draw_marks", lambda _, marks, *rest: texts.extend(m.text for m in marks)
    )
    row = [box("cup", (step / 100, 1, 0), (0.005,) * 3) for step in range(-300, 300)]
    draw_birds_eye(scene_of(DESK, *row), NORTH, CAMERA, [0], Window(0, 0, 6))
    assert sorted(texts) == ["cup cup"] * 6 + ["desk desk"]


@pytest.mark.parametrize("label", ["椅子", "two\nlines", "x" * 500, ""])
def test_the_floor_plan_takes_any_label(label):
    plan = draw_floor_plan(scene_of(FLOOR, box(label, (2, 1, 0.4), (1, 1, 0.8), GREEN)))
    rows, columns = pixels_like(plan, GREEN)
    assert columns.min() > plan.width / 2 > rows.max()
