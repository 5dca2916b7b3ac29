"""A home of two rooms, for the everyday conventions. A door in the wall at x = 4 joins them."""

from dataclasses import replace

from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.grammar.withholding import find_cause
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.programs.interpreter import execute
from tame3d.programs.pose_dependence import needs_pose
from tame3d.programs.world import World


def box(label, x, y, z):
    """A box from its extent along each axis."""
    center, size = zip(*(((low + high) / 2, high - low) for low, high in (x, y, z)), strict=True)
    return SceneObject(f"{label} {x[0]} {y[0]}", label, center, tuple(round(s, 6) for s in size))


OBJECTS = (
    box("floor", (0, 7), (0, 5), (-0.1, 0)),
    box("wall", (0, 7), (-0.1, 0), (0, 2.6)),
    box("wall", (0, 7), (5, 5.1), (0, 2.6)),
    box("wall", (-0.1, 0), (0, 5), (0, 2.6)),
    box("wall", (7, 7.1), (0, 5), (0, 2.6)),
    box("wall", (4, 4.1), (0, 5), (0, 2.6)),
    box("door", (4, 4.1), (2, 2.8), (0, 2)),
    box("door", (-0.1, 0), (2, 3), (0, 2.1)),
    box("sofa", (1, 3.1), (0.05, 1), (0, 0.75)),
    box("cushion", (1.1, 1.5), (0.2, 0.4), (0.4, 0.7)),
    box("coffee table", (1.5, 2.6), (1.4, 2), (0, 0.45)),
    box("mug", (1.7, 1.8), (1.6, 1.7), (0.45, 0.55)),
    box("desk", (0.3, 1.7), (4.3, 5), (0, 0.74)),
    box("lamp", (0.4, 0.6), (4.7, 4.9), (0.74, 1.2)),
    box("book", (0.8, 1), (4.4, 4.7), (0.74, 0.77)),
    box("book", (1.3, 1.5), (4.4, 4.7), (0.74, 0.77)),
    box("mirror", (0.7, 1.5), (4.96, 5), (0.85, 1.8)),
    box("box", (1.2, 1.6), (4.5, 4.9), (0, 0.3)),
    box("tv", (2.3, 3.5), (4.92, 5), (1.1, 1.8)),
    box("chair", (0.3, 0.8), (3.3, 3.8), (0, 0.9)),
    box("chair", (3.4, 3.9), (3.3, 3.8), (0, 0.9)),
    box("bed", (4.2, 5.1), (3, 5), (0, 0.5)),
    box("bed", (5.9, 6.8), (3, 5), (0, 0.5)),
    box("nightstand", (5.3, 5.7), (4.6, 5), (0, 0.5)),
    box("clock", (5.4, 5.6), (4.7, 4.9), (0.5, 0.65)),
    box("wardrobe", (5, 6.5), (0, 0.6), (0, 2.2)),
)
HOME = World(OBJECTS, Pose(2, 3.5, 90), Camera(), complete=True, everyday=True)
UNPOSED = replace(HOME, has_pose=False)


def cause_of(question, world=UNPOSED):
    return find_cause(read(question, world=world), world)


def evidence_of(question, world=UNPOSED):
    return execute(read(question, world=world).program, world)


def answer(question, world=UNPOSED):
    """The plain result, or None if it is withheld."""
    if cause_of(question, world):
        return None
    is_lost = not world.has_pose and needs_pose(read(question, world=world).program, world)
    return None if is_lost else evidence_of(question, world).result
