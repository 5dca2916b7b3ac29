import errno
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tame3d.backends.recording import Responses, recorded_lines
from tame3d.errors import InputError, RunStoppedError


def never():
    raise AssertionError("asked again")


def keys_in(path):
    return [line["key"] for line in recorded_lines(path)]


def test_a_half_written_last_line_is_asked_again_and_the_rest_is_kept(tmp_path):
    first = Responses(tmp_path)
    for key in "ab":
        first.fetch("room", key, lambda: {"said": 1})
    path = tmp_path / "room.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    resumed = Responses(tmp_path)
    assert resumed.fetch("room", "a", never) == {"said": 1}
    assert resumed.fetch("room", "b", lambda: {"said": 2}) == {"said": 2}
    assert keys_in(path) == ["a", "b"]


def test_a_damaged_line_is_named(tmp_path):
    (tmp_path / "room.jsonl").write_bytes(b"{\n")
    with pytest.raises(InputError, match=r"room\.jsonl, line 1"):
        Responses(tmp_path).fetch("room", "a", never)


def test_a_full_disk_stops_the_run_and_leaves_no_half_line(tmp_path, monkeypatch):
    class NearlyFull(io.FileIO):
        full = False

        def write(self, data):
            if self.full:
                raise OSError(errno.ENOSPC, "No space left on device")
            self.full = True
            return super().write(data[:10])

    responses = Responses(tmp_path)
    responses.fetch("room", "a", dict)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda path, mode, buffering: NearlyFull(path, mode))
        with pytest.raises(RunStoppedError, match="No space left"):
            responses.fetch("room", "b", dict)
    responses.fetch("room", "c", dict)
    assert keys_in(tmp_path / "room.jsonl") == ["a", "c"]


def test_threads_record_each_key_once(tmp_path):
    responses = Responses(tmp_path)
    with ThreadPoolExecutor(8) as threads:
        got = list(
            threads.map(
                lambda i: responses.fetch("room", str(i // 4), lambda: {"i": i}), range(200)
            )
        )
    assert got == [responses.fetch("room", str(i // 4), never) for i in range(200)]
    assert len(keys_in(tmp_path / "room.jsonl")) == 50


def test_what_an_earlier_run_serves_is_copied_with_its_producers_hash(tmp_path):
    Responses(tmp_path / "old", "old hash").fetch("a/b", "key", lambda: {"said": 1})
    responses = Responses(tmp_path / "new", "new hash", [tmp_path / "old"])
    assert responses.fetch("a/b", "key", never) == {"said": 1}
    [path] = (tmp_path / "new").iterdir()
    assert [line["config_hash"] for line in recorded_lines(path)] == ["old hash"]
