"""Files in the formats of ScanNet and SQA3D, written from scenes of boxes."""

import itertools
import json
import math

import numpy as np

VERTEX = [(axis, "<f4") for axis in "xyz"] + [(c, "u1") for c in ("red", "green", "blue", "alpha")]
PLY_TYPES = {"<f4": "float", "u1": "uchar", "<i4": "int"}


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def write_ply(path, xyz, rgb, instance_ids=None):
    fields = VERTEX + ([] if instance_ids is None else [("instance_id", "<i4")])
    vertices = np.zeros(len(xyz), fields)
    for (name, _), column in zip(fields, [*xyz.T, *rgb.T, 255, instance_ids], strict=False):
        vertices[name] = column
    faces = np.array([(3, (2, 1, 0))], [("count", "u1"), ("indices", "<i4", 3)])
    header = [
        *("ply", "format binary_little_endian 1.0", "comment VCGLIB generated"),
        f"element vertex {len(xyz)}",
        *(f"property {PLY_TYPES[kind]} {name}" for name, kind in fields),
        *("element face 1", "property list uchar int vertex_indices", "end_header\n"),
    ]
    path.write_bytes("\n".join(header).encode() + vertices.tobytes() + faces.tobytes())


def surface(scene, steps=4):
    """Shuffled points on every box, with their colours and the index of their object."""
    grid = np.array(list(itertools.product(np.linspace(-0.5, 0.5, steps), repeat=3)))
    shell = grid[np.abs(grid).max(axis=1) == 0.5]
    xyz = np.concatenate([shell * item.size + item.center for item in scene.objects])
    index = np.repeat(np.arange(len(scene.objects)), len(shell))
    order = np.random.default_rng(0).permutation(len(xyz))
    return xyz[order], np.array([item.color for item in scene.objects])[index[order]], index[order]


def alignment(turn_deg=30, shift=(-4.0, -2.5, -0.07)):
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    matrix = np.eye(4)
    matrix[:2, :2], matrix[:3, 3] = [[cos, -sin], [sin, cos]], shift
    return matrix


def write_scan(scans, scene, name="scene0001_00", steps=4):
    """Off centre and rotated, as ScanNet's raw meshes are. Returns the scan's folder."""
    (folder := scans / name).mkdir(parents=True)
    xyz, rgb, index = surface(scene, steps)
    matrix = alignment()
    write_ply(folder / f"{name}_vh_clean_2.ply", (xyz - matrix[:3, 3]) @ matrix[:3, :3], rgb)
    segments = 307925 + 10 * index + np.arange(len(index)) % 2
    write_json(folder / f"{name}_vh_clean_2.0.010000.segs.json", {"segIndices": segments.tolist()})
    groups = [
        {"id": i, "objectId": i, "segments": [307925 + 10 * i, 307926 + 10 * i], "label": o.label}
        for i, o in enumerate(scene.objects)
    ]
    write_json(folder / f"{name}.aggregation.json", {"segGroups": groups})
    numbers = " ".join(f"{number:.6f}" for number in matrix.ravel())
    info = f"axisAlignment = {numbers} \ncolorHeight = 968\n"
    (folder / f"{name}.txt").write_text(info, encoding="utf-8")
    return folder


def write_sqa3d(root, scenes_by_split, questions=3, position=(0, 0), rotation=(0, 1)):
    ids = itertools.count(220602000000)
    for split, scenes in scenes_by_split.items():
        keys = [{"question_id": next(ids), "scene_id": s} for s in scenes for _ in range(questions)]
        asked = {"situation": "I stand.", "question": "What is ahead?"}
        noted = {
            "answers": [{"answer": "chair"}],
            "position": {"z": 0, "y": position[1], "x": position[0]},
            "rotation": {"_w": rotation[1], "_z": rotation[0], "_x": 0, "_y": 0},
        }
        name = f"balanced/v1_balanced_{{}}_{split}_scannetv2.json"
        write_json(root / name.format("questions"), {"questions": [k | asked for k in keys]})
        annotations = [key | noted for key in reversed(keys)]
        write_json(root / name.format("sqa_annotations"), {"annotations": annotations})
    return root
