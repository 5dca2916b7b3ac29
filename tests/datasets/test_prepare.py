import io
import json
import pickle

import numpy as np
import pytest

from tame3d.datasets.sqa3d.prepare import Masks, prepare_tables
from tame3d.errors import InputError
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.readers.pickled_arrays import read_pickled_array
from tame3d.readers.scenes.files import SceneFolder
from tests.readers.scans import alignment, surface, write_scan

NAME = "scene0001_00"
ROOM = Scene(
    NAME,
    (
        SceneObject("0", "table", (-1, 0, 0.4), (1.2, 0.8, 0.8), (120, 80, 40)),
        SceneObject("1", "chair", (2, 1, 0.45), (0.5, 0.5, 0.9), (10, 20, 200)),
    ),
)


def npy(body):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|O", "fortran_order": False, "shape": (1,)}
    )
    return header.getvalue() + body


@pytest.fixture
def clone(tmp_path):
    data = tmp_path / "Transcrib3D" / "data"
    for kind, colour, more in (
        ("objects_info", "avg_rgba", {}),
        ("objects_info_3dvista_200c_wof", "median_rgba", {"score": np.float64(0.87654)}),
    ):
        boxes = [
            {"id": int(o.id), "label": o.label, colour: [*o.color, 255], "obb": None, **more}
            | {"center_position": list(np.array(o.center)), "size": list(np.array(o.size))}
            for o in ROOM.objects
        ]
        (folder := data / "scannet_object_info" / kind).mkdir(parents=True)
        body = pickle.dumps(np.array(boxes), protocol=3)
        (folder / f"{kind}_{NAME}.npy").write_bytes(npy(body))
    (data / "scannet_scene_info").mkdir()
    numbers = " ".join(map(str, alignment(90, (5, -3, 0)).ravel()))
    (data / "scannet_scene_info" / f"{NAME}.txt").write_text(f"axisAlignment = {numbers} \n")
    return data.parent


def read(folder):
    return SceneFolder.open(folder, [NAME]).read(NAME)


def test_a_clone_gives_both_tables_with_a_centre_from_its_boxes(clone, tmp_path):
    assert prepare_tables(clone, tmp_path / "out") == {"oracle": 1, "predicted": 1}
    oracle, predicted = (read(tmp_path / "out" / kind) for kind in ("oracle", "predicted"))
    assert oracle.scene.objects == ROOM.objects
    assert [item.score for item in predicted.scene.objects] == [0.8765, 0.8765]
    assert oracle.frame == predicted.frame
    assert oracle.frame.mesh_center_source == "boxes"
    assert oracle.frame.mesh_center == pytest.approx((3.425, 4.675, 0.45))


def test_preparing_again_is_harmless_but_other_tables_are_kept(clone, tmp_path):
    folders = (clone / "data", tmp_path / "out")
    prepare_tables(*folders)
    prepare_tables(*folders)
    (mine := tmp_path / "out" / "oracle" / f"{NAME}.json").write_text("mine")
    with pytest.raises(InputError, match="holds something else"):
        prepare_tables(*folders)
    assert mine.read_text() == "mine"
    with pytest.raises(InputError, match="neither a clone"):
        prepare_tables(tmp_path / "out", tmp_path / "more")


def test_scans_and_masks_give_tables_with_the_centre_of_the_mesh(tmp_path):
    pytest.importorskip("trimesh")
    write_scan(tmp_path / "scans", ROOM)
    (masks := tmp_path / "masks").mkdir()
    xyz, _, index = surface(ROOM)
    np.savetxt(masks / "chair.txt", index == 1, fmt="%d")
    (masks / f"{NAME}.txt").write_text("chair.txt 5 0.1\n")
    (labels := tmp_path / "labels.tsv").write_text("id\traw_category\n5\tstool\n")
    prepare_tables(tmp_path / "scans", tmp_path / "out", Masks(masks, labels, "id"))
    table = json.loads((tmp_path / "out" / "predicted" / f"{NAME}.json").read_text())
    assert [(o["label"], o["center"], o["score"]) for o in table["objects"]] == [
        ("stool", [2, 1, 0.45], 0.1)
    ]
    raw = (xyz - alignment()[:3, 3]) @ alignment()[:3, :3]
    frame = read(tmp_path / "out" / "oracle").frame
    assert frame.mesh_center_source == "mesh"
    assert frame.mesh_center == pytest.approx((raw.min(axis=0) + raw.max(axis=0)) / 2, abs=1e-3)


@pytest.mark.parametrize(
    "body",
    [
        pickle.dumps(np.array([print], dtype=object), protocol=3),
        b"\x80\x03cnumpy\nndarray\nJ\xff\xff\xff\x7f\x85R.",  # ndarray(2**31)
        b"\x80\x03Nr\xff\xff\xff\xff.",  # a memo of 2**32 entries
        b"\x80\x03X\xff\xff\xff\x7fshort.",
        b"\x80\x04\x8e" + b"\xff" * 7 + b"\x0f.",
        b"\x80\x03}N" + b"\x85" * 10_000 + b"Ns.",  # a key of nested tuples
        b"\x80\x03](",
        b"",
    ],
    ids=["name", "array", "memo", "text", "bytes", "nest", "cut", "empty"],
)
def test_a_pickle_that_is_not_plain_boxes_is_refused(tmp_path, body):
    (path := tmp_path / "boxes.npy").write_bytes(npy(body))
    with pytest.raises(InputError, match="not a plain array"):
        read_pickled_array(path)
