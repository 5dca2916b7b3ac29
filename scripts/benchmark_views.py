"""What pictures cost: of a mesh beside trimesh's ray casting, of splats, of boxes, and of a crowd.

    python scripts/benchmark_views.py [--rooms 3] [--poses 10] [--scan SCANNET_FOLDER]

Needs the `benchmarks` extra. Rooms are generated, unless a scan is given. Times are CPU time on one
thread, and views are 512 × 384.
"""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from threadpoolctl import threadpool_limits

from tame3d.datasets.rooms.sampling import sample_questions
from tame3d.datasets.rooms.source import generate_room
from tame3d.geometry.birds_eye import draw_birds_eye, draw_floor_plan
from tame3d.geometry.boxes import rotate_about_z
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.overhead import whole_room
from tame3d.geometry.pinhole import Pinhole
from tame3d.geometry.rasters import prepare_raster
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.geometry.views import draw_view, visible_shares
from tame3d.readers.limits import MAX_OBJECTS
from tame3d.readers.scenes.scannet import read_scan, scan_files

POINTS = 150_000
CAMERA = Camera(width=512, height=384)


def meshed(room, vertex_count):
    """The room's boxes as a mesh of about so many vertices."""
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
                vertices.append(
                    rotate_about_z(face * item.size, np.radians(item.yaw_deg)) + item.center
                )
                triangles.append((len(owners) + cells + [0, 1, m, 1, m + 1, m]).reshape(-1, 3))
                owners += [index] * len(face)
    rgb = np.array([item.color for item in room.objects], dtype=np.uint8)[owners]
    xyz, faces = np.vstack(vertices).astype(np.float32), np.vstack(triangles).astype(np.int32)
    return replace(room, points=PointCloud(xyz, rgb, np.int32(owners), faces))


def trimesh_view(mesh, pose):
    """The same view as one would write it with trimesh, which also casts with Embree."""
    pinhole = Pinhole.at(pose, CAMERA, CAMERA.width)
    rays = pinhole.rays_world().reshape(-1, 3)
    origins = np.tile(pinhole.eye_world, (len(rays), 1))
    places, pixels, faces = mesh.ray.intersects_location(origins, rays, multiple_hits=False)
    weights = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], places)
    colours = np.zeros((len(rays), 4))
    colours[pixels] = np.einsum("pv,pvc->pc", weights, mesh.visual.vertex_colors[mesh.faces[faces]])
    return colours


def scans_and_poses(options):
    """Each scan with poses that look all around."""
    if options.scan:
        scan = read_scan(scan_files(options.scan)[0]).scene
        middle = whole_room(scan)
        yield scan, [Pose(middle.x, middle.y, 50 * i) for i in range(options.poses)]
        return
    for number in range(options.rooms):
        room = generate_room(f"benchmark-{number}")
        asked = zip(range(options.poses), sample_questions(room), strict=False)
        yield meshed(room.scene, POINTS), [each.question.pose.turned(50 * i) for i, each in asked]


def crowd_pictures(side_m):
    """The pictures of a question that takes three looks, and the plan, among the most objects."""
    rng = np.random.default_rng(0)
    centers = rng.uniform(
        (-side_m / 2, -side_m / 2, 0), (side_m / 2, side_m / 2, 2), (MAX_OBJECTS, 3)
    )
    boxes = zip(centers.tolist(), rng.uniform(0.2, 0.8, centers.shape).tolist(), strict=True)
    scene = Scene("crowd", tuple(SceneObject(str(i), "chair", *box) for i, box in enumerate(boxes)))
    for turn_deg in 0, 120, 240:
        visible_shares(scene, Pose(0, 0, turn_deg), CAMERA)
        draw_view(scene, Pose(0, 0, turn_deg), CAMERA)
        draw_birds_eye(scene, Pose(0, 0, 0), CAMERA, [turn_deg])
    draw_floor_plan(scene)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=3)
    parser.add_argument("--poses", type=int, default=10)
    parser.add_argument("--scan", type=Path)
    options = parser.parse_args()
    seconds, seen = defaultdict(list), Counter()

    def timed(name, function, *arguments):
        start = time.process_time()
        result = function(*arguments)
        seconds[name].append(time.process_time() - start)
        return result

    for scan, poses in scans_and_poses(options):
        points = scan.points
        peer = trimesh.Trimesh(
            points.xyz_world, points.faces, vertex_colors=points.rgb, process=False
        )
        trimesh_view(peer, poses[0])  # builds its tree
        cloud, boxes = replace(scan, points=replace(points, faces=None)), replace(scan, points=None)
        visible = defaultdict(set)
        for kind, scene in {"mesh": scan, "points": cloud, "boxes": boxes}.items():
            timed(f"{kind}: prepare a scene", prepare_raster, scene)
            for pose in poses:
                shares = timed(f"{kind}: visible objects", visible_shares, scene, pose, CAMERA)
                visible[kind] |= {(pose, object_id) for object_id in shares}
                timed(f"{kind}: tagged view", draw_view, scene, pose, CAMERA)
            timed(f"{kind}: bird's-eye view", draw_birds_eye, scene, poses[0], CAMERA, [0])
        for pose in poses:
            timed("trimesh: untagged view", trimesh_view, peer, pose)
        on_mesh, on_points = visible["mesh"], visible["points"]
        seen.update(both=len(on_mesh & on_points), either=len(on_mesh | on_points))
    for side_m in 50, 6:
        timed(f"{MAX_OBJECTS:,} boxes in {side_m} m: 7 pictures", crowd_pictures, side_m)

    for name, times in seconds.items():
        print(f"{name:36}{1000 * np.mean(times):9.1f} ms")
    agreement = seen["both"] / seen["either"]
    print(f"Points and mesh agree on {agreement:.1%} of the objects that either sees")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
