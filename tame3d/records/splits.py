"""Which scenes develop, calibrate and test. No room may serve twice."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from tame3d.errors import MismatchError
from tame3d.records.record import Record
from tame3d.records.seeds import rng_for

Split: TypeAlias = Literal["development", "calibration", "test", "test_shifted"]

_SCANNET_SCAN = re.compile(r"(scene\d{4})_\d{2}")


def room_of(scene_id: str) -> str:
    """ScanNet scans some rooms twice: `scene0011_00` and `scene0011_01` are one room."""
    scan = _SCANNET_SCAN.fullmatch(scene_id)
    return scan[1] if scan else scene_id


def require_disjoint_rooms(scene_ids: Mapping[str, Iterable[str]]) -> None:
    """Refuse a room that stands under two of the given names."""
    first_use: dict[str, str] = {}
    for use, scenes in scene_ids.items():
        for room in map(room_of, scenes):
            if first_use.setdefault(room, use) != use:
                raise MismatchError(
                    f"room {room} is in both {first_use[room]} and {use}, "
                    "which would void the guarantee"
                )


class Splits(Record):
    scenes: dict[Split, list[str]]
    redrawable: bool = False  # calibration and test were drawn from one pool by the split seed

    def model_post_init(self, context: object, /) -> None:
        require_disjoint_rooms({str(split): ids for split, ids in self.scenes.items()})

    @classmethod
    def draw(
        cls, development: Iterable[str], held_out: Iterable[str], calibration_rooms: int, seed: int
    ) -> "Splits":
        """Deal the held-out scenes, room by room, into calibration and test."""
        scenes = sorted(set(held_out))
        rooms = sorted({room_of(scene) for scene in scenes})
        order = rng_for(seed, "split").permutation(len(rooms))
        calibrating = {rooms[index] for index in order[:calibration_rooms]}
        return cls(
            scenes={
                "development": sorted(set(development)),
                "calibration": [scene for scene in scenes if room_of(scene) in calibrating],
                "test": [scene for scene in scenes if room_of(scene) not in calibrating],
            },
            redrawable=True,
        )

    def redrawn(self, seed: int) -> "Splits":
        """The splits that the same data gets under another split seed."""
        if not self.redrawable:
            return self
        held_out = self.scenes["calibration"] + self.scenes["test"]
        return self.draw(self.scenes["development"], held_out, len(self.rooms("calibration")), seed)

    def rooms(self, split: Split) -> set[str]:
        return {room_of(scene) for scene in self.scenes[split]}
