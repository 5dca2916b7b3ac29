"""`python run.py` on a few generated rooms."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout

from tests.helpers import ROOT, run_main

RUN = [sys.executable, str(ROOT / "run.py")]


def rooms(development, calibration, test):
    return [
        f"data.development={development}",
        f"data.calibration={calibration}",
        f"data.test={test}",
        "data.questions_per_room=1",
        "report=false",
    ]


def server(url, model, backend="http"):
    named = {"base_url": url, "text_model": model, "vision_model": model}
    return [f"backend={backend}", *(f"backend.{key}='{value}'" for key, value in named.items())]


def into(folder):
    return f"hydra.run.dir='{folder.as_posix()}'"


def run(*overrides, succeeds=True):
    """Run in this process, since a start costs seconds, and return the output."""
    said = io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        failure = run_main(*overrides)
    assert (not failure) is succeeds, failure
    assert "HTTP Request" not in said.getvalue()
    return f"{said.getvalue()}{failure or ''}"


def results(folder):
    paths = [folder / "predictions.jsonl", *sorted((folder / "trajectories").glob("*.jsonl"))]
    return {path.name: path.read_bytes() for path in paths}


def replay(source, folder):
    run("backend=replay", f"backend.source='{source.as_posix()}'", "report=false", into(folder))
    return results(folder)
