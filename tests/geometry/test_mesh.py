from dataclasses import replace

import numpy as np
import pytest

from tame3d.errors import Tame3DWarning
from tame3d.geometry import rasters, views
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.overhead import MapFrame, draw_overhead, whole_room
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.rasters import geometry_kind, prepare_raster
from tame3d.geometry.splats import Splats
from tame3d.geometry.views import draw_view, visible_shares
from tame3d.readers.scenes.scannet import read_scan, scan_files
from tests.geometry.rooms import NORTH, box, mesh_of, pixels_like, scan_of, scene_of

pytest.importorskip("embreex")

CAMERA = Camera()
GREEN = (0, 200, 0)
WALL = box("wall", (0, 2, 1.25), (8, 0.1, 2.5))


def test_the_kind_of_geometry_is_what_draws(monkeypatch):
    kinds = [geometry_kind(build(WALL)) for build in (scene_of, scan_of, mesh_of)]
    assert kinds == ["boxes", "points", "mesh"]
    monkeypatch.setattr(rasters, "find_spec", lambda name: None)
    with pytest.warns(Tame3DWarning, match="drawn as points"):
        assert geometry_kind(mesh_of(WALL)) == "points"
    with pytest.warns(Tame3DWarning, match="drawn as points"):
        assert isinstance(prepare_raster(mesh_of(WALL)), Splats)


def test_colours_are_interpolated_across_a_face():
    scan = mesh_of(WALL)
    eastward = np.where(scan.points.xyz_world[:, :1] > 0, 250, 0).repeat(3, axis=1)
    scan = replace(scan, points=replace(scan.points, rgb=eastward.astype(np.uint8)))
    picture, _ = prepare_raster(scan).picture(Pinhole.at(NORTH, CAMERA, 128))
    row = np.asarray(picture)[48, :, 0].astype(int)
    assert set(np.diff(row)) <= {0, 1, 2}
    assert row[-1] - row[0] > 100


def test_a_mesh_of_turned_boxes_shows_what_the_boxes_do():
    objects = WALL, box("desk", (-0.5, 1.2, 0.4), (1.2, 0.4, 0.8), yaw_deg=30)
    expected = visible_shares(scene_of(*objects), NORTH, CAMERA)
    assert visible_shares(mesh_of(*objects), NORTH, CAMERA) == pytest.approx(expected, abs=0.004)


def test_a_tag_does_not_cover_a_small_thing():
    scan = mesh_of(WALL, box("switch", (0, 1.93, 1.2), (0.12, 0.02, 0.12), GREEN))
    bare, _ = prepare_raster(scan).picture(Pinhole.at(NORTH, CAMERA, CAMERA.width))
    tagged = draw_view(scan, NORTH, CAMERA)
    assert pixels_like(tagged, GREEN)[0].size > 0.75 * pixels_like(bare, GREEN)[0].size


@pytest.fixture(scope="module")
def real_scan(real_data):
    if not (folder := real_data / "scans" / "scene0000_00").is_dir():
        pytest.skip(f"there is no {folder}")
    return read_scan(scan_files(folder)[0]).scene


def test_a_real_scan_shows_what_is_ahead_with_a_tag_on_each(real_scan, monkeypatch):
    marks = []
    monkeypatch.setattr(views, "draw_marks", lambda _, given, *rest: marks.extend(given))
    assert geometry_kind(real_scan) == "mesh"
    bed, couch = (next(o for o in real_scan.objects if o.label == n) for n in ("bed", "couch"))
    for ahead, behind in (bed, couch), (couch, bed):
        pose = Pose(0, 0, np.degrees(np.arctan2(ahead.center[1], ahead.center[0])))
        shares = visible_shares(real_scan, pose, CAMERA)
        assert shares[ahead.id] > 0.05
        assert behind.id not in shares
        marks.clear()
        picture = np.asarray(draw_view(real_scan, pose, CAMERA))
        assert {mark.text for mark in marks} == set(shares)
        # Splats are slabs of one colour; on the mesh, most neighbouring pixels differ.
        assert np.diff(picture, axis=1).any(axis=2).mean() > 0.6


def test_from_above_a_real_scans_objects_show_within_their_boxes(real_scan):
    frame = MapFrame(whole_room(real_scan), 300)
    _, regions = draw_overhead(real_scan, frame)
    assert len(regions) > 40
    for index, x_px, y_px, _ in regions:
        item = real_scan.objects[index]
        off_m = np.abs(frame.world_to_pixel(item.center[:2]) - (x_px, y_px)) / frame.px_per_m
        assert (off_m < np.array(item.size[:2]) / 2 + 0.1).all()
