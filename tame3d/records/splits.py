"""Which scenes develop, calibrate and test. No room may serve twice."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeAlias

from tame3d.errors import MismatchError, warn
from tame3d.records.record import Record
from tame3d.records.seeds import derive_seed, rng_for

Split: TypeAlias = Literal["development", "calibration", "test", "test_shifted"]

_SCANNET_SCAN = re.compile(r"(scene\d{4})_\d{2}")
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")


def room_of(scene_id: str) -> str:
    """The usual grouping: a scene is its own room, but for ScanNet's repeated scans.

    `scene0011_00` and `scene0011_01` are one room.
    """
    scan = _SCANNET_SCAN.fullmatch(scene_id)
    return scan[1] if scan else scene_id


def warn_of_like_names(scene_ids: Iterable[str]) -> None:
    """Warn of the first two ids that differ only in letter case or leading zeros."""
    first_like: dict[str, str] = {}
    for name in dict.fromkeys(scene_ids):
        if (other := first_like.setdefault(_LEADING_ZEROS.sub("", name.casefold()), name)) != name:
            warn(
                f"Scenes {other} and {name} count as two. If they are one, that voids the "
                "guarantee; spell each scene_id in one way."
            )
            return


def require_disjoint_rooms(
    scene_ids: Mapping[str, Iterable[str]], room_of: Callable[[str], str] = room_of
) -> None:
    """Refuse a room that stands under two of the given names."""
    first_use: dict[str, str] = {}
    for use, scenes in scene_ids.items():
        for room in map(room_of, scenes):
            if first_use.setdefault(room, use) != use:
                raise MismatchError(
                    f"room {room} is in both {first_use[room]} and {use}, "
                    "which would void the guarantee"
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
    """The scenes of each split, and how scenes group into the rooms that guarantees count."""

    scenes: dict[Split, list[str]]
    redrawable: bool = False  # calibration and test were drawn from one pool by the split seed
    groups: dict[str, str] = {}  # a scene's room, where the dataset has its own grouping
    leave_one_out: bool = False  # each test room is calibrated on all the others

    def model_post_init(self, context: object, /) -> None:
        named = {str(split): scene_ids for split, scene_ids in self.scenes.items()}
        require_disjoint_rooms(named, self.room_of)

    @classmethod
    def draw(
        cls,
        development: Iterable[str],
        held_out: Iterable[str],
        calibration_rooms: int,
        seed: int,
        groups: Mapping[str, str] | None = None,
    ) -> "Splits":
        """Deal the held-out scenes, room by room, into calibration and test."""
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
        """The splits that the same data gets under another split seed."""
        if not self.redrawable:
            return self
        held_out = self.scenes["calibration"] + self.scenes["test"]
        calibrating = len(self.rooms("calibration"))
        return self.draw(self.scenes["development"], held_out, calibrating, seed, self.groups)

    def leaving_one_out(self) -> "Splits":
        """These splits with every held-out room in the test split."""
        held_out = sorted(self.scenes["calibration"] + self.scenes["test"])
        scenes = self.scenes | {"calibration": [], "test": held_out}
        return Splits(scenes=scenes, groups=self.groups, leave_one_out=True)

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
