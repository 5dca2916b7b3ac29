"""Splitting a user's rooms into the three splits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from tame3d.datasets.dataset import DataSource
from tame3d.errors import InputError, warn
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits, group_spellings


class SplitByRoom(DataSource):
    """Data that comes with no splits of its own."""

    protocol: Literal["split", "leave_one_out", "cross_fit"] = "split"
    development_share: float = Field(0.3, gt=0, lt=1)  # of the rooms that have answers
    calibration_share: float = Field(0.45, gt=0, lt=1)
    test_only: bool = False  # set when a stored calibration is applied

    def split(self, scene_ids: list[str], labelled_scenes: set[str], where: Path) -> Splits:
        """Split the scenes by room. A room with none of the `labelled_scenes` goes to test."""
        groups = group_spellings(scene_ids)
        all_test = Splits(
            scenes={"development": [], "calibration": [], "test": scene_ids}, groups=groups
        )
        if self.test_only or self.cross_fits:
            return all_test
        if self.development_share + self.calibration_share > 1:
            raise InputError("data.development_share and data.calibration_share add up to over 1")
        room_of = all_test.room_of
        labelled = set(map(room_of, labelled_scenes))
        unlabelled = [scene_id for scene_id in scene_ids if room_of(scene_id) not in labelled]
        spare = len(labelled) - (0 if unlabelled else 1)  # the test split needs a room
        if spare < 2:
            raise InputError(
                f"{where} has answers for {len(labelled)} room(s), but development and "
                "calibration need one each, and test a third room. To decide these questions "
                "under a finished run's calibration, add calibration=RUN_DIR"
            )
        developing = min(max(round(self.development_share * len(labelled)), 1), spare - 1)
        calibrating = min(max(round(self.calibration_share * len(labelled)), 1), spare - developing)
        rooms = sorted(labelled, key=lambda room: derive_seed(0, "development", room))
        development, held_out = (
            [scene_id for scene_id in scene_ids if room_of(scene_id) in chosen]
            for chosen in (set(rooms[:developing]), set(rooms[developing:]))
        )
        drawn = Splits.draw(development, held_out, calibrating, self.split_seed, groups)
        if not unlabelled:
            return drawn
        # Not redrawable: another draw could put a room without answers into calibration.
        test = sorted(drawn.scenes["test"] + unlabelled)
        return Splits(scenes=drawn.scenes | {"test": test}, groups=groups)

    def warn_of_undecided(self, splits: Splits, unlabelled: Mapping[str, str]) -> None:
        """Warn of questions without an answer, given as id and scene, that get no decision."""
        decided = set(self.apply_protocol(splits).scenes["test"])
        if idle := [asked for asked, scene_id in unlabelled.items() if scene_id not in decided]:
            warn(
                f"{len(idle):,} question(s) with no answer, such as {idle[0]}, "
                "are in development or calibration rooms, and get no decision."
            )
