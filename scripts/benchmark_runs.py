"""Wall time and peak memory of the main jobs, as a user starts them.

Usage: python scripts/benchmark_runs.py [DATA] [--keep DIR]
DATA holds sqa_task/ and object_tables/. Memory is the sum over the job's processes.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import tame3d
from tame3d.tasks.aliases import override

ROOT = Path(__file__).resolve().parents[1]
KITCHEN = ROOT / "examples" / "scenes" / "kitchen.json"
QUESTIONS = ("Where is the sink?", "How many chairs are behind me?", "What is on my left?")


def measure(name: str, folder: Path, *overrides: str) -> None:
    command = [sys.executable, str(ROOT / "run.py"), *overrides, override("hydra.run.dir", folder)]
    start, peak_bytes = time.perf_counter(), 0
    job = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while job.poll() is None:
        with suppress(psutil.Error):  # a process has ended, or the wait has run out
            family = (job, *job.children(recursive=True))
            peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in family))
            job.wait(0.5)
    if job.returncode:
        sys.exit(f"{name} failed")
    print(f"{name}: {time.perf_counter() - start:.1f} s, {peak_bytes / 1e9:.2f} GB", flush=True)


def measure_api(calibration: Path) -> None:
    room, times_ms = tame3d.Room(KITCHEN, calibration), []
    for heading_deg in range(0, 360, 10):
        start = time.perf_counter()
        room.ask(QUESTIONS[len(times_ms) % len(QUESTIONS)], 0, 0, heading_deg)
        times_ms.append(1000 * (time.perf_counter() - start))
    later = times_ms[1:]
    print(f"Room.ask: median {statistics.median(later):.0f} ms, slowest {max(later):.0f} ms")


def main(data: Path | None, out: Path) -> None:
    measure("default run", out / "rooms", "backend=offline", "seed=17")
    asking = (override("task.scene", KITCHEN), override("task.question", QUESTIONS[0]))
    pose = ("task.x=0", "task.y=0", "task.heading_deg=90")
    calibration = override("calibration", out / "rooms")
    measure("task=ask", out / "ask", "task=ask", *asking, *pose, calibration)
    measure_api(out / "rooms")
    if data:
        root = override("data.root", data / "sqa_task")
        scenes = override("data.scenes", data / "object_tables" / "oracle")
        measure("SQA3D run", out / "sqa3d", "data=sqa3d", root, scenes)
        reuse = override("reuse", out / "sqa3d")
        measure("SQA3D reuse", out / "reuse", reuse, "rule=question_risk")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error("--keep needs a new folder, or finished runs would be timed as resumed")
    with tempfile.TemporaryDirectory() as scratch:
        main(options.data, options.keep or Path(scratch))
