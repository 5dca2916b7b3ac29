"""The five-seed study from the command line, beside a plain NumPy version of its arithmetic.

    python scripts/benchmark_study.py [--scale 10] [overrides, such as hydra/launcher=joblib]

Both run all five seeds, at the study's size and at `--scale` times its scenes. Overrides do not
reach the peer.

Needs the `benchmarks` extra. The peer draws its scenes with the same estimators, and computes only
the paper's adaptive row: no trajectories, files, other rules, intervals or figures. It is a floor.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import tame3d
from tame3d.simulation.estimator import Noise, predictive_answers
from tame3d.simulation.study import Simulation
from tame3d.simulation.world import ANSWERS, KINDS, Scenes

SEEDS = (17, 29, 43, 71, 101)
SPLITS = ("development", "calibration", "test", "test_shifted")
STUDY = Simulation()
ROUNDS, ALPHA = 3, 0.1
OTHER = 8  # the column after a count's candidates


def peer_scores(split, scale, rng):
    """Scores (expert, scene, round, label), zero where unlisted, and each scene's mapped answer."""
    count = scale * getattr(STUDY, split)
    scenes, rows = Scenes.draw(count, rng), np.arange(count)[:, None, None]
    possible = np.array([len(ANSWERS[kind]) for kind in KINDS])[scenes.kind, None]
    listed = (rng.random((count, 13)) >= STUDY.omission) & (
        np.arange(13) < possible.clip(max=OTHER)
    )
    label_of = np.where(listed, np.arange(13), OTHER)
    listed[:, OTHER] = True
    scores = []
    for expert in ("egocentric", "global"):
        levels = ("retention", "position_sd_m", "yaw_sd_rad")
        noise = Noise(*(getattr(STUDY, f"{expert}_{level}") for level in levels))
        noise = noise.shifted() if split == "test_shifted" else noise
        drawn = label_of[rows, predictive_answers(scenes, noise, ROUNDS, STUDY.draws, rng)]
        votes = (drawn[..., None] == np.arange(OTHER + 1)).sum(axis=2)
        scores.append((votes + STUDY.smoothing) * listed[:, None, : OTHER + 1])
    return np.array(scores), label_of[np.arange(count), scenes.answers()]


def tempered(scores, temperature):
    powers = scores ** (1 / temperature)
    return powers / powers.sum(axis=-1, keepdims=True)


def of_truth(probabilities, truth):
    return probabilities[np.arange(len(truth)), :, truth]


def peer_study(seed, scale):
    """The adaptive rule's answer rate on the clean and on the shifted test scenes."""
    rng = np.random.default_rng(seed)
    (scores, truth), *held_out = (peer_scores(split, scale, rng) for split in SPLITS)
    grid = np.geomspace(0.1, 10, 200)
    temperatures = [
        max(grid, key=lambda t, own=own: np.log(of_truth(tempered(own, t), truth)).sum())
        for own in scores
    ]
    (calibration, truth), *tests = (
        (np.mean(list(map(tempered, scores, temperatures)), axis=0), truth)
        for scores, truth in held_out
    )
    rank = int(np.ceil((len(truth) + 1) * (1 - ALPHA / ROUNDS)))
    thresholds = np.sort(1 - of_truth(calibration, truth), axis=0)[rank - 1]
    sets = [(fused > 0) & (1 - fused <= thresholds[:, None]) for fused, _ in tests]
    return [((s.sum(axis=-1) == 1) & ~s[..., OTHER]).any(axis=1).mean() for s in sets]


def children_cpu_s():
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def timed_study(folder, scale, overrides):
    """Wall seconds, CPU seconds and peak bytes of the command with all its processes."""
    sizes = [f"data.{split}={scale * getattr(STUDY, split)}" for split in SPLITS]
    command = ["-m", "tame3d", "reproduce-synthetic", "--output", folder, *sizes, *overrides]
    start, cpu_start, peak = time.perf_counter(), children_cpu_s(), 0
    process = psutil.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)  # looking more often would take time from the study
    if process.returncode:
        sys.exit("the study failed")
    return time.perf_counter() - start, children_cpu_s() - cpu_start, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, default=10, help="times the scenes, in the second run")
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    print(f"{psutil.cpu_count()} cores, NumPy {np.__version__}; simulated")

    walls = []
    for scale in (1, options.scale):
        start, cpu_start = time.perf_counter(), time.process_time()
        clean, shifted = np.mean([peer_study(seed, scale) for seed in SEEDS], axis=0)
        wall_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu_start
        print(
            f"NumPy peer, {len(SEEDS)} seeds, {scale}x scenes: {wall_s:.1f} s, {cpu_s:.1f} s CPU; "
            f"answers {clean:.1%} clean, {shifted:.1%} shifted"
        )
        with tempfile.TemporaryDirectory() as scratch:
            wall_s, cpu_s, peak = timed_study(Path(scratch), scale, options.overrides)
            results = tame3d.load(scratch)
        means = results.summary.set_index("metric")["mean"]
        walls.append(wall_s)
        print(
            f"Tame3D, {len(results.runs)} seeds, {scale}x scenes: {wall_s:.1f} s, "
            f"{cpu_s:.1f} s CPU, {peak / 1e9:.2f} GB; answers {means['test.answer_rate']:.1%} "
            f"clean, {means['test_shifted.answer_rate']:.1%} shifted"
        )
    print(f"{options.scale}x the scenes took {walls[1] / walls[0]:.1f}x the time")
    print("Targets: 8 s on two cores; 10x the scenes in 11x the time and under 2 GB")


if __name__ == "__main__":
    main()
