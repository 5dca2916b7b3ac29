"""Draws of how an expert might perceive its world. More looks at an object leave less doubt."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.programs.draws import Frame, Points, WorldDraws, exact_draw
from tame3d.programs.world import World

DRAWS = 48
# From the strictest draw to the loosest: "left" spans 32° to 95° on either side.
SLACK = np.geomspace(0.7, 2.1, DRAWS)[:, None]
EDGE = np.resize([0.0, 0.4, 0.8], (DRAWS, 1))
LEAST_AFFINITY = np.resize([0.75, 0.9, 0.45, 0.75, 0.9, 0.75, 0.75, 0.25], (DRAWS, 1))

_MAP_SD_M = 0.12
_DEPTH_SD_PER_M = 0.05
_HEADINGS_RAD = np.resize([0.0, 0.1, -0.1, 0.04, -0.04], (DRAWS, 1))
_OBSERVER = Frame(np.zeros((DRAWS, 1), complex), np.exp(1j * _HEADINGS_RAD))
_SIZE_SD = 0.06
_COLOR_SD = 7.0
_LIGHT_SD = 0.15
_SALIENCE_SCALE = 0.25


@dataclass(frozen=True)
class _Noise:
    """Standard draws, of shape (draws, objects) or (draws, objects, 3)."""

    shift: Points
    stretch: Floats
    light: Floats
    tint: Floats
    luck: Floats
    salience: Floats


@lru_cache(maxsize=64)
def perceive(world: World) -> WorldDraws:
    exact, noise = exact_draw(world), _noise(len(world.objects))
    boxes = exact.boxes
    doubt = 1 / np.sqrt(_looks(world))
    sd_m = _MAP_SD_M if world.complete else 0.03 + _DEPTH_SD_PER_M * np.abs(boxes.center)
    stretch = _SIZE_SD * doubt * noise.stretch
    light = 1 + _LIGHT_SD * doubt * noise.light
    scores = np.array([1.0 if item.score is None else item.score for item in world.objects])
    return replace(
        exact,
        boxes=replace(
            boxes,
            center=boxes.center + sd_m * doubt * noise.shift,
            half_length=boxes.half_length * (1 + stretch),
            half_width=boxes.half_width * (1 - stretch),
        ),
        rgb=exact.rgb * light[..., None] + _COLOR_SD * noise.tint,
        present=noise.luck < scores,
        observer=_OBSERVER,
        slack=SLACK,
        edge=EDGE,
        least_affinity=LEAST_AFFINITY,
        salience=_SALIENCE_SCALE * noise.salience,
    )


@lru_cache(maxsize=128)
def _noise(objects: int) -> _Noise:
    """A fixed table, like the nodes of a quadrature. The run's seed samples the votes from it."""
    rng = np.random.default_rng(objects)
    x, y, stretch, light, *tint = rng.standard_normal((7, DRAWS, objects))
    strata = np.tile((np.arange(DRAWS)[:, None] + 0.5) / DRAWS, objects)
    luck, salience = rng.permuted(strata, axis=0), -np.log(-np.log(rng.permuted(strata, axis=0)))
    return _Noise(x + 1j * y, stretch, light, np.stack(tint, axis=-1), luck, salience)


def _looks(world: World) -> Floats:
    """How many observations took in each object. A close bird's-eye view counts double."""
    if not world.complete:
        seen = [sum(item.id in view.shares for view in world.sightings) for item in world.objects]
        return np.array(seen, dtype=float).clip(min=1.0)
    looks = np.ones(len(world.objects))
    centers = np.reshape([item.center[:2] for item in world.objects], (-1, 2))
    for window in dict.fromkeys(world.windows):
        looks += 2 * (np.abs(centers - (window.x, window.y)).max(axis=1) <= window.side_m / 2)
    return looks
