"""Measure `task=detect` on ScanNet's scene0000_00, apart from the detector.

    python scripts/benchmark_detect.py FRAMES DETECTIONS.jsonl ANNOTATED_TABLE.json

It prints how many annotated objects are found, then the time and peak memory of the whole command
for the sequence and for longer ones that repeat its frames. It needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

RUN = Path(__file__).parents[1] / "run.py"
WITHIN_M = 0.5
# The annotated labels of the scene that COCO can name.
COCO_NAMES = {"stool": "chair", "table": "dining table", "coffee table": "dining table"} | {
    name: name
    for name in (
        *("backpack", "bed", "bicycle", "clock", "couch", "microwave", "refrigerator", "sink"),
        *("toaster", "toilet", "tv"),
    )
}


def run_detect(frames: Path, detections: Path, output: Path) -> str:
    """Run the command, and describe its cost."""
    paths = {"task.frames": frames, "task.detections": detections, "task.output": output}
    paths["hydra.run.dir"] = output.with_suffix("")
    command = [sys.executable, RUN, "task=detect", *(f"{k}='{v}'" for k, v in paths.items())]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: {' '.join(map(str, command))}")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    wall_s, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall_s:6.1f} s, {cpu_s:6.1f} CPU s, {peak_mb:5.0f} MB"


def print_accuracy(table: Path, annotated: Path) -> None:
    """Match boxes to annotated objects one to one, by label and the distance between centres."""
    truth = json.loads(annotated.read_text())
    wanted = [item for item in truth["objects"] if item["label"] in COCO_NAMES]
    boxes = json.loads(table.read_text())["objects"]
    boxes = [box for box in boxes if box["label"] in COCO_NAMES.values()]
    centers = np.array([[*box["center"], 1] for box in boxes]) @ np.array(truth["axis_alignment"]).T
    matches = np.array(
        [
            (np.linalg.norm(centers[:, :3] - item["center"], axis=1) <= WITHIN_M)
            & [box["label"] == COCO_NAMES[item["label"]] for box in boxes]
            for item in wanted
        ]
    )
    pairs = zip(*linear_sum_assignment(matches, maximize=True), strict=True)
    found = {row for row, column in pairs if matches[row, column]}
    missed = ", ".join(item["label"] for row, item in enumerate(wanted) if row not in found)
    print(f"Found {len(found)} of {len(wanted)} within {WITHIN_M} m, from {len(boxes)} boxes.")
    print(f"Missed: {missed}")


def repeat_frames(frames: Path, detections: Path, count: int, folder: Path) -> Path:
    """Fill `folder` with links to `count` frames, and return the path of their detections."""
    names = sorted(path.stem for path in frames.glob("*.jpg"))
    rows = [json.loads(line) for line in detections.read_text().splitlines()]
    folder.mkdir()
    (folder / "intrinsic.txt").symlink_to(frames / "intrinsic.txt")
    with (path := folder / "boxes.jsonl").open("w") as file:
        for number in range(count):
            name = names[number % len(names)]
            for suffix in (".jpg", ".png", ".txt"):
                (folder / f"{number:05}{suffix}").symlink_to(frames / f"{name}{suffix}")
            for row in rows:
                if row["frame"] == name:
                    print(json.dumps(row | {"frame": f"{number:05}"}), file=file)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("frames", "detections", "annotated"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--lengths", type=int, nargs="*", default=[300, 1000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "room.json")
        cost = run_detect(arguments.frames, arguments.detections, table)
        print_accuracy(table, arguments.annotated)
        print(f"{len(list(arguments.frames.glob('*.jpg'))):5} frames: {cost}")
        for count in arguments.lengths:
            folder = Path(scratch, f"frames_{count}")
            detections = repeat_frames(arguments.frames, arguments.detections, count, folder)
            cost = run_detect(folder, detections, Path(scratch, f"room_{count}.json"))
            print(f"{count:5} frames: {cost}")


if __name__ == "__main__":
    main()
