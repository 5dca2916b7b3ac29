"""What every later release does with a run that the first one stored."""

import shutil

import pytest

import tame3d
from tests.released.commands import KITCHEN, ROOT, STORED_RUN, CommandFailedError, decisions, read


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def stored(tmp_path):
    """A copy, so that a fault cannot harm the original. It must be left as it is."""
    folder = shutil.copytree(STORED_RUN, tmp_path / "stored")
    before = contents(folder)
    yield folder
    assert contents(folder) == before


def test_reuse_gives_the_same_decisions_thresholds_and_metrics(command, stored):
    reused = command(f"reuse='{stored}'")
    assert decisions(reused) == decisions(stored)
    old, new = (read(run, "calibration.json") for run in (stored, reused))
    assert new["temperatures"] == pytest.approx(old["temperatures"], rel=1e-4)
    for rule, thresholds in old["thresholds_by_rule"].items():
        assert new["thresholds_by_rule"][rule] == pytest.approx(thresholds, abs=1e-6)
    old, new = (read(run, "metrics.json") for run in (stored, reused))
    assert old.keys() <= new.keys()
    for metric, value in old["test"].items():
        assert new["test"][metric] == pytest.approx(value, abs=1e-6), metric


def test_reuse_takes_another_rule_and_fusion(command, stored):
    reused = command(f"reuse='{stored}'", "rule=question_risk", "fusion=global")
    calibration = read(reused, "calibration.json")
    assert (calibration["rule"], calibration["fusion"]) == ("question_risk", "global")
    assert decisions(reused).keys() == decisions(stored).keys()


def test_verify_accepts_it_and_notices_a_changed_answer(command, stored, tmp_path):
    command("task=verify", f"task.path='{stored}'")
    changed = shutil.copytree(stored, tmp_path / "changed")
    path = changed / "predictions.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"grey"', b'"pink"'))
    with pytest.raises(CommandFailedError):
        command("task=verify", f"task.path='{changed}'")


def test_summarize_gives_its_metrics(command, stored, tmp_path):
    output = tmp_path / "summary"
    command("task=summarize", f"task.path='{stored}'", f"task.output='{output}'")
    means = tame3d.load(output).summary.set_index("metric")["mean"]
    for metric in ("forced_accuracy", "answer_rate", "joint_error"):
        assert means[f"test.{metric}"] == read(stored, "metrics.json")["test"][metric]
    assert {"summary.md", "summary.tex", "summary.csv"} <= {path.name for path in output.iterdir()}


def test_load_gives_its_decisions_and_scores(stored):
    results = tame3d.load(stored)
    assert list(results.predictions.answer) == ["no", "vanity", "grey", "odd"]
    assert list(results.predictions["round"]) == [0, 0, 1, 0]
    line = read(stored, "trajectories/test.jsonl")[0]
    scores = results.scores.query(f"question_id == '{line['question_id']}' and round == 0")
    for expert, expected in line["rounds"][0]["scores"].items():
        assert list(scores[expert]) == expected


def test_its_calibration_decides_new_rooms(command, stored):
    examples = ROOT / "examples"
    run = command(
        *(f"calibration='{stored}'", "data=files", f"data.scenes='{examples / 'scenes'}'"),
        f"data.questions='{examples / 'questions.csv'}'",
    )
    calibration = read(run, "calibration.json")
    assert (calibration["rule"], calibration["alpha"]) == ("conformal_sets", 0.4)
    assert calibration["scenes"] == read(stored, "calibration.json")["scenes"]
    assert any(line["answer"] for line in read(run, "predictions.jsonl"))


def test_its_calibration_serves_a_room(stored):
    room = tame3d.Room(KITCHEN, calibration=stored)
    reply = room.ask("Is there a table in front of me?", x=2.08, y=1.71, heading_deg=211)
    assert reply.forced_answer == "yes"
    assert reply.guarantee


def test_it_replays(command, stored):
    replayed = command("backend=replay", f"backend.source='{stored}'")
    assert decisions(replayed) == decisions(stored)
