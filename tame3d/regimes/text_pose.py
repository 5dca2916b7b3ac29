"""`pose=text`: the observer is found from the situation, the question and the boxes."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PrivateAttr

from tame3d.datasets.dataset import Dataset, Regime
from tame3d.errors import InputError
from tame3d.regimes.instances import scenes_for


class TextPose(Regime):
    """Trains and runs a localiser, in the processes that `joblib.parallel_config` allows."""

    name: Literal["text"] = "text"
    folds: int = Field(4, ge=2, le=20)  # networks, each fitted without one fold of the rooms
    epochs: int = Field(4, ge=1, le=1000)
    _policy_dir: Path | None = PrivateAttr(None)

    @property
    def learns(self) -> bool:
        return True

    def fit(self, dataset: Dataset, seed: int, policy_dir: Path) -> None:
        # Imported only now, so that runs with other poses do not wait for it.
        from tame3d.regimes.localisation.fitting import fit_localiser

        development = set(dataset.splits.scenes["development"])
        questions = [q for q in dataset.questions if q.scene_id in development]
        questions += (*dataset.training, *dataset.training_situations)
        scenes = scenes_for(dataset, "pose=text")
        room_of = dataset.splits.room_of
        fit_localiser(questions, scenes, room_of, self.folds, self.epochs, seed).save(policy_dir)

    def fitted(self, policy_dir: Path) -> "TextPose":
        regime = self.model_copy()
        regime._policy_dir = policy_dir
        return regime

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        from tame3d.regimes.localisation.localiser import Localiser
        from tame3d.regimes.localisation.locating import localise

        if self._policy_dir is None:
            raise InputError(
                "pose=text must be fitted, or be given a checkpoint, before it is used"
            )
        return localise(dataset, Localiser.load(self._policy_dir))
