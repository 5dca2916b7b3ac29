import gc
import itertools
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tame3d.geometry import marks as marks_module
from tame3d.geometry import views
from tame3d.geometry.box_raster import BoxRaster
from tame3d.geometry.boxes import aligned_bounds, box_iou, prepare_boxes, rotate_about_z
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.marks import Mark, draw_marks
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.scene import PointCloud, Scene
from tame3d.geometry.splats import nearest_squares, prepare_splats
from tame3d.geometry.views import draw_view, visible_shares
from tests.geometry.rooms import NORTH, box, mesh_of, pixels_like, scan_of, scene_of

CAMERA = Camera()
GREEN = (0, 200, 0)
WALL = box("wall", (0, 2, 1.25), (8, 0.1, 2.5))
BEHIND_WALL = box("safe", (0, 3, 1), (2, 1, 2), GREEN)

every_geometry = pytest.mark.parametrize("build", [scene_of, scan_of, mesh_of])


def seen(scene, pose=NORTH):
    return set(visible_shares(scene, pose, CAMERA))


@every_geometry
def test_what_is_behind_the_observer_shows_only_after_turning(build):
    scene = build(box("ahead", (0, 2, 1), (0.5,) * 3), box("behind", (0, -2, 1), (0.5,) * 3))
    assert seen(scene) == {"ahead"}
    assert seen(scene, NORTH.turned(180)) == {"behind"}


@every_geometry
def test_a_wall_hides_what_is_behind_it_but_not_what_rises_above_it(build):
    screen, mast = box("screen", (0, 2, 1), (4, 0.1, 2)), box("mast", (0, 4, 2), (0.2, 0.2, 4))
    assert seen(build(screen, BEHIND_WALL, mast)) == {"screen", "mast"}


@every_geometry
def test_a_thing_on_the_left_is_drawn_on_the_left_and_a_low_one_low(build):
    picture = draw_view(build(box("bin", (-1, 2, 0.2), (0.4,) * 3, GREEN)), NORTH, CAMERA)
    rows, columns = pixels_like(picture, GREEN)
    assert picture.size == (512, 384)
    assert columns.max() < 256
    assert rows.min() > 192


@every_geometry
def test_a_share_is_the_projected_area(build):
    level = Camera(fov_deg=90, pitch_down_deg=0)
    shares = visible_shares(build(box("screen", (0, 2.01, 1.5), (2, 0.02, 1.5))), NORTH, level)
    slack = 0.15 if build is scan_of else 0.01  # the outermost splats overhang the edge
    assert shares["screen"] == pytest.approx(2 * 1.5 / (4 * 3), rel=slack)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (box("bed", (0, 2, 0.5), (2, 2, 1)), box("pillow", (0, 2.5, 0.6), (0.6, 0.4, 0.2))),
        (box("wall", (0, 2, 1), (4, 0.4, 2)), box("picture", (0, 2, 1.4), (0.6, 0.03, 0.4))),
        (box("wall", (0, 2, 1), (4, 0.2, 2)), box("window", (0, 2.2, 1.4), (1, 0.1, 0.8))),
        (box("table", (0, 2, 0.4), (2, 1, 0.8)), box("chair", (0, 2.3, 0.35), (0.5, 0.5, 0.7))),
        (box("wall", (0, 2, 1), (4, 0.2, 2)), box("poster", (0, 1.9, 1.4), (0.6, 0.0, 0.4))),
    ],
    ids=lambda item: item.label,
)
def test_a_box_does_not_hide_what_is_nested_in_it(outer, inner):
    assert seen(scene_of(inner, outer)) == {outer.id, inner.id}


def test_a_nested_thing_is_still_hidden_by_a_third():
    bed, pillow = box("bed", (0, 4, 0.5), (2, 2, 1)), box("pillow", (0, 4, 0.6), (0.6, 0.4, 0.2))
    assert seen(scene_of(WALL, bed, pillow)) == {"wall"}


def test_a_cabinet_against_the_far_side_of_a_wall_is_hidden():
    assert seen(scene_of(WALL, box("cabinet", (0, 2.3, 1), (1, 0.5, 1)))) == {"wall"}


def test_an_observer_inside_a_box_sees_both_it_and_the_room():
    scene = scene_of(box("bunk bed", (0, 0, 1), (1, 2, 2)), box("desk", (0, 3, 0.4), (1, 1, 0.8)))
    assert seen(scene) == {"bunk bed", "desk"}


@given(st.integers(0, 10_000))
def test_the_z_buffer_agrees_with_casting_every_ray_at_every_box(seed):
    rng = np.random.default_rng(seed)
    cells = [cell for cell in itertools.product((-3, -1.5, 0, 1.5, 3), repeat=2) if any(cell)]
    scene = scene_of(
        *(
            box("b", (*cell, rng.uniform(0, 2)), tuple(rng.uniform(0.1, 1, 3)), yaw_deg=yaw)
            for cell, yaw in zip(cells, rng.uniform(0, 360, len(cells)), strict=True)
        )
    )
    pinhole = Pinhole.at(Pose(*rng.uniform(-0.5, 0.5, 2), rng.uniform(0, 360)), CAMERA, 48)
    rays = pinhole.rays_world()
    depths = [np.full(rays.shape[:2], 1e9)]
    for item in scene.objects:
        back_rad = -np.radians(item.yaw_deg)
        eye, half = (
            rotate_about_z(pinhole.eye_world - item.center, back_rad),
            np.array(item.size) / 2,
        )
        crossings = np.array(
            [(side - eye) / rotate_about_z(rays, back_rad) for side in (-half, half)]
        )
        entry, leaving = crossings.min(axis=0).max(axis=-1), crossings.max(axis=0).min(axis=-1)
        depths.append(np.where((entry > 0) & (entry < leaving), entry, np.inf))
    expected = np.argmin(depths, axis=0) - 1
    assert (BoxRaster(prepare_boxes(scene)).id_map(pinhole) != expected).sum() <= 1


@given(st.floats(0, 360), st.floats(-50, 50), st.floats(-50, 50))
def test_moving_a_room_with_its_observer_leaves_the_view_unchanged(turn_deg, x, y):
    objects = [
        box("wall", (0.1, 3, 1), (4, 0.4, 2)),
        box("picture", (0.3, 3, 1.4), (0.6, 0.03, 0.4)),
        box("desk", (-1, 2, 0.4), (1.2, 0.6, 0.8), yaw_deg=20),
    ]
    pose = Pose(x, y, 90 + turn_deg)
    moved = [
        replace(o, center=tuple(pose.observer_to_world(o.center)), yaw_deg=o.yaw_deg + turn_deg)
        for o in objects
    ]
    expected = visible_shares(scene_of(*objects), NORTH, CAMERA)
    assert visible_shares(scene_of(*moved), pose, CAMERA) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("distance_m", [0.15, 0.6, 2.0])
@pytest.mark.parametrize("turn_deg", [0, 40])
def test_a_scanned_wall_has_no_holes(scattered, distance_m, turn_deg):
    sheet = box("wall", (0, 2, 1.25), (6, 0.0, 2.5))
    scan = scan_of(sheet, BEHIND_WALL, spacing_m=0.06, scattered=scattered)
    pose = Pose(0, 2 - distance_m, 90 + turn_deg)
    assert seen(scan, pose) == {"wall"}
    assert not pixels_like(draw_view(scan, pose, CAMERA), GREEN)[0].size


def test_a_thin_picture_shows_on_a_scanned_wall():
    assert "picture" in seen(scan_of(WALL, box("picture", (1.5, 1.93, 1.4), (0.4, 0.03, 0.3))))


def test_unlabelled_points_hide_objects_but_are_not_reported():
    points = scan_of(WALL, BEHIND_WALL).points
    unlabelled_wall = replace(points, object_index=points.object_index - 1)
    assert seen(Scene("scan", (BEHIND_WALL,), unlabelled_wall)) == set()


def test_a_stray_point_stays_small():
    points = scan_of(WALL).points
    with_stray = PointCloud(
        np.vstack([points.xyz_world, np.float32([0, 1.6, 1.5])]),
        np.vstack([points.rgb, np.uint8(GREEN)]),
        np.append(points.object_index, np.int32(0)),
    )
    assert prepare_splats(with_stray).radii_m.max() < 0.1


@given(st.integers(0, 10_000))
def test_smearing_equals_painting_each_square(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-15, 55, (2, 30)).astype(np.float32)
    sides = rng.choice([1, 2, 3, 5, 8, 13, 24], 30).astype(np.float32)
    depths = rng.uniform(0.1, 9, 30).astype(np.float32)
    expected = np.full((30, 40), -1)
    for i in np.argsort(-depths):
        left, top = np.rint(np.array([x[i], y[i]]) - sides[i] / 2).astype(int)
        side = int(sides[i])
        expected[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)] = i
    assert (nearest_squares(np.arange(30), x, y, sides, depths, (40, 30)) == expected).all()


@every_geometry
@pytest.mark.parametrize("width", [None, 200])
def test_marks_stand_on_exactly_the_visible_objects(build, width, monkeypatch):
    marks = []
    monkeypatch.setattr(views, "draw_marks", lambda _, given, *rest: marks.extend(given))
    # The screen covers the middle of the green wall, where its centroid is.
    screen = box("screen", (0, 1.5, 1.2), (1.5, 0.1, 1.2))
    scene = build(replace(WALL, color=GREEN), screen, replace(BEHIND_WALL, color=(9, 9, 9)))
    picture = draw_view(scene, NORTH, CAMERA, width)
    assert {mark.text for mark in marks} == seen(scene) == {"wall", "screen"}
    green = set(zip(*pixels_like(picture, GREEN), strict=True))
    assert [m.text for m in marks if (int(m.y_px), int(m.x_px)) in green] == ["wall"]


def test_a_crowd_is_tagged_only_in_part_and_the_picture_says_so(monkeypatch):
    texts, tag = [], marks_module._draw_tag
    monkeypatch.setattr(
        marks_module, "_draw_tag", lambda text, px: texts.append(text) or tag(text, px)
    )
    grid = itertools.product(np.arange(-1.5, 1.5, 0.2), np.arange(0.2, 2.2, 0.2))
    cups = [box(f"cup {x:.1f} {z:.1f}", (x, 2, z), (0.1,) * 3) for x, z in grid]
    draw_view(scene_of(*cups, box("screen", (0, 3, 1), (4, 0.1, 2))), NORTH, CAMERA)
    assert texts[0] == "100 of 151 are tagged"
    assert len(texts[1:]) == 100
    assert "screen" in texts


def test_nesting_is_found_among_many_boxes():
    places = list(itertools.product(range(0, 45, 3), repeat=2))
    beds = [box("bed", (x, y, 0.5), (2, 1, 1), yaw_deg=90) for x, y in places]
    pillows = [box("pillow", (x, y + 0.8, 0.6), (0.4, 0.3, 0.2)) for x, y in places]
    inner, outer = np.nonzero(prepare_boxes(scene_of(*beds, *pillows)).nested_in)
    assert outer.tolist() == (inner - len(beds)).tolist() == list(range(len(beds)))


def test_crowded_tags_stay_apart_and_inside_the_picture():
    covered = np.zeros((200, 200), dtype=int)
    marks = [Mark(f"{index} cup", 195, 3) for index in range(20)]
    for left, top, right, bottom in draw_marks(Image.new("RGB", (200, 200)), marks, 12):
        assert 0 <= left < right <= 200
        assert 0 <= top < bottom <= 200
        covered[top:bottom, left:right] += 1
    assert covered.max() == 1


@pytest.mark.parametrize(
    "scene", [scene_of(), scene_of(WALL), scan_of(box("cup", (0, 2, 1), (0.1,) * 3))]
)
def test_a_view_of_nothing_is_blank(scene):
    south = NORTH.turned(180)
    assert visible_shares(scene, south, CAMERA) == {}
    assert len(draw_view(scene, south, CAMERA).getcolors()) == 1


def test_changing_a_result_does_not_change_the_next():
    scene = scene_of(WALL)
    visible_shares(scene, NORTH, CAMERA).clear()
    assert seen(scene) == {"wall"}


def test_the_caches_keep_no_scan_alive():
    scan = scan_of(box("cup", (0, 2, 1), (0.1,) * 3))
    seen(scan)
    references = [weakref.ref(held) for held in (scan, scan.points, prepare_splats(scan.points))]
    del scan
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_iou_counts_a_rotated_box_by_its_axis_aligned_bounds():
    desk, shifted = box("desk", (0, 0, 0), (2, 1, 1)), box("desk", (1, 0, 0), (2, 1, 1))
    others = [desk, shifted, replace(desk, yaw_deg=90), box("far", (5, 5, 0), (1, 1, 0))]
    iou = box_iou(aligned_bounds([desk], 0.01), aligned_bounds(others, 0.01))
    assert iou == pytest.approx([1, 1 / 3, 1 / 3, 0])
