import json
import shutil

import numpy as np
import pytest

from tame3d.datasets.files import UserFiles
from tame3d.datasets.rooms.source import generate_room
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.errors import InputError, Tame3DWarning
from tame3d.geometry.rasters import geometry_kind, scan_geometry
from tame3d.readers.scenes.files import SceneFile, SceneFolder, read_scene
from tame3d.readers.scenes.masks import Mask, read_mask_list
from tame3d.readers.scenes.point_clouds import read_ply
from tame3d.regimes.instances import DegradedInstances, OracleInstances, PredictedInstances
from tests.readers.scans import alignment, surface, write_json, write_ply, write_scan, write_sqa3d

ROOM = generate_room("scanned", "kitchen").scene
NAME = "scene0001_00"
XYZ, RGB, INDEX = surface(ROOM)


@pytest.fixture
def scan(tmp_path):
    return write_scan(tmp_path / "scans", ROOM)


@pytest.fixture
def dataset(tmp_path, scan):
    names = {"val": [NAME], "test": ["scene0002_00", "scene0003_00"]}
    for name in names["test"]:
        write_scan(scan.parent, ROOM, name)
    root = write_sqa3d(tmp_path / "sqa", names, position=(1, -0.5))
    return Sqa3d(root=root, scenes=scan.parent).load(0)


def edit_groups(scan, change):
    path = scan / f"{NAME}.aggregation.json"
    write_json(path, {"segGroups": change(json.loads(path.read_bytes())["segGroups"])})


def assert_is_the_room(scene):
    assert [(o.label, o.color) for o in scene.objects] == [(o.label, o.color) for o in ROOM.objects]
    boxes = [[(*o.center, *o.size) for o in each.objects] for each in (scene, ROOM)]
    np.testing.assert_allclose(*boxes, atol=1e-3)
    np.testing.assert_allclose(scene.points.xyz_world, XYZ, atol=1e-3)
    np.testing.assert_array_equal(scene.points.object_index, INDEX)
    assert scene.points.faces.tolist() == [[2, 1, 0]]


def test_a_scan_gives_back_its_room_whatever_else_its_folder_holds(scan):
    write_ply(scan / f"{NAME}_vh_clean.ply", XYZ[:9], RGB[:9])
    write_ply(scan / f"{NAME}_vh_clean_2.labels.ply", XYZ[:9], RGB[:9])
    write_json(scan / f"{NAME}_vh_clean.aggregation.json", {"segGroups": []})
    assert_is_the_room(read_scene(scan))


def test_the_raw_centre_is_added_before_aligning(dataset):
    matrix = alignment()
    raw = (XYZ - matrix[:3, 3]) @ matrix[:3, :3]
    x, y, _ = (raw.min(axis=0) + raw.max(axis=0)) / 2
    pose = dataset.questions[0].pose
    expected = (*(matrix @ (x + 1, y - 0.5, 0, 1))[:2], 210)
    assert (pose.x, pose.y, pose.heading_deg) == pytest.approx(expected, abs=1e-3)


def test_an_l_shaped_mesh_is_centred_on_its_raw_bounds_and_orphans_stay_unlabelled(scan):
    corners = np.array([[2, 1, 0], [8, 1, 0], [2, 5, 0], [3, 2, 2]])
    write_ply(scan / f"{NAME}_vh_clean_2.ply", corners, RGB[:4])
    write_json(scan / f"{NAME}_vh_clean_2.0.010000.segs.json", {"segIndices": [307925, 7] * 2})
    edit_groups(scan, lambda groups: [groups[0] | {"segments": [307925]}])
    reading = SceneFile.at(scan).read(None)
    assert reading.frame.mesh_center == (5, 3, 1)
    assert reading.scene.points.object_index.tolist() == [0, -1, 0, -1]


def test_repeated_groups_are_one_object(scan):
    edit_groups(scan, lambda groups: groups + [g | {"objectId": 99 + g["id"]} for g in groups])
    assert_is_the_room(read_scene(scan))


def test_no_alignment_means_the_identity_for_mesh_and_pose(scan):
    (scan / f"{NAME}.txt").write_text("colorHeight = 968\n", encoding="utf-8")
    with pytest.warns(Tame3DWarning, match="axisAlignment"):
        raw = read_scene(scan).points.xyz_world
    with pytest.warns(Tame3DWarning, match="axisAlignment"):  # the cache keeps the warning
        frame = SceneFile.at(scan).read(None).frame
    assert frame.axis_alignment == tuple(np.eye(4).ravel())
    assert frame.mesh_center == pytest.approx((raw.min(axis=0) + raw.max(axis=0)) / 2)


def test_the_cache_converts_once_repairs_itself_and_notices_changes(scan, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    cache = tmp_path / "cache" / "tame3d"
    read_scene(scan)
    (stored,) = cache.iterdir()
    written = stored.stat().st_mtime_ns
    assert_is_the_room(read_scene(scan))
    assert stored.stat().st_mtime_ns == written
    stored.write_bytes(stored.read_bytes()[:500])
    assert_is_the_room(read_scene(scan))
    edit_groups(scan, lambda groups: [*groups[:-1], groups[-1] | {"label": "piano"}])
    assert read_scene(scan).objects[-1].label == "piano"


@pytest.mark.parametrize(
    ("ending", "change", "message"),
    [
        ("_vh_clean_2.ply", lambda data: data[:-300], r"clean_2\.ply is cut off"),
        ("_vh_clean_2.ply", lambda data: data.replace(b"vertex ", b"vertex 99999", 1), "limit"),
        ("_vh_clean_2.0.010000.segs.json", lambda data: data.replace(b"[", b"[1,"), "vertices"),
        ("_vh_clean_2.ply", lambda data: data.replace(b"face ", b"face 99999999", 1), "limit"),
        ("_vh_clean_2.ply", lambda data: data[:-1] + b"\x01", "a face names a vertex"),
        (".aggregation.json", lambda data: data[:-9], r"aggregation\.json"),
        (".txt", lambda data: data[:60], "axisAlignment.*16 numbers"),
    ],
)
def test_damaged_scans_are_refused(scan, ending, change, message):
    path = scan / f"{NAME}{ending}"
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_scene(scan)


def test_a_scan_without_instances_is_refused_naming_what_is_needed(scan):
    (scan / f"{NAME}.aggregation.json").unlink()
    with pytest.raises(InputError, match=rf"needs {NAME}\.aggregation\.json"):
        read_scene(scan)


def test_a_labelled_cloud_gives_back_its_room(tmp_path):
    write_ply(tmp_path / "room.ply", XYZ, RGB, INDEX + 1)
    rows = "".join(f"{index + 1};{item.label}\n" for index, item in enumerate(ROOM.objects))
    (tmp_path / "room.csv").write_text(f"ID;Label\n{rows}", encoding="utf-8")
    assert_is_the_room(read_scene(tmp_path / "room.ply"))


def test_degraded_points_follow_their_objects(dataset):
    scene = DegradedInstances(drop_rate=0.5).apply(dataset, 1).scenes.load(NAME)
    ids = np.array([*(int(item.id) for item in scene.objects), -1])
    assert 5 < len(scene.objects) < len(ROOM.objects)
    expected = np.where(np.isin(INDEX, ids), INDEX, -1)
    np.testing.assert_array_equal(ids[scene.points.object_index], expected)


def test_masks_replace_the_annotations(dataset, tmp_path):
    (folder := tmp_path / "predicted" / "pred mask").mkdir(parents=True)
    for number in (6, 7):
        np.savetxt(folder / f"{number}.txt", number == INDEX, fmt="%d")
    lines = "pred mask/6.txt 5 0.9\npred mask/6.txt 5 0.8\npred mask/7.txt 5 0.01\n"
    for name in dataset.scene_ids:
        (folder.parent / f"{name}.txt").write_text(lines, encoding="utf-8")
    labels = tmp_path / "labels.tsv"
    table = "id\traw_category\tnyu40id\tnyu40class\n2\tstool\t5\tchair\n5\tdoor\t8\tdoor\n"
    labels.write_text(table, encoding="utf-8")
    with pytest.raises(InputError, match="label_ids"):
        PredictedInstances(path=folder.parent, labels=labels).apply(dataset, 0)
    for column, label in (("nyu40id", "chair"), ("id", "door")):
        regime = PredictedInstances(path=folder.parent, labels=labels, label_ids=column)
        scene = regime.apply(dataset, 0).scenes.load(NAME)
        assert [(item.label, item.score) for item in scene.objects] == [(label, 0.9)]
        assert scene.objects[0].center == pytest.approx(ROOM.objects[6].center, abs=1e-3)
        np.testing.assert_array_equal(scene.points.object_index, np.where(INDEX == 6, 0, -1))


def test_predicted_boxes_claim_points_without_the_annotations(dataset, tmp_path):
    box = {"id": 0, "label": "rug", "center": [0, 0, 0], "size": [20, 20, 0.2], "score": 0.9}
    for name in dataset.scene_ids:
        write_json(tmp_path / "boxes" / f"{name}.json", {"objects": [box]})
    predicted = PredictedInstances(path=tmp_path / "boxes").apply(dataset, 0)
    index = predicted.scenes.load(NAME).points.object_index
    assert set(index[XYZ[:, 2] < 0.1]) == {0}
    assert set(index[XYZ[:, 2] > 0.15]) == {-1}
    with pytest.raises(InputError, match="instances=predicted"):
        OracleInstances().apply(predicted, 0).scenes.load(NAME)
    shutil.move(tmp_path / "boxes" / f"{NAME}.json", tmp_path)
    with pytest.raises(InputError, match=NAME):
        PredictedInstances(path=tmp_path / "boxes").apply(dataset, 0)


@pytest.mark.parametrize("value", ["0.02", "nan"])
def test_a_mask_of_probabilities_is_refused(tmp_path, value):
    (path := tmp_path / "mask.txt").write_text(f"1\n{value}\n0\n", encoding="utf-8")
    with pytest.raises(InputError, match=f"line 2: {value} .*threshold"):
        Mask(path, "chair", 1).members(3)


def test_a_detector_that_finds_no_mask_is_pointed_out(dataset, tmp_path):
    for name in dataset.scene_ids:
        (tmp_path / f"{name}.txt").touch()
    (labels := tmp_path / "labels.tsv").write_text("id\traw_category\n2\tstool", encoding="utf-8")
    with pytest.warns(Tame3DWarning, match="No object of scene"):
        found = PredictedInstances(path=tmp_path, labels=labels, label_ids="id").apply(dataset, 0)
    assert found.scenes.load(NAME).objects == ()


def clouds(folder, names, labels, **settings):
    questions = ["question_id,scene_id,question,answer"]
    for name in names:
        write_ply(folder / f"{name}.ply", XYZ, RGB, INDEX)
        (folder / f"{name}.csv").write_text(labels, encoding="utf-8")
        questions.append(f"{name},{name},Why?,no")
    (folder / "questions.csv").write_text("\n".join(questions), encoding="utf-8")
    return UserFiles(scenes=folder, questions=folder / "questions.csv", **settings).load(0)


@pytest.mark.filterwarnings("ignore:.*have no label")
def test_a_renamed_cloud_is_still_a_copy(tmp_path):
    dataset = clouds(tmp_path, "ab", "id,label\n6,chair", test_only=True)
    assert dataset.checksums["scenes/a"] == dataset.checksums["scenes/b"]
    assert [read_scene(tmp_path / f"{name}.ply").scene_id for name in "ab"] == ["a", "b"]
    with pytest.raises(InputError, match="copies of one room"):
        clouds(tmp_path, "abc", "id,label\n6,chair")


@pytest.mark.filterwarnings("ignore:.*have no label")
def test_a_cloud_with_scores_is_a_detectors(tmp_path):
    dataset = clouds(tmp_path, "a", "id,label,score\n6,chair,0.9\n7,cup,0.1", test_only=True)
    with pytest.raises(InputError, match="instances=predicted"):
        OracleInstances().apply(dataset, 0).scenes.load("a")
    scene = PredictedInstances(path=tmp_path).apply(dataset, 0).scenes.load("a")
    assert [item.label for item in scene.objects] == ["chair"]
    np.testing.assert_array_equal(scene.points.object_index, np.where(INDEX == 6, 0, -1))


@pytest.mark.filterwarnings("ignore:.*have no label")
def test_an_unlabelled_floor_is_found_among_the_points(tmp_path):
    highest = int(np.argmax([item.center[2] - item.size[2] / 2 for item in ROOM.objects]))
    scene = clouds(tmp_path, "a", f"id,label\n{highest},lamp", test_only=True).scenes.load("a")
    assert scene.objects[0].center == pytest.approx(ROOM.objects[highest].center, abs=1e-3)


def test_a_text_cloud_is_read_as_cloudcompare_saves_it_unless_cut_off(tmp_path):
    properties = "".join(f"property float {name}\n" for name in (*"xyz", "scalar_instance_id"))
    text = f"ply\nformat ascii 1.0\nelement vertex 2\n{properties}end_header\n0 0 0 4\n1 1 1 7\n"
    (path := tmp_path / "room.ply").write_text(text, encoding="utf-8")
    assert read_ply(path).instance_ids.tolist() == [4, 7]
    path.write_text(text[:-3], encoding="utf-8")
    with pytest.raises(InputError, match="cut off"):
        read_ply(path)


@pytest.mark.parametrize(
    ("faces", "triangles"),
    [([], 0), (["3 0 1 2"], 1), (["4 0 1 2 3"], 2), (["3 0 1 2", "4 0 1 2 3"], 3)],
)
def test_faces_are_cut_into_triangles(tmp_path, faces, triangles):
    lines = ["ply", "format ascii 1.0", "element vertex 4", *(f"property float {a}" for a in "xyz")]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    lines += ["0 0 0", "1 0 0", "1 1 0", "0 1 0", *faces, ""]
    (path := tmp_path / "room.ply").write_text("\n".join(lines), encoding="utf-8")
    read = read_ply(path).faces
    assert read.shape == (triangles, 3) if triangles else read is None


@pytest.mark.parametrize("score", [-2, 37])
def test_mask_scores_that_are_not_probabilities_are_refused(tmp_path, score):
    (tmp_path / "m.txt").touch()
    (path := tmp_path / "scan.txt").write_text("m.txt 5 0.4\nm.txt 5 1.02", encoding="utf-8")
    assert [mask.score for mask in read_mask_list(path, {5: "chair"})] == [0.4, 1]
    path.write_text(f"m.txt 5 {score}", encoding="utf-8")
    with pytest.raises(InputError, match=f"line 1: the score {score} is not a probability"):
        read_mask_list(path, {5: "chair"})


@pytest.mark.filterwarnings("error::tame3d.errors.Tame3DWarning")
def test_a_real_scan_agrees_with_its_published_table(real_data):
    if not (folder := real_data / "scans" / "scene0000_00").exists():
        pytest.skip("no scan beside the data")
    table = read_scene(real_data / "object_tables" / "oracle" / "scene0000_00.json")
    for scene in (read_scene(folder), read_scene(folder)):  # converted, then from the cache
        assert (scene.points.xyz_world.shape, scene.points.faces.shape) == ((81369, 3), (153587, 3))
        assert len(scene.objects) == 55
        for label in ("bed", "toilet", "tv"):
            scanned, listed = ([o for o in s.objects if o.label == label] for s in (scene, table))
            assert scanned[0].center == pytest.approx(listed[0].center, abs=0.15)


@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
def test_scenes_are_drawn_as_meshes_only_if_all_have_faces(tmp_path):
    store = clouds(tmp_path, "ab", "id,label\n6,chair", test_only=True).scenes
    assert store.geometry == geometry_kind(store.load("a")) == scan_geometry(has_faces=True)
    bare = tmp_path / "b.ply"
    bare.write_bytes(bare.read_bytes().replace(b"face 1", b"face 0")[:-13])
    store = SceneFolder.open(tmp_path, "ab")
    assert store.geometry == geometry_kind(store.load("a")) == "points"


def test_masks_without_a_label_are_skipped_and_ids_may_be_written_as_floats(tmp_path):
    (tmp_path / "m.txt").touch()
    lines = "m.txt 0 0.9\nm.txt -1 0.9\nm.txt 5.000000e+00 8.000000e-01"
    (path := tmp_path / "scan.txt").write_text(lines, encoding="utf-8")
    assert read_mask_list(path, {5: "chair"}) == [Mask(tmp_path / "m.txt", "chair", 0.8)]


@pytest.mark.parametrize("sides", [(3, 4), (4, 3)])
def test_a_binary_mesh_of_triangles_and_quads_is_not_called_damaged(tmp_path, sides):
    lines = ["ply", "format binary_little_endian 1.0", "element vertex 4"]
    lines += [*(f"property float {axis}" for axis in "xyz"), "element face 2"]
    lines += ["property list uchar int vertex_indices", "end_header", ""]
    faces = b"".join(bytes([count]) + np.arange(count, dtype="<i4").tobytes() for count in sides)
    path = tmp_path / "room.ply"
    path.write_bytes("\n".join(lines).encode() + np.eye(4, 3, dtype="<f4").tobytes() + faces)
    with pytest.raises(InputError, match="mixes triangles with quads"):
        read_ply(path)
