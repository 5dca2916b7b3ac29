import shutil

import numpy as np
import pytest
from PIL import Image

from tame3d.errors import InputError, Tame3DWarning
from tame3d.readers.frames.files import FrameFolder
from tests.perception.capture import LAYOUTS, POSES, write_frames

pytestmark = pytest.mark.filterwarnings("error")


def read(folder):
    photographs = FrameFolder.open(folder).read_checked()
    for photograph in photographs:
        photograph.read_color(), photograph.read_depth_m()
    return photographs


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("frames"))


@pytest.fixture
def frames(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "frames")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_frames_in_order_and_their_points_in_the_world(layout, tmp_path):
    photographs = read(write_frames(tmp_path, layout))
    headings = [round(each.pose.heading_deg) % 360 for each in photographs]
    assert headings == [pose.heading_deg for pose in POSES]
    points = photographs[0].points_world(80)  # it faces the refrigerator, and the wall behind
    assert np.nanmin(points[..., 2]) == pytest.approx(0, abs=0.02)
    assert np.nanmax(points[..., 0]) == pytest.approx(2.95, abs=0.02)


def test_frames_with_a_lost_pose_are_skipped_and_counted(frames):
    for name, word in {"00002": "-inf", "00003": "nan", "00004": "-1.#INF", "00005": "0"}.items():
        (frames / f"{name}.txt").write_text(f"{word} " * 16)
    with pytest.warns(Tame3DWarning, match="skipped 4 of 18 frames with a lost pose"):
        assert [each.name for each in read(frames)][:3] == ["00000", "00001", "00006"]


def test_both_codes_for_no_reading_give_no_depth(frames):
    Image.fromarray(np.uint16([[0, 65535, 1500, 1500] * 40] * 120)).save(frames / "00000.png")
    depths_m = FrameFolder.open(frames).read()[0].read_depth_m()
    np.testing.assert_array_equal(depths_m[0, :3], [np.nan, np.nan, 1.5])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"change_pose": np.linalg.inv}, "seem to be world-to-camera; invert them[^.]*$"),
        ({"change_pose": lambda pose: pose * [1, -1, -1, 1]}, r"\+y up and -z forward"),
        ({"change_pose": np.transpose}, "transposed"),
        ({"change_pose": lambda pose: pose * [-1, 1, 1, 1]}, "scales or mirrors"),
        ({"change_pose": lambda pose: pose + np.inf}, "lost in every frame"),
        ({"change_pose": lambda p: p * [*[[1, 1, 1, 1000]] * 3, [1] * 4]}, "poses .* millimetres"),
        ({"units_per_m": 5000}, "depth seems to be in fifths of a millimetre"),
        ({"units_per_m": 100}, "depth seems to be in centimetres"),
        ({"units_per_m": 1}, "in metres"),
        ({"units_per_m": 0}, "no readings"),
    ],
)
def test_another_convention_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read(write_frames(tmp_path, **changes))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("intrinsic.txt", None, "intrinsic.txt is missing; it should hold the camera's intrinsics"),
        ("intrinsic.txt", "114 0 80 0 114 60 0 0 1", "about 160×120 pixels, but 00000.jpg is 320"),
        ("intrinsic.txt", "228 0 0 0 228 0 160 120 1", "must have the rows fx 0 cx"),
        ("intrinsic.txt", "228 228 160 120", "has 4 numbers"),
        ("00007.png", None, "00007.png is missing; it should hold the frame's depth"),
        ("00007.txt", "1 0 0 x", "00007.txt must hold only numbers"),
        ("00007.jpg", "not a picture", "cannot read the image .*00007.jpg"),
        ("00007.png", Image.new("L", (160, 120)), "00007.png has 8 bits"),
        ("00007.jpg", Image.new("RGB", (64, 48)), r"00007.jpg has the size \(64, 48\)"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(frames, name, content, cause):
    (frames / name).unlink()
    if isinstance(content, str):
        (frames / name).write_text(content)
    elif content:
        content.save(frames / name)
    with pytest.raises(InputError, match=cause):
        read(frames)


def test_a_folder_without_frames_gets_the_layouts(tmp_path):
    with pytest.raises(InputError, match=r"holds no frames.*color/12\.jpg"):
        read(tmp_path)
