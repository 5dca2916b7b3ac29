"""Time, memory and disk of the default run and a SQA3D run, here and in a released commit.

Usage: python scripts/benchmark_runs.py [COMMIT] [--data DATA] [--rows ROW ...]

DATA holds sqa_task/ and object_tables/. Both trees run under this Python, one after the other,
each with an empty cache of its own. CPU time and memory are sums over a job's processes; memory is
sampled, and pages that processes share count once for each.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
SAMPLE_EVERY_S = 0.1

Figures = dict[str, float]


def quoted(key: str, value: object) -> str:
    """Format a Hydra override whose value is read as text."""
    escaped = str(value).replace("'", r"\'")
    return f"{key}='{escaped}'"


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

    @property
    def environment(self) -> dict[str, str]:
        own = {"PYTHONPATH": str(self.code), "XDG_CACHE_HOME": str(self.output / "cache")}
        return os.environ | own

    def run(self, name: str, *overrides: str) -> Figures:
        folder = self.output / name
        where = quoted("hydra.run.dir", folder)
        command = [sys.executable, str(self.code / "run.py"), *overrides, where]
        figures = measure(command, self.environment, self.code)
        disk_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        return figures | {"disk, MB": disk_bytes / 1e6}


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"cannot unpack {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def jobs(data: Path | None) -> dict[str, list[str]]:
    """Return each job's overrides. The SQA3D run states the settings whose defaults may differ."""
    rows = {"default": ["backend=offline", "seed=17"]}
    if data:
        root = quoted("data.root", data / "sqa_task")
        scenes = quoted("data.scenes", data / "object_tables" / "oracle")
        rows["sqa3d"] = ["data=sqa3d", root, scenes, "fusion=log_pool", "rule=question_risk"]
    return rows


def compare(rows: dict[str, list[str]], commit: str, released: Tree, working: Tree) -> None:
    """Print a Markdown table, a row at a time."""
    for tree in (released, working):  # so that neither is timed while Python compiles it
        compiling = [sys.executable, "-m", "compileall", "-q", str(tree.code / "tame3d")]
        subprocess.run(compiling, check=True)
    print(f"| Job | Figure | {commit} | Working tree | Ratio |\n| --- | --- | --- | --- | --- |")
    for row, overrides in rows.items():
        old, new = released.run(row, *overrides), working.run(row, *overrides)
        for figure in old:
            cells = f"{old[figure]:.2f} | {new[figure]:.2f} | {new[figure] / old[figure]:.2f}"
            print(f"| {row} | {figure} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("commit", nargs="?", default="de07a2b")
    parser.add_argument("--data", type=Path, help="needed for the SQA3D run")
    parser.add_argument("--rows", nargs="+", choices=("default", "sqa3d"))
    options = parser.parse_args()
    rows = jobs(options.data and options.data.resolve())
    if set(options.rows or ()) - rows.keys():
        parser.error("the row sqa3d needs --data")
    with tempfile.TemporaryDirectory() as scratch:
        released = Tree(unpack(options.commit, Path(scratch, "code")), Path(scratch, "released"))
        working = Tree(ROOT, Path(scratch, "working"))
        compare({row: rows[row] for row in options.rows or rows}, options.commit, released, working)


if __name__ == "__main__":
    main()
