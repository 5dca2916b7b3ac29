"""The settings of `backend=offline`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from tame3d.agents.backend import Backend
from tame3d.backends.offline.backend import OfflineBackend
from tame3d.backends.offline.experts.fits import Fits
from tame3d.backends.offline.experts.fitting import fit_policy
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource, Development


class OfflineSource(BackendSource):
    """Answer questions without a language model.

    A grammar writes each question's program. Both experts run it on noisy draws of their objects,
    and a trained scorer weighs the results against a text-only model.

    Args:
        learn: Whether to train the scorer. If not, the experts vote by their draws alone.
        folds: The number of folds of development rooms. Each is scored by a fit without it.
        samples: The number of votes of each expert in each round.
        smoothing: The pseudo-count that is added to each label's votes.
        checkpoint: The folder of a run or of `task=train`, to use in place of training.

    Raises:
        InputError: If a setting is unknown or out of range.

    Example:
        >>> config = Config(backend=OfflineSource(folds=2))
    """

    version: ClassVar[int | None] = 2

    name: str = "offline"
    learn: bool = True
    folds: int = Field(4, ge=2, le=10)

    @property
    def learns(self) -> bool:
        return self.learn

    def fit(self, development: Development, policy_dir: Path, config_hash: str) -> None:
        if self.learn:
            fit_policy(development, self.folds, policy_dir, config_hash)

    def open(
        self, policy_dir: Path | None, responses: Responses
    ) -> AbstractContextManager[Backend]:
        fits = Fits(policy_dir if self.learn else None)
        return nullcontext(OfflineBackend(fits, responses, self.samples))
