"""Join two furnished rooms into a flat, and rotate a room off the world's axes."""

import cmath
import math
from dataclasses import replace

from tame3d.datasets.rooms.layout import WALL_M, FurnishedRoom, Thing
from tame3d.geometry.scene import SceneObject


def join_rooms(first: FurnishedRoom, second: FurnishedRoom) -> FurnishedRoom:
    """Put `second` wall to wall with `first`, where the observer stays. Both become sections."""
    shift = complex(round(first.half.real + second.half.real + 2 * WALL_M, 3), 0)
    moved: dict[Thing | None, Thing] = {}
    objects: list[SceneObject] = []
    for room, offset in (first, 0j), (second, shift):
        for thing in room.things:  # a host comes before what it holds
            moved[thing] = replace(
                thing,
                box=replace(thing.box, center=thing.box.center + offset),
                rests_on=moved.get(thing.rests_on),
                hangs_over=moved.get(thing.hangs_over),
                section=room.kind,
            )
        for item in room.scene.objects:
            placed = _move(item, complex(*item.center[:2]) + offset)
            objects.append(replace(placed, id=str(len(objects)), section=room.kind))
    scene = replace(first.scene, objects=tuple(objects))
    return replace(first, things=tuple(moved.values()), scene=scene)


def rotate_room(room: FurnishedRoom, yaw_deg: float) -> FurnishedRoom:
    """Rotate the room's scene about the origin. Its things stay in the room's own frame."""
    turn = cmath.rect(1, math.radians(yaw_deg))
    objects = tuple(
        replace(_move(item, complex(*item.center[:2]) * turn), yaw_deg=yaw_deg)
        for item in room.scene.objects
    )
    return replace(room, scene=replace(room.scene, objects=objects), yaw_deg=yaw_deg)


def _move(item: SceneObject, center: complex) -> SceneObject:
    return replace(item, center=(round(center.real, 3), round(center.imag, 3), item.center[2]))
