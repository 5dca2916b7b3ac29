"""A geometric estimator: it averages noisy, incomplete observations and draws what may be true."""

from dataclasses import dataclass

import numpy as np

from tame3d.simulation.world import Bools, Floats, Ints, Points, Scenes, anywhere, as_points


@dataclass(frozen=True)
class Noise:
    """The noise of one observation."""

    retention: float  # the chance that it holds an object
    position_sd_m: float  # along each axis
    yaw_sd_rad: float

    def shifted(self) -> "Noise":
        return Noise(self.retention - 0.2, self.position_sd_m * 1.7, self.yaw_sd_rad * 2.5)


def predictive_answers(
    scenes: Scenes, noise: Noise, rounds: int, draws: int, rng: np.random.Generator
) -> Ints:
    """Answer each predictive draw, with shape (S, round, draw). A round adds an observation.

    An object is drawn about the mean of its sightings, with that mean's standard error, and
    likewise the yaw. An object that was never sighted may be anywhere in the room.
    """
    shape = scenes.centroids.shape
    sightings, centroid_sum, yaw_sum = np.zeros(shape), np.zeros(shape, complex), np.zeros(shape[0])
    scatter = _normal((draws, *shape), rng)  # costly, so the rounds share it
    centroids, by_round = np.empty_like(scatter), []
    for observations in range(1, rounds + 1):
        retained = rng.random(shape) < noise.retention
        sightings += retained
        centroid_sum += retained * (scenes.centroids + noise.position_sd_m * _normal(shape, rng))
        yaw_sum += rng.normal(scenes.yaw_rad, noise.yaw_sd_rad)

        unseen, seen_times = sightings == 0, sightings.clip(min=1)
        error_m = noise.position_sd_m / np.sqrt(seen_times)
        np.multiply(error_m, scatter, out=centroids)  # a new array costs more than the arithmetic
        centroids += centroid_sum / seen_times
        centroids[:, unseen] = anywhere((draws, int(unseen.sum())), rng)
        error_rad = noise.yaw_sd_rad / np.sqrt(observations)
        yaws = rng.normal(yaw_sum / observations, error_rad, (draws, shape[0]))
        by_round.append(scenes.answers_if(centroids, yaws).T)
    return np.stack(by_round, axis=1)


def smoothed_shares(drawn: Ints, listed: Bools, smoothing: float) -> Floats:
    """Compute (n_a + β) / (N + βK) from the drawn (S, round, N) and listed (S, A) answers.

    The shape is (S, round, A + 1). An unlisted answer gets 0; its draws go to `<OTHER>`, the last.
    """
    votes = (drawn[:, :, None] == np.arange(listed.shape[1])[:, None]).sum(axis=-1)
    other = drawn.shape[-1] - (votes * listed[:, None]).sum(axis=-1, keepdims=True)
    weights = np.concatenate([(votes + smoothing) * listed[:, None], other + smoothing], axis=-1)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _normal(shape: tuple[int, ...], rng: np.random.Generator) -> Points:
    return as_points(rng.standard_normal((*shape, 2)))
