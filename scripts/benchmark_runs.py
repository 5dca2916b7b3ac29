"""Time, memory and disk of the main jobs, in the working tree and in an earlier commit.

Usage: python scripts/benchmark_runs.py [DATA] [--against COMMIT] [--rows ROW ...] [--keep DIR]

DATA holds sqa_task/ and object_tables/. Both trees run under this Python, one after the other,
each with an empty cache of its own. CPU time and memory are sums over a job's processes; memory is
sampled, and pages that processes share count once for each. Hard links count once on disk.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
KITCHEN = ROOT / "examples" / "scenes" / "kitchen.json"
SAMPLE_EVERY_S = 0.1

FURTHER_ASKS = """
import statistics, sys, time
import tame3d

questions = ("Where is the sink?", "How many chairs are behind me?", "What is on my left?")
room, times_s = tame3d.Room(sys.argv[1], sys.argv[2]), []
for turn in range(36):
    start = time.perf_counter()
    room.ask(questions[turn % 3], 0, 0, 10 * turn)
    times_s.append(time.perf_counter() - start)
print(statistics.median(times_s[1:]))
"""

Figures = dict[str, float]


def quoted(key: str, value: object) -> str:
    """A Hydra override whose value is read as text."""
    escaped = str(value).replace("'", r"\'")
    return f"{key}='{escaped}'"


def disk_bytes(folder: Path) -> int:
    files = (path.lstat() for path in folder.rglob("*") if path.is_file())
    return sum({(file.st_dev, file.st_ino): file.st_size for file in files}.values())


def measure(command: list[str], environment: dict[str, str], cwd: Path) -> Figures:
    """Run a command to its end, and give its wall time, CPU time and peak memory."""
    start, before = time.perf_counter(), os.times()
    job = psutil.Popen(command, env=environment, cwd=cwd, stdout=subprocess.DEVNULL)
    peak_bytes, cpu_s = 0, {}
    while job.poll() is None:
        resident_bytes = 0
        with suppress(psutil.NoSuchProcess):
            for process in (job, *job.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    resident_bytes += process.memory_info().rss
                    cpu_s[process.pid] = sum(process.cpu_times()[:2])
        peak_bytes = max(peak_bytes, resident_bytes)
        with suppress(psutil.TimeoutExpired):
            job.wait(SAMPLE_EVERY_S)
    wall_s, after = time.perf_counter() - start, os.times()
    if job.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    # The system's count is exact, but misses workers that nobody waited for, and all on Windows.
    waited_for_s = sum(after[2:4]) - sum(before[2:4])
    return {
        "wall, s": wall_s,
        "CPU, s": max(waited_for_s, sum(cpu_s.values())),
        "peak memory, MB": peak_bytes / 1e6,
    }


@dataclass(frozen=True)
class Tree:
    """One version of the code, and the folder that takes its runs."""

    code: Path
    output: Path
    data: Path | None

    @property
    def environment(self) -> dict[str, str]:
        own = {"PYTHONPATH": str(self.code), "XDG_CACHE_HOME": str(self.output / "cache")}
        return os.environ | own

    def run(self, name: str, *overrides: str) -> Figures:
        folder = self.output / name
        where = quoted("hydra.sweep.dir" if "-m" in overrides else "hydra.run.dir", folder)
        command = [sys.executable, str(self.code / "run.py"), *overrides, where]
        figures = measure(command, self.environment, self.code)
        return figures | {"disk, MB": disk_bytes(folder) / 1e6}

    def folder_of(self, row: str) -> Path:
        """The run that another row builds on, made now if its own row was not chosen."""
        if not (self.output / row).exists():
            ROWS[row](self)
        return self.output / row


def default_run(tree: Tree) -> Figures:
    return tree.run("default", "backend=offline", "seed=17")


def one_ask(tree: Tree) -> Figures:
    """`task=ask` under the default run's calibration, which is nearly all start-up."""
    return tree.run(
        "ask",
        *("task=ask", quoted("calibration", tree.folder_of("default"))),
        *(quoted("task.scene", KITCHEN), quoted("task.question", "Where is the sink?")),
        *("task.x=0", "task.y=0", "task.heading_deg=90"),
    )


def further_ask(tree: Tree) -> Figures:
    """Each `Room.ask` after the first."""
    command = [sys.executable, "-c", FURTHER_ASKS, str(KITCHEN), str(tree.folder_of("default"))]
    median_s = subprocess.check_output(command, env=tree.environment, cwd=tree.code)
    return {"median, ms": 1000 * float(median_s)}


def sqa3d_run(tree: Tree) -> Figures:
    """The whole test split on annotated boxes, with the report."""
    assert tree.data
    root = quoted("data.root", tree.data / "sqa_task")
    scenes = quoted("data.scenes", tree.data / "object_tables" / "oracle")
    return tree.run("sqa3d", "data=sqa3d", root, scenes, "fusion=log_pool")


def reuse_sweep(tree: Tree) -> Figures:
    """Twelve jobs that decide the SQA3D run anew."""
    return tree.run(
        "reuse",
        *("-m", quoted("reuse", tree.folder_of("sqa3d")), "report=false"),
        "rule=conformal_sets,scene_risk,question_risk,selective_risk",
        "fusion=aligned,unscaled,log_pool",
    )


def five_seed_study(tree: Tree) -> Figures:
    return tree.run("study", "-m", "experiment=synthetic_study")


ROWS: dict[str, Callable[[Tree], Figures]] = {
    "default": default_run,
    "ask": one_ask,
    "further_ask": further_ask,
    "sqa3d": sqa3d_run,
    "reuse": reuse_sweep,
    "study": five_seed_study,
}
NEED_DATA = {"sqa3d", "reuse"}


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"cannot unpack {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def compare(rows: list[str], commit: str, earlier: Tree, working: Tree) -> None:
    """Print a Markdown table, a row at a time."""
    for tree in (earlier, working):  # so that neither is timed while Python compiles it
        compiling = [sys.executable, "-m", "compileall", "-q", str(tree.code / "tame3d")]
        subprocess.run(compiling, check=True)
    print(f"| Job | Figure | {commit} | Working tree | Ratio |\n| --- | --- | --- | --- | --- |")
    for row in rows:
        old, new = ROWS[row](earlier), ROWS[row](working)
        for figure in old:
            cells = f"{old[figure]:.2f} | {new[figure]:.2f} | {new[figure] / old[figure]:.2f}"
            print(f"| {row} | {figure} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--against", default="fa2f948", metavar="COMMIT")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="default: all that DATA allows")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    options = parser.parse_args()
    data = options.data and options.data.resolve()
    chosen = set(options.rows or ROWS.keys() - (set() if data else NEED_DATA))
    if chosen & NEED_DATA and not data:
        parser.error("the rows sqa3d and reuse need DATA")
    if options.keep and options.keep.exists():
        parser.error("--keep needs a new folder, or finished runs would be timed as resumed")
    with tempfile.TemporaryDirectory() as scratch:
        output = (options.keep or Path(scratch)).resolve()
        earlier = Tree(unpack(options.against, Path(scratch, "code")), output / "earlier", data)
        working = Tree(ROOT, output / "working", data)
        compare([row for row in ROWS if row in chosen], options.against, earlier, working)


if __name__ == "__main__":
    main()
