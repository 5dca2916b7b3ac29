"""The primitives for named rooms, which an object table may give as each object's `section`."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tame3d.programs import relations
from tame3d.programs.draws import Frame, Indices, WorldDraws
from tame3d.programs.floor_plan.layout import layout_of
from tame3d.programs.graph import InRoom, Located
from tame3d.programs.labels import affinities, is_structure, names_room
from tame3d.programs.values import Objects, Outcome, Viewpoint, truth
from tame3d.programs.world import World


@lru_cache(maxsize=64)
def section_names(world: World) -> tuple[str, ...]:
    """Return the rooms that the world's objects are in, each once."""
    return tuple(dict.fromkeys(item.section for item in world.objects if item.section))


def section_codes(world: World) -> Indices:
    """Return each object's index into `section_names`, or −1."""
    codes = {name: code for code, name in enumerate(section_names(world))}
    return np.array([codes.get(item.section or "", -1) for item in world.objects], dtype=np.intp)


def in_room(node: InRoom, draws: WorldDraws, source: Objects, viewpoint: Viewpoint) -> Objects:
    """Keep the objects of one room. A table that names no rooms is taken as one room."""
    if not section_names(draws.world):
        return _walled_off(node, draws, source) if draws.world.everyday and node.room else source
    wanted = _codes_named(node.room, draws.world) if node.room else _here(draws, viewpoint.frame)
    inside = (section_codes(draws.world) == wanted[..., None]).any(axis=1)
    defined = source.defined & viewpoint.defined & bool(wanted.size or not draws.world.complete)
    return Objects(source.members & inside, source.whole, defined, source.deviation)


def _walled_off(node: InRoom, draws: WorldDraws, source: Objects) -> Objects:
    """Keep the objects that no wall parts from the room's fittings."""
    inside = layout_of(draws.world.objects).room_around(node.fittings)
    if inside is None or not draws.world.complete:  # a wall may be unseen
        return replace(source, defined=np.zeros_like(source.defined))
    return replace(source, members=source.members & inside)


def located(node: Located, draws: WorldDraws, viewpoint: Viewpoint) -> Outcome:
    """Test whether the frame is in the named room, or shares a room with one of its fittings."""
    world, frame = draws.world, viewpoint.frame
    if section_names(world):
        holds = (_here(draws, frame) == _codes_named(node.room, world)).any(axis=1)
        return truth(holds, viewpoint.defined, viewpoint.defined & world.complete)
    if not node.fittings:
        return truth(*(np.zeros_like(viewpoint.defined),) * 3)
    fit = affinities(node.fittings, draws.labels) * draws.present >= draws.least_affinity
    fittings = np.flatnonzero(fit.any(axis=0))
    walls = np.flatnonzero(affinities(("wall",), draws.labels) == 1)
    parted = relations.hides(
        draws.boxes[:, None, walls],
        draws.boxes[:, fittings, None],
        frame.origin[..., None],
        world.camera.eye_height_m,
    )
    holds = np.asarray((fit[:, fittings] & ~parted.any(axis=2)).any(axis=1))
    return truth(holds, viewpoint.defined, holds | world.complete)


def _codes_named(room: str, world: World) -> Indices:
    """Shape (1, rooms of that name)."""
    codes = [code for code, name in enumerate(section_names(world)) if names_room(room, name)]
    return np.array([codes], dtype=np.intp)


def _here(draws: WorldDraws, frame: Frame) -> Indices:
    """Return the room of the nearest object that is no wall, in shape (draws, 1)."""
    codes = section_codes(draws.world)
    remoteness_m = np.where(codes < 0, np.inf, [1e6 * is_structure(text) for text in draws.labels])
    nearest = (np.abs(draws.closest(frame) - frame.origin) + remoteness_m).argmin(axis=1)
    return np.asarray(codes[nearest, None])
