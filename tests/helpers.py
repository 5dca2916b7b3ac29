"""Paths, small configs and readers of run files that tests of any package may use."""

import json
import signal
import sys
import warnings
from pathlib import Path

import pytest

from tame3d.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
KITCHEN = EXAMPLES / "scenes" / "kitchen.json"
STORED_RUNS = ROOT / "tests" / "stored_runs"

# For commands whose figures do not matter.
FEW_ROOMS = ("data.development=2", "data.calibration=3", "data.test=1", "data.questions_per_room=2")
# Just enough rooms to fit the experts and to get finite thresholds.
SMALL = (
    "seed=0",
    "data.development=20",
    "data.calibration=9",
    "data.test=4",
    "data.questions_per_room=4",
    "acquisition=one",
    "backend.folds=2",
    "rule.alpha=0.2",
)


def run_main(*arguments):
    """Run the command line in this process, and return its error message or None."""
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["run.py", *map(str, arguments)])
        patch.setattr(warnings, "formatwarning", warnings.formatwarning)
        patch.setenv("HYDRA_FULL_ERROR", "1")
        try:
            main()
        except SystemExit as stop:
            return stop.code or None
        finally:
            signal.signal(signal.SIGTERM, handler)
    return None


def read(*parts):
    """Read the JSON or JSON Lines file whose path has these parts."""
    text = (path := Path(*parts)).read_text(encoding="utf-8")
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)


def unstamped(folder, name):
    return [{**line, "config_hash": None} for line in read(folder, name)]


def trajectories(folder):
    splits = ("development", "calibration", "test")
    return {split: unstamped(folder, f"trajectories/{split}.jsonl") for split in splits}


def decisions(folder):
    """Return each prediction by question, without the wording of its reason."""
    keys = ("scene_id", "answer", "forced_answer", "round", "prediction_set")
    return {
        line["question_id"]: (*(line[key] for key in keys), round(line["confidence"], 6))
        for line in read(folder, "predictions.jsonl")
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
