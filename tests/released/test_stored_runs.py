"""A run of each released format must always open. Never regenerate one."""

import shutil

import pandas as pd
import pytest

import tame3d
from tests.helpers import EXAMPLES, KITCHEN, STORED_RUNS, contents, decisions, read


@pytest.fixture(params=sorted(path.name for path in STORED_RUNS.iterdir()))
def stored(request, tmp_path):
    """A copy, so that a bug cannot harm the original. The test must leave it unchanged."""
    folder = shutil.copytree(STORED_RUNS / request.param, tmp_path / "stored")
    before = contents(folder)
    yield folder
    assert contents(folder) == before


def test_reuse_gives_the_same_decisions_thresholds_and_metrics(tame, stored):
    reused = tame(f"reuse='{stored}'")
    assert decisions(reused) == decisions(stored)
    assert len({read(run, "manifest.json")["fingerprint"] for run in (stored, reused)}) == 1
    old, new = (read(run, "calibration.json") for run in (stored, reused))
    assert new["temperatures"] == pytest.approx(old["temperatures"], rel=1e-4)
    for rule, thresholds in old["thresholds_by_rule"].items():
        assert new["thresholds_by_rule"][rule] == pytest.approx(thresholds, abs=1e-6)
    old, new = (read(run, "metrics.json") for run in (stored, reused))
    assert old.keys() <= new.keys()
    for metric, value in old["test"].items():
        assert new["test"][metric] == pytest.approx(value, abs=1e-6), metric


@pytest.mark.slow
def test_reuse_takes_another_rule_and_fusion(tame, stored):
    reused = tame(f"reuse='{stored}'", "rule=question_risk", "fusion=global")
    calibration = read(reused, "calibration.json")
    assert (calibration["rule"], calibration["fusion"]) == ("question_risk", "global")
    assert decisions(reused).keys() == decisions(stored).keys()


def test_it_verifies(tame, stored):
    tame("task=verify", f"task.path='{stored}'")


@pytest.mark.slow
def test_summarize_gives_its_metrics(tame, stored, tmp_path):
    output = tmp_path / "summary"
    tame("task=summarize", f"task.path='{stored}'", f"task.output='{output}'")
    means = tame3d.load(output).summary.set_index("metric")["mean"]
    for metric in ("forced_accuracy", "answer_rate", "joint_error"):
        assert means[f"test.{metric}"] == read(stored, "metrics.json")["test"][metric]
    assert {"summary.md", "summary.tex", "summary.csv"} <= {path.name for path in output.iterdir()}


def test_load_gives_its_decisions_and_scores(stored):
    results = tame3d.load(stored)
    lines = read(stored, "predictions.jsonl")
    for key in ("forced_answer", "round"):
        assert list(results.predictions[key]) == [line[key] for line in lines]
    line = read(stored, "trajectories/test.jsonl")[0]
    scores = results.scores.query(f"question_id == '{line['question_id']}' and round == 0")
    for expert, expected in line["rounds"][0]["scores"].items():
        assert list(scores[expert]) == expected


@pytest.mark.slow
def test_its_calibration_decides_new_rooms(tame, stored, tmp_path):
    # Its rule holds only for rooms with as few questions as its own had.
    questions = pd.read_csv(EXAMPLES / "questions.csv", dtype=str).groupby("scene_id").head(2)
    questions.to_csv(tmp_path / "questions.csv", index=False)
    run = tame(
        *(f"calibration='{stored}'", "data=files", f"data.scenes='{EXAMPLES / 'scenes'}'"),
        f"data.questions='{tmp_path / 'questions.csv'}'",
        "assume_exchangeable=true",
    )
    calibration = read(run, "calibration.json")
    for key in ("rule", "alpha", "scenes"):
        assert calibration[key] == read(stored, "calibration.json")[key]
    assert any(line["answer"] for line in read(run, "predictions.jsonl"))


def test_its_calibration_serves_a_room(stored):
    room = tame3d.Room(KITCHEN, calibration=stored, assume_exchangeable=True)
    reply = room.ask("Is there a table in front of me?", x=2.08, y=1.71, heading_deg=211)
    assert reply.forced_answer == "yes"
    assert reply.guarantee


def test_it_replays(tame, stored):
    replayed = tame("backend=replay", f"backend.source='{stored}'")
    assert decisions(replayed) == decisions(stored)
