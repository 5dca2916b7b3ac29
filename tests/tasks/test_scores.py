"""Other models' answers, and a rule of one's own, through the command line."""

import json
import re
import sys

import pandas as pd
import pytest

import tame3d
from tame3d.pipeline.loading import load_dataset
from tests.helpers import ROOT, read

ANSWERS = ROOT / "examples" / "answers.jsonl"
ROWS = read(ANSWERS.parent, ANSWERS.name)


def written(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture(autouse=True, scope="module")
def _few_resplits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tame3d.analysis.resplits._SPLITS", 2)
        yield


@pytest.fixture(scope="module")
def run(tame):
    return tame("data=scores", f"data.path='{ANSWERS}'", "rule=question_risk")


def test_the_example_file_is_certified_and_verifies(tame, run):
    metrics = read(run, "metrics.json")["test"]
    assert metrics["answer_rate"] > 0.4
    assert metrics["selective_accuracy"] > metrics["forced_accuracy"]
    tame("task=verify", f"task.path='{run}'")


def test_a_file_and_a_run_join_a_reused_run(tame, run, tmp_path):
    knows_counts = [
        {"question_id": row["question_id"], "answer": row["truth"] * (row["kind"] == "count") or 0}
        for row in reversed(ROWS)
    ]
    counter = written(tmp_path / "counter.v2.jsonl", knows_counts)
    outside = f"outside=['{counter}','{run}']"
    fused = tame(f"reuse='{run}'", outside, "fusion=log_pool", "data.protocol=leave_one_out")
    metrics = read(fused, "metrics.json")
    assert list(metrics["experts"]) == ["answers", "counter_v2", "out/answers"]
    assert metrics["by_kind"]["count"]["forced_accuracy"] > 0.95
    assert metrics["experts"]["answers"]["difference_interval"][0] > 0
    counter.unlink()
    tame("task=verify", f"task.path='{fused}'")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[1:], "no row for question_id q0 .1 of 600"),
        ([row | {"question_id": n} for n, row in enumerate(ROWS)], "no question_id matches"),
        ([row | {"scene_id": "room9"} for row in ROWS], "q0 is about room9 in .* room0 here"),
        (ROWS, "in this run already"),
    ],
)
def test_an_outside_file_must_be_new_and_cover_every_question(tame, run, tmp_path, rows, message):
    outside = f"outside=['{written(tmp_path / 'theirs.jsonl', rows)}']"
    assert re.search(message, tame(f"reuse='{run}'", outside, fails=True))


def test_an_outside_file_without_brackets_is_told_to_take_them(tame, run):
    assert "in brackets" in tame(f"reuse='{run}'", "outside=theirs.jsonl", fails=True)


def test_doubts_about_outside_experts_stand_beside_the_figures(tame, run, tmp_path):
    edited = written(tmp_path / "edited.jsonl", [ROWS[0] | {"truth": "up; down"}, *ROWS[1:]])
    other = tame("data=scores", f"data.path='{edited}'")
    truths = ({"question_id": row["question_id"], "answer": row["truth"]} for row in ROWS)
    outside = f"outside=['{other}','{written(tmp_path / 'key.jsonl', truths)}']"
    caveats = " ".join(read(tame(f"reuse='{run}'", outside), "metrics.json")["caveats"])
    assert "Of out: edited.jsonl: 1 truth(s)" in caveats
    assert "another true answer to 1 question(s), such as q0" in caveats
    assert "key is correct in 600 of 600" in caveats


def test_an_outside_log_whose_ids_name_other_questions_is_refused(tame, run, tmp_path):
    shifted = (
        {"question_id": row["question_id"], "answer": other["answer"], "gt": other["truth"]}
        for row, other in zip(ROWS, ROWS[::-1], strict=True)
    )
    outside = f"outside=[{{path:'{written(tmp_path / 'x.jsonl', shifted)}',columns:{{truth:gt}}}}]"
    assert "another true answer" in tame(f"reuse='{run}'", outside, fails=True)


def test_a_calibration_decides_new_answers_of_the_same_form_alone(tame, run, tmp_path):
    def apply(fails=False, **changes):
        row = {"scene_id": "new", "answer": "left"}
        rows = [row | {"question_id": c, "confidence": c} | changes for c in (0.3, 0.97)]
        path = written(tmp_path / "new.jsonl", rows)
        return tame("data=scores", f"data.path='{path}'", f"calibration='{run}'", fails=fails)

    assert [each["answer"] for each in read(apply(), "predictions.jsonl")] == [None, "left"]
    assert "another fingerprint" in apply(fails=True, confidence=None)
    used = read(run, "calibration.json")["scenes"]["calibration"][0]
    assert f"{used} is one of" in apply(fails=True, scene_id=used)


def test_a_calibration_that_goes_by_kind_points_out_kinds_that_it_has_not_met(tame, tmp_path):
    bare = [row | {"confidence": None} for row in ROWS]
    run = tame("data=scores", f"data.path='{written(tmp_path / 'bare.jsonl', bare)}'")
    new = [bare[0] | {"question_id": k, "scene_id": "new", "kind": k} for k in ("Count", "tally")]
    path = written(tmp_path / "new.jsonl", new)
    applied = tame("data=scores", f"data.path='{path}'", f"calibration='{run}'")
    assert "has not seen, such as 'tally'" in read(applied, "metrics.json")["guarantee"]


def test_the_rule_that_the_manual_adds_runs_is_reused_and_verifies(tame, tmp_path, monkeypatch):
    section = (ROOT / "docs" / "method.md").read_text(encoding="utf-8").split("## Adding a rule")[1]
    for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", section, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_rules", raising=False)

    def with_it(*overrides):
        return tame(*overrides, flags=("--config-dir", tmp_path / "my_conf"))

    run = with_it("data=scores", f"data.path='{ANSWERS}'", "rule=cautious", "rule.alpha=0.3")
    rules = read(run, "metrics.json")["rules"]
    assert rules["cautious"]["thresholds"] == [0.9]
    assert 0 < rules["cautious"]["answer_rate"] < rules["question_risk"]["answer_rate"]
    reused = with_it(f"reuse='{run}'", "data.protocol=leave_one_out")
    assert read(reused, "metrics.json")["rule"] == "cautious"
    with_it("task=verify", f"task.path='{reused}'")


def test_logs_of_different_toolkits_are_fused(tame):
    logs = ROOT / "examples" / "models"
    data = ("data=scores", f"data.path='{logs / 'talker.tsv'}'", "data.preset=vlmevalkit")
    thinker = f"{{path:'{logs / 'thinker_samples.jsonl'}',preset:lmms_eval,model:thinker}}"
    counter = f"{{path:'{logs / 'counter_chunk*.jsonl'}',columns:{{answer:text}}}}"
    outside = f"outside=[{thinker},{counter}]"
    assert "fusion needs true answers" in tame(
        *data, "data.columns.correct=hit", outside, fails=True
    )
    experts = read(fused := tame(*data, outside), "metrics.json")["experts"]
    assert list(experts) == ["talker", "thinker", "counter"]
    assert experts["counter"]["accuracy"] > 0.7
    tame("task=verify", f"task.path='{fused}'")


def test_a_data_frame_of_rounds_joins_a_data_frame_of_answers():
    first = pd.DataFrame(ROWS)
    second = first.assign(answer=first.truth.where(first.kind == "count", first.answer))
    agent = pd.concat([first.assign(round=0), second.assign(round=1)])
    data = {"name": "scores", "path": first, "model": "first"}
    outcome = tame3d.run(tame3d.Config(data=data, outside=[{"path": agent, "model": "agent"}]))
    scores = outcome.graded.scores
    assert (scores.experts, scores.rounds) == (("first", "agent"), 2)
    assert (
        outcome.metrics["experts"]["agent"]["accuracy"]
        > outcome.metrics["experts"]["first"]["accuracy"]
    )


def test_an_outside_experts_letter_stands_for_the_datasets_option(tmp_path):
    asked = {"question": "Which?", "options": ["left", "right"], "answer": "right"}
    rooms = ("kitchen", "lounge", "study")
    rows = [asked | {"question_id": room, "scene_id": room} for room in rooms]
    data = {"name": "files", "scenes": ANSWERS.parent / "scenes"}
    data["questions"] = written(tmp_path / "questions.jsonl", rows)
    log = pd.DataFrame({"question_id": rooms, "answer": ["B", "(a) left", "C"]})
    [scores] = load_dataset(tame3d.Config(data=data, backend="none", outside=[log])).outside
    assert scores.labels[:, 0, 0].tolist() == ["right", "left", "C"]
