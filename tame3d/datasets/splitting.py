"""Dealing a user's rooms into the three splits."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from tame3d.datasets.dataset import DataSource
from tame3d.errors import InputError
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import Splits, room_of


class SplitByRoom(DataSource):
    """Data that comes with no splits of its own."""

    protocol: Literal["split", "leave_one_out"] = "split"
    development_share: float = Field(0.3, gt=0, lt=1)  # of the rooms that have answers
    calibration_share: float = Field(0.45, gt=0, lt=1)
    test_only: bool = False  # set when a stored calibration is applied

    def deal(self, scene_ids: list[str], answered: set[str], where: Path) -> Splits:
        """Split the scenes. A room that is not among the `answered` ones can only be tested."""
        if self.test_only:
            return Splits(scenes={"development": [], "calibration": [], "test": scene_ids})
        if self.development_share + self.calibration_share > 1:
            raise InputError("data.development_share and data.calibration_share add up to over 1")
        unanswered = [scene_id for scene_id in scene_ids if room_of(scene_id) not in answered]
        spare = len(answered) - (0 if unanswered else 1)  # the test split needs a room
        if spare < 2:
            raise InputError(
                f"{where} has answers for {len(answered)} room(s), but development and "
                "calibration need one each, and test a third room. To decide these questions "
                "under a finished run's calibration, add calibration=RUN_DIR"
            )
        developing = min(max(round(self.development_share * len(answered)), 1), spare - 1)
        calibrating = min(max(round(self.calibration_share * len(answered)), 1), spare - developing)
        rooms = sorted(answered, key=lambda room: derive_seed(0, "development", room))
        development, held_out = (
            [scene_id for scene_id in scene_ids if room_of(scene_id) in chosen]
            for chosen in (set(rooms[:developing]), set(rooms[developing:]))
        )
        drawn = Splits.draw(development, held_out, calibrating, self.split_seed)
        if not unanswered:
            return drawn
        # Not redrawable: another draw could deal a room without answers to calibration.
        return Splits(scenes=drawn.scenes | {"test": sorted(drawn.scenes["test"] + unanswered)})
