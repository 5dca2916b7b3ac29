"""The development, calibration and test splits, and the grouping of scenes into rooms."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from tame3d.errors import MismatchError, warn
from tame3d.records.record import JsonObject, Record
from tame3d.records.seeds import derive_seed, rng_for

Split: TypeAlias = Literal["development", "calibration", "test", "test_shifted"]

_SCANNET_ROOM = re.compile(r"(?<![a-z])scene\d{4}(?=_\d\d(?!\d)|$)", re.IGNORECASE)
# The last alternative is what a spreadsheet adds to a whole number.
_SUFFIX = re.compile(r"\.(?:ply|pth?|np[yz]|jsonl?|csv|txt|obj|gl(?:b|tf)|usdz|bin|pkl|mp4|0)$")
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_SEPARATORS = re.compile(r"[\s_-]+")


def room_of(scene_id: str) -> str:
    """Return a scene's room: the scene itself, unless its id contains a ScanNet scan's name.

    `scene0011_00`, `scannet/scene0011_01` and `scene0011_00.pth` are all room `scene0011`.
    """
    match = _SCANNET_ROOM.search(scene_id)
    return match[0].lower() if match else scene_id


def normalise_room_name(room: str) -> str:
    """Remove what varies when people type one name: case, separators, zeros, a file's suffix."""
    name = unicodedata.normalize("NFKC", room).casefold().strip().replace("\\", "/")
    name = _SUFFIX.sub("", name.removeprefix("./").rstrip("/"))
    return _SEPARATORS.sub(" ", _LEADING_ZEROS.sub("", name))


def group_spellings(scene_ids: Iterable[str]) -> dict[str, str]:
    """Map the scenes that spell a room's name in another way to its first spelling, and warn.

    Counting two rooms as one costs a little data. Counting one as two voids the guarantee.
    """
    first_spelling: dict[str, str] = {}
    groups = {}
    for scene_id in sorted(set(scene_ids)):
        room = room_of(scene_id)
        if (first := first_spelling.setdefault(normalise_room_name(room), room)) != room:
            groups[scene_id] = first
    if groups:
        scene_id, room = next(iter(groups.items()))
        warn(f"Scenes whose ids differ only in spelling, as {room} and {scene_id}, count as one.")
    return groups


def require_disjoint_rooms(
    scene_ids: Mapping[str, Iterable[str]], room_of: Callable[[str], str] = room_of
) -> None:
    """Raise `MismatchError` if a room, in any spelling, is in two of the named lists."""
    first_use: dict[str, str] = {}
    for use, scenes in scene_ids.items():
        for room in map(room_of, scenes):
            if (first := first_use.setdefault(normalise_room_name(room), use)) != use:
                raise MismatchError(
                    f"room {room} is in both {first} and {use}, which would void the guarantee"
                )


def assign_folds(rooms: Iterable[str], folds: int, seed: int | None = None) -> dict[str, int]:
    """Assign each room to one of `folds` folds of nearly equal size, numbered from 0.

    The rooms take turns, in an order that `seed` shuffles, or in sorted order without one.
    """
    ordered = sorted(set(rooms))
    if seed is not None:
        ordered.sort(key=lambda room: derive_seed(seed, "fold", room))
    return {room: index % folds for index, room in enumerate(ordered)}


class Splits(Record):
    """The scenes of each split, and their grouping into the rooms that the guarantees count.

    Args:
        scenes: The scene ids under "development", "calibration" and "test".
        redrawable: Whether calibration and test were drawn from one pool by the split seed.
        groups: A scene's room, where it is not the one that `room_of` gives.
        leave_one_out: Whether each test room is calibrated on all the others.
        cross_fit_seed: If set, it splits the test rooms into halves. Each half fits the fusion of
            the other, and a room is calibrated on the rest of its own half.

    Raises:
        MismatchError: If a room is in two splits.

    Example:
        >>> Splits(scenes={"development": ["a"], "calibration": ["b"], "test": ["c"]})
    """

    scenes: dict[Split, list[str]]
    redrawable: bool = False
    groups: dict[str, str] = {}
    leave_one_out: bool = False
    cross_fit_seed: int | None = None

    @model_validator(mode="after")
    def _require_disjoint(self) -> Self:
        named = {str(split): scene_ids for split, scene_ids in self.scenes.items() if scene_ids}
        if len(named) > 1:
            require_disjoint_rooms(named, self.room_of)
        return self

    @classmethod
    def from_stored(cls, stored: JsonObject) -> "Splits":
        """Open a run's splits unchecked: an earlier release took some rooms' scans for two rooms.

        Such a run can still be read. `calibrate` and `evaluate` refuse to decide it anew.
        """
        return cls.model_construct(**stored)

    @classmethod
    def draw(
        cls,
        development: Iterable[str],
        held_out: Iterable[str],
        calibration_rooms: int,
        seed: int,
        groups: Mapping[str, str] | None = None,
    ) -> "Splits":
        """Split the held-out rooms at random: `calibration_rooms` calibrate, the rest test."""
        grouping = cls(scenes={}, groups=dict(groups or {}))
        room_by_scene = {scene: grouping.room_of(scene) for scene in sorted(set(held_out))}
        rooms = sorted(set(room_by_scene.values()))
        order = rng_for(seed, "split").permutation(len(rooms))
        calibrating = {rooms[index] for index in order[:calibration_rooms].tolist()}
        return cls(
            scenes={
                "development": sorted(set(development)),
                "calibration": [s for s, room in room_by_scene.items() if room in calibrating],
                "test": [s for s, room in room_by_scene.items() if room not in calibrating],
            },
            redrawable=True,
            groups=grouping.groups,
        )

    def redrawn(self, seed: int) -> "Splits":
        """Return the splits that the same data gets under another split seed."""
        if self.cross_fit_seed is not None:
            return self.cross_fitting(seed)
        if not self.redrawable:
            return self
        held_out = self.scenes["calibration"] + self.scenes["test"]
        calibrating = len(self.rooms("calibration"))
        return self.draw(self.scenes["development"], held_out, calibrating, seed, self.groups)

    def leaving_one_out(self) -> "Splits":
        """Return these splits with every held-out room in the test split."""
        held_out = sorted(self.scenes["calibration"] + self.scenes["test"])
        scenes = self.scenes | {"calibration": [], "test": held_out}
        return Splits(scenes=scenes, groups=self.groups, leave_one_out=True)

    def cross_fitting(self, seed: int) -> "Splits":
        """Return splits that test every room, and cross-fit it on the others."""
        tested = [*self.scenes["development"], *self.scenes["calibration"], *self.scenes["test"]]
        return Splits(
            scenes={"development": [], "calibration": [], "test": sorted(tested)},
            groups=self.groups,
            leave_one_out=True,
            cross_fit_seed=seed,
        )

    @property
    def calibrating(self) -> Split:
        """The split whose rooms set the thresholds."""
        return "test" if self.leave_one_out else "calibration"

    @property
    def tested(self) -> list[Split]:
        """The splits that get decisions: the test split and, in the simulation, its shifted one."""
        return [split for split in self.scenes if split.startswith("test")]

    def room_of(self, scene_id: str) -> str:
        return self.groups.get(scene_id) or room_of(scene_id)

    def rooms(self, split: Split) -> set[str]:
        return set(map(self.room_of, self.scenes[split]))
