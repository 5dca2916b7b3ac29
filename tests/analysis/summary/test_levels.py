import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tame3d
from tame3d.analysis import resplits
from tame3d.analysis.chart_style import RULE_MARKS, marks_for
from tame3d.analysis.summary import levels
from tame3d.analysis.summary.canvas import in_words
from tame3d.analysis.summary.writing import write_summary
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.errors import MismatchError, Tame3DWarning
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing import store_run
from tame3d.records.run_folder import RunFolder
from tests.analysis.summary.made_up import make_run

FORMAT_1 = Path(__file__).parents[2] / "stored_runs" / "format_1"


@pytest.fixture(autouse=True)
def _few_levels_and_splits(monkeypatch):
    monkeypatch.setattr(levels, "LEVELS", (0.02, 0.2))
    monkeypatch.setattr(resplits, "_SPLITS", 20)


def run_on_files(folder, protocol):
    """Two honest models' answers to 8 questions in each of 60 rooms."""
    rng = np.random.default_rng(0)
    for name in ("mine.v2", "run"):
        rows = [
            {"question_id": f"q{n}", "answer": "yes" if rng.random() < p else "no", "confidence": p}
            | ({"scene_id": f"room{n // 8}", "truth": "yes"} if name != "run" else {})
            for n, p in enumerate(rng.uniform(0.5, 1, 480).tolist())
        ]
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    config = Config(
        data=ScoredQuestions(path=folder / "mine.v2.jsonl", protocol=protocol),
        outside=(folder / "run.jsonl",),
        fusion=Fusion(name="log_pool"),
        rule=Rule(name="question_risk"),
        report=False,
    )
    return store_run(config, folder / "stored", [f"outside=[{folder / 'run.jsonl'}]"])


@pytest.mark.parametrize("protocol", ["split", "leave_one_out"])
def test_a_point_is_what_a_run_at_that_level_measures(protocol, tmp_path):
    run = run_on_files(tmp_path, protocol)
    points = {(p.rule, p.level): p for p in levels.level_curves(run).points}
    assert len(points) == 4 * len({0.02, 0.1, 0.2, 0.3})
    metrics = tame3d.run(Config.reusing(run.path, rule=Rule(alpha=0.2, epsilon=0.2))).metrics
    expected = metrics["repeated_splits"]["rules"] if protocol == "split" else metrics["rules"]
    for rule in RULE_NAMES:
        point = points[rule, 0.2]
        assert point.bounded_metric == metrics["rules"][rule]["bounded_metric"]
        assert point.answer_rate.mean == pytest.approx(expected[rule]["answer_rate"])
        answering = point.selective_accuracy.n / point.answer_rate.n
        error = (expected[rule][point.bounded_metric] or 0) * answering
        assert point.bounded_error.mean == pytest.approx(error)
    assert points["question_risk", 0.2].answer_rate.mean > 0.5
    assert points["question_risk", 0.02].answer_rate.mean == 0  # it would take 49 rooms


def test_one_run_gives_the_figure_its_caption_and_its_numbers(tmp_path):
    run, output = run_on_files(tmp_path, "leave_one_out"), tmp_path / "summary"
    summary, tables = write_summary(run.path, output)
    rows = list(csv.DictReader((output / "levels.csv").read_text("utf-8").splitlines()))
    [own] = (row for row in rows if (row["rule"], row["level"]) == ("question_risk", "0.1"))
    assert float(own["bounded_error"]) == run.metrics()["test"]["scene_joint_error"]
    assert (output / "figures" / "levels.pdf").read_bytes().startswith(b"%PDF")
    assert not (output / "figures" / "acquisition_cost.pdf").exists()  # there is one round
    with Image.open(output / "figures" / "levels.png") as image:
        captions = [image.text["Description"]]
    captions += [(output / name).read_text("utf-8") for name in ("summary.md", "summary.tex")]
    assert all("under thresholds from all the others" in caption for caption in captions)
    assert tmp_path.name not in "".join(captions) + summary.model_dump_json()
    [experts] = (table for table in tables if table.title == "Each expert alone")
    assert [row[1] for row in experts.rows] == sorted(run.scores().experts)
    scores = tame3d.load(run.path).scores
    assert set(scores.run) == {"."}  # though an expert's file has that name
    assert scores[list(run.scores().experts)].to_numpy().max() <= 1


def test_a_run_of_format_1_has_its_own_repeated_splits_among_the_points(monkeypatch):
    monkeypatch.setattr(levels, "LEVELS", ())
    monkeypatch.setattr(resplits, "_SPLITS", 200)
    run = RunFolder(FORMAT_1)
    stored = run.metrics()["repeated_splits"]["rules"]
    points = [p for p in levels.level_curves(run).points if p.level == 0.4][:3]
    assert [p.answer_rate.mean for p in points] == pytest.approx(
        [stored[rule]["answer_rate"] for rule in RULE_NAMES[:3]]
    )


def test_a_run_that_cannot_be_calibrated_anew_says_why(tmp_path):
    make_run(tmp_path)
    with pytest.warns(Tame3DWarning, match="no figure of levels: the run has no answers"):
        write_summary(tmp_path, tmp_path)


def test_a_run_whose_scores_are_gone_is_still_summarised(tmp_path):
    run = shutil.copytree(FORMAT_1, tmp_path / "run", ignore=shutil.ignore_patterns("trajectories"))
    with pytest.warns(Tame3DWarning, match="no figure of levels: .*trajectories"):
        assert write_summary(run, run)[0].complete
    assert (run / "figures" / "risk_and_answer_rate.pdf").exists()


def test_a_users_own_file_beside_an_earlier_summary_stays(tmp_path):
    make_run(tmp_path / "a", 1), make_run(tmp_path / "b", 2)
    write_summary(tmp_path, tmp_path)
    (tmp_path / "levels.csv").write_text("mine", "utf-8")
    with pytest.raises(MismatchError, match=r"levels\.csv"):
        write_summary(tmp_path, tmp_path)


def test_a_rule_keeps_its_mark_and_every_setting_has_its_own():
    assert marks_for(RULE_NAMES[::-1]) == [RULE_MARKS[rule] for rule in RULE_NAMES[::-1]]
    marks = marks_for(["scene_risk"] * 12)
    assert (len(set(marks)), {mark.marker for mark in marks}) == (12, {"s"})
    label = "rule=scene_risk, rule.alpha=0.1, fusion=global"
    assert in_words(label) == "scene_risk, α = 0.1, fusion: global"
