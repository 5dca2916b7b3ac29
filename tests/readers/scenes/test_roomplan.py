import math
from collections import Counter

import pytest
from shapely import Polygon

from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.readers.scenes.checks import check_poses
from tame3d.readers.scenes.files import read_scene
from tame3d.readers.scenes.reading import select_storey
from tame3d.records.run_folder import StoredScene
from tests.readers.scans import write_json

pytestmark = pytest.mark.filterwarnings("error::tame3d.errors.Tame3DWarning")


def item(category, center, dimensions, turn_deg=0, details=None, **more):
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    return {
        "category": {category: details or {}},
        "dimensions": dimensions,
        "transform": [cos, 0, -sin, 0, 0, 1, 0, 0, sin, 0, cos, 0, *center, 1],
        "confidence": {"low": {}},
        **more,
    }


FLOOR_TRANSFORM = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1.4, 0, 1]
FLAT = {
    "objects": [
        item("sofa", (-2, -1, 1.5), (2, 0.8, 0.9), 30),
        item("storage", (0.4, -0.9, -1), (0.6, 1, 0.4), attributes={"StorageType": "shelf"}),
        item("washerDryer", (3, -1, 1), (0.6, 0.8, 0.6)),
    ],
    "walls": [item("wall", (0, -0.15, 0), (4, 2.5, 0), 90)],
    "doors": [item("door", (0, -0.4, 1), (0.9, 2, 0), 90, {"isOpen": True})],
    "floors": [item("floor", (0, 0, 0), (8, 4, 0)) | {"transform": FLOOR_TRANSFORM}],
    "sections": [
        {"label": "livingRoom", "center": [-1, 0, 0]},
        {"label": "kitchen", "center": [3, 0, 0]},
    ],
}


def objects_of(tmp_path, content):
    return {o.label: o for o in read_scene(write_json(tmp_path / "flat.json", content)).objects}


@pytest.mark.parametrize("floors", [FLAT["floors"], []])
def test_boxes_are_turned_to_z_up_and_stand_on_zero(tmp_path, floors):
    sofa = objects_of(tmp_path, FLAT | {"floors": floors})["sofa"]
    assert sofa.center == pytest.approx((-2, -1.5, 0.4))
    assert (sofa.size, sofa.yaw_deg, sofa.score) == ((2, 0.9, 0.8), 30, None)


def test_the_floor_lies_flat_and_a_door_says_whether_it_is_open(tmp_path):
    objects = objects_of(tmp_path, FLAT)
    assert objects["floor"].size == (8, 4, 0)
    assert (objects["door"].is_open, objects["sofa"].is_open) == (True, None)


def test_an_object_is_in_the_section_on_its_side_of_the_wall(tmp_path):
    assert {label: o.section for label, o in objects_of(tmp_path, FLAT).items()} == {
        **dict.fromkeys(["sofa", "door", "wall"], "living room"),
        **dict.fromkeys(["shelf", "washing machine"], "kitchen"),
        "floor": None,
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transform": [1, 0, 0, 2, 0, 1, 0, 1, 0, 0, 1, 3, 0, 0, 0, 1]}, "column by column"),
        ({"dimensions": [2, 1]}, r"objects\.0\.dimensions"),
        ({"dimensions": [200, 80, 90]}, "times their usual size"),
    ],
)
def test_a_faulty_item_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        objects_of(tmp_path, FLAT | {"objects": [FLAT["objects"][0] | change]})


def test_a_real_export_opens(real_data):
    if not (path := real_data / "own_rooms" / "CapturedRoom.json").exists():
        pytest.skip("no RoomPlan export beside the data")
    objects = read_scene(path).objects
    counts = Counter(o.label for o in objects)
    assert (len(objects), counts["sofa"], counts["stool"], counts["door"]) == (32, 2, 2, 3)
    assert {o.section for o in objects if o.label == "sofa"} == {"living room"}
    fridge = next(o for o in objects if o.label == "refrigerator")
    assert fridge.section == "kitchen"
    assert fridge.center[2] == pytest.approx(fridge.size[2] / 2, abs=0.01)


def test_the_scene_lists_what_roomplan_can_name_and_keeps_width_and_depth(tmp_path):
    scene = read_scene(write_json(tmp_path / "flat.json", FLAT))
    assert "dishwasher" in scene.listed_labels
    assert "book" not in scene.listed_labels
    assert {o.label for o in scene.objects} <= set(scene.listed_labels)
    assert {o.label for o in scene.objects if not o.is_oriented} == {"floor"}


def test_an_l_shaped_floor_keeps_its_outline(tmp_path):
    corners = [(-4, -3), (4, -3), (4, 0), (0, 0), (0, 3), (-4, 3)]
    floor = FLAT["floors"][0] | {"polygonCorners": [[x, y, 0] for x, y in corners]}
    outline = objects_of(tmp_path, FLAT | {"floors": [floor]})["floor"].outline
    assert list(outline) == corners
    assert Polygon(outline).area == 36


def test_an_l_shaped_sofa_is_one_object(tmp_path):
    main = item("sofa", (-2, -1, 0), (2, 0.8, 1), attributes={"SofaType": "lShaped"})
    part = item("sofa", (-1.5, -1, 1), (1, 0.8, 1), attributes={"SofaType": "lShapedExtension"})
    tucked_in = item("chair", (-2, -1, 0.5), (0.5, 0.8, 0.5), parentIdentifier="A")
    objects = [part | {"parentIdentifier": "A"}, main | {"identifier": "A"}, tucked_in]
    scene = read_scene(write_json(tmp_path / "flat.json", FLAT | {"objects": objects}))
    sofa, chair = scene.objects[:2]
    assert (sofa.size, sofa.center[:2], chair.label) == ((2, 2, 0.8), (-2, -0.5), "chair")
    assert Polygon(sofa.outline).area == pytest.approx(3)


def test_each_storey_has_its_own_objects_and_floor(tmp_path):
    bed = item("bed", (2, 1.9, 1), (1.6, 0.6, 2), story=1)
    house = read_scene(write_json(tmp_path / "a.json", FLAT | {"objects": [*FLAT["objects"], bed]}))
    assert "bed" not in {o.label for o in select_storey(house).objects}
    (upstairs,) = select_storey(house, 1).objects
    assert upstairs.center == pytest.approx((2, -1, 0.3))
    with pytest.raises(InputError, match=r"no storey 2; it has \[0, 1\]"):
        select_storey(house, 2)
    with pytest.raises(InputError, match="several storeys"):
        check_poses(house, {"question 1": Pose(0, 0, 0)})


def test_a_stored_scene_keeps_every_field(tmp_path):
    floor = FLAT["floors"][0] | {"polygonCorners": [[-4, -2, 0], [4, -2, 0], [0, 2, 0]]}
    scene = read_scene(write_json(tmp_path / "flat.json", FLAT | {"floors": [floor]}))
    stored = StoredScene(scene_id="copy", objects=scene.objects, classes=scene.listed_labels)
    (path := tmp_path / "copy.json").write_text(stored.model_dump_json(), encoding="utf-8")
    copy = read_scene(path)
    assert (copy.objects, copy.listed_labels) == (scene.objects, scene.listed_labels)
