"""`python run.py` on a few generated rooms."""

import subprocess
import sys
from pathlib import Path

RUN = [sys.executable, str(Path(__file__).parents[3] / "run.py")]


def rooms(development, calibration, test):
    return [
        f"data.development={development}",
        f"data.calibration={calibration}",
        f"data.test={test}",
        "data.questions_per_room=1",
        "report=false",
    ]


def server(url, model):
    named = {"base_url": url, "text_model": model, "vision_model": model}
    return ["backend=http", *(f"backend.{key}='{value}'" for key, value in named.items())]


def into(folder):
    return f"hydra.run.dir='{folder.as_posix()}'"


def run(*overrides, succeeds=True):
    done = subprocess.run([*RUN, *overrides], capture_output=True, encoding="utf-8", check=False)
    assert (done.returncode == 0) is succeeds, done.stderr
    assert "Traceback" not in done.stderr
    assert "HTTP Request" not in done.stdout
    return done.stdout + done.stderr


def results(folder):
    paths = [folder / "predictions.jsonl", *sorted((folder / "trajectories").glob("*.jsonl"))]
    return {path.name: path.read_bytes() for path in paths}


def replay(source, folder):
    run("backend=replay", f"backend.source='{source.as_posix()}'", "report=false", into(folder))
    return results(folder)
