"""Choose the simulation's noise levels, on seeds that the study does not use.

Three figures are matched to the paper's, each by one setting: the egocentric expert's accuracy by
its retention, the global expert's by its position noise, and candidate recall by `omission`.
Nothing else is looked at.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from tame3d.analysis.study_published import published
from tame3d.calibration.fusion import Alignment, fuse
from tame3d.calibration.grading import grade
from tame3d.records.trajectory import EXPERTS
from tame3d.simulation.study import Simulation

STUDY_SEEDS = {17, 29, 43, 71, 101}

# Each expert's accuracy depends on its own noise alone, so both grids are walked at once.
GRIDS = {
    "egocentric": ("egocentric_retention", [0.64, 0.66, 0.68, 0.70, 0.72]),
    "global": ("global_position_sd_m", [0.45, 0.50, 0.55, 0.60, 0.65]),
}


def round_zero(settings: dict[str, float], seeds: Sequence[int]) -> dict[str, float]:
    """Each expert's forced accuracy and the candidate recall, in percent, over all the seeds."""
    simulation = Simulation.model_validate(
        settings | {"development": 1, "calibration": 1, "test": 3999, "test_shifted": 1}
    )
    by_seed = []
    for seed in seeds:
        dataset = simulation.load(seed, budget=0)
        graded = grade(dataset.scores, dataset.answer_key).in_scenes(dataset.splits.scenes["test"])
        as_scored = dict.fromkeys(EXPERTS, 1.0)
        alone = [fuse(graded, Alignment(fusion=e, temperatures=as_scored)) for e in EXPERTS]
        by_seed.append([*(fused.right for fused in alone), alone[0].mapped != alone[0].other])
    means = 100 * np.mean(by_seed, axis=(0, 2, 3))
    return dict(zip([*EXPERTS, "candidate_recall"], means.tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    seeds = parser.parse_args().seeds
    if STUDY_SEEDS.intersection(seeds):
        parser.error(f"the study is measured on seeds {sorted(STUDY_SEEDS)}; tune on others")

    paper = {key: 100 * (figure.mean or 0.0) for key, figure in published().items()}
    targets = {expert: paper[f"test.{expert}.forced_accuracy"] for expert in GRIDS}
    targets["candidate_recall"] = paper["test.candidate_recall"]
    chosen = {"omission": round(1 - targets["candidate_recall"] / 100, 3)}
    names, grids = zip(*GRIDS.values(), strict=True)
    tried = []
    for values in zip(*grids, strict=True):
        settings = dict(zip(names, values, strict=True))
        tried.append((settings, round_zero(chosen | settings, seeds)))
        print(settings, {name: round(value, 2) for name, value in tried[-1][1].items()})
    for expert, (name, _) in GRIDS.items():
        gaps = [abs(figures[expert] - targets[expert]) for _, figures in tried]
        chosen[name] = tried[int(np.argmin(gaps))][0][name]

    print(f"\nChosen on seeds {seeds}: {chosen}")
    for name, value in round_zero(chosen, seeds).items():
        print(f"{name}: {value:.1f}% simulated, {targets[name]:.1f}% published")


if __name__ == "__main__":
    main()
