"""Draws of how an expert might perceive its world. More looks at an object leave less doubt."""

from dataclasses import replace

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.programs.percept import Frame, Percept, exact_percept
from tame3d.programs.world import World

DRAWS = 48
# From the strictest draw to the loosest: "left" spans 32° to 95° on either side.
SLACK = np.geomspace(0.7, 2.1, DRAWS)[:, None]
EDGE = np.resize([0.0, 0.4, 0.8], (DRAWS, 1))
_LEAST_AFFINITY = np.resize([0.75, 0.75, 0.45, 0.75, 0.9, 0.75, 0.75, 0.25], (DRAWS, 1))

_MAP_SD_M = 0.12
_DEPTH_SD_PER_M = 0.05
_HEADING_SD_RAD = 0.08
_SIZE_SD = 0.06
_COLOR_SD = 7.0
_LIGHT_SD = 0.15
_SALIENCE_SCALE = 0.25


def perceive(world: World, rng: np.random.Generator) -> Percept:
    exact = exact_percept(world)
    boxes, shape = exact.boxes, (DRAWS, len(world.objects))
    doubt = 1 / np.sqrt(_looks(world))
    sd_m = _MAP_SD_M if world.complete else 0.03 + _DEPTH_SD_PER_M * np.abs(boxes.center)
    x, y, length, width, light, *tint = rng.standard_normal((8, *shape)) * doubt
    heading_rad = _HEADING_SD_RAD * rng.standard_normal((DRAWS, 1))
    scores = np.array([1.0 if item.score is None else item.score for item in world.objects])
    return Percept(
        world=world,
        boxes=replace(
            boxes,
            center=boxes.center + sd_m * (x + 1j * y),
            half_length=boxes.half_length * np.exp(_SIZE_SD * length),
            half_width=boxes.half_width * np.exp(_SIZE_SD * width),
        ),
        rgb=exact.rgb * np.exp(_LIGHT_SD * light)[..., None] + _COLOR_SD * np.stack(tint, axis=-1),
        present=rng.random(shape) < scores,
        observer=Frame(np.zeros((DRAWS, 1), complex), np.exp(1j * heading_rad)),
        slack=SLACK,
        edge=EDGE,
        least_affinity=_LEAST_AFFINITY,
        salience=_SALIENCE_SCALE * rng.gumbel(size=shape),
    )


def _looks(world: World) -> Floats:
    """How many observations took in each object. A close bird's-eye view counts double."""
    if not world.complete:
        seen = [sum(item.id in view.shares for view in world.sightings) for item in world.objects]
        return np.maximum(np.array(seen, dtype=float), 1.0)
    looks = np.ones(len(world.objects))
    centers = np.reshape([item.center[:2] for item in world.objects], (-1, 2))
    for window in world.windows:
        looks += 2 * (np.abs(centers - (window.x, window.y)).max(axis=1) <= window.side_m / 2)
    return looks
