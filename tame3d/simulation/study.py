"""`data=synthetic`: the five-seed study's scenes, as trajectories like any other run's."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Split, Splits
from tame3d.records.trajectory import Expert, Round, Trajectory
from tame3d.settings import Settings
from tame3d.simulation.estimator import Noise, predictive_answers, smoothed_shares
from tame3d.simulation.world import ANSWERS, KINDS, Scenes

_MOST_SCENES = 100_000
_BLOCK = 200  # scenes drawn at once, each block from its own seed; bounds the memory
_MOST_CANDIDATES = 8  # counts run from 0 to 7; a larger one is `<OTHER>`
_ANSWER_COUNTS = np.array([len(ANSWERS[kind]) for kind in KINDS])


@dataclass(frozen=True)
class Simulated:
    splits: Splits
    answer_key: AnswerKey
    trajectories: dict[Split, list[Trajectory]]


class _Episode(NamedTuple):
    rounds: list[Round]
    answer: str
    kind: str


class Simulation(Settings):
    """The noise levels and `omission` are those that scripts/tune_simulation.py chooses."""

    name: Literal["synthetic"] = "synthetic"
    split_seed: int = 17  # deals the clean held-out scenes into calibration and test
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

    def generate(self, seed: int, budget: int) -> Simulated:
        sizes = {
            "development": self.development,
            "clean": self.calibration + self.test,
            "shifted": self.test_shifted,
        }
        ids = {pool: [f"{pool}-{seed}-{n:06d}" for n in range(sizes[pool])] for pool in sizes}
        episodes = {
            scene_id: episode
            for pool in sizes
            for scene_id, episode in zip(
                ids[pool], self._episodes(seed, pool, sizes[pool], budget + 1), strict=False
            )
        }
        dealt = Splits.draw(ids["development"], ids["clean"], self.calibration, self.split_seed)
        splits = Splits(scenes={**dealt.scenes, "test_shifted": ids["shifted"]})
        answer_key = AnswerKey(
            matching="plain",
            answers={scene_id: episode.answer for scene_id, episode in episodes.items()},
            kinds={scene_id: episode.kind for scene_id, episode in episodes.items()},
        )
        trajectories = {
            split: [Trajectory(question_id=s, scene_id=s, rounds=episodes[s].rounds) for s in found]
            for split, found in splits.scenes.items()
        }
        return Simulated(splits, answer_key, trajectories)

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

    def _episodes(self, seed: int, pool: str, at_least: int, rounds: int) -> Iterator[_Episode]:
        """Whole blocks, so that a larger study begins with the scenes of a smaller one."""
        for start in range(0, at_least, _BLOCK):
            rng = rng_for(seed, pool, start, "world")
            scenes = Scenes.draw(_BLOCK, rng)
            # Left out without regard to the truth, or a short list would give the answer away.
            listed = rng.random((_BLOCK, _MOST_CANDIDATES)) >= self.omission
            listed &= np.arange(_MOST_CANDIDATES) < _ANSWER_COUNTS[scenes.kind, None]
            with ThreadPoolExecutor() as threads:  # NumPy lets go of the interpreter's lock
                drawn = {
                    expert: threads.submit(
                        predictive_answers,
                        *(scenes, noise, rounds, self.draws, rng_for(seed, pool, start, expert)),
                    )
                    for expert, noise in self._noise(shifted=pool == "shifted").items()
                }
            scores = {
                expert: smoothed_shares(answers.result(), listed, self.smoothing).tolist()
                for expert, answers in drawn.items()
            }
            for s, truth in enumerate(scenes.answers()):
                kind, kept = KINDS[scenes.kind[s]], np.flatnonzero(listed[s]).tolist()
                labels, columns = [*(ANSWERS[kind][k] for k in kept), OTHER], [*kept, -1]
                played = [
                    Round(
                        candidates=labels,
                        scores={e: [scores[e][s][r][k] for k in columns] for e in scores},
                    )
                    for r in range(rounds)
                ]
                yield _Episode(played, ANSWERS[kind][truth], kind)
