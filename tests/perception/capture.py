"""Renders small posed RGB-D frames of a room of boxes, with a perfect detector's 2D boxes."""

import json
from functools import cache

import numpy as np
from PIL import Image

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.pinhole import Pinhole
from tests.geometry.rooms import box

CAMERA = Camera(width=160, height=120, fov_deg=70, pitch_down_deg=25)
SHELL = (
    box("floor", (0, 0, -0.05), (6, 6, 0.1)),
    *(box("wall", (x, 0, 1.25), (0.1, 6, 2.5), (200, 200, 190)) for x in (-3, 3)),
    *(box("wall", (0, y, 1.25), (6, 0.1, 2.5), (200, 200, 190)) for y in (-3, 3)),
)
FURNITURE = (
    box("chair", (-0.4, 1.8, 0.45), (0.5, 0.5, 0.9), (200, 30, 30)),
    box("chair", (0.4, 1.8, 0.45), (0.5, 0.5, 0.9), (200, 30, 30)),
    box("couch", (0, -2, 0.4), (1.8, 0.8, 0.8), (30, 30, 200)),
    box("refrigerator", (2.2, 0, 0.85), (0.7, 0.7, 1.7), (30, 200, 30)),
)
# The photographer walks a circle, facing outward.
POSES = tuple(
    Pose(0.5 * np.cos(np.radians(deg + 90)), 0.5 * np.sin(np.radians(deg + 90)), deg)
    for deg in range(0, 360, 20)
)
# Of a frame's colour, depth and pose, then of the intrinsics.
LAYOUTS = {
    "mmdetection3d": ("{:05}.jpg", "{:05}.png", "{:05}.txt", "intrinsic.txt"),
    "scannet": ("color/{}.jpg", "depth/{}.png", "pose/{}.txt", "intrinsic/intrinsic_color.txt"),
    "7-scenes": (
        *("frame-{:06}.color.png", "frame-{:06}.depth.png", "frame-{:06}.pose.txt"),
        "camera-intrinsics.txt",
    ),
}
Y_DOWN = np.array([[1.0, 0, 0, 0.3], [0, 0, -1, 1.2], [0, 1, 0, -0.5], [0, 0, 0, 1]])


@cache
def render(pose, objects):
    """Return the camera-to-world matrix, and each pixel's depth and index into `objects`."""
    pinhole = Pinhole.at(pose, CAMERA, CAMERA.width)
    rays, depths = pinhole.rays_world() + 1e-9, []
    for item in objects:
        sides = np.array(item.center) + np.outer((-0.5, 0.5), item.size) - pinhole.eye_world
        crossings = sides[:, None, None] / rays
        entry, leaving = crossings.min(axis=0).max(axis=-1), crossings.max(axis=0).min(axis=-1)
        depths.append(np.where((entry > 0) & (entry < leaving), entry, np.inf))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([pinhole.axes_world, pinhole.eye_world])
    return matrix, np.nan_to_num(np.min(depths, axis=0), posinf=0), np.argmin(depths, axis=0)


def write_frames(
    folder, layout="mmdetection3d", *, change_pose=np.array, units_per_m=1000, shell=SHELL
):
    """Write the frames, and their detections as `boxes.jsonl`. Colour has twice depth's size."""
    objects, rows = (*FURNITURE, *shell), []
    *templates, intrinsics = LAYOUTS[layout]
    for number, pose in enumerate(POSES):
        color, depth, pose_file = (folder / template.format(number) for template in templates)
        for path in (color, depth, pose_file, folder / intrinsics):
            path.parent.mkdir(parents=True, exist_ok=True)
        matrix, depths_m, indices = render(pose, objects)
        indices = indices.repeat(2, axis=0).repeat(2, axis=1)
        Image.fromarray(np.uint8([item.color for item in objects])[indices]).save(color)
        Image.fromarray((depths_m * units_per_m).round().astype(np.uint16)).save(depth)
        np.savetxt(pose_file, change_pose(matrix))
        for index, item in enumerate(FURNITURE):
            if len(pixels := np.argwhere(indices == index)[:, ::-1]) > 200:
                corners = [*pixels.min(axis=0).tolist(), *(pixels.max(axis=0) + 1).tolist()]
                frame = color.name.partition(".")[0]
                rows.append({"frame": frame, "label": item.label, "score": 0.9, "box": corners})
    focal_px = Pinhole.at(POSES[0], CAMERA, CAMERA.width).focal_px
    matrix = np.array([[focal_px, 0, 79.5], [0, focal_px, 59.5], [0, 0, 1]])
    np.savetxt(folder / intrinsics, matrix * [[2], [2], [1]])
    if layout == "scannet":
        np.savetxt(folder / "intrinsic" / "intrinsic_depth.txt", matrix)
    (folder / "boxes.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return folder
