"""Reads a folder of posed RGB-D frames in one of three common layouts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from tame3d.errors import InputError, warn
from tame3d.geometry.frames import Floats
from tame3d.geometry.photograph import Intrinsics, Photograph
from tame3d.geometry.pinhole import Singles
from tame3d.readers.frames.conventions import check_conventions
from tame3d.readers.tables import read_text
from tame3d.records.hashes import digest, file_checksum

GRAVITY_FILE = "gravity-direction.txt"

_NO_READING = (0, 65535)
_WINDOWS_NOT_FINITE = re.compile(r"\S*#(INF|IND|QNAN)\S*")  # as older ScanNet exports have them


@dataclass(frozen=True)
class _Layout:
    """The paths of a frame's files, with {} for its name, and those of the intrinsics."""

    name_pattern: str
    colors: tuple[str, ...]
    depth: str
    pose: str
    color_intrinsics: str
    depth_intrinsics: str | None = None  # by default, depth is registered to colour

    def find_names(self, folder: Path) -> list[str]:
        """Return the name of each frame that has any file, in the order of their numbers."""
        names = set()
        for template in (*self.colors, self.depth, self.pose):
            suffix = template.partition("{}")[2]
            files = folder.glob(template.format("*"))
            names |= {file.name.removesuffix(suffix) for file in files}
        numbered = filter(re.compile(self.name_pattern).fullmatch, names)
        return sorted(numbered, key=lambda name: (len(name), name))


_LAYOUTS = (
    _Layout(r"\d+", ("{}.jpg",), "{}.png", "{}.txt", "intrinsic.txt"),
    _Layout(
        r"\d+",
        ("color/{}.jpg", "color/{}.png"),
        "depth/{}.png",
        "pose/{}.txt",
        "intrinsic/intrinsic_color.txt",
        "intrinsic/intrinsic_depth.txt",
    ),
    _Layout(
        r"frame-\d+",
        ("{}.color.jpg", "{}.color.png"),
        "{}.depth.png",
        "{}.pose.txt",
        "camera-intrinsics.txt",
    ),
)


@dataclass(frozen=True)
class FrameFiles:
    color: Path
    depth: Path
    pose: Path


@dataclass(frozen=True)
class FrameFolder:
    """The files of one sequence. It holds only paths, so it is cheap to send to a worker."""

    path: Path
    files: dict[str, FrameFiles]  # by the frame's name, in the order of capture
    color_intrinsics: Path
    depth_intrinsics: Path | None

    @classmethod
    def open(cls, path: Path) -> "FrameFolder":
        """Recognise the layout, and check that no file is missing."""
        if not path.is_dir():
            raise InputError(f"{path} is not a folder of frames")
        layout = max(_LAYOUTS, key=lambda layout: len(layout.find_names(path)))
        if not (names := layout.find_names(path)):
            raise InputError(
                f"{path} holds no frames. A frame is 00012.jpg with 00012.png and 00012.txt; "
                "color/12.jpg with depth/12.png and pose/12.txt; or frame-000012.color.jpg with "
                "frame-000012.depth.png and frame-000012.pose.txt"
            )

        def find(what: str, *options: str, name: str = "") -> Path:
            paths = [path / option.format(name) for option in options]
            if found := next(filter(Path.is_file, paths), None):
                return found
            raise InputError(f"{paths[0]} is missing; it should hold {what}")

        files = {
            name: FrameFiles(
                find("the frame's colour image", *layout.colors, name=name),
                find("the frame's depth", layout.depth, name=name),
                find("the frame's pose", layout.pose, name=name),
            )
            for name in names
        }
        what = "the camera's intrinsics, as a 3×3 or 4×4 matrix"
        depth_intrinsics = find(what, layout.depth_intrinsics) if layout.depth_intrinsics else None
        return cls(path, files, find(what, layout.color_intrinsics), depth_intrinsics)

    def read(self) -> tuple[Photograph, ...]:
        """Return the frames that have a pose, in the poses' own world frame."""
        first = next(iter(self.files.values()))
        color = _read_intrinsics(self.color_intrinsics, first.color)
        if self.depth_intrinsics:
            depth = _read_intrinsics(self.depth_intrinsics, first.depth)
        else:
            depth = color.resized(_image_size(first.depth))
        return tuple(
            Photograph(
                name=name,
                camera_to_world=pose,
                color_intrinsics=color,
                depth_intrinsics=depth,
                read_color=partial(_read_color, files.color, color.size_px),
                read_depth_m=partial(_read_depth_m, files.depth, depth.size_px),
            )
            for name, files in self.files.items()
            if (pose := _read_pose(files.pose)) is not None
        )

    def read_checked(self) -> tuple[Photograph, ...]:
        """Read the frames, check their units and conventions, and warn of lost poses."""
        photographs = self.read()
        if not photographs:
            raise InputError(f"{self.path}: tracking was lost in every frame; no pose is finite")
        if lost := len(self.files) - len(photographs):
            warn(f"{self.path.name}: skipped {lost} of {len(self.files)} frames with a lost pose.")
        check_conventions(photographs, self.path)
        return photographs

    def read_gravity(self) -> Floats | None:
        """Return the direction of gravity in the poses' world frame, if the folder states it."""
        if not (path := self.path / GRAVITY_FILE).is_file():
            return None
        gravity = _read_numbers(path)
        if gravity.size != 3 or not 0 < np.linalg.norm(gravity) < np.inf:
            raise InputError(f"{path} must hold the direction of gravity, as three numbers")
        return gravity

    def checksum(self) -> str:
        paths = [path for files in self.files.values() for path in vars(files).values()]
        paths += filter(None, (self.color_intrinsics, self.depth_intrinsics))
        return digest([file_checksum(path) for path in paths])


def _read_numbers(path: Path) -> Floats:
    words = _WINDOWS_NOT_FINITE.sub("nan", read_text(path)).split()
    try:
        return np.array(words, dtype=float)
    except ValueError as error:
        raise InputError(f"{path} must hold only numbers and spaces: {error}") from error


def _read_pose(path: Path) -> Floats | None:
    """Read a camera-to-world matrix, or return None if tracking was lost."""
    numbers = _read_numbers(path)
    if numbers.size != 16:
        raise InputError(f"{path} has {numbers.size} numbers, but a pose is a 4×4 matrix")
    pose = numbers.reshape(4, 4)
    if not (np.isfinite(pose).all() and pose[:3].any()):
        return None
    if not np.allclose(pose[3], (0, 0, 0, 1), atol=1e-3):
        raise InputError(f"{path}: a pose's last row must be 0 0 0 1. Is the matrix transposed?")
    rotation = pose[:3, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise InputError(f"{path}: the pose scales or mirrors; it must only rotate and translate")
    return pose


def _read_intrinsics(path: Path, image: Path) -> Intrinsics:
    numbers = _read_numbers(path)
    if numbers.size not in (9, 16):
        raise InputError(f"{path} has {numbers.size} numbers, but intrinsics are 3×3 or 4×4")
    matrix = numbers.reshape(3 if numbers.size == 9 else 4, -1)
    (focal_x, _, center_x), (_, focal_y, center_y) = matrix[:2, :3].tolist()
    if not (np.isfinite(matrix).all() and min(focal_x, focal_y) > 0) or matrix[2, :2].any():
        raise InputError(f"{path}: intrinsics must have the rows fx 0 cx, 0 fy cy and 0 0 1")
    width, height = _image_size(image)
    if max(abs(center_x / width - 0.5), abs(center_y / height - 0.5)) > 0.1:
        raise InputError(
            f"{path}: these intrinsics are for an image of about {2 * center_x:.0f}×"
            f"{2 * center_y:.0f} pixels, but {image.name} is {width}×{height}"
        )
    return Intrinsics((focal_x, focal_y), (center_x, center_y), (width, height))


@contextmanager
def _open_image(path: Path, size_px: tuple[int, int] | None = None) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if size_px not in (None, image.size):
                raise InputError(f"{path} has the size {image.size}, and the first frame {size_px}")
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from error


def _image_size(path: Path) -> tuple[int, int]:
    with _open_image(path) as image:
        return image.size


def _read_color(path: Path, size_px: tuple[int, int]) -> Image.Image:
    with _open_image(path, size_px) as image:
        return image.convert("RGB")


def _read_depth_m(path: Path, size_px: tuple[int, int]) -> Singles:
    with _open_image(path, size_px) as image:
        if not image.mode.startswith("I"):
            raise InputError(
                f"{path} has 8 bits a channel; depth must be a 16-bit grey PNG in millimetres"
            )
        depths_mm = np.asarray(image, dtype=np.float32)
    return np.where(np.isin(depths_mm, _NO_READING), np.nan, depths_mm / 1000)
