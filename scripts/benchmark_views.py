"""Views from coloured points, beside Embree's ray casting of the same mesh.

    python scripts/benchmark_views.py [--rooms 5] [--poses 20]

Needs the `benchmarks` extra. Rooms are generated; times are CPU time on one thread.
"""

import argparse
import time
from collections import Counter
from itertools import islice

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from threadpoolctl import threadpool_limits

from tame3d.datasets.rooms.source import ask_about, generate_room
from tame3d.geometry.boxes import turned
from tame3d.geometry.camera import Camera
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.scene import PointCloud, Scene
from tame3d.geometry.splats import splats_of
from tame3d.geometry.views import draw_view, visible_shares

POINTS = 150_000
CAMERA = Camera(width=512, height=384)


def meshed(room, vertex_count):
    """The room's boxes as a scan of about so many vertices, and the triangles between them."""
    sizes = np.array([item.size for item in room.objects])
    area = 2 * (sizes * np.roll(sizes, 1, axis=1)).sum()
    spacing = np.sqrt(area / vertex_count)
    for _ in range(4):  # each face's border adds vertices
        counts = np.ceil(sizes / spacing).astype(int) + 1
        spacing *= np.sqrt(2 * (counts * np.roll(counts, 1, axis=1)).sum() / vertex_count)
    vertices, triangles, owners = [], [], []
    for index, item in enumerate(room.objects):
        for axis in range(3):
            n, m = np.roll(counts[index], -axis)[1:]
            u, v = np.meshgrid(np.linspace(-0.5, 0.5, n), np.linspace(-0.5, 0.5, m), indexing="ij")
            cells = np.arange(n * m).reshape(n, m)[:-1, :-1].reshape(-1, 1)
            for side in (-0.5, 0.5):
                face = np.roll(np.stack([np.full_like(u, side), u, v], -1).reshape(-1, 3), axis, 1)
                vertices.append(turned(face * item.size, np.radians(item.yaw_deg)) + item.center)
                triangles.append((len(owners) + cells + [0, 1, m, 1, m + 1, m]).reshape(-1, 3))
                owners += [index] * len(face)
    rgb = np.array([item.color for item in room.objects], dtype=np.uint8)[owners]
    cloud = PointCloud(np.vstack(vertices).astype(np.float32), rgb, np.int32(owners))
    return Scene(room.scene_id, room.objects, cloud), np.vstack(triangles).astype(np.int32)


class RayCaster:
    """Embree called directly, one ray for each pixel, with a vertex's colour for each triangle."""

    def __init__(self, scan, triangles):
        self.scan, self.embree = scan, EmbreeScene()
        TriangleMesh(self.embree, scan.points.xyz_world, triangles)
        self.owners = np.append(scan.points.object_index[triangles[:, 0]], -1)
        self.colours = np.vstack([scan.points.rgb[triangles[:, 0]], np.zeros(3, np.uint8)])

    def hits(self, pose):
        pinhole = Pinhole.at(pose, CAMERA, CAMERA.width)
        right, down = np.meshgrid(*pinhole.slopes())
        rays = np.stack([right, down, np.ones_like(right)], -1).reshape(-1, 3)
        rays = rays @ pinhole.axes_world.T.astype(np.float32)
        return self.embree.run(np.tile(pinhole.eye_world.astype(np.float32), (len(rays), 1)), rays)

    def picture(self, pose):
        return self.colours.take(self.hits(pose), axis=0)

    def visible(self, pose):
        return {self.scan.objects[i].id for i in np.unique(self.owners[self.hits(pose)]) if i >= 0}


def rooms_and_poses(room_count, pose_count):
    """The poses of each room's questions, turned to look all around."""
    for number in range(room_count):
        room = generate_room(f"benchmark-{number}")
        asked = islice(ask_about(room), pose_count)
        yield room.scene, [question.pose.turned(50 * i) for i, (question, *_) in enumerate(asked)]


def measure(room, poses, totals):
    def timed(name, function, *arguments):
        start = time.process_time()
        result = function(*arguments)
        totals[name] += time.process_time() - start
        return result

    scan, triangles = meshed(room, POINTS)
    dense, _ = meshed(room, 10 * POINTS)
    caster = RayCaster(scan, triangles)
    caster.hits(poses[0])  # Embree builds its tree on first use
    splats = timed("prepare", splats_of, scan.points)
    dense_splats = timed("prepare dense", splats_of, dense.points)
    totals.update(points=len(scan.points.rgb), dense_points=len(dense.points.rgb))
    for pose in poses:
        pinhole = Pinhole.at(pose, CAMERA, CAMERA.width)
        timed("embree", caster.picture, pose)
        timed("picture", splats.picture, pinhole)
        timed("picture dense", dense_splats.picture, pinhole)
        timed("marked", draw_view, scan, pose, CAMERA)
        ours = set(timed("visible", visible_shares, scan, pose, CAMERA))
        theirs = caster.visible(pose)
        totals.update(views=1, objects=len(room.objects), both=len(ours & theirs))
        totals.update(missed=len(theirs - ours), extra=len(ours - theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=5)
    parser.add_argument("--poses", type=int, default=20)
    options = parser.parse_args()
    totals = Counter()
    with threadpool_limits(1):
        for room, poses in rooms_and_poses(options.rooms, options.poses):
            measure(room, poses, totals)

    views, rooms = totals["views"], options.rooms
    print(f"{views} views of {rooms} generated rooms of {totals['points'] // rooms:,} points")
    for name, label in {
        "embree": "Embree, coloured",
        "picture": "splats, coloured",
        "marked": "splats, coloured and marked",
        "visible": "splats, visible objects only",
    }.items():
        speed = totals["embree"] / totals[name]
        print(
            f"  {label:30}{1000 * totals[name] / views:6.1f} ms a view, {speed:.1f}× Embree's speed"
        )
    differing = totals["missed"] + totals["extra"]
    print(
        f"Agreement on visibility: {1 - differing / totals['objects']:.1%} of all objects, "
        f"{totals['both'] / (totals['both'] + differing):.1%} of those that either sees "
        f"({totals['missed']} missed, {totals['extra']} extra, {totals['both']} shared)"
    )
    print(
        f"{totals['dense_points'] / totals['points']:.1f}× the points: "
        f"{totals['picture dense'] / totals['picture']:.1f}× the time a view, "
        f"{totals['prepare dense'] / totals['prepare']:.1f}× the time to prepare a room "
        f"(from {totals['prepare'] / rooms:.2f} s)"
    )


if __name__ == "__main__":
    main()
