import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
KITCHEN = ROOT / "examples" / "scenes" / "kitchen.json"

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


def read(folder, name):
    text = (folder / name).read_text(encoding="utf-8")
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)


def unstamped(folder, name):
    return [{**line, "config_hash": None} for line in read(folder, name)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
