"""`backend=offline`."""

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
    """A grammar as manager, and its programs under noise, with a fitted scorer, as experts."""

    version: ClassVar[int | None] = 1

    name: str = "offline"
    learn: bool = True  # if not, the experts vote by their programs' draws alone
    folds: int = Field(4, ge=2, le=10)  # development rooms are scored by fits without their fold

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
