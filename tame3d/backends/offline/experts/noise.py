"""Draws a world with noise in its boxes, colours, detections, pose and word senses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.geometry.frames import Floats, Pose, WeightedPose
from tame3d.programs.draws import Frame, Points, WorldDraws, exact_draw
from tame3d.programs.labels import affinities
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading, unit
from tame3d.programs.world import World

DRAWS = 48
# From the strictest draw to the loosest: "left" spans 32° to 95° on either side.
SLACK = np.geomspace(0.7, 2.1, DRAWS)[:, None]
EDGE = np.resize([0.0, 0.4, 0.8], (DRAWS, 1))
LEAST_AFFINITY = np.resize([0.75, 0.9, 0.45, 0.75, 0.9, 0.75, 0.75, 0.25], (DRAWS, 1))

_MAP_SD_M = 0.12
_DEPTH_SD_PER_M = 0.05
_HEADING_JITTER = np.exp(1j * np.resize([0.0, 0.1, -0.1, 0.04, -0.04], (DRAWS, 1)))
_SIZE_SD = 0.06
_COLOR_SD = 7.0
_LIGHT_SD = 0.15
_SALIENCE_SCALE = 0.25
# Evenly spread, in an order that has nothing to do with the slack's.
_POSE_QUANTILES = (np.arange(DRAWS) * 29 % DRAWS + 0.5) / DRAWS
_UNDETECTED_ODDS = 0.03  # that an object which the situation names is none of the detections


@dataclass(frozen=True)
class _StandardNoise:
    """Of shape (draws, objects), or (draws, objects, 3) for `tint`."""

    shift: Points
    stretch: Floats
    light: Floats
    tint: Floats
    uniform: Floats
    gumbel: Floats


def noisy_draws(world: World, situation: Sequence[Mention] = ()) -> WorldDraws:
    """Draw the world `DRAWS` times. More views of an object leave less noise in it.

    The observer ranges over `world.pose_sample`, if there is one.
    """
    exact, noise = exact_draw(world), _standard_noise(len(world.objects))
    boxes, poses = exact.boxes, pose_draws(world)
    scale = 1.0 if world.complete else 1 / np.sqrt(_times_seen(world))
    sd_m = _MAP_SD_M if world.complete else 0.03 + _DEPTH_SD_PER_M * np.abs(boxes.center)
    stretch = _SIZE_SD * scale * noise.stretch
    light = 1 + _LIGHT_SD * scale * noise.light
    return replace(
        exact,
        boxes=replace(
            boxes,
            center=boxes.center + sd_m * scale * noise.shift,
            half_length=boxes.half_length * (1 + stretch),
            half_width=boxes.half_width * (1 - stretch),
        ),
        rgb=exact.rgb * light[..., None] + _COLOR_SD * noise.tint,
        present=noise.uniform < presence(world, situation),
        observer=Frame(poses.origin + np.zeros((DRAWS, 1)), poses.forward * _HEADING_JITTER),
        slack=SLACK,
        edge=EDGE,
        least_affinity=LEAST_AFFINITY,
        salience=_SALIENCE_SCALE * noise.gumbel,
    )


def pose_draws(world: World) -> Frame:
    """Return the observer in the frame of `world.pose`: (DRAWS, 1) for a sample, else (1, 1)."""
    if not world.pose_sample:
        return exact_draw(world).observer
    return _resample(world.pose, world.pose_sample)


@lru_cache(maxsize=8)
def _resample(best: Pose, sample: tuple[WeightedPose, ...]) -> Frame:
    x, y, heading_deg, weight = np.array([(p.x, p.y, p.heading_deg, p.weight) for p in sample]).T
    edges = np.cumsum(weight)
    drawn = np.searchsorted(edges, _POSE_QUANTILES * edges[-1])[:, None]
    origin = (x - best.x + 1j * (y - best.y)) * heading(-best.heading_deg)
    return Frame(origin[drawn], np.exp(1j * np.radians(heading_deg - best.heading_deg))[drawn])


def presence(world: World, situation: Sequence[Mention]) -> Floats:
    """Return the probability that each object exists: its score, raised by the situation.

    "Facing the sink" says that there is one, so the detections that may be it share that certainty,
    by their scores and by how well their directions fit.
    """
    scores = np.array([1.0 if item.score is None else item.score for item in world.objects])
    if not situation or (scores == 1).all():
        return scores
    exact, poses = exact_draw(world), pose_draws(world)
    bearing = (unit(exact.boxes.center - poses.origin) * poses.forward.conj()).mean(axis=0)
    absence = 1 - scores
    for mention in situation:
        weights = scores * affinities(mention.labels, exact.labels) ** 3
        if (turn_deg := stated_turn_deg(mention)) is not None:
            weights = weights * np.exp(2 * ((bearing * heading(-turn_deg)).real - 1))
        absence = absence * (1 - weights / (weights.sum() + _UNDETECTED_ODDS))
    return np.asarray(1 - absence)


def stated_turn_deg(mention: Mention) -> float | None:
    """Return the left turn that faces a mentioned object, if the mention gives a direction."""
    if mention.hour:
        return -30.0 * mention.hour
    return DIRECTION_TURNS_DEG[mention.direction] if mention.direction else None


@lru_cache(maxsize=128)
def _standard_noise(objects: int) -> _StandardNoise:
    """Return a fixed table of noise, like the nodes of a quadrature. Only the votes are seeded."""
    rng = np.random.default_rng(objects)
    x, y, stretch, light, *tint = rng.standard_normal((7, DRAWS, objects))
    strata = np.tile((np.arange(DRAWS)[:, None] + 0.5) / DRAWS, objects)
    uniform, gumbel = rng.permuted(strata, axis=0), -np.log(-np.log(rng.permuted(strata, axis=0)))
    return _StandardNoise(x + 1j * y, stretch, light, np.stack(tint, axis=-1), uniform, gumbel)


def _times_seen(world: World) -> Floats:
    seen = [[item.id in view.shares for item in world.objects] for view in world.sightings]
    return np.asarray(np.maximum(np.sum(seen, axis=0), 1.0))
