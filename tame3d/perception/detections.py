"""2D detections: a user's file of them, and the file that lets a stopped detector resume."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from PIL.Image import Image
from pydantic import model_validator

from tame3d.errors import InputError, warn
from tame3d.geometry.photograph import Photograph
from tame3d.readers.cells import Id, Label, Share
from tame3d.readers.frames.files import FrameFolder
from tame3d.readers.tables import Row, read_rows
from tame3d.records.hashes import file_checksum
from tame3d.records.record import Record
from tame3d.records.storage import read_lines, read_record, write_json, write_text

_SAVE_EVERY_S = 10.0
_COVERED_SHARE = 0.6  # a file with boxes in fewer of the frames was made from a sample of them
_MANY_BOXES = 30  # so many do not all lie in the top left quarter by chance


class Detection(Row):
    key = None
    frame: Id
    label: Label
    score: Share
    box: tuple[float, float, float, float]  # xmin, ymin, xmax, ymax, in the colour image's pixels

    @model_validator(mode="after")
    def _has_ordered_corners(self) -> Self:
        if self.box[2] < self.box[0] or self.box[3] < self.box[1]:
            raise ValueError("box must be xmin, ymin, xmax, ymax, not a corner with a size")
        return self


@dataclass(frozen=True)
class Detections:
    rows: list[Detection]
    classes: list[str]  # all that the detector can name, whether or not it found any
    frames: set[str]  # those that it was run on; in any other, no box is not a miss


class FrameDetector(Protocol):
    @property
    def classes(self) -> list[str]: ...

    def detect(self, frame: str, image: Image) -> list[Detection]: ...


class _Progress(Record):
    """What a file of detections covers. A frame without detections appears only here."""

    model: str
    classes: list[str] = []
    checksums: dict[str, str] = {}  # of each finished frame's colour image


def read_detections(path: Path, folder: FrameFolder, size_px: tuple[int, int]) -> Detections:
    """Read a user's detections for these frames, whose colour images have the given size."""
    names = {_frame_key(name): name for name in folder.files}
    given = read_rows(path, Detection)
    rows = [
        row.model_copy(update={"frame": names[key]})
        for row in given
        if (key := _frame_key(row.frame)) in names
    ]
    if not rows:
        raise InputError(
            f"{path} names no frame of {folder.path}: it has {given[0].frame!r}, "
            f"where the folder has {next(iter(folder.files))!r}"
        )
    if ignored := len(given) - len(rows):
        warn(f"{path.name}: ignored {ignored:,} detections of frames that the folder lacks.")
    right, bottom = (max(row.box[edge] for row in rows) for edge in (2, 3))
    reach = max(right / size_px[0], bottom / size_px[1])
    if max(right, bottom) <= 2 or reach > 1.2 or (reach < 0.55 and len(rows) >= _MANY_BOXES):
        raise InputError(
            f"{path}: the boxes reach to ({right:g}, {bottom:g}), but they must be in pixels of "
            f"the colour images, which are {size_px[0]}×{size_px[1]}"
        )
    classes, frames = {row.label for row in given}, {row.frame for row in rows}
    if _progress_path(path).is_file():
        progress = read_record(_progress_path(path), _Progress)
        classes, frames = classes | set(progress.classes), frames | progress.checksums.keys()
    elif len(frames) > _COVERED_SHARE * len(folder.files):
        frames = set(folder.files)
    return Detections(rows, sorted(classes), frames)


def detect_frames(
    folder: FrameFolder,
    photographs: Sequence[Photograph],
    model: str,
    load_detector: Callable[[str], FrameDetector],
    path: Path,
    track: Callable[[Sequence[Photograph]], Iterable[Photograph]] = iter,
) -> Detections:
    """Detect objects in the frames that `path` does not cover yet, and keep the results there."""
    checksums = {each.name: file_checksum(folder.files[each.name].color) for each in photographs}
    progress = _read_progress(path, model)
    done = dict(progress.checksums.items() & checksums.items())
    stored = read_lines(path, Detection) if done else ()
    rows = [row for row in stored if row.frame in done]
    if not (remaining := [each for each in photographs if each.name not in done]):
        return Detections(rows, progress.classes, set(done))
    detector = load_detector(model)

    def save_progress() -> None:
        content = _Progress(model=model, classes=detector.classes, checksums=done)
        write_json(_progress_path(path), content.model_dump())

    def save() -> None:
        # In this order, a kill between the two costs some frames again and loses none.
        write_text(path, "".join(f"{row.model_dump_json()}\n" for row in rows), durably=True)
        save_progress()

    save_progress()
    saved_at = time.monotonic()
    try:
        for photograph in track(remaining):
            rows += detector.detect(photograph.name, photograph.read_color())
            done[photograph.name] = checksums[photograph.name]
            if time.monotonic() - saved_at > _SAVE_EVERY_S:
                save()
                saved_at = time.monotonic()
    finally:
        save()
    return Detections(rows, detector.classes, set(done))


def _read_progress(path: Path, model: str) -> _Progress:
    if not path.exists():
        return _Progress(model=model)
    if _progress_path(path).is_file():
        progress = read_record(_progress_path(path), _Progress)
        if progress.model == model:
            return progress
    raise InputError(
        f"{path} holds detections that {model} did not make. "
        "Use them with task.detections, or choose another task.output"
    )


def _progress_path(path: Path) -> Path:
    return path.with_suffix(".progress")


def _frame_key(name: str) -> str:
    """Match `00012`, `00012.jpg` and the number 12, and `frame-000012` with its `.color`."""
    return Path(name).name.partition(".")[0].removeprefix("frame-").lstrip("0")
