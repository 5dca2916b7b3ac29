from dataclasses import asdict, replace

import pytest

from tame3d.datasets.copies import find_copies, room_signature
from tame3d.datasets.files import UserFiles
from tame3d.errors import InputError, Tame3DWarning, collect_warnings
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.scenes.checks import check_poses, check_scene, warn_unknown_labels
from tame3d.readers.scenes.files import read_scene
from tame3d.readers.scenes.object_tables import read_object_table
from tame3d.regimes.instances import PredictedInstances
from tests.readers.scans import surface, write_json, write_ply, write_scan

BOXES = [
    ("floor", (0, 0, -0.02), (5, 4, 0.04)),
    ("wall", (0, 2, 1.25), (5, 0.1, 2.5)),
    ("wall", (2.5, 0, 1.25), (0.1, 4, 2.5)),
    ("sofa", (-1.137, -1.5, 0.4), (2, 0.9, 0.8)),
    ("chair", (1.262, 0.314, 0.45), (0.5, 0.5, 0.9)),
    ("coffee table", (-1, -0.4, 0.2), (1, 0.6, 0.4)),
    ("refrigerator", (2, 1.5, 0.9), (0.7, 0.7, 1.8)),
]
OBJECTS = [SceneObject(str(n), *box, color=(90, 90, 90)) for n, box in enumerate(BOXES)]
NO_FLOOR, FURNITURE = OBJECTS[1:], OBJECTS[3:]


def moved(objects, center=lambda *xyz: xyz, size=None):
    size = size or center
    return [replace(o, center=center(*o.center), size=size(*o.size)) for o in objects]


def y_up(objects):
    return moved(objects, lambda x, y, z: (x, z, -y), lambda x, y, z: (x, z, y))


def scaled(objects, factor):
    return moved(objects, lambda *xyz: tuple(factor * value for value in xyz))


def raised(objects, by_heights):
    return [
        replace(o, center=(*o.center[:2], o.center[2] + by_heights * o.size[2])) for o in objects
    ]


def as_table(folder, objects, **extra):
    return write_json(folder / "den.json", {"objects": [asdict(o) | extra for o in objects]})


def read_table(folder, objects):
    read_scene(as_table(folder, objects))


def read_csv(folder, objects):
    rows = (",".join(map(str, (o.id, o.label, *o.center, *o.size))) for o in objects)
    text = "\n".join(["id,label,x,y,z,size_x,size_y,size_z", *rows])
    (folder / "den.csv").write_text(text, encoding="utf-8")
    read_scene(folder / "den.csv")


def read_cloud(folder, objects):
    write_ply(folder / "den.ply", *surface(Scene("den", objects)))
    write_json(folder / "den.json", [{"id": n, "label": o.label} for n, o in enumerate(objects)])
    read_scene(folder / "den.ply")


def read_scan(folder, objects):
    read_scene(write_scan(folder, Scene("den", objects)))


def read_detections(folder, objects):
    as_table(folder / "scenes", OBJECTS)
    as_table(folder / "detected", objects, score=0.9)
    asked = write_json(folder / "q.json", [{"question_id": 1, "scene_id": "den", "question": "Q?"}])
    dataset = UserFiles(scenes=folder / "scenes", questions=asked, test_only=True).load(0)
    PredictedInstances(path=folder / "detected").apply(dataset, 0)


READERS = [read_table, read_csv, read_cloud, read_scan, read_detections]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("objects", "message"),
    [
        (y_up(OBJECTS), "y seems to be up"),
        (y_up(NO_FLOOR), "y seems to be up"),
        (scaled(OBJECTS, 100), "centimetres, divide by 100"),
        (scaled(FURNITURE, 39.37), "inches"),
        (y_up(FURNITURE), "y seems to be up"),
        (raised(FURNITURE, -0.5), "bottom of each box"),
        (moved(OBJECTS, size=lambda *xyz: tuple(value / 2 for value in xyz)), "half extents"),
    ],
)
def test_every_reader_refuses_other_units_and_conventions(tmp_path, read, objects, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, objects)


@pytest.mark.filterwarnings("error::tame3d.errors.Tame3DWarning")
@pytest.mark.parametrize("read", READERS)
def test_every_reader_accepts_an_ordinary_room(tmp_path, read):
    read(tmp_path, OBJECTS)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        (raised(OBJECTS, -0.5), "bottom of each box"),
        (raised(FURNITURE, 0.5), "top of each box"),
        (scaled(FURNITURE, 3.28), "feet"),
        (moved(OBJECTS, lambda x, y, z: (x, -y, -z), lambda *xyz: xyz), "-z seems to be up"),
        ([*NO_FLOOR, replace(OBJECTS[0], yaw_deg=1.57)], "radians"),
        (y_up([SceneObject("0", "bed", (1, 2, -1), (1.6, 1.95, 0.5))]), "y seems to be up"),
    ],
)
def test_other_conventions_are_refused_unless_overridden(objects, message, monkeypatch):
    with pytest.raises(InputError, match=f"{message}.*TAME3D_UNUSUAL_SCENES=1"):
        check_scene(Scene("den", objects), "den")
    monkeypatch.setenv("TAME3D_UNUSUAL_SCENES", "1")
    with pytest.warns(Tame3DWarning, match=message):
        check_scene(Scene("den", objects), "den")


@pytest.mark.parametrize(
    "boxes",
    [
        [("chair", (1, 0, 0), (0.5, 0.5, 0.9))],
        [("sofa", (0, 0, 0), (1, 1, 1)), ("door", (2, 0, 0), (1, 1, 1))],
        [(label, (n, 0, 0.25), (0.5, 0.5, 0.5)) for n, label in enumerate(("bed", "sofa", "desk"))],
        [("coffee table", (1, 0, 0.2), (0.8, 0.5, 0.3))],
        [("tv", (2, 0, 0), (1, 0.1, 0.6)), ("mug", (1, 0, -0.4), (0.1, 0.1, 0.1))],
    ],
)
def test_a_few_boxes_typed_by_hand_are_accepted(tmp_path, boxes):
    objects = [SceneObject(str(n), *box) for n, box in enumerate(boxes)]
    assert len(read_scene(as_table(tmp_path, objects)).objects) == len(boxes)


def test_a_repeated_row_is_one_object(tmp_path):
    scene = read_scene(as_table(tmp_path, [*OBJECTS, replace(OBJECTS[4], id="again")]))
    assert list(scene.objects) == OBJECTS


@pytest.mark.parametrize("floor_z", [-1.5, 0.4])
@pytest.mark.parametrize("objects", [OBJECTS, FURNITURE])
def test_heights_are_measured_from_the_floor(tmp_path, objects, floor_z):
    lifted = moved(objects, lambda x, y, z: (x, y, z + floor_z), lambda *xyz: xyz)
    fridge = read_scene(as_table(tmp_path, lifted)).objects[-1]
    assert fridge.center[2] == pytest.approx(0.9, abs=0.03)


def test_things_that_hang_on_a_wall_are_not_moved_to_the_floor(tmp_path):
    tv = SceneObject("0", "tv", (0, 0, 1.5), (1, 0.1, 0.6))
    assert read_scene(as_table(tmp_path, [tv])).objects == (tv,)


def test_a_pose_well_beyond_the_floor_is_refused():
    with pytest.raises(InputError, match=r"me: \(8, 0\) is 5.5 m outside den"):
        check_poses(Scene("den", OBJECTS), {"me": Pose(8, 0, 0)})
    check_poses(Scene("den", FURNITURE), {"me": Pose(8, 0, 0)})  # the room may be any size


@pytest.mark.parametrize(
    ("field", "message"),
    [({"score": 87}, "percent, divide by 100"), ({"color": [0.2, 0.4, 1]}, "multiply by 255")],
)
def test_a_field_on_another_scale_is_refused(tmp_path, field, message):
    with pytest.raises(InputError, match=message):
        read_scene(as_table(tmp_path, OBJECTS, **field))


@pytest.mark.parametrize(
    "folder", ["object_tables/oracle", "object_tables/predicted", "vsibench/scenes"]
)
def test_real_rooms_raise_no_false_alarm(real_data, folder):
    paths = sorted((real_data / folder).glob("*.json"))
    assert paths
    with collect_warnings() as warnings:
        assert all(read_object_table(path).scene.objects for path in paths)
    assert warnings == []


def test_unknown_labels_are_counted_in_one_warning():
    with pytest.warns(Tame3DWarning, match="3 of 4 objects .*'obj', 'stuhl'"):
        warn_unknown_labels(["chair", "obj", "obj", "stuhl"], {"chair"}.__contains__)


def test_a_room_is_recognised_renamed_reordered_and_rounded():
    def rounded(digits):
        return moved(OBJECTS[::-1], lambda *xyz: tuple(round(value, digits) for value in xyz))

    sofa, chair = OBJECTS[3:5]
    exchanged = [replace(sofa, center=chair.center), replace(chair, center=sofa.center)]
    rooms = {
        "coarse": rounded(1),
        "fine": rounded(2),
        "lifted": moved(OBJECTS, lambda x, y, z: (x, y, z + 2), lambda *xyz: xyz),
        "nudged": [*OBJECTS[:3], replace(sofa, center=(-1.117, -1.5, 0.4)), *OBJECTS[4:]],
        "rearranged": [*OBJECTS[:3], *exchanged, *OBJECTS[5:]],
        "empty": [],
    }
    signatures = {name: room_signature(Scene(name, objects)) for name, objects in rooms.items()}
    copies = find_copies(signatures, {"den": room_signature(Scene("den", OBJECTS)), "void": []})
    assert list(copies) == [("coarse", "den"), ("fine", "den"), ("lifted", "den")]
