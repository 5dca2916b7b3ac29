"""`data=synthetic`: the five-seed study's scenes, as scores like any other run's."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Scores, texts
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Splits
from tame3d.records.trajectory import Expert
from tame3d.simulation.estimator import Noise, predictive_answers, smoothed_shares
from tame3d.simulation.world import ANSWERS, KINDS, Scenes

_MOST_SCENES = 100_000
_BLOCK = 200  # scenes drawn at once, each block from its own seed; bounds the memory
_MOST_CANDIDATES = 8  # counts run from 0 to 7; a larger one is `<OTHER>`
_LABELS = texts([[*np.resize(ANSWERS[kind], _MOST_CANDIDATES).tolist(), OTHER] for kind in KINDS])
_ANSWER_COUNTS = np.array([len(ANSWERS[kind]) for kind in KINDS])


class Simulation(DataSource):
    """Random centroids, scored by two geometric estimators.

    The noise levels and `omission` are those that scripts/tune_simulation.py chooses.
    """

    version: ClassVar[int] = 1

    name: Literal["synthetic"] = "synthetic"
    split_seed: int = 17  # splits the clean held-out scenes into calibration and test
    development: int = Field(400, ge=1, le=_MOST_SCENES)
    calibration: int = Field(600, ge=1, le=_MOST_SCENES)
    test: int = Field(1000, ge=1, le=_MOST_SCENES)
    test_shifted: int = Field(1000, ge=1, le=_MOST_SCENES)
    egocentric_retention: float = Field(0.68, ge=0.2, le=1)  # the shift takes 0.2 away
    egocentric_position_sd_m: float = Field(0.15, ge=0, le=100)
    egocentric_yaw_sd_rad: float = Field(0.08, ge=0, le=100)
    global_retention: float = Field(0.95, ge=0.2, le=1)
    global_position_sd_m: float = Field(0.55, ge=0, le=100)
    global_yaw_sd_rad: float = Field(0.15, ge=0, le=100)
    omission: float = Field(0.044, ge=0, lt=1)  # the chance that an answer is no candidate
    draws: int = Field(48, ge=1, le=1024)
    smoothing: float = Field(0.25, gt=0, le=100)

    def load(self, seed: int, budget: int = 2) -> Dataset:
        """Draw the scenes, and score each in `budget` + 1 rounds."""
        sizes = {
            "clean": self.calibration + self.test,
            "development": self.development,
            "shifted": self.test_shifted,
        }
        ids = {pool: [f"{pool}-{seed}-{n:06d}" for n in range(sizes[pool])] for pool in sizes}
        places = [(pool, start) for pool in sizes for start in range(0, sizes[pool], _BLOCK)]

        def block(pool: str, start: int) -> tuple[Scores, list[str], list[str]]:
            return self._block(seed, pool, start, ids[pool][start : start + _BLOCK], budget + 1)

        with ThreadPoolExecutor(2) as threads:  # NumPy lets go of the interpreter's lock
            blocks, truths, kinds = zip(
                *threads.map(block, *zip(*places, strict=True)), strict=True
            )
        scores = Scores.concatenate(blocks)
        clean = Splits.draw(ids["development"], ids["clean"], self.calibration, self.split_seed)
        return Dataset(
            questions=(),
            answer_key=AnswerKey(
                matching="plain",
                answers=dict(zip(scores.question_ids, chain(*truths), strict=True)),
                kinds=dict(zip(scores.question_ids, chain(*kinds), strict=True)),
            ),
            splits=Splits(scenes={**clean.scenes, "test_shifted": ids["shifted"]}),
            scores=scores,
        )

    def _noise(self, shifted: bool) -> dict[Expert, Noise]:
        clean: dict[Expert, Noise] = {
            "egocentric": Noise(
                self.egocentric_retention, self.egocentric_position_sd_m, self.egocentric_yaw_sd_rad
            ),
            "global": Noise(
                self.global_retention, self.global_position_sd_m, self.global_yaw_sd_rad
            ),
        }
        return {expert: noise.shifted() if shifted else noise for expert, noise in clean.items()}

    def _block(
        self, seed: int, pool: str, start: int, ids: list[str], rounds: int
    ) -> tuple[Scores, list[str], list[str]]:
        """Draw the scores, true answers and kinds of the scenes `ids`.

        A whole block is drawn, so that a larger study begins with the scenes of a smaller one.
        """
        rng, noises = rng_for(seed, pool, start, "world"), self._noise(shifted=pool == "shifted")
        scenes = Scenes.draw(_BLOCK, rng)
        # Left out without regard to the truth, or a short list would give the answer away.
        listed = rng.random((_BLOCK, _MOST_CANDIDATES)) >= self.omission
        listed &= np.arange(_MOST_CANDIDATES) < _ANSWER_COUNTS[scenes.kind, None]
        drawn = (
            predictive_answers(
                scenes, noise, rounds, self.draws, rng_for(seed, pool, start, expert)
            )
            for expert, noise in noises.items()
        )
        shares = np.stack([smoothed_shares(each, listed, self.smoothing) for each in drawn], axis=2)
        kept = np.pad(listed, ((0, 0), (0, 1)), constant_values=True)
        order = np.argsort(~kept, axis=1, kind="stable")  # the listed labels first
        labels = np.take_along_axis(
            np.where(kept, _LABELS[scenes.kind], texts(None)), order, axis=1
        )
        shares = np.take_along_axis(shares, order[:, None, None], axis=-1)
        count, kinds = len(ids), [KINDS[kind] for kind in scenes.kind]
        scores = Scores.from_arrays(
            list(noises), ids, ids, labels[:count, None].repeat(rounds, axis=1), shares[:count]
        )
        truths = [ANSWERS[kind][k] for kind, k in zip(kinds, scenes.answers(), strict=True)]
        return scores, truths[:count], kinds[:count]
