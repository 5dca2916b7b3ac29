import math
from collections import Counter

import pytest

from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.records.hashes import config_hash, require_same, source_digest
from tame3d.records.splits import Splits, assign_folds, group_spellings, room_of
from tame3d.records.storage import read_lines, write_json
from tame3d.records.trajectory import Trajectory

SCANS = [f"scene{room:04}_{scan:02}" for room in range(10) for scan in range(2)]


def test_two_scans_of_one_room_in_two_splits_are_refused_by_name():
    with pytest.raises(MismatchError, match="scene0011"):
        Splits(scenes={"development": ["scene0011_00"], "test": ["scene0011_01"]})


def test_only_scannet_ids_lose_their_suffix():
    assert room_of("flat_01") != room_of("flat_02")


@pytest.mark.parametrize(
    "name",
    ["scannet/scene0011_00", "scene0011_01.pth", r"C:\val\Scene0011_02_vh_clean.ply", "scene0011"],
)
def test_a_scannet_room_is_recognised_inside_a_path(name):
    assert room_of(name) == "scene0011"


@pytest.mark.parametrize("other", ["Room 7", "room_007", "room-7.ply", "./room_7/", "room_7.0"])
def test_two_spellings_of_a_name_are_one_room(other):
    with pytest.warns(Tame3DWarning, match="count as one"):
        groups = group_spellings(["room_7", other, "room_70", "room_7.5", "attic/room_7"])
    assert [{*pair} for pair in groups.items()] == [{"room_7", other}]
    with pytest.raises(MismatchError, match="in both calibration and test"):
        Splits(scenes={"calibration": ["room_7"], "test": [other]})


def test_a_stored_run_that_split_a_room_in_two_still_opens():
    scenes = {"calibration": ["a/scene0011_00"], "test": ["a/scene0011_01"]}
    assert Splits.from_stored({"config_hash": "0", "scenes": scenes}).rooms("test") == {"scene0011"}


def test_folds_are_even_and_depend_only_on_the_rooms_and_the_seed():
    folds = assign_folds(SCANS, 3, seed=1)
    assert sorted(Counter(folds.values()).values()) == [6, 7, 7]
    assert folds == assign_folds(SCANS[::-1] * 2, 3, seed=1) != assign_folds(SCANS, 3, seed=2)


def test_a_redrawn_split_is_the_one_a_fresh_run_would_draw():
    first, second = (Splits.draw(["den"], SCANS, 4, seed) for seed in (1, 2))
    assert first != second
    assert first.redrawn(2) == second
    assert len(second.scenes["calibration"]) == 8


def test_config_hash_ignores_only_what_cannot_change_a_result():
    base = {"seed": 0, "workers": 1, "backend": {"samples": 8, "base_url": "a"}}
    same = {"workers": 2, "backend": {"base_url": "b", "samples": 8}, "seed": 0}
    assert config_hash(base) == config_hash(same) != config_hash(base | {"seed": 1})


def test_source_digest_ignores_place_and_line_endings(tmp_path):
    files = {"a.py": b"x = 1\n", "b.py": b"x = 1\r\n", "c.py": b"x = 2\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    unix, windows, edited = (source_digest([tmp_path / name]) for name in files)
    assert unix == windows != edited


def test_a_refusal_names_the_parts_that_differ():
    with pytest.raises(MismatchError, match=r"pose\.name \(oracle there, noisy here\)$"):
        require_same(
            {"pose": {"name": "oracle"}, "n": 1}, {"pose": {"name": "noisy"}, "n": 1}, "no"
        )


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "metrics.json"
    write_json(path, {"rate": 0.5})
    with pytest.raises(ValueError, match="JSON"):
        write_json(path, {"rate": math.nan})
    assert "0.5" in path.read_text(encoding="utf-8")
    assert list(tmp_path.iterdir()) == [path]


def test_a_cut_off_line_is_named(tmp_path):
    path = tmp_path / "test.jsonl"
    path.write_text('{"question_id": "1", "sce', encoding="utf-8")
    with pytest.raises(InputError, match=r"test\.jsonl, line 1"):
        list(read_lines(path, Trajectory))
