"""The five-seed study from the command line, beside a plain NumPy version of its arithmetic.

    python scripts/benchmark_study.py [--scale 10] [overrides, such as hydra/launcher=joblib]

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


def peer_scores(split, rng):
    """Scores (expert, scene, round, label), zero where unlisted, and each scene's mapped answer."""
    count = getattr(STUDY, split)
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


def peer_study(seed):
    """The adaptive rule's answer rate on the clean and on the shifted test scenes."""
    rng = np.random.default_rng(seed)
    (scores, truth), *held_out = (peer_scores(split, rng) for split in SPLITS)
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


def timed_study(folder, scale, overrides):
    """Wall seconds, CPU seconds and peak bytes of the command with all its processes."""
    sizes = [f"data.{split}={scale * getattr(STUDY, split)}" for split in SPLITS]
    command = ["-m", "tame3d", "reproduce-synthetic", "--output", folder, *sizes, *overrides]
    start, cpu_s, peak = time.perf_counter(), {}, 0
    process = psutil.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu_s |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.05)
    if process.returncode:
        sys.exit("the study failed")
    return time.perf_counter() - start, sum(cpu_s.values()), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, default=10, help="times the scenes, in the second run")
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    print(f"{psutil.cpu_count()} cores, NumPy {np.__version__}; simulated")

    start, cpu_start = time.perf_counter(), time.process_time()
    clean, shifted = np.mean([peer_study(seed) for seed in SEEDS], axis=0)
    wall_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu_start
    print(f"NumPy peer: {wall_s:.1f} s, {cpu_s:.1f} s CPU; answers {clean:.1%}, {shifted:.1%}")

    walls = []
    for scale in (1, options.scale):
        with tempfile.TemporaryDirectory() as scratch:
            wall_s, cpu_s, peak = timed_study(Path(scratch), scale, options.overrides)
            means = tame3d.load(scratch).summary.set_index("metric")["mean"]
        walls.append(wall_s)
        print(
            f"Tame3D, {scale}x scenes: {wall_s:.1f} s, {cpu_s:.1f} s CPU, {peak / 2**30:.2f} GiB; "
            f"answers {means['test.answer_rate']:.1%}, {means['test_shifted.answer_rate']:.1%}"
        )
    print(f"{options.scale}x the scenes took {walls[1] / walls[0]:.1f}x the time")
    print("Targets: 20 s on two cores; 10x the scenes in 11x the time and under 2 GB")


if __name__ == "__main__":
    main()
