"""Floors on the accuracy of fitted experts."""

import json
from statistics import fmean

import numpy as np
import pytest

from tame3d.records.matching import canonical, label_index
from tests.helpers import read


def accuracy(run, split, experts):
    """How often the last round's best candidate, by the product of these experts, is correct."""
    key, correct = read(run, "data/answers.json"), []
    for trajectory in read(run, f"trajectories/{split}.jsonl"):
        last = trajectory["rounds"][-1]
        scores = np.prod([last["scores"][expert][:-1] for expert in experts], axis=0)
        best = last["candidates"][scores.argmax()] if scores.size else ""
        truth = key["answers"][trajectory["question_id"]]
        correct.append(canonical(best, key["matching"]) == canonical(truth, key["matching"]))
    return fmean(correct)


def log_loss(run, split, expert):
    """In nats, of the last round's unscaled scores. Fitting improves it far more than accuracy."""
    key, losses = read(run, "data/answers.json"), []
    for trajectory in read(run, f"trajectories/{split}.jsonl"):
        last, truth = trajectory["rounds"][-1], key["answers"][trajectory["question_id"]]
        index = label_index(truth, last["candidates"], key["matching"])
        losses.append(-np.log(last["scores"][expert][index]))
    return fmean(losses)


@pytest.mark.parametrize("expert", ["egocentric", "global"])
def test_each_expert_is_accurate_in_generated_rooms(small_run, expert):
    assert accuracy(small_run, "test", [expert]) >= 0.9


def test_most_questions_in_generated_rooms_are_answered_and_correctly(small_run):
    metrics = read(small_run, "metrics.json")["test"]
    assert metrics["forced_accuracy"] >= 0.92
    assert metrics["answer_rate"] >= 0.8
    assert metrics["joint_error"] <= 0.2


def validation_as_benchmark(source, target):
    """SQA3D's layout from its validation split alone; a few rooms stand in for the test split."""
    target.mkdir()
    for stem, field in (("questions", "questions"), ("sqa_annotations", "annotations")):
        content = read(source, f"v1_balanced_{stem}_val_scannetv2.json")
        rooms = sorted({row["scene_id"][:9] for row in content[field]})
        for split, kept in (("val", rooms[4:]), ("test", rooms[:4])):
            rows = [row for row in content[field] if row["scene_id"][:9] in kept]
            path = target / f"v1_balanced_{stem}_{split}_scannetv2.json"
            path.write_text(json.dumps(content | {field: rows}), encoding="utf-8")
    return target


@pytest.mark.slow
def test_fitted_experts_are_accurate_on_sqa3d_validation(tame, real_data, tmp_path):
    root = validation_as_benchmark(real_data / "sqa_task" / "balanced", tmp_path / "sqa_task")
    run = tame(
        *("data=sqa3d", f"data.root='{root}'", f"data.scenes='{real_data}/object_tables/oracle'"),
        *("data.max_questions=8", "backend.folds=2", "acquisition=one"),
    )
    assert accuracy(run, "development", ["egocentric", "global"]) >= 0.59
    assert log_loss(run, "development", "global") <= 1.3  # unfitted experts lose 1.7
