import math
from collections import Counter

import pytest

from tame3d.errors import InputError
from tame3d.readers.scenes.files import read_scene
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
