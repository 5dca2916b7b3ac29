"""Randomness derived from names, so that order, worker count and resuming change nothing."""

import hashlib
import json

import numpy as np


def derive_seed(seed: int, *names: str | int) -> int:
    """A 63-bit seed for the place that `names` identify, such as scene, question, round, role."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1


def rng_for(seed: int, *names: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *names))
