"""Compare a real server's log-probabilities with many samples of the same ballots.

    python scripts/compare_scoring.py URL MODEL [--profile ollama] [--questions 2] [--samples 256]

The ballots are both experts' in the first round of generated questions, planned by the grammar.
Each is scored both ways over the same orders of its options. Beside the total variation distance
stands the one that sampling alone would give, were the log-probabilities exact.
"""

import argparse
from pathlib import Path

import numpy as np
import yaml

from tame3d.agents.backend import ExpertRequest
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.http.client.settings import Sampling
from tame3d.backends.http.source import HttpSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.records.trajectory import Claim

SEED = 17
PROFILES = Path(__file__).parents[1] / "conf" / "backend" / "profile"


def first_turns(count: int) -> list[tuple[ExpertRequest, Claim]]:
    dataset = GeneratedRooms(development=count, calibration=1, test=1, questions_per_room=1).load(
        SEED
    )
    turns = []
    with OfflineSource().open(None, Responses()) as offline:
        for question in dataset.questions[:count]:
            scene = dataset.scenes.load(question.scene_id)
            episode = Episode(scene, question, offline, Policy(), SEED)
            next(iter(episode))
            turns += [(each, offline.claim(each)) for each in episode.last_requests.values()]
    return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--profile", default="ollama")
    parser.add_argument("--questions", type=int, default=2)
    parser.add_argument("--samples", type=int, default=256)
    options = parser.parse_args()
    profile = yaml.safe_load((PROFILES / f"{options.profile}.yaml").read_bytes())
    sampled = HttpSource(
        base_url=options.url,
        vision_model=options.model,
        text_model=options.model,
        profile=profile | {"context_check": "usage"},
        samples=options.samples,
        sampling=Sampling(rotations=Sampling().logprob_rotations),
        timeout_s=1800,
    )
    read = sampled.model_copy(update={"scoring": "logprobs"})
    rng = np.random.default_rng(SEED)
    with read.open(None, Responses()) as reader, sampled.open(None, Responses()) as sampler:
        for request, claim in first_turns(options.questions):
            probabilities = np.array(reader.choose(request, claim).values)
            shares = np.array(sampler.choose(request, claim).counts) / options.samples
            ideal = rng.multinomial(options.samples, probabilities, 2000) / options.samples
            by_chance = np.abs(ideal - probabilities).sum(axis=1) / 2
            print(f"{request.expert}: {request.question.text}")
            for label, probability, share in zip(
                request.labels, probabilities, shares, strict=True
            ):
                print(f"  {label:20} {probability:.3f} read  {share:.3f} sampled")
            print(
                f"  distance {np.abs(shares - probabilities).sum() / 2:.3f}; by chance "
                f"{by_chance.mean():.3f}, and under {np.quantile(by_chance, 0.95):.3f} in 95%",
                flush=True,
            )


if __name__ == "__main__":
    main()
