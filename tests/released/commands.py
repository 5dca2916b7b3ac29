"""What the tests of released behaviour share.

These tests use only the command line, the run files and the released Python names, so no rewrite
of the insides should need to change them.
"""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
KITCHEN = ROOT / "examples" / "scenes" / "kitchen.json"
STORED_RUN = ROOT / "tests" / "stored_runs" / "format_1"
SPLITS = ("development", "calibration", "test")


class CommandFailedError(Exception):
    """The command line ended with a message for its user."""


def read(folder, name):
    text = (folder / name).read_text(encoding="utf-8")
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)


def unstamped(folder, name):
    return [line | {"config_hash": None} for line in read(folder, name)]


def trajectories(folder):
    return {split: unstamped(folder, f"trajectories/{split}.jsonl") for split in SPLITS}


def decisions(folder):
    """The released keys of each prediction, less the wording of its reason."""
    keys = ("scene_id", "answer", "forced_answer", "round", "prediction_set")
    return {
        line["question_id"]: (*(line[key] for key in keys), round(line["confidence"], 6))
        for line in read(folder, "predictions.jsonl")
    }
